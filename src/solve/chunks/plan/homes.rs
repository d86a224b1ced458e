//! Which process of a cluster solves and keeps each chunk, and which chunks are solved in one round.
//!
//! Every process works this out for itself, in whole numbers, and all get the same result.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::job::JobSpec;
use super::schedule::{OFFERS_PER_SOLVE, guessed_reach};
use crate::index::{ChunkId, Parents, Staircase};

/// A round is cut into at least this many ranges, in all and for each process. More ranges even out the errors of the
/// estimate, and fewer share fewer children and parents between processes.
const LEAST_RANGES: usize = 64;
const LEAST_RANGES_EACH: usize = 4;

/// A round with fewer chunks than this for each range is dealt out a chunk at a time.
const LEAST_PER_RANGE: usize = 4;

/// A long layer is split into rounds of this many cuts for each process, so that checkpoints come promptly.
const CUTS_PER_ROUND: u64 = 1024;

#[derive(Clone, Copy, Default)]
struct Place {
    home: u32,
    round: u32,
}

pub struct Homes {
    /// The process that is asking.
    process: usize,
    /// By chunk.
    places: Vec<Place>,
}

/// By chunk, the estimated work of solving it and making its offers.
fn work(staircase: &Staircase, spec: &JobSpec) -> Vec<u64> {
    let typical_positions = staircase.positions() / staircase.chunks();
    let work = |parents: &mut Parents, chunk| {
        let head = staircase.head(chunk);
        if spec.bytes_per_value > 0 {
            staircase.parents(&head, guessed_reach(&staircase.shapes), parents);
        }
        u64::from(staircase.size(&head)) + parents.ids.len() as u64 * typical_positions / OFFERS_PER_SOLVE
    };
    (0..staircase.chunks() as ChunkId).into_par_iter().map_init(Parents::default, work).collect()
}

/// The homes of chunks with this work, in this many ranges of equal work for each process. The ranges go out and back,
/// so that a trend in the chunks' cost cancels.
fn in_ranges(work: &[u64], processes: usize, ranges: u64) -> Vec<usize> {
    let (all, mut busy, mut homes) = (work.iter().sum::<u64>(), vec![0; processes], Vec::with_capacity(work.len()));
    for pass in 1..=ranges {
        // A range makes up for the rounding of its process's earlier ones.
        let due = all / processes as u64 * pass / ranges;
        for step in 0..processes {
            let home = if pass % 2 == 1 { step } else { processes - 1 - step };
            while let Some(&next) = work.get(homes.len()).filter(|&&next| busy[home] + next / 2 <= due) {
                busy[home] += next;
                homes.push(home);
            }
        }
    }
    for &next in &work[homes.len()..] {
        let home = (0..processes).min_by_key(|&home| busy[home]).expect("there is a process");
        busy[home] += next;
        homes.push(home);
    }
    homes
}

/// The homes of a few chunks. The largest goes first, to the idlest process, and of those to the one that keeps least.
fn dealt_out(work: &[u64], kept: &[u64]) -> Vec<usize> {
    let (mut homes, mut busy) = (vec![0; work.len()], vec![0; kept.len()]);
    let mut largest_first: Vec<usize> = (0..work.len()).collect();
    largest_first.sort_by_key(|&index| Reverse(work[index]));
    for index in largest_first {
        homes[index] = (0..kept.len()).min_by_key(|&home| (busy[home], kept[home])).expect("there is a process");
        busy[homes[index]] += work[index];
    }
    homes
}

impl Homes {
    /// The homes that suit this order of work, as one of the processes sees them.
    pub fn new(staircase: &Staircase, spec: &JobSpec, order: &[ChunkId], process: usize, processes: usize) -> Self {
        let work = work(staircase, spec);
        let layers: Vec<u32> = (0..order.len() as ChunkId).map(|id| staircase.layer(&staircase.head(id))).collect();
        let most_work = CUTS_PER_ROUND * u64::from(staircase.limit()) * processes as u64;
        let rounds = order.chunk_by(|&a, &b| layers[a as usize] == layers[b as usize]).flat_map(|layer| {
            let parts = layer.iter().map(|&chunk| work[chunk as usize]).sum::<u64>().div_ceil(most_work);
            layer.chunks(layer.len().div_ceil(parts as usize))
        });
        let (mut places, mut kept) = (vec![Place::default(); order.len()], vec![0; processes]);
        let ranges = (LEAST_RANGES / processes).max(LEAST_RANGES_EACH);
        for (chunks, round) in rounds.zip(0..) {
            let work: Vec<u64> = chunks.iter().map(|&chunk| work[chunk as usize]).collect();
            let are_few = chunks.len() < LEAST_PER_RANGE * ranges * processes;
            let homes = if are_few { dealt_out(&work, &kept) } else { in_ranges(&work, processes, ranges as u64) };
            for (&chunk, home) in chunks.iter().zip(homes) {
                places[chunk as usize] = Place { home: home as u32, round };
                kept[home] += u64::from(staircase.size(&staircase.head(chunk)));
            }
        }
        Self { process, places }
    }

    pub fn of(&self, chunk: ChunkId) -> usize {
        self.places[chunk as usize].home as usize
    }

    pub fn is_own(&self, chunk: ChunkId) -> bool {
        self.of(chunk) == self.process
    }

    /// The first of these chunks, and those right after it that are in its round. They are independent.
    pub fn first_round<'a>(&self, chunks: &'a [ChunkId]) -> &'a [ChunkId] {
        let round = |chunk: ChunkId| self.places[chunk as usize].round;
        chunks.chunk_by(|&a, &b| round(a) == round(b)).next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solve::chunks::plan::order::Order;
    use crate::table::Kind;

    #[test]
    fn processes_keep_equal_shares_and_finish_a_round_together() {
        let blocks = Order { block: 1 << 21, has_groups: false };
        for (arena, cut, order, least_balance) in [
            ("13x14", 3000, Order::LAYERS, 0.9),
            ("13x14", 3000, blocks, 0.75),
            ("6x40", 2000, Order::LAYERS, 0.9),
            // Each layer is one chunk.
            ("3x200", 30_000, Order::LAYERS, 0.0),
        ] {
            let spec = JobSpec::table(arena.parse().unwrap(), crate::solve::chunks::payload::of(Kind::Plies));
            let staircase = Staircase::new(spec.domain.swept, cut);
            let (order, work) = (order.sorted(&staircase), work(&staircase, &spec));
            for processes in [2, 5, 8] {
                let homes = Homes::new(&staircase, &spec, &order, 0, processes);
                let (mut left, mut kept, mut slowest) = (&order[..], vec![0; processes], 0);
                while let round @ [first, ..] = homes.first_round(left) {
                    let mut busy = vec![0; processes];
                    for &chunk in round {
                        assert_eq!(staircase.layer(&staircase.head(chunk)), staircase.layer(&staircase.head(*first)));
                        busy[homes.of(chunk)] += work[chunk as usize];
                        kept[homes.of(chunk)] += u64::from(staircase.size(&staircase.head(chunk)));
                    }
                    (left, slowest) = (&left[round.len()..], slowest + busy.into_iter().max().unwrap());
                }
                let balance = work.iter().sum::<u64>() as f64 / (slowest * processes as u64) as f64;
                let share = *kept.iter().max().unwrap() as f64 * processes as f64 / staircase.positions() as f64;
                assert!(balance > least_balance && share < 1.25, "{arena} on {processes}: {balance}, {share}");
            }
        }
    }
}
