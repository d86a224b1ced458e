//! The staircase, which splits every position into a head and a tail.
//!
//! The head is the top rows, as long as they reach past the staircase, and the tail is the rest. A
//! chunk is all the positions with one head, which have consecutive ranks. Each step of the staircase
//! is as far right as it can be without a chunk passing the size limit. `docs/solver.md` draws it.

use super::Shapes;

/// A chunk's number, in rank order.
pub type ChunkId = u32;

#[derive(Clone, Debug)]
pub struct Staircase {
    rows: u32,
    cols: u32,
    chunk_limit: u32,
    pub shapes: Shapes,
    /// For each row, and one more, the longest that it can be and still belong to the tail.
    steps: Vec<u32>,
    /// By row and then by length, up to `cols + 1`: how many chunks with the same rows above come earlier.
    earlier: Vec<Vec<u64>>,
}

/// The top rows that a chunk's positions share, and the box that their tails fit in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub lengths: Vec<u32>,
    pub tail_rows: u32,
    pub tail_width: u32,
}

impl Staircase {
    /// The staircase that splits a `rows` by `cols` box into chunks of at most `limit` positions.
    pub fn new(rows: u32, cols: u32, limit: u32) -> Self {
        let shapes = Shapes::new(rows, cols);
        let steps = shapes.steps(rows, cols, limit.into());
        let mut earlier = vec![vec![0u64; cols as usize + 2]; rows as usize + 1];
        for row in (0..rows as usize).rev() {
            // First comes the chunk whose tail starts at this row.
            let mut count = 1u64;
            for length in steps[row] as usize + 1..=cols as usize {
                earlier[row][length] = count;
                count = count.saturating_add(earlier[row + 1][length + 1].max(1));
            }
            earlier[row][cols as usize + 1] = count;
        }
        Self { rows, cols, chunk_limit: limit, shapes, steps, earlier }
    }

    pub fn rows(&self) -> u32 {
        self.rows
    }

    pub fn cols(&self) -> u32 {
        self.cols
    }

    /// The most positions that a chunk may have. Users know it as the cut.
    pub fn chunk_limit(&self) -> u32 {
        self.chunk_limit
    }

    /// The number of positions, the empty one included.
    pub fn positions(&self) -> u64 {
        self.shapes.count(self.rows, self.cols)
    }

    /// The number of chunks. The methods that take or give a [`ChunkId`] need it to fit one.
    pub fn chunks(&self) -> u64 {
        self.earlier[0][self.cols as usize + 1].max(1)
    }

    pub fn layers(&self) -> u32 {
        self.steps.iter().map(|step| self.cols - step).sum::<u32>() + 1
    }

    /// The longest that this row can be and still belong to the tail.
    #[inline]
    pub fn step(&self, row: u32) -> u32 {
        self.steps[row as usize]
    }

    /// What one row adds to its chunk's id. A row of the tail adds nothing.
    #[inline]
    pub(super) fn id_part(&self, row: u32, length: u32) -> ChunkId {
        self.earlier[row as usize][length as usize] as ChunkId
    }

    /// The chunk of a position with these rows.
    pub fn id(&self, lengths: &[u32]) -> ChunkId {
        (0..).zip(lengths).map(|(row, &length)| self.id_part(row, length)).sum()
    }

    pub fn head(&self, id: ChunkId) -> Head {
        let mut lengths = Vec::with_capacity(self.rows as usize);
        let mut rest = u64::from(id);
        while rest > 0 {
            let earlier = &self.earlier[lengths.len()];
            let length = earlier.partition_point(|&count| count <= rest) - 1;
            rest -= earlier[length];
            lengths.push(length as u32);
        }
        let depth = lengths.len() as u32;
        let tail_width = lengths.last().map_or(self.step(0), |&last| last.min(self.step(depth)));
        Head { lengths, tail_rows: self.rows - depth, tail_width }
    }

    /// The rank of a chunk's first position.
    pub fn first_rank(&self, head: &Head) -> u64 {
        self.shapes.rank(self.rows, head.lengths.iter().copied())
    }

    /// The number of positions in a chunk.
    pub fn size(&self, head: &Head) -> u32 {
        self.shapes.count(head.tail_rows, head.tail_width) as u32
    }

    /// How many cells a chunk's positions have right of the staircase. A bite in the head takes at
    /// least one of those, so it leads to an earlier layer.
    pub fn layer(&self, head: &Head) -> u32 {
        head.lengths.iter().zip(&self.steps).map(|(length, step)| length - step).sum()
    }
}
