//! Pieces: the parts of a chunk that are dense one at a time.
//!
//! A large chunk would not fit the processor's cache, so a second staircase is drawn left of the first. The positions
//! that share a head under that one are a range of one chunk's ranks.

use std::iter::Sum;
use std::ops::{Add, Sub};

use super::staircase::Id;
use super::{ChunkId, Head, Staircase};

/// The ranks in a stripe. Each piece starts a stripe of its own.
pub const STRIPE: usize = 1 << 15;

/// The stripes of a piece with this many positions.
#[inline]
pub fn stripes_in(positions: u32) -> u32 {
    positions.div_ceil(STRIPE as u32)
}

/// Where a piece starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId {
    pub chunk: ChunkId,
    /// How many of the chunk's positions come before it, and how many of its stripes.
    pub rank: u32,
    pub stripe: u32,
}

impl PieceId {
    pub fn first_of(chunk: ChunkId) -> Self {
        Self { chunk, rank: 0, stripe: 0 }
    }
}

impl Add for PieceId {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { chunk: self.chunk + other.chunk, rank: self.rank + other.rank, stripe: self.stripe + other.stripe }
    }
}

impl Sub for PieceId {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { chunk: self.chunk - other.chunk, rank: self.rank - other.rank, stripe: self.stripe - other.stripe }
    }
}

impl Sum for PieceId {
    fn sum<T: Iterator<Item = Self>>(terms: T) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Id for PieceId {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub id: PieceId,
    pub head: Head,
    pub positions: u32,
}

impl Piece {
    /// Where the next piece of its chunk would start.
    pub fn end(&self) -> PieceId {
        self.id + PieceId { chunk: 0, rank: self.positions, stripe: stripes_in(self.positions) }
    }
}

pub type Pieces = Staircase<PieceId>;

impl Pieces {
    /// Splits these chunks into pieces of at most `limit` positions.
    pub fn of(chunks: &Staircase, limit: u32) -> Self {
        let Staircase { shapes, limit, steps, heads, .. } =
            Staircase::across(chunks.shapes.clone(), limit.min(chunks.limit()));
        let mut terms: Vec<Vec<PieceId>> =
            chunks.terms.iter().map(|terms| terms.iter().copied().map(PieceId::first_of).collect()).collect();
        // By width, the stripes of all the pieces in a box from the row below this one down.
        let mut below = vec![1; shapes.cols() as usize + 1];
        for (row, rows) in (0..shapes.rows() as usize).rev().zip(1..) {
            let mut stripes =
                Vec::from_iter((0..=steps[row]).map(|width| stripes_in(shapes.count(rows, width) as u32)));
            for length in steps[row] as usize + 1..=chunks.steps[row] as usize {
                let (rank, stripe) = (shapes.narrower(rows)[length] as u32, stripes[length - 1]);
                terms[row][length] = PieceId { chunk: 0, rank, stripe };
                stripes.push(stripe + if length <= shapes.longest(rows) as usize { below[length] } else { 0 });
            }
            below = stripes;
        }
        Self { shapes, limit, steps, terms, heads }
    }

    /// The number of pieces in all the chunks.
    pub fn count(&self) -> u64 {
        self.heads
    }

    pub fn get(&self, id: PieceId) -> Piece {
        let head = self.head(id);
        Piece { id, positions: self.size(&head), head }
    }

    /// The piece that has the position with this rank among all.
    pub fn holding(&self, rank: u64) -> Piece {
        self.get(self.id(&self.shapes.unrank(self.rows(), rank).collect::<Vec<_>>()))
    }

    /// The widest that the tails of the chunk with this first piece can be.
    fn chunk_width(&self, first: &Head) -> u32 {
        let in_tail =
            &self.terms[first.lengths.len()][..=first.lengths.last().copied().unwrap_or(self.cols()) as usize];
        in_tail.partition_point(|term| term.chunk == 0) as u32 - 1
    }

    /// The stripes of all the pieces of the chunk with this head.
    pub fn stripes_of(&self, chunk: &Head) -> u32 {
        // Its last piece has the last shape of its tails.
        let length = |row| chunk.tail_width.min(self.shapes.row_length(row));
        let rows = (self.rows() - chunk.tail_rows..self.rows()).take_while(|&row| length(row) > self.step(row));
        let last_size = self.shapes.count(chunk.tail_rows - rows.clone().count() as u32, chunk.tail_width);
        rows.map(|row| self.term(row, length(row)).stripe).sum::<u32>() + stripes_in(last_size as u32)
    }

    /// The pieces of a chunk from this one on, in rank order.
    pub fn from(&self, id: PieceId) -> impl Iterator<Item = Piece> {
        let first = self.get(PieceId::first_of(id.chunk));
        let end = self.shapes.count(first.head.tail_rows, self.chunk_width(&first.head)) as u32;
        let start = if id == first.id { first } else { self.get(id) };
        std::iter::successors(Some(start), move |piece| (piece.end().rank < end).then(|| self.get(piece.end())))
    }

    /// The pieces of a chunk, in rank order.
    pub fn in_chunk(&self, chunk: ChunkId) -> impl Iterator<Item = Piece> {
        self.from(PieceId::first_of(chunk))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_fill_their_chunks_in_rank_order() {
        let shapes = [("9,7,7,4,2,1^6", 300, 12), ("20,3^9", 90, 90), ("30,22,15,9,7,5,4,3,2,2,1^9", 400_000, 50_000)];
        for (arena, cut, limit) in
            [("1x5", 9, 1), ("6x7", 300, 12), ("3x20", 12, 99), ("10x12", 400_000, 90_000)].into_iter().chain(shapes)
        {
            let chunks = Staircase::new(arena.parse().unwrap(), cut);
            let (pieces, mut rank, mut count) = (Pieces::of(&chunks, limit), 0, 0);
            for chunk in 0..chunks.chunks() as ChunkId {
                let mut next = PieceId::first_of(chunk);
                for piece in pieces.in_chunk(chunk) {
                    assert_eq!((piece.id, pieces.id(&piece.head.lengths)), (next, next));
                    assert!(pieces.first_rank(&piece.head) == rank && piece.positions <= limit);
                    (next, rank, count) = (piece.end(), rank + u64::from(piece.positions), count + 1);
                    assert_eq!(pieces.holding(rank - 1), piece);
                }
                let head = chunks.head(chunk);
                assert_eq!((next.rank, next.stripe), (chunks.size(&head), pieces.stripes_of(&head)));
            }
            assert_eq!(count, pieces.count());
        }
    }
}
