//! Marking every position of a piece that has a bite to a listed position.
//!
//! A bite above a block changes the rows above it, and cuts the block's rows to the bite's column. So the marks that it
//! gives depend on nothing past that column. A grid therefore takes the bites column by column: it is marked at one
//! width, and then **widened**, each new position copying the mark of the one without the new column.

use std::cell::Cell;

use super::list::Reader;
use super::marks::{Grid, Word};
use super::ranks::{Piece, Ranks};
use crate::error::Result;

/// The narrow start of the blocks from one row down, in which each position's parents are simply listed.
pub struct Leaf {
    width: usize,
    parents: Vec<Vec<u16>>,
}

impl Leaf {
    /// For each row, the widest leaf whose size times its cells is at most `most_bites`.
    pub fn all(ranks: &Ranks, most_bites: u64) -> Vec<Self> {
        let leaf = |row| {
            let cells = |width: usize| (row..ranks.rows()).map(|row| ranks.longest(row).min(width) as u64).sum::<u64>();
            let fits = |&width: &usize| ranks.count(row, width) * cells(width) <= most_bites;
            let width = (0..=ranks.widest(row, 1 << u16::BITS)).take_while(fits).last().unwrap_or(0);
            let mut parents = vec![Vec::new(); ranks.count(row, width) as usize];
            for rank in 0..ranks.count(row, width) {
                let lengths = Vec::from_iter(ranks.lengths(row, rank));
                for col in 0..width {
                    ranks.each_child((row, &lengths), rank, col, |child| parents[child as usize].push(rank as u16));
                }
            }
            parents.iter_mut().for_each(Vec::shrink_to_fit);
            Self { width, parents }
        };
        (0..ranks.rows() - 1).map(leaf).collect()
    }
}

pub struct Marker<'a, W> {
    pub ranks: &'a Ranks,
    pub leaves: &'a [Leaf],
    pub piece: &'a Piece,
    pub grid: &'a Grid<W>,
    /// Which Grundy values leave marks.
    pub band: u16,
}

impl<W: Word> Marker<'_, W> {
    /// Sets the grid to the piece's marks. `listed` has the keys in the piece, and `spare` is room to work in.
    pub fn mark(&self, list: &mut Reader, listed: &[u64], spare: &Grid<W>) -> Result<()> {
        clear(self.grid);
        self.mark_bites_in_head(list)?;
        self.mark_bites_in_block(self.piece.ranks.start, (self.piece.head.len(), self.piece.width), listed, spare);
        Ok(())
    }

    #[inline]
    fn mark_of(&self, key: u64) -> W {
        W::of(key as u16, self.band)
    }

    /// Each bite in the head leads to one range of the list.
    fn mark_bites_in_head(&self, list: &mut Reader) -> Result<()> {
        let (Piece { head, width, ranks }, mut children) = (self.piece, Vec::new());
        for col in 0..head.first().copied().unwrap_or(0) {
            self.ranks.each_child((0, head), ranks.start, col, |child| children.push(child));
            for start in children.drain(..) {
                let end = start + self.ranks.count(head.len(), col.min(*width));
                list.each(start << W::VALUE_BITS..end << W::VALUE_BITS, |_, keys| {
                    keys.iter().for_each(|&key| W::mark(self.grid, offset::<W>(key, start), self.mark_of(key)));
                })?;
            }
            if col < *width {
                self.widen(self.grid, head.len(), col);
            }
        }
        Ok(())
    }

    /// Takes a grid over the rows from `row` down from this width to the next.
    #[inline]
    fn widen(&self, grid: &Grid<W>, row: usize, width: usize) {
        let end = self.ranks.count(row, width) as usize;
        let mut to = end;
        // The new positions whose new column ends at `last` have the same other rows as the last ones of the old width.
        for last in (row..).take_while(|&last| self.ranks.longest(last) > width) {
            let len = self.ranks.count(last + 1, width) as usize;
            W::merge(grid, to, grid, end - len, len);
            to += len;
        }
    }

    /// Adds the marks for bites in a block's own rows. It starts at the rank `start`, and has these keys.
    fn mark_bites_in_block(&self, start: u64, (row, width): (usize, usize), mut listed: &[u64], spare: &Grid<W>) {
        let Some(&first) = listed.first() else { return };
        let at = (start - self.piece.ranks.start) as usize;
        let marks = listed.iter().map(|&key| (offset::<W>(key, start), self.mark_of(key)));
        let marks = marks.filter(|&(_, mark)| mark != W::default());
        let Some(leaf) = self.leaves.get(row) else {
            // A last row can be bitten to any shorter length.
            return marks.for_each(|(length, mark)| W::mark_all(self.grid, at + length + 1, width - length, mark));
        };
        let in_leaf = self.ranks.count(row, width.min(leaf.width)) as usize;
        let grid = self.grid;
        for (child, mark) in marks.take_while(|&(child, _)| child < in_leaf) {
            let parents = leaf.parents[child].iter().map(|&parent| usize::from(parent));
            parents.take_while(|&parent| parent < in_leaf).for_each(|parent| W::mark(grid, at + parent, mark));
        }
        if width <= leaf.width {
            return;
        }

        // For each way to fill the lower rows, this has the marks from biting `row` to any of the lengths so far.
        let (bitten, spare) = spare.split_at(W::words(self.ranks.count(row + 1, width)));
        clear(bitten);
        for length in self.ranks.lengths(row, offset::<W>(first, start) as u64).next().unwrap_or(0)..=width {
            let (before, len) = (self.ranks.shorter(row, length), self.ranks.count(row + 1, length));
            let keys;
            (keys, listed) =
                listed.split_at(listed.partition_point(|&key| key >> W::VALUE_BITS < start + before + len));
            if length > leaf.width {
                W::merge(grid, at + before as usize, bitten, 0, len as usize);
                self.mark_bites_in_block(
                    start + before,
                    (row + 1, length.min(self.ranks.longest(row + 1))),
                    keys,
                    spare,
                );
            }
            if length < width {
                keys.iter().for_each(|&key| W::mark(bitten, offset::<W>(key, start + before), self.mark_of(key)));
                self.widen(bitten, row + 1, length);
            }
        }
    }
}

/// How far a key's rank is past `start`.
#[inline]
pub fn offset<W: Word>(key: u64, start: u64) -> usize {
    ((key >> W::VALUE_BITS) - start) as usize
}

fn clear<W: Word>(grid: &[Cell<W>]) {
    grid.iter().for_each(|word| word.set(W::default()));
}

/// The most spare words that a piece of up to `limit` positions needs.
pub fn spare_words<W: Word>(ranks: &Ranks, limit: u64) -> usize {
    let below = |row| {
        let width = ranks.widest(row, limit);
        (row + 1..=ranks.rows()).map(|lower| W::words(ranks.count(lower, width))).sum()
    };
    (0..ranks.rows()).map(below).max().unwrap_or(0)
}
