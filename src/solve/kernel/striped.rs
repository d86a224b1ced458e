//! How a chunk's P-positions are kept in memory: in two bytes each.
//!
//! Each piece's ranks are split into stripes, and each P-position is its offset in its stripe. Work that takes many
//! lists a stripe at a time also stays in the processor's nearest cache.

use std::ops::Range;

use crate::index::{PieceId, STRIPE, stripes_in};

/// The P-positions of a chunk, or of one of its pieces, in rank order. Either way, an index counts from the chunk's first.
///
/// Ranks count from the first stripe, so they mean something only within one piece.
#[derive(Clone, Copy)]
pub struct Losses<'a> {
    /// The index of each stripe's first P-position, and then that after the last.
    starts: &'a [u32],
    offsets: &'a [u16],
}

/// The parts of a list that is being made.
pub struct LossesMut<'a> {
    pub starts: &'a mut [u32],
    pub offsets: &'a mut [u16],
}

/// A chunk's list that grows a piece at a time.
pub struct LossList {
    starts: Vec<u32>,
    offsets: Vec<u16>,
}

impl Default for LossList {
    fn default() -> Self {
        Self { starts: vec![0], offsets: Vec::new() }
    }
}

impl LossList {
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.offsets.clear();
    }

    /// Adds a piece with these P-positions.
    pub fn push(&mut self, positions: u32, ranks: &[u32]) {
        let end = |stripe| self.offsets.len() + ranks.partition_point(|&rank| rank < stripe * STRIPE as u32);
        self.starts.extend((1..=stripes_in(positions)).map(|stripe| end(stripe) as u32));
        self.offsets.extend(ranks.iter().map(|&rank| (rank % STRIPE as u32) as u16));
    }

    pub fn losses(&self) -> Losses<'_> {
        Losses { starts: &self.starts, offsets: &self.offsets }
    }
}

/// Adds to each offset, within its stripe.
fn shift(from: &[u16], by: u32, to: &mut [u16]) {
    to.iter_mut().zip(from).for_each(|(to, offset)| *to = offset.wrapping_add(by as u16) % STRIPE as u16);
}

/// Each piece of a chunk whose pieces have these sizes, with its size.
fn placed(sizes: &[u32]) -> impl Iterator<Item = (PieceId, u32)> {
    sizes.iter().scan(PieceId::default(), |next, &size| {
        let after = *next + PieceId { chunk: 0, rank: size, stripe: stripes_in(size) };
        Some((std::mem::replace(next, after), size))
    })
}

impl<'a> LossesMut<'a> {
    /// Lays out a list in [`Losses::words`] words.
    pub fn new(words: &'a mut [u32], stripes: u32, count: usize) -> Self {
        let (head, offsets) = words.split_at_mut(stripes as usize + 2);
        (head[0], head[1], head[stripes as usize + 1]) = (stripes, 0, count as u32);
        Self { starts: &mut head[1..], offsets: &mut bytemuck::cast_slice_mut(offsets)[..count] }
    }

    pub fn copy(self, list: Losses) {
        self.starts.copy_from_slice(list.starts);
        self.offsets.copy_from_slice(list.offsets());
    }

    /// Takes a chunk that is listed as one piece, and lists it in pieces of these sizes.
    pub fn split(self, whole: Losses, sizes: &[u32]) {
        for (piece, size) in placed(sizes) {
            let starts = &mut self.starts[piece.stripe as usize..][..=stripes_in(size) as usize];
            for (start, rank) in starts.iter_mut().zip((0..).step_by(STRIPE)) {
                *start = whole.before(piece.rank + size.min(rank)) as u32;
            }
            let indices = starts[0] as usize..starts[starts.len() - 1] as usize;
            shift(&whole.offsets[indices.clone()], piece.rank.wrapping_neg(), &mut self.offsets[indices]);
        }
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(self, list: Losses, sizes: &[u32]) {
        for (piece, size) in placed(sizes) {
            let losses = list.of_piece(piece, size);
            for stripe in stripes_in(piece.rank)..stripes_in(piece.rank + size) {
                self.starts[stripe as usize] = losses.before(stripe * STRIPE as u32 - piece.rank) as u32;
            }
            shift(&list.offsets[losses.indices()], piece.rank, &mut self.offsets[losses.indices()]);
        }
    }
}

impl<'a> Losses<'a> {
    /// The space for a list of `count` P-positions.
    pub fn words(stripes: u32, count: usize) -> usize {
        2 + stripes as usize + count.div_ceil(2)
    }

    /// Reads the list that [`LossesMut`] made in these words.
    #[inline]
    pub fn in_words(words: &'a [u32]) -> Self {
        let (starts, offsets) = words[1..].split_at(words[0] as usize + 1);
        Self { starts, offsets: bytemuck::cast_slice(offsets) }
    }

    /// Of a chunk's, those of a piece. They may end with the stripe that holds the last of its first `positions`.
    #[inline]
    pub fn of_piece(self, piece: PieceId, positions: u32) -> Self {
        Self { starts: &self.starts[piece.stripe as usize..][..=stripes_in(positions) as usize], ..self }
    }

    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.starts[0] as usize..self.starts[self.stripes()] as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        self.indices().len()
    }

    #[inline]
    pub fn stripes(self) -> usize {
        self.starts.len() - 1
    }

    /// Starts loading where its stripes start.
    #[inline]
    pub fn prefetch(self) {
        super::cpu::prefetch_at(self.starts, 0);
    }

    /// The indices of the P-positions in a stripe.
    #[inline(always)]
    pub fn in_stripe(self, stripe: usize) -> Range<usize> {
        self.starts[stripe] as usize..self.starts[stripe + 1] as usize
    }

    /// By index, up to its last.
    #[inline(always)]
    pub fn offsets(self) -> &'a [u16] {
        &self.offsets[..self.indices().end]
    }

    /// The index of the first P-position in this stripe or a later one.
    #[inline(always)]
    pub fn first_in(self, stripe: usize) -> usize {
        self.starts[stripe.min(self.stripes())] as usize
    }

    /// The index of the first P-position with this rank or a higher one.
    #[inline]
    pub fn before(self, rank: u32) -> usize {
        let (stripe, offset) = (rank as usize / STRIPE, rank as usize % STRIPE);
        let (start, end) = (self.first_in(stripe), self.first_in(stripe + 1));
        start + self.offsets[start..end].partition_point(|&other| usize::from(other) < offset)
    }

    /// The indices of the P-positions with these ranks.
    #[inline]
    pub fn within(self, ranks: &Range<u32>) -> Range<usize> {
        let (start, stripe) = (self.before(ranks.start), ranks.start as usize / STRIPE);
        // Most such ranges are short and empty, which spares the second search.
        let end_offset = ranks.end as usize - stripe * STRIPE;
        let is_empty = start < self.first_in(stripe + 1) && usize::from(self.offsets[start]) >= end_offset;
        start..if is_empty { start } else { self.before(ranks.end) }
    }

    /// Replaces `ranks` with those of the P-positions.
    pub fn ranks_into(self, ranks: &mut Vec<u32>) {
        ranks.clear();
        for stripe in 0..self.stripes() {
            let first = (stripe * STRIPE) as u32;
            ranks.extend(self.offsets[self.in_stripe(stripe)].iter().map(|&offset| first + u32::from(offset)));
        }
    }

    pub fn ranks(self) -> Vec<u32> {
        let mut ranks = Vec::with_capacity(self.len());
        self.ranks_into(&mut ranks);
        ranks
    }
}

/// The list of one piece with these P-positions.
pub fn list_of(positions: u32, ranks: &[u32]) -> LossList {
    let mut list = LossList::default();
    list.push(positions, ranks);
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_splits_into_pieces_and_joins_again() {
        let mut random = fastrand::Rng::with_seed(7);
        for sizes in [&[1][..], &[5, 1, 90], &[32_768, 32_768, 1], &[40_000, 7, 25_529, 99_000]] {
            let positions: u32 = sizes.iter().sum();
            let ranks: Vec<u32> = (0..positions).filter(|_| random.u32(..positions / 500 + 2) == 0).collect();
            let stripes = sizes.iter().map(|&size| stripes_in(size)).sum();
            let [mut split, mut joined] = [(); 2].map(|()| vec![9; Losses::words(stripes, ranks.len())]);
            LossesMut::new(&mut split, stripes, ranks.len()).split(list_of(positions, &ranks).losses(), sizes);
            let in_piece = |(piece, size): (PieceId, u32)| {
                Losses::in_words(&split).of_piece(piece, size).ranks().into_iter().map(move |rank| piece.rank + rank)
            };
            assert_eq!(placed(sizes).flat_map(in_piece).collect::<Vec<_>>(), ranks);
            LossesMut::new(&mut joined, stripes_in(positions), ranks.len()).join(Losses::in_words(&split), sizes);
            assert_eq!(Losses::in_words(&joined).ranks(), ranks);
        }
    }
}
