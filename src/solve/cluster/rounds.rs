//! One process's part in the sweeps: its assignment in each round, and what it exchanges with the others around that.

use std::ops::Range;
use std::time::Instant;

use rayon::prelude::*;

use super::assign::{Pace, assignment};
use super::collective::Collective;
use super::parcel;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::kernel::ValueType;
use crate::solve::plan::sweep::{Completed, Sweep};
use crate::solve::store::coding::Encoder;
use crate::solve::store::{ChunkCache, Needs, Store};
use crate::solve::sweep::batch::{Assignment, Boundary, POSITIONS_PER_THREAD, Scope};
use crate::solve::sweep::runner::{BatchRunner, SweepError};

/// A round is at most about this many batches, so that progress and checkpoints come promptly.
const BATCHES_PER_ROUND: u64 = 8;

/// A round's chunks take one part in this many of the cache, which keeps its messages within their share of the budget.
const ROUNDS_PER_CACHE: u64 = 10;

/// The fewest chunks that are worth a thread's task, when they are only coded or copied.
const CHUNKS_PER_TASK: usize = 16;

/// These are the least over all processes, so that every process plans the same rounds.
#[derive(Clone, Copy, Default)]
pub struct RoundLimits {
    pub threads: usize,
    /// The memory that the chunks of a round may take. Every process holds them all at once.
    pub bytes: u64,
}

impl RoundLimits {
    pub fn agree(collective: &Collective, threads: usize, cache: &ChunkCache) -> Result<Self> {
        let all = collective.all_numbers([threads as u64, cache.capacity() / ROUNDS_PER_CACHE])?;
        let least = |index: usize| all.iter().map(|limits| limits[index]).min().expect("there is a process");
        Ok(Self { threads: least(0) as usize, bytes: least(1) })
    }
}

#[derive(Clone, Copy)]
pub struct Rounds<'a> {
    pub collective: &'a Collective,
    pub limits: RoundLimits,
}

impl Rounds<'_> {
    /// Solves this process's assignment in the next round, and learns the others' results.
    ///
    /// Nothing can be stopped after the last exchange, so all processes stop with the same chunks done.
    pub fn solve(self, store: &mut Store, runner: &mut BatchRunner, pace: &mut Pace) -> Result<Boundary, SweepError> {
        // The assignment may be empty, and then no batch would notice a stop.
        runner.crew.stop.check()?;
        let (assignment, sweep) = (self.next_assignment(&store.cache, pace), store.cache.completed().sweep);
        if let Sweep::Plies(value_type) = sweep {
            self.merge_maxima(store, assignment.ordinals.clone(), value_type)?;
        }

        let (started, mut reached, mut has_overflowed) =
            (Instant::now(), Boundary::before(assignment.ordinals.start), false);
        while reached.ordinal < assignment.ordinals.end && !has_overflowed {
            match runner.run(store, reached, Scope::Assigned(&assignment)) {
                Ok(end) => reached = end,
                Err(SweepError::Overflow) => has_overflowed = true,
                Err(failure) => return Err(failure),
            }
        }
        let nanoseconds = started.elapsed().as_nanos() as u64;
        let reports = self.collective.all_numbers([assignment.work, nanoseconds, has_overflowed.into()])?;
        if reports.iter().any(|&[_, _, has_overflowed]| has_overflowed != 0) {
            return Err(SweepError::Overflow);
        }
        pace.note(reports.iter().map(|&[work, nanoseconds, _]| (work, nanoseconds)));

        match sweep {
            Sweep::Outcomes => self.share_losses(store, &assignment)?,
            Sweep::Plies(value_type) => self.merge_maxima(store, assignment.ordinals, value_type)?,
        }
        Ok(reached)
    }

    /// The next round is the rest of the layer, or as much of it as all processes can hold and soon finish.
    fn next_assignment(self, cache: &ChunkCache, pace: &Pace) -> Assignment {
        let (schedule, Completed { sweep, chunks: start }) = (&cache.schedule, cache.completed());
        let threads = self.limits.threads * self.collective.processes();
        let most_work = BATCHES_PER_ROUND * POSITIONS_PER_THREAD * threads as u64;
        let soon_done =
            leading(schedule.same_layer_from(start), most_work, |ordinal| schedule.whole_work(sweep, ordinal));
        assignment(schedule, sweep, self.fitting(cache, sweep, soon_done), pace, self.collective.process())
    }

    /// The first of these chunks, and as many more as every process has room for in this sweep.
    pub fn fitting(self, cache: &ChunkCache, sweep: Sweep, ordinals: Range<usize>) -> Range<usize> {
        leading(ordinals, self.limits.bytes, |ordinal| match sweep {
            Sweep::Outcomes => cache.expected_bytes(ordinal..ordinal + 1),
            Sweep::Plies(_) => cache.bytes(cache.schedule.order[ordinal]),
        })
    }

    /// Gives the others the P-positions of the chunks in this assignment, and takes those of the round that it lacks.
    pub fn share_losses(self, store: &mut Store, assignment: &Assignment) -> Result<()> {
        let (order, known, round) =
            (store.cache.schedule.order.clone(), store.cache.chunks_with_losses(), &assignment.ordinals);
        let own: Vec<usize> = round.clone().filter(|&ordinal| assignment.share(ordinal).is_some()).collect();
        // Those that were solved before this round may be on the disk.
        let chunks = own.iter().filter(|&&ordinal| ordinal < known).map(|&ordinal| order[ordinal]).collect();
        let new_bytes = store.cache.expected_bytes(known.clamp(round.start, round.end)..round.end);
        store.prepare(&Needs { chunks, new_bytes }, &Needs::default())?;

        let cache = &store.cache;
        let pack = |(mut encoder, mut parcel): (Encoder, Vec<u8>), &ordinal: &usize| {
            parcel::put_losses(&mut parcel, &mut encoder, cache, ordinal);
            (encoder, parcel)
        };
        let pieces = own.par_iter().with_min_len(CHUNKS_PER_TASK).fold(|| (Encoder::new(), Vec::new()), pack);
        let parcels = self.collective.all(&pieces.map(|(_, parcel)| parcel).collect::<Vec<_>>().concat())?;

        let unpack = |(process, parcel): (usize, &Vec<u8>)| {
            let lists = parcel::losses(parcel).ok_or_else(|| self.collective.out_of_step(process))?;
            lists.into_par_iter().filter(|list| list.ordinal >= known).try_for_each(|list| {
                let is_kept =
                    round.contains(&list.ordinal) && cache.insert_coded(order[list.ordinal], list.count, list.coded);
                is_kept.then_some(()).ok_or_else(|| self.collective.out_of_step(process))
            })
        };
        parcels.par_iter().enumerate().filter(|&(process, _)| process != self.collective.process()).try_for_each(unpack)
    }

    /// Raises the maxima of these chunks, on every process, to the largest on any.
    ///
    /// Before the chunks are solved, that collects their offers. Afterwards it spreads their final values.
    pub fn merge_maxima(self, store: &mut Store, ordinals: Range<usize>, value_type: ValueType) -> Result<()> {
        let chunks = &store.cache.schedule.order.clone()[ordinals];
        store.prepare(&Needs::of(chunks.to_vec()), &Needs::default())?;
        let cache = &store.cache;
        let mut all = vec![0; chunks.iter().map(|&chunk| cache.value_bytes(chunk)).sum()];
        let for_each_chunk = |mut rest: &mut [u8], visit: &(dyn Fn(ChunkId, &mut [u8]) + Sync)| {
            let mut next = |chunk| rest.split_off_mut(..cache.value_bytes(chunk)).expect("the buffer is their sum");
            let slices: Vec<_> = chunks.iter().map(|&chunk| (chunk, next(chunk))).collect();
            slices.into_par_iter().with_min_len(CHUNKS_PER_TASK).for_each(|(chunk, bytes)| visit(chunk, bytes));
        };
        for_each_chunk(&mut all, &|chunk, bytes| cache.read_values(chunk, bytes));
        self.collective.maximum(&mut all, value_type)?;
        for_each_chunk(&mut all, &|chunk, bytes| cache.write_maxima(chunk, bytes));
        Ok(())
    }
}

/// The first of these ordinals, and as many more as keep the sum of their sizes within a limit.
fn leading(ordinals: Range<usize>, limit: u64, size: impl Fn(usize) -> u64) -> Range<usize> {
    let mut sum = 0;
    let is_over = |&ordinal: &usize| {
        sum += size(ordinal);
        sum > limit && ordinal > ordinals.start
    };
    ordinals.start..ordinals.clone().find(is_over).unwrap_or(ordinals.end)
}
