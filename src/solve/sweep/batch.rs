//! Batches: as much of a layer as the cache can serve at once, split into tasks.

use std::cmp::Reverse;
use std::ops::Range;

use crate::index::{Child, ChunkId, Parents, Staircase};
use crate::solve::plan::schedule::{OFFERS_PER_SOLVE, Schedule};
use crate::solve::plan::sweep::Sweep;
use crate::solve::store::{ChunkCache, Needs};

/// A batch ends after about a second on each thread, so that progress, checkpoints and stops come promptly.
pub const POSITIONS_PER_THREAD: u64 = 1 << 30;

/// Where one batch ends and the next starts. A chunk with very many parents can be split between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    /// The chunks before this ordinal are done.
    pub ordinal: usize,
    /// How many parents of the chunk with that ordinal have had its offers.
    pub offers_made: usize,
}

impl Boundary {
    pub fn before(ordinal: usize) -> Self {
        Self { ordinal, offers_made: 0 }
    }
}

pub struct Task {
    pub chunk: ChunkId,
    /// In sweep 2, the indices of the parents to offer it to.
    pub share: Range<usize>,
}

/// One process's part of some consecutive chunks of a layer.
pub struct Assignment {
    /// The chunks of all the processes together.
    pub ordinals: Range<usize>,
    /// For each of those chunks that this process solves, the indices of the parents that it offers it to.
    pub shares: Vec<Option<Range<usize>>>,
    /// The estimated work of this part.
    pub work: u64,
}

impl Assignment {
    pub fn share(&self, ordinal: usize) -> Option<Range<usize>> {
        self.shares[ordinal - self.ordinals.start].clone()
    }
}

/// The work that batches are taken from.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    WholeSweep,
    Assigned(&'a Assignment),
}

impl Scope<'_> {
    /// The ordinal after its last chunk.
    pub fn end(self, schedule: &Schedule) -> usize {
        match self {
            Self::WholeSweep => schedule.order.len(),
            Self::Assigned(assignment) => assignment.ordinals.end,
        }
    }
}

pub struct Batch {
    pub tasks: Vec<Task>,
    pub needs: Needs,
    pub end: Boundary,
}

pub struct Planner<'a> {
    staircase: &'a Staircase,
    threads: u64,
    /// By chunk, the number of the last batch that needed it.
    needed_by: Vec<u32>,
    batch_number: u32,
    /// The memory that the batch being planned needs.
    bytes: u64,
    children: Vec<Child>,
    parents: Parents,
}

impl<'a> Planner<'a> {
    pub fn new(staircase: &'a Staircase, threads: usize) -> Self {
        Self {
            staircase,
            threads: threads as u64,
            needed_by: vec![0; staircase.chunks() as usize],
            batch_number: 0,
            bytes: 0,
            children: Vec::new(),
            parents: Parents::default(),
        }
    }

    /// The batch that starts here, before the scope's end. It has a task, unless an assignment has none left.
    pub fn plan(&mut self, cache: &ChunkCache, start: Boundary, scope: Scope) -> Batch {
        let (schedule, sweep) = (cache.schedule, cache.completed().sweep);
        let new_bytes = |ordinals| if sweep == Sweep::Outcomes { cache.expected_bytes(ordinals) } else { 0 };
        // An assignment's chunks join the cache together at its end, so each of its batches leaves room for them all.
        let (ordinals, reserved) = match scope {
            Scope::WholeSweep => (schedule.layer_around(start.ordinal), None),
            Scope::Assigned(assignment) => (assignment.ordinals.clone(), Some(new_bytes(assignment.ordinals.clone()))),
        };
        let own_share = |ordinal| match scope {
            Scope::WholeSweep => Some(0..schedule.offers(sweep, ordinal)),
            Scope::Assigned(assignment) => assignment.share(ordinal),
        };
        let holds_all = cache.holds_all_and(reserved.unwrap_or_else(|| new_bytes(start.ordinal..ordinals.end)));

        // Each task may cost another thread a solve of its chunk, so tasks are only as small as balance needs.
        let offers: u64 =
            ordinals.clone().filter_map(own_share).map(|share| OFFERS_PER_SOLVE + share.len() as u64).sum();
        let offers_per_task = (offers / (8 * self.threads)).max(OFFERS_PER_SOLVE) as usize;
        let most_work = self.threads * POSITIONS_PER_THREAD;
        let most_offers = (most_work * OFFERS_PER_SOLVE / u64::from(self.staircase.chunk_limit())) as usize;

        (self.batch_number, self.bytes) = (self.batch_number + 1, 0);
        let needs = Needs { chunks: Vec::new(), new_bytes: reserved.unwrap_or(0) };
        let (mut batch, mut work) = (Batch { tasks: Vec::new(), needs, end: start }, 0);
        while batch.end.ordinal < ordinals.end && work < most_work {
            let (ordinal, chunk) = (batch.end.ordinal, schedule.order[batch.end.ordinal]);
            if let Some(share) = own_share(ordinal) {
                let from = share.start.max(batch.end.offers_made);
                let mut to = share.end.min(from + most_offers);
                if reserved.is_none() {
                    batch.needs.new_bytes += new_bytes(ordinal..ordinal + 1);
                    self.bytes += new_bytes(ordinal..ordinal + 1);
                }
                if !holds_all {
                    let Some(admitted) = self.admit(cache, chunk, from..to, &mut batch) else { break };
                    to = admitted;
                }
                let tasks = (to - from).div_ceil(offers_per_task).max(1);
                let bound = |task: usize| from + (to - from) * task / tasks;
                batch.tasks.extend((0..tasks).map(|task| Task { chunk, share: bound(task)..bound(task + 1) }));
                work += schedule.work(chunk, to - from);
                if to < share.end {
                    batch.end.offers_made = to;
                    break;
                }
            }
            batch.end = Boundary::before(ordinal + 1);
        }
        if !batch.tasks.is_empty() {
            self.balance(schedule, &mut batch.tasks);
        }
        batch
    }

    /// Puts the longest tasks first and the shortest last, so that threads finish together. The others
    /// keep their order, because neighbours share children in the processor's cache.
    fn balance(&self, schedule: &Schedule, tasks: &mut [Task]) {
        let cost = |task: &Task| schedule.work(task.chunk, task.share.len());
        let mut costs: Vec<u64> = tasks.iter().map(cost).collect();
        costs.sort_unstable();
        let few = (4 * self.threads as usize).min(costs.len() / 2);
        let (short, long) = (costs[few], costs[costs.len() - 1 - few / 2]);
        tasks.sort_by_key(|task| Reverse(if (short..=long).contains(&cost(task)) { short } else { cost(task) }));
    }

    /// Adds what a chunk needs to the batch, with as many of these parents as there is room for, and says where
    /// those end. Gives `None` if there is no room for the chunk itself.
    fn admit(&mut self, cache: &ChunkCache, chunk: ChunkId, parents: Range<usize>, batch: &mut Batch) -> Option<usize> {
        let (head, needed_before, is_first) =
            (self.staircase.head(chunk), batch.needs.chunks.len(), batch.tasks.is_empty());
        self.staircase.children(&head, &mut self.children);
        for index in 0..self.children.len() {
            self.need(cache, self.children[index].chunk, &mut batch.needs);
        }
        if let Sweep::Plies(_) = cache.completed().sweep {
            self.need(cache, chunk, &mut batch.needs);
            self.staircase.parents(&head, &mut self.parents);
        }
        if self.bytes > cache.batch_room() && !is_first {
            batch.needs.chunks.truncate(needed_before);
            return None;
        }
        // The first task may take the whole cache, since its children alone can fill a batch's share.
        let room =
            if is_first { cache.batch_room().max((self.bytes + cache.capacity()) / 2) } else { cache.batch_room() };
        for index in parents.clone() {
            self.need(cache, self.parents.chunks[index], &mut batch.needs);
            if self.bytes > room {
                return Some(index + 1);
            }
        }
        Some(parents.end)
    }

    fn need(&mut self, cache: &ChunkCache, chunk: ChunkId, needs: &mut Needs) {
        if std::mem::replace(&mut self.needed_by[chunk as usize], self.batch_number) != self.batch_number {
            self.bytes += cache.bytes(chunk);
            needs.chunks.push(chunk);
        }
    }
}
