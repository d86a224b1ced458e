//! Between a list of P-positions and a dense grid: marks go one way, and offers the other.

use bytemuck::Pod;

use super::cpu::{Cpu, prefetch_at, vectorised};
use super::half::Half;
use super::vector::Vector;

/// What is known of a P-position, and what that tells the positions that can bite down to it.
pub trait Tally: Pod + Send + Sync {
    /// One position of a dense grid.
    type Cell: Half;

    /// The values in the store's words for a chunk. There may be more than it has P-positions.
    fn of_words(words: &[u32]) -> &[Self];

    fn credit(self, vector: impl Vector, parent: &mut Self::Cell);
}

/// Sweep 1 knows only that the position is P, so its parents are N.
impl Tally for () {
    type Cell = u8;

    fn of_words(_words: &[u32]) -> &[()] {
        &[(); u32::MAX as usize]
    }

    #[inline(always)]
    fn credit(self, _vector: impl Vector, parent: &mut u8) {
        *parent = 0;
    }
}

/// Sweep 2 knows its plies, so its parents win in at most one more.
impl<H: Half> Tally for H {
    type Cell = H;

    fn of_words(words: &[u32]) -> &[H] {
        bytemuck::cast_slice(words)
    }

    #[inline(always)]
    fn credit(self, vector: impl Vector, parent: &mut H) {
        *parent = H::truncated(vector.min((*parent).into(), self.into() + 1));
    }
}

/// Lists are taken this many entries at a time: a cache line of ranks.
const STRIDE: usize = 16;

/// Lists come from main memory, and are too short for the processor to notice. They are requested
/// this many entries ahead.
const AHEAD: usize = 16 * STRIDE;

/// Starts loading a list that will be needed next. The loop over it requests the rest.
#[inline]
pub fn prefetch<T>(list: &[T]) {
    for offset in (0..size_of_val(&list[..list.len().min(AHEAD)])).step_by(64) {
        prefetch_at(list, offset);
    }
}

#[inline(always)]
fn prefetch_ahead<T>(list: &[T]) {
    if size_of::<T>() > 0 {
        prefetch_at(list, AHEAD * size_of::<T>());
    }
}

/// Each P-position credits the cell at its rank less `start`.
pub fn mark<T: Tally>(cpu: Cpu, cells: &mut [T::Cell], ranks: &[u32], start: u32, values: &[T]) {
    vectorised!(cpu, |vector| {
        let ((ranks, last_ranks), (values, last_values)) = (ranks.as_chunks::<STRIDE>(), values.as_chunks::<STRIDE>());
        for (ranks, values) in ranks.iter().zip(values) {
            prefetch_ahead(ranks);
            prefetch_ahead(values);
            for (rank, value) in ranks.iter().zip(values) {
                value.credit(vector, &mut cells[(rank - start) as usize]);
            }
        }
        for (rank, value) in last_ranks.iter().zip(last_values) {
            value.credit(vector, &mut cells[(rank - start) as usize]);
        }
    })
}

/// Raises each of `maxima` to the cell at the matching rank less `start`.
#[inline(always)]
pub(super) fn raise_few<H: Half>(vector: impl Vector, cells: &[H], ranks: &[u32], start: u32, maxima: &mut [H]) {
    for (longest, rank) in maxima.iter_mut().zip(ranks) {
        *longest = H::truncated(!vector.min(!cells[(rank - start) as usize].into(), !(*longest).into()));
    }
}

/// Each P-position's longest defence is raised to the cell at its rank.
pub fn offer<H: Half>(cpu: Cpu, cells: &[H], ranks: &[u32], maxima: &mut [H]) {
    vectorised!(cpu, |vector| {
        let ((ranks, last_ranks), (maxima, last_maxima)) =
            (ranks.as_chunks::<STRIDE>(), maxima.as_chunks_mut::<STRIDE>());
        for (ranks, maxima) in ranks.iter().zip(maxima) {
            prefetch_ahead(ranks);
            prefetch_ahead(maxima);
            // Plain loads into a vector beat AVX-512's gather.
            let mut offers = [H::zeroed(); STRIDE];
            for (offer, &rank) in offers.iter_mut().zip(ranks) {
                *offer = cells[rank as usize];
            }
            for (longest, offer) in maxima.iter_mut().zip(offers) {
                *longest = offer.max(*longest);
            }
        }
        raise_few(vector, cells, last_ranks, 0, last_maxima);
    })
}
