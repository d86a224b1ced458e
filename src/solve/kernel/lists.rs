//! Between lists of P-positions and a dense grid: marks go one way, and offers the other.

use std::ops::Range;

use super::cpu::{Cpu, prefetch_at, vectorised};
use super::striped::Losses;
use super::value::Value;
use super::vector::Vector;
use crate::game::Bite;
use crate::index::STRIPE;

/// A grid has room for this many values after the start of any stripe, so that no offset needs a bounds check.
pub const WINDOW: usize = 1 << u16::BITS;

/// The P-positions that one bite in a piece's head can leave.
pub struct Targets<'a, M> {
    pub bite: Bite,
    /// All those of the piece that the bite leads to, and a mark for each, by its index.
    pub losses: Losses<'a>,
    pub marks: &'a [M],
    /// The indices of those that the bite can leave.
    pub span: Range<usize>,
    /// Less this, each one's rank is that of the tail that the bite turns into it.
    pub start: u32,
}

/// Those of one bite's targets that lie in one stripe.
pub struct Run<'a, M> {
    pub bite: Bite,
    /// With an offset added, it is the rank of a tail. It can be negative, and then wraps.
    pub base: usize,
    pub offsets: &'a [u16],
    pub marks: &'a [M],
}

/// What a P-position tells the positions that have a bite to it.
pub trait Mark: Copy {
    /// What the grid holds for each of those positions.
    type Value: Value;

    fn apply(self, vector: impl Vector, parent: &mut Self::Value);
}

/// In sweep 2 the mark is the P-position's own value, and its parents win in at most one ply more.
impl<V: Value> Mark for V {
    type Value = V;

    #[inline(always)]
    fn apply(self, vector: impl Vector, parent: &mut V) {
        *parent = V::truncated(vector.min((*parent).into(), self.into() + 1));
    }
}

/// Lists are taken this many entries at a time.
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

#[inline(always)]
pub(super) fn each_offset(offsets: &[u16], mut visit: impl FnMut(usize)) {
    let (strides, last) = offsets.as_chunks::<STRIDE>();
    for offsets in strides {
        prefetch_ahead(offsets);
        for &offset in offsets {
            visit(offset.into());
        }
    }
    // Marks of sweep 1 can be made twice, so the last stride may overlap the one before.
    match offsets.last_chunk::<STRIDE>() {
        Some(offsets) => {
            for &offset in offsets {
                visit(offset.into());
            }
        }
        None => last.iter().for_each(|&offset| visit(offset.into())),
    }
}

/// Visits the targets of bites that share a grid, taking a stripe of each in turn.
#[inline(always)]
pub fn each_run<M>(bites: &[Targets<M>], mut visit: impl FnMut(Run<M>)) {
    let first_stripe = |targets: &Targets<M>| targets.start as usize / STRIPE;
    for step in 0.. {
        let mut is_done = true;
        for (index, targets @ &Targets { bite, losses, marks, .. }) in bites.iter().enumerate() {
            if let (0, Some(next)) = (step, bites.get(index + 1)) {
                prefetch(&next.losses.offsets()[next.span.clone()]);
                prefetch(&next.marks[next.span.clone()]);
            }
            let stripe = first_stripe(targets) + step;
            if stripe >= losses.stripes() {
                continue;
            }
            let whole = losses.in_stripe(stripe);
            is_done &= whole.end >= targets.span.end;
            let run = whole.start.max(targets.span.start)..whole.end.min(targets.span.end);
            if !run.is_empty() {
                let base = (stripe * STRIPE).wrapping_sub(targets.start as usize);
                visit(Run { bite, base, offsets: &losses.offsets()[run.clone()], marks: &marks[run] });
            }
        }
        if is_done {
            return;
        }
    }
}

/// Each target marks the value of the tail that leads to it.
pub fn mark<M: Mark>(cpu: Cpu, values: &mut [M::Value], bites: &[Targets<M>]) {
    vectorised!(cpu, |vector| each_run(
        bites,
        #[inline(always)]
        |Run { base, offsets, marks, .. }| {
            let Some(window) = values.get_mut(base..).and_then(<[_]>::first_chunk_mut::<WINDOW>) else {
                for (&offset, mark) in offsets.iter().zip(marks) {
                    mark.apply(vector, &mut values[base.wrapping_add(offset.into())]);
                }
                return;
            };
            let ((offsets, last_offsets), (marks, last_marks)) =
                (offsets.as_chunks::<STRIDE>(), marks.as_chunks::<STRIDE>());
            for (offsets, marks) in offsets.iter().zip(marks) {
                prefetch_ahead(offsets);
                prefetch_ahead(marks);
                for (&offset, mark) in offsets.iter().zip(marks) {
                    mark.apply(vector, &mut window[usize::from(offset)]);
                }
            }
            for (&offset, mark) in last_offsets.iter().zip(last_marks) {
                mark.apply(vector, &mut window[usize::from(offset)]);
            }
        }
    ))
}

/// The larger value, without a branch.
#[inline(always)]
fn larger<V: Value>(vector: impl Vector, a: V, b: V) -> V {
    V::truncated(!vector.min(!a.into(), !b.into()))
}

/// For those of `ranks` that are in `block`, which come first, raises each of `maxima` to the value at its place there.
#[inline(always)]
pub(super) fn raise_few<V: Value>(
    vector: impl Vector,
    values: &[V],
    ranks: &[u32],
    block: Range<usize>,
    maxima: &mut [V],
) {
    for (longest, &rank) in maxima.iter_mut().zip(ranks) {
        let Some(&value) = values[..block.len()].get(rank as usize - block.start) else { return };
        *longest = larger(vector, value, *longest);
    }
}

/// In these stripes, each P-position's longest defence is raised to the value at its rank.
pub fn offer<V: Value>(cpu: Cpu, values: &[V], losses: Losses, stripes: Range<usize>, maxima: &mut [V]) {
    vectorised!(cpu, |vector| {
        for stripe in stripes.start..stripes.end.min(losses.stripes()) {
            let window: &[V; WINDOW] = values[stripe * STRIPE..].first_chunk().expect("the grid is padded");
            let (offsets, maxima) =
                (&losses.offsets()[losses.in_stripe(stripe)], &mut maxima[losses.in_stripe(stripe)]);
            let raise = |offsets: &[u16; STRIDE], maxima: &mut [V; STRIDE]| {
                // Plain loads into a vector beat AVX-512's gather.
                let mut offers = [V::ZERO; STRIDE];
                for (offer, &offset) in offers.iter_mut().zip(offsets) {
                    *offer = window[usize::from(offset)];
                }
                for (longest, offer) in maxima.iter_mut().zip(offers) {
                    *longest = offer.max(*longest);
                }
            };
            for (offsets, maxima) in offsets.as_chunks().0.iter().zip(maxima.as_chunks_mut().0) {
                prefetch_ahead(offsets);
                prefetch_ahead(maxima);
                raise(offsets, maxima);
            }
            // An offer can be made twice, so the last stride may overlap the one before.
            if let Some((offsets, maxima)) = offsets.last_chunk().zip(maxima.last_chunk_mut()) {
                raise(offsets, maxima);
            } else {
                for (longest, &offset) in maxima.iter_mut().zip(offsets) {
                    *longest = larger(vector, window[usize::from(offset)], *longest);
                }
            }
        }
    })
}
