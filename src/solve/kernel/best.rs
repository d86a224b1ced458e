//! Sweep 2 with each value's bite kept beside it, which gives every position's best bite.
//!
//! The high 16 bits of a value are half the plies, and the low 16 are the bite's index in the order of preference.
//! So a minimum picks the preferred of the fastest wins. A defence has the low bits flipped, to suit a maximum.

use std::convert::Infallible;

use super::cpu::vectorised;
use super::geometry::Geometry;
use super::portable::each_bit;
use super::vector::{LANES, Vector};
use super::walk::{TailBox, TailKernel, walk};
use crate::game::{Arena, Bite};

const BITE_BITS: u32 = 0xffff;

/// The order of preference among equally good bites. No arena that can be swept has 2^16 cells.
pub struct BiteOrder {
    /// The best first.
    bites: Vec<Bite>,
    /// For each of the user's columns, the index of its first bite.
    starts: Vec<u32>,
    transposed: bool,
}

impl BiteOrder {
    /// Prefers the smallest column and then the smallest row. If `transposed`, the arena's rows are the user's columns.
    pub fn new(arena: Arena, transposed: bool) -> Self {
        let by_columns = if transposed { arena } else { arena.transposed() }.full_bar();
        let starts = (0..).zip(by_columns.bites()).filter(|(_, bite)| bite.col == 0).map(|(index, _)| index).collect();
        Self { bites: by_columns.bites().map(|bite| bite.turned_if(!transposed)).collect(), starts, transposed }
    }

    #[inline(always)]
    fn index(&self, bite: Bite) -> u32 {
        let Bite { row, col } = bite.turned_if(self.transposed);
        self.starts[col as usize] + row
    }

    /// The value of a position from which this bite leaves a P-position with the value `loss`.
    #[inline(always)]
    pub fn win(&self, bite: Bite, loss: u32) -> u32 {
        (loss | BITE_BITS) + 1 + self.index(bite)
    }

    /// The value of a position from which this bite leaves an N-position with the value `win`.
    #[inline(always)]
    pub fn defence(&self, bite: Bite, win: u32) -> u32 {
        (win | BITE_BITS) - self.index(bite)
    }

    /// The plies and the best bite in the final value of a P-position or an N-position.
    #[inline]
    pub fn read(&self, value: u32, is_p: bool) -> (u32, Bite) {
        let index = if is_p { !value } else { value } & BITE_BITS;
        (2 * (value >> 16) + u32::from(is_p), self.bites[index as usize])
    }
}

/// Turns each N-position's value into its fastest win, with the bite that starts it.
pub struct FindBest<'a> {
    pub order: &'a BiteOrder,
    /// The ranks of the piece's P-positions.
    pub losses: &'a [u32],
    /// Each P-position's longest defence so far.
    pub maxima: &'a mut [u32],
    /// Is given each P-position's number of cells.
    pub cells: &'a mut [u16],
    /// How many of the maxima are final.
    pub finished: usize,
}

impl TailKernel for FindBest<'_> {
    type Value = u32;
    type Error = Infallible;
    const FINDS_DEFENCES: bool = true;

    fn in_box(
        &mut self,
        geometry: &Geometry,
        values: &mut [u32],
        tails: TailBox,
        scratch: &mut [u32],
    ) -> Result<(), Infallible> {
        vectorised!(geometry.cpu, |vector| walk(self, vector, geometry, values, tails, scratch))
    }

    #[inline(always)]
    fn in_leaf(
        &mut self,
        vector: impl Vector,
        geometry: &Geometry,
        values: &mut [u32],
        tails: TailBox,
    ) -> Result<(), Infallible> {
        let ((leaf, len), order) = (geometry.leaf(tails.rows, tails.width), self.order);
        let (values, top) = (&mut values[tails.start..][..len], geometry.pieces.rows() - tails.rows);
        while let Some(rank) = self.losses.get(self.finished).map(|&rank| rank as usize - tails.start)
            && rank < len
        {
            let (lengths, longest) = (leaf.lengths(tails.rows, rank), &mut self.maxima[self.finished]);
            geometry.pieces.shapes.each_child(lengths, rank as u64, |row, col, child| {
                *longest = order.defence(Bite { row: top + row, col }, values[child as usize]).max(*longest);
            });
            // Later parents differ from it in an earlier row, and that row is the bite's.
            let mut row = lengths.len();
            for word in rank / LANES..len.div_ceil(LANES) {
                each_bit(leaf.parents[rank].0[word], |lane| {
                    let parent = word * LANES + lane;
                    if parent > rank && parent < len {
                        row =
                            (0..row).find(|&row| leaf.lengths(tails.rows, parent)[row] != lengths[row]).unwrap_or(row);
                        let bite = Bite { row: top + row as u32, col: lengths[row] };
                        values[parent] = vector.min(values[parent], order.win(bite, *longest));
                    }
                });
            }
            self.cells[self.finished] = tails.cells as u16 + leaf.cells[rank];
            self.finished += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn passed(&self) -> &[u32] {
        &self.losses[..self.finished]
    }

    #[inline(always)]
    fn next_loss(&self) -> Option<u32> {
        self.losses.get(self.finished).copied()
    }

    #[inline(always)]
    fn win(&self, bite: Bite, index: usize) -> u32 {
        self.order.win(bite, self.maxima[index])
    }

    #[inline(always)]
    fn defence(&self, bite: Bite, win: u32) -> u32 {
        self.order.defence(bite, win)
    }

    #[inline(always)]
    fn upcoming(&mut self) -> (&[u32], &mut [u32]) {
        (&self.losses[self.finished..], &mut self.maxima[self.finished..])
    }
}
