//! Sweep 1 inside a chunk: which tails are P, once bites in the head have left their marks.

use super::cpu::{Cpu, vectorised};
use super::grid::{Grid, grid_space};
use super::half::Half;
use super::leaves::{LEAF_VECTORS, Leaves};
use super::vector::{LANES, Vector};
use crate::index::Shapes;

pub struct FindLosses<'a> {
    pub cpu: Cpu,
    pub shapes: &'a Shapes,
    pub leaves: &'a Leaves,
    pub cells: &'a mut [u8],
    /// The ranks of the P-positions are added here, in order.
    pub losses: &'a mut Vec<u32>,
}

impl FindLosses<'_> {
    /// Settles the box of tails that starts at rank `start`, one length of its top row at a time.
    pub fn in_box(&mut self, start: usize, rows: u32, width: u32, space: &mut [u8]) {
        vectorised!(self.cpu, |vector| {
            let (shapes, leaf_width) = (self.shapes, self.leaves.with_rows(rows).width);
            let mut marked = self.losses.len();
            self.in_leaf(vector, start, rows, width.min(leaf_width));
            if width <= leaf_width {
                return;
            }
            // For each shape below the top row, whether a bite in that row wins.
            let (own, space) = space.split_at_mut(grid_space(shapes.count(rows - 1, width)));
            let mut wins = Grid::new(own, rows - 1, u8::UNMARKED);
            let starts = |length: u32| start + shapes.narrower(rows)[length as usize] as usize;
            for length in 1..=width {
                let (shorter, block) = (starts(length - 1), starts(length));
                for &rank in self.losses[marked..].iter().take_while(|&&rank| (rank as usize) < block) {
                    wins.cells_mut()[rank as usize - shorter] = 0;
                    marked += 1;
                }
                wins.widen(shapes);
                if length > leaf_width {
                    wins.lay_over(shapes, &mut self.cells[block..], u8::min);
                    if length <= self.leaves.with_rows(rows - 1).width {
                        self.in_leaf(vector, block, rows - 1, length);
                    } else {
                        self.in_box(block, rows - 1, length, space);
                    }
                }
            }
        })
    }

    /// The first open tail is P, and closes its parents; and so on.
    #[inline(always)]
    fn in_leaf(&mut self, vector: impl Vector, start: usize, rows: u32, width: u32) {
        let (leaf, len) = (self.leaves.with_rows(rows), self.shapes.count(rows, width) as usize);
        let mut open = [0; LEAF_VECTORS];
        let cells = self.cells[start..][..len.next_multiple_of(LANES)].as_chunks().0;
        for (open, cells) in open.iter_mut().zip(cells) {
            *open = vector.unmarked(cells);
        }
        loop {
            let word = vector.first_nonzero(&open);
            let rank = word * LANES + open[word % LEAF_VECTORS].trailing_zeros() as usize;
            if rank >= len {
                return;
            }
            self.losses.push((start + rank) as u32);
            for (open, parents) in open.iter_mut().zip(&leaf.parents[rank].0) {
                *open &= !parents;
            }
        }
    }
}
