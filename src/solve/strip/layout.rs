//! Where the strip engine's grids lie in memory. `docs/strips.md` says what they hold.
//!
//! Each row but the first has a grid, with a bit for each way to choose the rows above it. Row 1's is one set of
//! first rows. Row 2's is a sheet, which has such a set for each second row. Row 3's has a plane for each third row,
//! which is a sheet without the shorter second rows. Each later grid has, for each length of the row above, the end
//! of a grid for that row.

use std::ops::Range;

use crate::game::Arena;
use crate::solve::kernel::{LineWords, PADDING};

/// The last grid is passed between threads in slabs. Each has at least this many words, since it may wake a thread.
const WORDS_PER_SLAB: usize = 1 << 17;

/// It also has at least one word in this many of what is left, which is about how many threads can be kept busy.
const SLABS_PER_REST: usize = 32;

/// A part of the last grid.
#[derive(Clone)]
pub struct Slab {
    /// The lengths of the last row but one that it is for.
    pub lengths: Range<u32>,
    /// Its words, without the padding that follows them.
    pub words: Range<usize>,
}

/// All sizes are in words, and stop growing at `usize::MAX`.
pub struct Layout {
    /// At least 3. Fewer are solved as three, of which the last stays empty.
    pub rows: usize,
    pub cols: u32,
    pub words: LineWords,
    /// By word, the least second row that a sheet has.
    sheet_from: Vec<u32>,
    /// By word, where a sheet would have the empty second row, wrapping.
    pub sheet_starts: Vec<usize>,
    /// By row from 3 on, and by length: the size of that row's grid, from where the row above has that length.
    ends: Vec<Vec<usize>>,
    /// By row, where its grid lies among the grids of the rows up to it. The slabs follow all of those.
    grids: Vec<Range<usize>>,
    /// The last row's grid, if that is not a sheet.
    pub slabs: Vec<Slab>,
}

impl Layout {
    /// The layout for an arena that is at least as wide as tall.
    pub fn new(arena: Arena, words_per_slab: Option<usize>) -> Self {
        let (rows, cols, words) = (arena.rows().max(3) as usize, arena.cols(), LineWords::new(arena.cols()));
        let sheet_from: Vec<u32> = (0..words.count()).map(|word| least_second(arena, words, word)).collect();
        let mut layout = Self {
            rows,
            cols,
            words,
            sheet_from,
            sheet_starts: Vec::new(),
            ends: vec![Vec::new(); rows],
            grids: vec![0..0, 0..words.count()],
            slabs: Vec::new(),
        };
        let mut sheet_len = 0usize;
        for (word, &from) in layout.sheet_from.iter().enumerate() {
            layout.sheet_starts.push(sheet_len.wrapping_sub(from as usize));
            sheet_len = sheet_len.saturating_add((words.last_in(word) - from) as usize + 1);
        }
        for row in 3..rows {
            let mut ends = vec![0usize; cols as usize + 2];
            for length in (0..=cols).rev() {
                let part = if row == 3 { layout.in_plane(length, words.count()) } else { layout.end(row - 1, length) };
                ends[length as usize] = ends[length as usize + 1].saturating_add(part);
            }
            layout.ends[row] = ends;
        }
        for row in 2..rows.max(4) - 1 {
            let (start, len) = (layout.len_up_to(row - 1), if row == 2 { sheet_len } else { layout.end(row, 0) });
            layout.grids.push(start..start.saturating_add(len));
        }
        layout.slabs = if rows > 3 { layout.cut_slabs(words_per_slab.unwrap_or(WORDS_PER_SLAB)) } else { Vec::new() };
        layout
    }

    fn cut_slabs(&self, least_len: usize) -> Vec<Slab> {
        let (mut slabs, mut from, mut start) = (Vec::new(), 0, self.carried_len());
        for to in 1..=self.cols + 1 {
            let len = self.end(self.rows - 1, from) - self.end(self.rows - 1, to);
            if len >= least_len.max(self.end(self.rows - 1, from) / SLABS_PER_REST) || to > self.cols {
                slabs.push(Slab { lengths: from..to, words: start..start.saturating_add(len) });
                (from, start) = (to, start.saturating_add(len).saturating_add(PADDING));
            }
        }
        slabs
    }

    /// The size of a row's grid from where the row above has this length. The row is 3 or more.
    #[inline(always)]
    pub fn end(&self, row: usize, length: u32) -> usize {
        self.ends[row][length as usize]
    }

    /// Where a word starts in the plane of this third row.
    #[inline(always)]
    pub fn in_plane(&self, third: u32, word: usize) -> usize {
        let first = self.words.word_of(third);
        let (before, first_len) = (word - first, (self.words.last_in(first) - third) as usize + 1);
        before * first_len + 32 * before * before.saturating_sub(1)
    }

    #[inline(always)]
    pub fn grid(&self, row: usize) -> Range<usize> {
        self.grids[row].clone()
    }

    /// The size of the grids of the rows up to this one, with their padding.
    pub fn len_up_to(&self, row: usize) -> usize {
        self.grids[row].end.saturating_add(PADDING)
    }

    /// The size of the grids that go whole from one length of the last row to the next.
    pub fn carried_len(&self) -> usize {
        self.len_up_to(self.grids.len() - 1)
    }

    /// The size of all that one length of the last row leaves to the next.
    pub fn state_len(&self) -> usize {
        self.slabs.last().map_or(self.carried_len(), |slab| slab.words.end.saturating_add(PADDING))
    }

    /// The parts of a row's grid in which no row is shorter than `least`.
    #[inline(always)]
    pub fn parts_from(&self, row: usize, least: u32) -> impl Iterator<Item = Range<usize>> {
        let (grid, first_word) = (self.grid(row), self.words.word_of(least));
        let parts = if row == 2 { first_word..self.words.count() } else { 0..1 };
        parts.map(move |word| match row {
            1 => first_word..grid.end,
            2 => {
                let at = |second: u32| grid.start + self.sheet_starts[word].wrapping_add(second as usize);
                at(least.max(self.sheet_from[word]))..at(self.words.last_in(word)) + 1
            }
            _ => grid.end - self.end(row, least)..grid.end,
        })
    }

    /// The parts of the state that are still needed when the last row has reached this length.
    pub fn needed_parts(&self, least: u32) -> impl Iterator<Item = Range<usize>> {
        let carried = (1..self.grids.len()).flat_map(move |row| self.parts_from(row, least));
        let slabs =
            self.slabs.iter().filter(move |slab| slab.lengths.end > least).map(move |Slab { lengths, words }| {
                let len = self.end(self.rows - 1, least.max(lengths.start)) - self.end(self.rows - 1, lengths.end);
                words.end - len..words.end
            });
        carried.chain(slabs)
    }

    /// Fills a state of zeros for the start: a first row is excluded if it is empty, or shorter than the second.
    pub fn initialise(&self, state: &mut [u64]) {
        let up_to = |length: u32| self.words.bit_of(length) - 1;
        state[0] = up_to(0) | self.words.bit_of(0);
        for second in 0..=self.cols {
            let at = self.sheet_starts[self.words.word_of(second)].wrapping_add(second as usize);
            state[self.grid(2)][at] = up_to(second);
        }
    }

    /// By word, a second row before which no line is still unsolved when its family reaches that word.
    pub fn solved_before(&self) -> Vec<u32> {
        self.sheet_from.iter().map(|&from| if from == 0 { 0 } else { from + PADDING as u32 }).collect()
    }
}

/// The least second row that a sheet must have for a word.
///
/// In three rows, a P-position's first row is at most one longer than the other two together. So the lines with a
/// shorter second row are solved before the word is reached. One more group of lines may be read with the rest.
fn least_second(arena: Arena, words: LineWords, word: usize) -> u32 {
    let others = words.last_in(word).saturating_sub(64);
    match arena.rows() {
        ..=2 => others.saturating_sub(PADDING as u32),
        3 => (others / 2).saturating_sub(PADDING as u32),
        _ => 0,
    }
}
