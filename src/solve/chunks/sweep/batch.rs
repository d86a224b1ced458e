//! Batches: as many chunks in the order of work as the cache can serve at once, split into tasks.

use std::collections::HashMap;
use std::ops::Range;

use super::tasks::{Duty, Task, Tasks};
use crate::index::{ChunkId, Head, Parents, Reach, Staircase};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::schedule::{Ahead, OFFERS_PER_SOLVE, Schedule};
use crate::solve::chunks::plan::sweep::Sweep;
use crate::solve::chunks::store::{ChunkCache, Needs};

/// A batch ends after about a second on each thread, so that progress, checkpoints and stops come promptly.
const POSITIONS_PER_THREAD: u64 = 1 << 30;

/// A batch also ends with a layer, once it has one part in this many of the sweep.
const BATCHES_PER_SWEEP: u64 = 16;

/// Where one batch ends and the next starts. A chunk with very many parents can be split between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    /// The chunks before this ordinal are done.
    pub ordinal: usize,
    /// `None` unless the chunk with that ordinal has made some of its offers.
    pub split: Option<Split>,
}

/// How far the offers of a chunk that is split between batches have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// The reach under which its parents are listed. With another, the count below would mean other parents.
    pub reach: Reach,
    /// How many of those parents have had its offers.
    pub offers_made: usize,
}

impl Boundary {
    pub fn before(ordinal: usize) -> Self {
        Self { ordinal, split: None }
    }
}

/// The work that batches are taken from: this process's chunks before an ordinal.
#[derive(Clone, Copy)]
pub struct Scope {
    pub end: usize,
    /// How far their offers go.
    pub reach: Reach,
}

pub struct Batch {
    pub tasks: Tasks,
    pub needs: Needs,
    pub reach: Reach,
    pub start: Boundary,
    pub end: Boundary,
}

pub struct Planner<'a> {
    staircase: &'a Staircase,
    threads: u64,
    /// The most positions in a batch.
    most_work: u64,
    /// Whether a batch must end with each layer.
    stops_at_layers: bool,
    /// By chunk, the number of the last batch that needed it.
    needed_by: Vec<u32>,
    batch_number: u32,
    /// The memory that the batch being planned needs.
    bytes: u64,
    parents: Parents,
}

impl<'a> Planner<'a> {
    pub fn new(job: &'a Job, threads: usize, stops_at_layers: bool) -> Self {
        let staircase = &job.staircase;
        Self {
            staircase,
            threads: threads as u64,
            most_work: (threads as f64 * POSITIONS_PER_THREAD as f64 / job.spec.cost_per_position()) as u64,
            stops_at_layers,
            needed_by: vec![0; staircase.chunks() as usize],
            batch_number: 0,
            bytes: 0,
            parents: Parents::default(),
        }
    }

    /// The batch that starts here, before the scope's end. It has a task, unless this process has no chunk left there.
    ///
    /// It does not depend on earlier calls, so a batch that was planned ahead can be discarded.
    pub fn plan(&mut self, cache: &ChunkCache, start: Boundary, scope: Scope) -> Batch {
        let (schedule, completed) = (&cache.schedule, cache.completed());
        let reach = start.split.map_or(scope.reach, |split| split.reach);
        let new_bytes = |ordinals| if completed.sweep == Sweep::First { cache.expected_bytes(ordinals) } else { 0 };
        // Processes wait for each other between batches, so each must pass over the others' chunks.
        let end = if cache.homes.is_some() { scope.end } else { self.latest_end(schedule, start.ordinal..scope.end) };
        let holds_all = cache.holds_all_and(new_bytes(completed.chunks..end));

        let most_work = self.most_work;
        let most_offers = (most_work * OFFERS_PER_SOLVE / u64::from(self.staircase.limit())) as usize;
        (self.batch_number, self.bytes) = (self.batch_number + 1, 0);
        let ahead = Ahead { ordinal: start.ordinal, reach: (completed.sweep != Sweep::First).then_some(reach) };
        let (needs, mut shares) = (Needs { ahead: Some(ahead), ..Needs::default() }, Vec::new());
        let (mut batch, mut work) = (Batch { tasks: Tasks::default(), needs, reach, start, end: start }, 0);
        while batch.end.ordinal < end && work < most_work {
            let (ordinal, chunk) = (batch.end.ordinal, schedule.order[batch.end.ordinal]);
            if cache.is_own(chunk) {
                let mut share = 0..schedule.offers(completed.sweep, ordinal);
                let head = self.staircase.head(chunk);
                // Listing the parents takes time, and a share that fits one task may as well be too long.
                if share.len() > OFFERS_PER_SOLVE as usize || !holds_all && !share.is_empty() {
                    self.staircase.parents(&head, reach, &mut self.parents);
                    share.end = share.end.min(self.parents.ids.len());
                }
                let from = batch.end.split.map_or(0, |split| split.offers_made);
                let mut to = share.end.min(from + most_offers);
                batch.needs.new_bytes += new_bytes(ordinal..ordinal + 1);
                self.bytes += new_bytes(ordinal..ordinal + 1);
                if completed.sweep == Sweep::First {
                    // Its parents in this batch need not count it again.
                    self.needed_by[chunk as usize] = self.batch_number;
                }
                if !holds_all {
                    let Some(admitted) =
                        self.admit(cache, (chunk, &head), from..to, shares.is_empty(), &mut batch.needs)
                    else {
                        break;
                    };
                    to = admitted;
                }
                work += schedule.work(chunk, to - from);
                shares.push((chunk, head, from..to));
                if to < share.end {
                    batch.end.split = Some(Split { reach, offers_made: to });
                    break;
                }
            }
            batch.end = Boundary::before(ordinal + 1);
        }
        Batch { tasks: self.tasks(schedule, shares), ..batch }
    }

    /// The ordinal at which a batch from the first of these must end, however much the cache holds.
    fn latest_end(&self, schedule: &Schedule, ordinals: Range<usize>) -> usize {
        let least = if self.stops_at_layers { 0 } else { self.staircase.positions() / BATCHES_PER_SWEEP };
        let (mut end, mut positions) = (ordinals.start, 0);
        while end < ordinals.end && positions < self.most_work {
            positions += u64::from(schedule.chunk(schedule.order[end]).positions);
            end += 1;
            if positions >= least && schedule.ends_layer(end) {
                break;
            }
        }
        end
    }

    /// The tasks for these chunks, each with a share of its offers.
    ///
    /// Every task solves its chunk, so offers are split only among threads that its layer would leave idle, and only
    /// if they take longer than that.
    fn tasks(&self, schedule: &Schedule, shares: Vec<(ChunkId, Head, Range<usize>)>) -> Tasks {
        let (mut tasks, mut in_layer) = (Tasks::default(), HashMap::<u32, usize>::new());
        shares.iter().for_each(|&(chunk, ..)| *in_layer.entry(schedule.chunk(chunk).layer).or_default() += 1);
        for (chunk, head, share) in shares {
            let threads = (self.threads as usize).div_ceil(in_layer[&schedule.chunk(chunk).layer]);
            let parts = (share.len() / OFFERS_PER_SOLVE as usize).clamp(1, threads);
            let bound = |part: usize| share.start + share.len() * part / parts;
            let task = |part| {
                let share = bound(part)..bound(part + 1);
                Task { chunk, work: schedule.work(chunk, share.len()), duty: Duty::Solve { share, caught_up: None } }
            };
            tasks.add((0..parts).map(task), self.staircase.nearest_children(&head));
        }
        tasks.rank_for(self.threads);
        tasks
    }

    /// Adds what a chunk needs to the batch, with as many of these parents as there is room for, and says where
    /// those end. Gives `None` if there is no room for the chunk itself.
    fn admit(
        &mut self,
        cache: &ChunkCache,
        (chunk, head): (ChunkId, &Head),
        parents: Range<usize>,
        is_first: bool,
        needs: &mut Needs,
    ) -> Option<usize> {
        let needed_before = needs.chunks.len();
        for (child, _) in self.staircase.distinct_children(head) {
            self.need(cache, child, needs);
        }
        if let Sweep::Plies(_) = cache.completed().sweep {
            self.need(cache, chunk, needs);
        }
        if self.bytes > cache.batch_room() && !is_first {
            needs.chunks.truncate(needed_before);
            return None;
        }
        // A chunk that is split between batches is solved twice, so its parents may take some more of the cache.
        let room = (self.bytes.max(cache.batch_room()) + cache.capacity()) / 2;
        for index in parents.clone() {
            self.need(cache, self.parents.ids[index], needs);
            if self.bytes > room {
                return Some(index + 1);
            }
        }
        Some(parents.end)
    }

    fn need(&mut self, cache: &ChunkCache, chunk: ChunkId, needs: &mut Needs) {
        if std::mem::replace(&mut self.needed_by[chunk as usize], self.batch_number) != self.batch_number {
            self.bytes += cache.future_bytes(chunk);
            needs.chunks.push(chunk);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solve::chunks::payload::table_job;
    use crate::solve::chunks::plan::order::Order;
    use crate::solve::chunks::store::{CacheSize, Store};
    use crate::solve::kernel::ValueType;
    use crate::solve::options::SolveOptions;

    #[test]
    fn a_split_chunk_keeps_its_reach_under_a_new_planner() {
        let job = table_job("6x7".parse().unwrap(), 0.0, &SolveOptions::default().with_cut(10)).unwrap();
        let size = CacheSize { slab_bytes: 1 << 20, chunks: 1, capacity: 300, units_per_position: 0.5 };
        let cache = ChunkCache::new(
            Schedule::new(&job, Order::LAYERS),
            size,
            crate::solve::chunks::payload::of(job.kind()),
            None,
        );
        let mut store = Store { cache, spill: None, peers: None };
        store.start_plies(ValueType::Narrow);
        let plan = |start, reach| {
            let scope = Scope { end: store.cache.schedule.order.len(), reach };
            Planner::new(&job, 1, false).plan(&store.cache, start, scope)
        };
        let first = plan(Boundary::before(0), Reach(9));
        assert_eq!(first.end.split.map(|split| split.reach), Some(Reach(9)));
        let (kept, shortened) = (plan(first.end, Reach(9)), plan(first.end, Reach(1)));
        assert_eq!((shortened.reach, shortened.end, shortened.needs.chunks), (Reach(9), kept.end, kept.needs.chunks));
    }
}
