//! What the kernels of all threads share and never change, and how much scratch space each thread needs.

use super::cpu::Cpu;
use super::grid::grid_space;
use super::leaves::{Leaf, Leaves};
use crate::index::Staircase;

pub struct Geometry<'a> {
    pub staircase: &'a Staircase,
    pub cpu: Cpu,
    pub(super) leaves: Leaves,
}

impl<'a> Geometry<'a> {
    pub fn new(staircase: &'a Staircase, cpu: Cpu) -> Self {
        Self { staircase, cpu, leaves: Leaves::new(&staircase.shapes, staircase.rows(), staircase.cols()) }
    }

    /// The leaf that holds a small box, and the number of shapes in that box.
    #[inline(always)]
    pub(super) fn leaf(&self, rows: u32, width: u32) -> (&Leaf, usize) {
        (self.leaves.with_rows(rows), self.staircase.shapes.count(rows, width) as usize)
    }
}

/// The number of values that a thread holds while it solves any chunk.
#[derive(Clone, Copy)]
pub struct ScratchSizes {
    /// For the largest chunk.
    pub chunk: usize,
    /// For one side grid at each row of a chunk.
    pub side_grids: usize,
}

impl ScratchSizes {
    pub fn of(staircase: &Staircase) -> Self {
        let mut sizes = Self { chunk: 0, side_grids: 0 };
        for head_rows in 0..=staircase.rows() {
            let space = |rows| grid_space(staircase.shapes.count(rows, staircase.step(head_rows)));
            let tail_rows = staircase.rows() - head_rows;
            sizes.chunk = sizes.chunk.max(space(tail_rows));
            sizes.side_grids = sizes.side_grids.max((0..tail_rows).map(space).sum());
        }
        sizes
    }

    /// What sweep 2 needs beside the chunk: first two side grids at each row, and then a grid of offers.
    pub fn beside_plies(self) -> usize {
        self.chunk.max(2 * self.side_grids)
    }

    /// The most that any worker holds.
    pub fn total(self) -> usize {
        self.chunk + self.beside_plies()
    }
}
