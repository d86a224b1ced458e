//! How a chunk's P-positions are kept in memory: in two bytes each.
//!
//! The chunk's ranks are split into stripes, and each P-position is its offset in its stripe. Work that takes many
//! lists a stripe at a time also stays in the processor's nearest cache.

use std::ops::Range;

/// The ranks in a stripe.
pub const STRIPE: usize = 1 << 15;

/// The P-positions of a chunk, in rank order.
#[derive(Clone, Copy)]
pub struct Losses<'a> {
    /// The index of each stripe's first P-position, and then the number of them all.
    starts: &'a [u32],
    offsets: &'a [u16],
}

/// The parts of a list that is being made.
pub struct LossesMut<'a> {
    pub starts: &'a mut [u32],
    pub offsets: &'a mut [u16],
}

fn stripes_in(positions: u32) -> usize {
    (positions as usize).div_ceil(STRIPE)
}

impl<'a> LossesMut<'a> {
    /// Lays out a list in [`Losses::words`] words.
    pub fn new(words: &'a mut [u32], positions: u32, count: usize) -> Self {
        let stripes = stripes_in(positions);
        let (head, offsets) = words.split_at_mut(stripes + 2);
        (head[0], head[1], head[stripes + 1]) = (stripes as u32, 0, count as u32);
        Self { starts: &mut head[1..], offsets: &mut bytemuck::cast_slice_mut(offsets)[..count] }
    }

    pub fn fill(self, ranks: &[u32]) {
        for (stripe, start) in self.starts.iter_mut().enumerate() {
            *start = ranks.partition_point(|&rank| (rank as usize) < stripe * STRIPE) as u32;
        }
        for (offset, &rank) in self.offsets.iter_mut().zip(ranks) {
            *offset = (rank % STRIPE as u32) as u16;
        }
    }
}

impl<'a> Losses<'a> {
    /// The space for a list of `count` of a chunk's positions.
    pub fn words(positions: u32, count: usize) -> usize {
        2 + stripes_in(positions) + count.div_ceil(2)
    }

    /// Reads the list that [`LossesMut`] made in these words.
    #[inline]
    pub fn in_words(words: &'a [u32]) -> Self {
        let stripes = words[0] as usize;
        let (starts, offsets) = words[1..].split_at(stripes + 1);
        Self { starts, offsets: &bytemuck::cast_slice(offsets)[..starts[stripes] as usize] }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.offsets.len()
    }

    #[inline]
    pub fn stripes(self) -> usize {
        self.starts.len() - 1
    }

    /// The indices of the P-positions in a stripe.
    #[inline(always)]
    pub fn in_stripe(self, stripe: usize) -> Range<usize> {
        self.starts[stripe] as usize..self.starts[stripe + 1] as usize
    }

    #[inline(always)]
    pub fn offsets(self) -> &'a [u16] {
        self.offsets
    }

    /// The index of the first P-position in this stripe or a later one.
    #[inline(always)]
    pub fn first_in(self, stripe: usize) -> usize {
        self.starts[stripe.min(self.stripes())] as usize
    }

    /// How many of the P-positions have a lower rank than this.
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

/// The words of a list of these ranks.
#[cfg(any(test, feature = "internals"))]
pub fn list_of(positions: u32, ranks: &[u32]) -> Vec<u32> {
    let mut words = vec![0; Losses::words(positions, ranks.len())];
    LossesMut::new(&mut words, positions, ranks.len()).fill(ranks);
    words
}
