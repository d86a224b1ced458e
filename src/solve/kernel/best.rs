//! Sweep 2 with each value's bite kept beside it, which gives every position's best bite.
//!
//! A cell is half the plies, above 16 bits for the bite's place in the order of preference. So a
//! minimum picks the preferred of the fastest wins. A defence has those bits flipped, for a maximum.

use super::cpu::{Cpu, vectorised};
use super::grid::{Grid, grid_space};
use super::half::Half;
use super::leaves::Leaves;
use super::lists::raise_few;
use super::portable::each_bit;
use super::vector::{LANES, Vector};
use crate::game::{Arena, Bite};
use crate::index::Shapes;

const BITE_BITS: u32 = 0xffff;

/// The order of preference among equally good bites. No arena that can be indexed has 2^16 cells.
#[derive(Clone, Copy)]
pub struct Preference {
    arena: Arena,
    transposed: bool,
}

impl Preference {
    /// The smallest column and then the smallest row, of a box that may be the transpose of the one meant.
    pub fn new(arena: Arena, transposed: bool) -> Self {
        Self { arena, transposed }
    }

    #[inline(always)]
    fn place(self, Bite { row, col }: Bite) -> u32 {
        if self.transposed { row * self.arena.cols() + col } else { col * self.arena.rows() + row }
    }

    /// The cell of a position that bites down to a P-position with this cell.
    #[inline(always)]
    pub fn win(self, bite: Bite, loss: u32) -> u32 {
        (loss | BITE_BITS) + 1 + self.place(bite)
    }

    /// The cell of a position that bites down to an N-position with this cell.
    #[inline(always)]
    pub fn defence(self, bite: Bite, win: u32) -> u32 {
        (win | BITE_BITS) - self.place(bite)
    }

    /// The plies and the best bite in a final cell.
    #[inline]
    pub fn read(self, cell: u32, lost: bool) -> (u32, Bite) {
        let place = if lost { !cell } else { cell } & BITE_BITS;
        let (rows, cols) = (self.arena.rows(), self.arena.cols());
        let bite = match self.transposed {
            true => Bite { row: place / cols, col: place % cols },
            false => Bite { row: place % rows, col: place / rows },
        };
        (2 * (cell >> 16) + u32::from(lost), bite)
    }
}

/// As `MeasureLosses`, whose fields it shares.
pub struct FindBest<'a> {
    pub cpu: Cpu,
    pub shapes: &'a Shapes,
    pub leaves: &'a Leaves,
    pub preference: Preference,
    /// The rows of the whole arena.
    pub all_rows: u32,
    pub cells: &'a mut [u32],
    pub losses: &'a [u32],
    pub maxima: &'a mut [u32],
    pub measured: usize,
}

impl FindBest<'_> {
    /// Settles the box of tails that starts at rank `start`, one length of its top row at a time.
    pub fn in_box(&mut self, start: usize, rows: u32, width: u32, space: &mut [u32]) {
        vectorised!(self.cpu, |vector| {
            let (shapes, preference, leaf_width) = (self.shapes, self.preference, self.leaves.with_rows(rows).width);
            let mut marked = self.measured;
            self.in_leaf(vector, start, rows, width.min(leaf_width));
            if width <= leaf_width {
                return;
            }
            let each = grid_space(shapes.count(rows - 1, width));
            let (own, space) = space.split_at_mut(2 * each);
            let (wins, defences) = own.split_at_mut(each);
            let (mut wins, mut defences) = (Grid::new(wins, rows - 1, u32::UNMARKED), Grid::new(defences, rows - 1, 0));
            let starts = |length: u32| start + shapes.narrower(rows)[length as usize] as usize;
            for length in 1..=width {
                let (shorter, block) = (starts(length - 1), starts(length));
                let bite = Bite { row: self.all_rows - rows, col: length - 1 };
                while marked < self.measured && (self.losses[marked] as usize) < block {
                    wins.cells_mut()[self.losses[marked] as usize - shorter] =
                        preference.win(bite, self.maxima[marked]);
                    marked += 1;
                }
                defences.raise(shapes, &self.cells[shorter..], |win| preference.defence(bite, win));
                wins.widen(shapes);
                defences.widen(shapes);
                if length > leaf_width {
                    wins.lay_over(shapes, &mut self.cells[block..], u32::min);
                    let ahead = &self.losses[self.measured..];
                    let inside = ahead.iter().take_while(|&&rank| (rank as usize) < starts(length + 1)).count();
                    let maxima = &mut self.maxima[self.measured..][..inside];
                    raise_few(vector, defences.cells(), &ahead[..inside], block as u32, maxima);
                    self.in_box(block, rows - 1, length, space);
                }
            }
        })
    }

    #[inline(always)]
    fn in_leaf(&mut self, vector: impl Vector, start: usize, rows: u32, width: u32) {
        let (shapes, leaf, top) = (self.shapes, self.leaves.with_rows(rows), self.all_rows - rows);
        let cells = &mut self.cells[start..][..shapes.count(rows, width) as usize];
        while let Some(rank) = self.losses.get(self.measured).map(|&rank| rank as usize - start)
            && rank < cells.len()
        {
            let (lengths, longest) = (leaf.lengths(rank), &mut self.maxima[self.measured]);
            shapes.each_child(lengths, rank as u64, |row, col, child| {
                let defence = self.preference.defence(Bite { row: top + row, col }, cells[child as usize]);
                *longest = defence.max(*longest);
            });
            // Later parents differ from it in an earlier row, and that row is the bite's.
            let mut row = lengths.len();
            for word in rank / LANES..cells.len().div_ceil(LANES) {
                each_bit(leaf.parents[rank].0[word], |lane| {
                    let parent = word * LANES + lane;
                    if parent > rank && parent < cells.len() {
                        row = (0..row).find(|&row| leaf.lengths(parent)[row] != lengths[row]).unwrap_or(row);
                        let bite = Bite { row: top + row as u32, col: lengths[row] };
                        cells[parent] = vector.min(cells[parent], self.preference.win(bite, *longest));
                    }
                });
            }
            self.measured += 1;
        }
    }
}
