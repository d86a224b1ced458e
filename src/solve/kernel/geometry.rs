//! What the kernels of all threads share and never change, and how much scratch space each thread needs.

use super::bit_grid::bit_grid_space;
use super::bits::Bits;
use super::cpu::Cpu;
use super::grid::grid_space;
use super::leaves::{Leaf, LeafLayout, Leaves};
use super::lists::WINDOW;
use super::widenings::Widenings;
use crate::index::Staircase;

pub struct Geometry<'a> {
    pub staircase: &'a Staircase,
    pub cpu: Cpu,
    pub(super) leaves: Leaves,
    pub(super) widenings: Widenings,
}

impl<'a> Geometry<'a> {
    pub fn new(staircase: &'a Staircase, cpu: Cpu) -> Self {
        let (shapes, rows, cols) = (&staircase.shapes, staircase.rows(), staircase.cols());
        Self { staircase, cpu, leaves: Leaves::new(shapes, rows, cols), widenings: Widenings::new(shapes, rows, cols) }
    }

    /// The leaf that holds a small box, and the number of shapes in that box.
    #[inline(always)]
    pub(super) fn leaf(&self, rows: u32, width: u32) -> (&Leaf, usize) {
        (self.leaves.with_rows(rows), self.staircase.shapes.count(rows, width) as usize)
    }
}

/// What a thread holds while it solves any chunk.
#[derive(Clone, Copy, Default)]
pub struct ScratchSizes {
    /// The values of the largest chunk.
    chunk: usize,
    /// The values of one side grid at each row of a chunk.
    pub side_grids: usize,
    /// In sweep 1, the words of the largest chunk, and the leaves of its side grids.
    pub chunk_words: usize,
    pub side_leaves: usize,
}

impl ScratchSizes {
    pub fn of(staircase: &Staircase) -> Self {
        let (shapes, mut sizes) = (&staircase.shapes, Self::default());
        let layout = LeafLayout::new(shapes, staircase.rows(), staircase.cols());
        for head_rows in 0..=staircase.rows() {
            let (tail_rows, width) = (staircase.rows() - head_rows, staircase.step(head_rows));
            let space = |rows| grid_space(shapes.count(rows, width));
            sizes.chunk = sizes.chunk.max(space(tail_rows));
            sizes.side_grids = sizes.side_grids.max((0..tail_rows).map(space).sum());
            sizes.chunk_words = sizes.chunk_words.max(bit_grid_space(shapes.count(tail_rows, width)));
            sizes.side_leaves = sizes.side_leaves.max((0..tail_rows).map(|rows| layout.count(rows, width)).sum());
        }
        sizes
    }

    /// The space for a grid that takes marks or makes offers. Its padding is never touched, and so takes no memory.
    pub fn padded_chunk(self) -> usize {
        self.chunk + WINDOW
    }

    /// What sweep 2 needs beside the chunk: first two side grids at each row, and then a grid of offers.
    pub fn beside_plies(self) -> usize {
        self.padded_chunk().max(2 * self.side_grids)
    }

    /// The most values that any worker with a value for each position holds.
    pub fn total(self) -> usize {
        self.chunk + self.chunk.max(2 * self.side_grids)
    }

    /// The bytes that a worker of sweep 1 holds.
    pub fn outcome_bytes(self) -> usize {
        self.chunk_words * size_of::<u64>() + self.side_leaves * size_of::<Bits>()
    }
}
