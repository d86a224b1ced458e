//! The order in which chunks are solved. `docs/solver.md` explains blocks and groups.
//!
//! A bite only removes cells, so it never leads to a later block, or within a block to a later group. Any sizes of
//! them therefore give a valid order, and only the disk's traffic depends on the choice.

use rayon::prelude::*;

use crate::index::{ChunkId, Head, Staircase};

/// The boxes of the staircase that makes groups are this many times the cut.
const GROUP_CUTS: u64 = 4;

/// A block is at least this many cuts for each thread.
const LEAST_CUTS_PER_THREAD: u64 = 16;

/// Groups narrow the layers, so a block has them only if its cuts are this many times the square of the threads.
const GROUPED_CUTS: u64 = 128;

/// On a cluster all threads wait for each layer of a block, so it is at least this many cuts for each.
const LEAST_CUTS_IN_ROUNDS: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// The most positions in a block.
    pub block: u64,
    pub has_groups: bool,
}

/// What chunks are sorted by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    block: u64,
    group: u32,
    layer: u32,
    chunk: ChunkId,
}

impl Order {
    /// One block, which is best if the store fits the cache.
    pub const LAYERS: Self = Self { block: u64::MAX, has_groups: false };

    /// The order for a cache that holds this share of the store.
    pub fn for_cache(staircase: &Staircase, cached: f64, has_plies: bool, threads: usize) -> Self {
        if cached >= 1.0 {
            return Self::LAYERS;
        }
        // Without offers, only the part of a block that is solved has to be in the cache.
        let share = if has_plies { cached } else { 2.0 * cached };
        let cut_per_thread = u64::from(staircase.limit()) * threads as u64;
        let block = ((share * staircase.positions() as f64) as u64).max(LEAST_CUTS_PER_THREAD * cut_per_thread);
        Self { block, has_groups: has_plies && block >= GROUPED_CUTS * threads as u64 * cut_per_thread }
    }

    /// As [`for_cache`](Self::for_cache), for a cluster with this many threads in all.
    pub fn for_rounds(staircase: &Staircase, cached: f64, has_plies: bool, threads: usize) -> Self {
        let least = LEAST_CUTS_IN_ROUNDS * u64::from(staircase.limit()) * threads as u64;
        let block = Self::for_cache(staircase, cached, has_plies, threads).block.max(least);
        // Chunks have other homes in another order, so a budget that is nearly the same should give the same one.
        Self { block: block.checked_next_power_of_two().unwrap_or(u64::MAX), has_groups: false }
    }

    /// All the chunks, in this order.
    pub fn sorted(self, staircase: &Staircase) -> Vec<ChunkId> {
        let (rows, cut) = (staircase.rows(), u64::from(staircase.limit()));
        let steps = |limit| staircase.shapes.steps(limit);
        let (far, near) = (steps(self.block), steps(if self.has_groups { GROUP_CUTS * cut } else { cut }));
        let block = |head: &Head| {
            let past = head.lengths.iter().zip(&far).take_while(|(length, step)| length > step);
            staircase.shapes.rank(rows, past.map(|(&length, _)| length))
        };
        let group = |head: &Head| {
            (0..rows).rev().fold(0u32, |group, row| {
                let (step, near) =
                    (staircase.widest_tail(row), near[row as usize].min(staircase.shapes.row_length(row)));
                let cells = head.lengths.get(row as usize).map_or(0, |&length| length.min(near) - step);
                group.saturating_mul(near - step + 1).saturating_add(cells)
            })
        };
        let place = |chunk| {
            let head = staircase.head(chunk);
            Place { block: block(&head), group: group(&head), layer: staircase.layer(&head), chunk }
        };
        let mut places: Vec<Place> = (0..staircase.chunks() as ChunkId).into_par_iter().map(place).collect();
        places.par_sort_unstable();
        places.iter().map(|place| place.chunk).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_has_children_before_their_parents() {
        for (arena, cut) in [("1x9", 1), ("6x7", 1), ("7x8", 20), ("3x40", 25), ("12x4", 9), ("14,9,5,5,2,1^7", 15)] {
            let staircase = Staircase::new(arena.parse().unwrap(), cut);
            let layers = Order::LAYERS.sorted(&staircase);
            assert!(layers.is_sorted_by_key(|&chunk| (staircase.layer(&staircase.head(chunk)), chunk)));
            for (block, has_groups) in [(1, true), (50, false), (300, true), (u64::MAX, true)] {
                let (mut is_done, mut children) = (vec![false; layers.len()], Vec::new());
                for chunk in (Order { block, has_groups }).sorted(&staircase) {
                    staircase.children(&staircase.head(chunk), &mut children);
                    assert!(children.iter().all(|child| is_done[child.id as usize]));
                    is_done[chunk as usize] = true;
                }
                assert!(!is_done.contains(&false));
            }
        }
    }
}
