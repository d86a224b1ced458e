//! The staircase, which splits every position into a head and a tail.
//!
//! The head is the top rows, as long as they reach past the staircase, and the tail is the rest. A
//! chunk is all the positions with one head, which have consecutive ranks. Each step of the staircase
//! is as far right as it can be without a chunk passing the size limit. `docs/solver.md` draws it.

use std::iter::Sum;
use std::ops::{Add, Sub};

use super::Shapes;
use crate::game::Arena;

/// A chunk's number, in rank order.
pub type ChunkId = u32;

/// What names the positions with one head. It is a sum with a term for each row of the head, and rises with their ranks.
pub trait Id: Copy + Default + Ord + Add<Output = Self> + Sub<Output = Self> + Sum {}

impl Id for ChunkId {}

/// A staircase that makes chunks, or with another [`Id`], the [pieces](super::Pieces) of chunks.
#[derive(Clone, Debug)]
pub struct Staircase<I = ChunkId> {
    pub shapes: Shapes,
    pub(super) limit: u32,
    /// For each row, and one more, the longest that it can be and still belong to the tail.
    pub(super) steps: Vec<u32>,
    /// By row and then by length, up to `cols + 1`: what the row adds to an id.
    pub(super) terms: Vec<Vec<I>>,
    pub(super) heads: u64,
}

/// The top rows that some positions share, and the box that their tails fit in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub lengths: Vec<u32>,
    pub tail_rows: u32,
    pub tail_width: u32,
}

impl Staircase {
    /// The staircase that splits an arena into chunks of at most `limit` positions.
    pub fn new(arena: Arena, limit: u32) -> Self {
        Self::across(Shapes::of(arena), limit)
    }

    /// The staircase that splits these shapes into chunks of at most `limit`.
    pub fn across(shapes: Shapes, limit: u32) -> Self {
        let (steps, cols) = (shapes.steps(limit.into()), shapes.cols() as usize);
        // By row and then by length, how many chunks with the same rows above come earlier.
        let mut earlier = vec![vec![0u64; cols + 2]; steps.len()];
        for row in (0..steps.len() - 1).rev() {
            // First comes the chunk whose tail starts at this row.
            let mut count = 1u64;
            for length in steps[row] as usize + 1..=cols {
                earlier[row][length] = count;
                if length <= shapes.row_length(row as u32) as usize {
                    count = count.saturating_add(earlier[row + 1][length + 1].max(1));
                }
            }
            earlier[row][cols + 1] = count;
        }
        let heads = earlier[0][cols + 1].max(1);
        let terms =
            |earlier: Vec<u64>| earlier.into_iter().map(|count| count.try_into().unwrap_or(ChunkId::MAX)).collect();
        Self { shapes, limit, steps, terms: earlier.into_iter().map(terms).collect(), heads }
    }

    /// The number of chunks. The methods that take or give a [`ChunkId`] need it to fit one.
    pub fn chunks(&self) -> u64 {
        self.heads
    }

    pub fn layers(&self) -> u32 {
        (0..self.rows()).map(|row| self.shapes.row_length(row).saturating_sub(self.step(row))).sum::<u32>() + 1
    }

    /// How many cells a chunk's positions have right of the staircase. A bite in the head takes at
    /// least one of those, so it leads to an earlier layer.
    pub fn layer(&self, head: &Head) -> u32 {
        head.lengths.iter().zip(&self.steps).map(|(length, step)| length - step).sum()
    }
}

impl<I: Id> Staircase<I> {
    #[inline(always)]
    pub fn rows(&self) -> u32 {
        self.shapes.rows()
    }

    pub fn cols(&self) -> u32 {
        self.shapes.cols()
    }

    /// The most positions that may share a head. For chunks, users know it as the cut.
    pub fn limit(&self) -> u32 {
        self.limit
    }

    /// The number of positions, the empty one included.
    pub fn positions(&self) -> u64 {
        self.shapes.count(self.rows(), self.cols())
    }

    /// The longest that this row can be and still belong to the tail.
    #[inline]
    pub fn step(&self, row: u32) -> u32 {
        self.steps[row as usize]
    }

    /// The widest that a tail can be which starts at this row.
    #[inline]
    pub fn widest_tail(&self, row: u32) -> u32 {
        self.step(row).min(self.shapes.row_length(row))
    }

    /// What one row adds to an id. A row of the tail adds nothing.
    #[inline]
    pub(super) fn term(&self, row: u32, length: u32) -> I {
        self.terms[row as usize][length as usize]
    }

    /// The id of the head of a position with these rows.
    pub fn id(&self, lengths: &[u32]) -> I {
        (0..).zip(lengths).map(|(row, &length)| self.term(row, length)).sum()
    }

    pub fn head(&self, id: I) -> Head {
        let (mut lengths, mut rest) = (Vec::with_capacity(self.rows() as usize), id);
        while rest != I::default() {
            let terms = &self.terms[lengths.len()];
            let length = terms.partition_point(|&term| term <= rest) - 1;
            rest = rest - terms[length];
            lengths.push(length as u32);
        }
        let depth = lengths.len() as u32;
        let tail_width = self.widest_tail(depth).min(lengths.last().copied().unwrap_or(u32::MAX));
        Head { lengths, tail_rows: self.rows() - depth, tail_width }
    }

    /// The rank of the first position with this head.
    pub fn first_rank(&self, head: &Head) -> u64 {
        self.shapes.rank(self.rows(), head.lengths.iter().copied())
    }

    /// The number of positions with this head.
    pub fn size(&self, head: &Head) -> u32 {
        self.shapes.count(head.tail_rows, head.tail_width) as u32
    }
}
