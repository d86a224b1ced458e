//! Between a list of P-positions and a dense grid: marks go one way, and offers the other.

use super::cpu::{Cpu, prefetch_at, vectorised};
use super::value::Value;
use super::vector::Vector;

/// What a P-position tells the positions that have a bite to it.
pub trait Mark: Copy {
    /// What the grid holds for each of those positions.
    type Value: Value;

    fn apply(self, vector: impl Vector, parent: &mut Self::Value);
}

/// The mark of sweep 1, which knows only that the position is P, and so that its parents are N.
#[derive(Clone, Copy)]
pub struct Lost;

impl Lost {
    /// Enough marks for the P-positions of any chunk. They take no memory.
    pub const ALL: &[Self] = &[Self; u32::MAX as usize];
}

impl Mark for Lost {
    type Value = u8;

    #[inline(always)]
    fn apply(self, _vector: impl Vector, parent: &mut u8) {
        *parent = 0;
    }
}

/// In sweep 2 the mark is the P-position's own value, and its parents win in at most one ply more.
impl<V: Value> Mark for V {
    type Value = V;

    #[inline(always)]
    fn apply(self, vector: impl Vector, parent: &mut V) {
        *parent = V::truncated(vector.min((*parent).into(), self.into() + 1));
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

/// Each P-position marks the value at its rank less `start`.
pub fn mark<M: Mark>(cpu: Cpu, values: &mut [M::Value], ranks: &[u32], start: u32, marks: &[M]) {
    vectorised!(cpu, |vector| {
        let ((ranks, last_ranks), (marks, last_marks)) = (ranks.as_chunks::<STRIDE>(), marks.as_chunks::<STRIDE>());
        for (ranks, marks) in ranks.iter().zip(marks) {
            prefetch_ahead(ranks);
            prefetch_ahead(marks);
            for (rank, mark) in ranks.iter().zip(marks) {
                mark.apply(vector, &mut values[(rank - start) as usize]);
            }
        }
        for (rank, mark) in last_ranks.iter().zip(last_marks) {
            mark.apply(vector, &mut values[(rank - start) as usize]);
        }
    })
}

/// Raises each of `maxima` to the value at the matching rank less `start`.
#[inline(always)]
pub(super) fn raise_few<V: Value>(vector: impl Vector, values: &[V], ranks: &[u32], start: u32, maxima: &mut [V]) {
    for (longest, rank) in maxima.iter_mut().zip(ranks) {
        *longest = V::truncated(!vector.min(!values[(rank - start) as usize].into(), !(*longest).into()));
    }
}

/// Each P-position's longest defence is raised to the value at its rank.
pub fn offer<V: Value>(cpu: Cpu, values: &[V], ranks: &[u32], maxima: &mut [V]) {
    vectorised!(cpu, |vector| {
        let ((ranks, last_ranks), (maxima, last_maxima)) =
            (ranks.as_chunks::<STRIDE>(), maxima.as_chunks_mut::<STRIDE>());
        for (ranks, maxima) in ranks.iter().zip(maxima) {
            prefetch_ahead(ranks);
            prefetch_ahead(maxima);
            // Plain loads into a vector beat AVX-512's gather.
            let mut offers = [V::ZERO; STRIDE];
            for (offer, &rank) in offers.iter_mut().zip(ranks) {
                *offer = values[rank as usize];
            }
            for (longest, offer) in maxima.iter_mut().zip(offers) {
                *longest = offer.max(*longest);
            }
        }
        raise_few(vector, values, last_ranks, 0, last_maxima);
    })
}
