//! Batches: as much of a layer as the cache can serve at once, split into tasks.

use std::ops::Range;

use crate::index::{Child, ChunkId, Parents, Staircase};
use crate::solve::plan::schedule::{OFFERS_PER_SOLVE, Schedule};
use crate::solve::store::{Needs, Store};

/// A batch ends after about a second a thread, so that progress, checkpoints and stops come promptly.
pub const POSITIONS_PER_THREAD: u64 = 1 << 30;

/// How far a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The chunks before this turn are done.
    pub ordinal: usize,
    /// How many parents of the chunk whose turn it is have had its offers.
    pub offered: usize,
}

pub struct Task {
    pub chunk: ChunkId,
    /// In sweep 2, the places of the parents to offer it to.
    pub share: Range<usize>,
}

/// One rank's part of a round, in a cluster run.
pub struct Hand {
    /// The whole round's, which are in one layer.
    pub ordinals: Range<usize>,
    /// For each of them, if the rank solves that chunk, the places of the parents that it offers it to.
    pub shares: Vec<Option<Range<usize>>>,
    /// As estimated.
    pub work: u64,
}

impl Hand {
    pub fn share(&self, ordinal: usize) -> Option<Range<usize>> {
        self.shares[ordinal - self.ordinals.start].clone()
    }
}

pub struct Batch {
    pub tasks: Vec<Task>,
    pub needs: Needs,
    pub end: Place,
}

pub struct Planner<'a> {
    staircase: &'a Staircase,
    schedule: &'a Schedule,
    threads: u64,
    /// By chunk, the number of the last batch that needed it.
    needed_by: Vec<u32>,
    batches: u32,
    /// The memory that the batch being planned needs.
    bytes: u64,
    children: Vec<Child>,
    parents: Parents,
}

impl<'a> Planner<'a> {
    pub fn new(staircase: &'a Staircase, schedule: &'a Schedule, threads: usize) -> Self {
        Self {
            staircase,
            schedule,
            threads: threads as u64,
            needed_by: vec![0; schedule.order.len()],
            batches: 0,
            bytes: 0,
            children: Vec::new(),
            parents: Parents::default(),
        }
    }

    fn need(&mut self, store: &Store, chunk: ChunkId, needs: &mut Needs) {
        if std::mem::replace(&mut self.needed_by[chunk as usize], self.batches) != self.batches {
            self.bytes += store.bytes(chunk);
            needs.chunks.push(chunk);
        }
    }

    /// The batch that starts here, which is not at the end. It has a task, unless the hand has none left.
    pub fn plan(&mut self, store: &Store, start: Place, hand: Option<&Hand>) -> Batch {
        let (schedule, sweep) = (self.schedule, store.stage().sweep);
        let ordinals = hand.map_or_else(|| schedule.layer_around(start.ordinal), |hand| hand.ordinals.clone());
        let mine = |ordinal| hand.map_or(Some(0..schedule.offers(sweep, ordinal)), |hand| hand.share(ordinal));
        let fresh = |ordinals| if sweep == 1 { store.expected_bytes(ordinals) } else { 0 };
        // What a round adds is counted as the store's only at its end, so each of its batches leaves room for all.
        let reserved = hand.map_or(0, |hand| fresh(hand.ordinals.clone()));
        let roomy = store.holds_all_and(reserved.max(fresh(start.ordinal..ordinals.end)));
        // Each share may cost another thread a solve of the chunk, so they are only as small as balance needs.
        let offers: u64 = ordinals.clone().filter_map(mine).map(|share| OFFERS_PER_SOLVE + share.len() as u64).sum();
        let share = (offers / (8 * self.threads)).max(OFFERS_PER_SOLVE) as usize;
        let affordable =
            (self.threads * POSITIONS_PER_THREAD * OFFERS_PER_SOLVE / u64::from(self.staircase.chunk_limit())) as usize;
        (self.batches, self.bytes) = (self.batches + 1, 0);
        let mut batch = Batch { tasks: Vec::new(), needs: Needs { chunks: Vec::new(), fresh: reserved }, end: start };
        let mut work = 0;
        while batch.end.ordinal < ordinals.end && work < self.threads * POSITIONS_PER_THREAD {
            let (ordinal, id) = (batch.end.ordinal, schedule.order[batch.end.ordinal]);
            if let Some(parents) = mine(ordinal) {
                let from = parents.start.max(batch.end.offered);
                let mut to = parents.end.min(from + affordable);
                if hand.is_none() {
                    batch.needs.fresh += fresh(ordinal..ordinal + 1);
                    self.bytes += fresh(ordinal..ordinal + 1);
                }
                if !roomy {
                    match self.admit(store, sweep, id, from..to, &mut batch) {
                        Some(admitted) => to = admitted,
                        None => break,
                    }
                }
                let shares = (to - from).div_ceil(share).max(1);
                let bound = |i: usize| from + (to - from) * i / shares;
                batch.tasks.extend((0..shares).map(|i| Task { chunk: id, share: bound(i)..bound(i + 1) }));
                work += schedule.work(id, to - from);
                if to < parents.end {
                    batch.end.offered = to;
                    break;
                }
            }
            batch.end = Place { ordinal: ordinal + 1, offered: 0 };
        }
        if !batch.tasks.is_empty() {
            self.balance(&mut batch.tasks);
        }
        batch
    }

    /// Puts the longest tasks first and the shortest last, so that threads finish together. The others
    /// keep their order, because neighbours share children in the processor's cache.
    fn balance(&self, tasks: &mut [Task]) {
        let cost = |task: &Task| self.schedule.work(task.chunk, task.share.len());
        let mut costs: Vec<u64> = tasks.iter().map(cost).collect();
        costs.sort_unstable();
        let few = (4 * self.threads as usize).min(costs.len() / 2);
        let (short, long) = (costs[few], costs[costs.len() - 1 - few / 2]);
        tasks.sort_by_key(|task| {
            std::cmp::Reverse(if (short..=long).contains(&cost(task)) { short } else { cost(task) })
        });
    }

    /// Adds what a chunk needs, with as many of these parents as there is room for, and says where they end.
    fn admit(
        &mut self,
        store: &Store,
        sweep: u32,
        id: ChunkId,
        parents: Range<usize>,
        batch: &mut Batch,
    ) -> Option<usize> {
        let (head, before, first) = (self.staircase.head(id), batch.needs.chunks.len(), batch.tasks.is_empty());
        self.staircase.children(&head, &mut self.children);
        for place in 0..self.children.len() {
            self.need(store, self.children[place].chunk, &mut batch.needs);
        }
        if sweep == 2 {
            self.need(store, id, &mut batch.needs);
            self.staircase.parents(&head, &mut self.parents);
        }
        if self.bytes > store.batch_room() && !first {
            batch.needs.chunks.truncate(before);
            return None;
        }
        // The first task may take the whole cache, since its children alone can fill a batch's share.
        let room = if first { store.batch_room().max((self.bytes + store.capacity()) / 2) } else { store.batch_room() };
        for place in parents.clone() {
            self.need(store, self.parents.chunks[place], &mut batch.needs);
            if self.bytes > room {
                return Some(place + 1);
            }
        }
        Some(parents.end)
    }
}
