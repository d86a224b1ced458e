//! What the kernels of all threads share and never change, and how much scratch space each thread needs.

use super::bit_grid::bit_grid_space;
use super::bits::Bits;
use super::cpu::Cpu;
use super::grid::grid_space;
use super::leaves::{Leaf, LeafLayout, Leaves};
use super::lists::WINDOW;
use super::widenings::Widenings;
use crate::index::Pieces;

pub struct Geometry<'a> {
    pub pieces: &'a Pieces,
    pub cpu: Cpu,
    pub(super) leaves: Leaves,
    pub(super) widenings: Widenings,
}

impl<'a> Geometry<'a> {
    pub fn new(pieces: &'a Pieces, cpu: Cpu) -> Self {
        Self { pieces, cpu, leaves: Leaves::new(&pieces.shapes), widenings: Widenings::new(&pieces.shapes) }
    }

    /// The leaf that holds a small box, and the number of shapes in that box.
    #[inline(always)]
    pub(super) fn leaf(&self, rows: u32, width: u32) -> (&Leaf, usize) {
        (self.leaves.with_rows(rows), self.pieces.shapes.count(rows, width) as usize)
    }
}

/// What a thread holds while it solves any piece.
#[derive(Clone, Copy, Default)]
pub struct ScratchSizes {
    /// The values of the largest piece.
    piece: usize,
    /// The values of one side grid at each row of a piece.
    pub side_grids: usize,
    /// In sweep 1, the words of the largest piece, and the leaves of its side grids.
    pub piece_words: usize,
    pub side_leaves: usize,
}

impl ScratchSizes {
    pub fn of(pieces: &Pieces) -> Self {
        let (shapes, mut sizes) = (&pieces.shapes, Self::default());
        let layout = LeafLayout::new(shapes);
        for head_rows in 0..=pieces.rows() {
            let (tail_rows, width) = (pieces.rows() - head_rows, pieces.step(head_rows));
            let space = |rows| grid_space(shapes.count(rows, width));
            sizes.piece = sizes.piece.max(space(tail_rows));
            sizes.side_grids = sizes.side_grids.max((0..tail_rows).map(space).sum());
            sizes.piece_words = sizes.piece_words.max(bit_grid_space(shapes.count(tail_rows, width)));
            sizes.side_leaves = sizes.side_leaves.max((0..tail_rows).map(|rows| layout.count(rows, width)).sum());
        }
        sizes
    }

    /// The space for a grid that takes marks or makes offers. Its padding is never touched, and so takes no memory.
    pub fn padded_piece(self) -> usize {
        self.piece + WINDOW
    }

    /// What sweep 2 needs beside the piece: first two side grids at each row, and then a grid of offers.
    pub fn beside_plies(self) -> usize {
        self.padded_piece().max(2 * self.side_grids)
    }

    /// The most values that any worker with a value for each position holds.
    pub fn total(self) -> usize {
        self.piece + self.piece.max(2 * self.side_grids)
    }

    /// The bytes that a worker of sweep 1 holds.
    pub fn outcome_bytes(self) -> usize {
        self.piece_words * size_of::<u64>() + self.side_leaves * size_of::<Bits>()
    }
}
