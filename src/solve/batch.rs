//! Batches: as much of a layer as the cache can serve at once, split into tasks.

use std::ops::Range;

use super::schedule::{OFFERS_A_SOLVE, Schedule};
use super::store::Store;
use crate::index::{Child, ChunkId, Cut, Parents};

/// A batch ends after about a second a thread, so that progress, checkpoints and stops come promptly.
const POSITIONS_A_THREAD: u64 = 1 << 30;

/// How far a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The chunks before this turn are done.
    pub turn: usize,
    /// How many parents of the chunk whose turn it is have had its offers.
    pub offered: usize,
}

pub struct Task {
    pub chunk: ChunkId,
    /// In sweep 2, the places of the parents to offer it to.
    pub share: Range<usize>,
}

#[derive(Default)]
pub struct Needs {
    /// The chunks that must be in memory. It is left empty if all are.
    pub chunks: Vec<ChunkId>,
    /// The memory for what the batch will add to the store.
    pub fresh: u64,
}

pub struct Batch {
    pub tasks: Vec<Task>,
    pub needs: Needs,
    pub end: Cursor,
}

pub struct Planner<'a> {
    cut: &'a Cut,
    schedule: &'a Schedule,
    threads: u64,
    /// A generous guess at the share of positions that are P.
    density: f64,
    /// By chunk, the number of the last batch that needed it.
    needed_by: Vec<u32>,
    batches: u32,
    /// The memory that the batch being planned needs.
    bytes: u64,
    children: Vec<Child>,
    parents: Parents,
}

impl<'a> Planner<'a> {
    pub fn new(cut: &'a Cut, schedule: &'a Schedule, threads: usize, density: f64) -> Self {
        Self {
            cut,
            schedule,
            threads: threads as u64,
            density,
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

    /// The batch that starts at the cursor, which is not at the end. It always has a task.
    pub fn plan(&mut self, store: &Store, sweep: u32, start: Cursor) -> Batch {
        let layer = self.schedule.layer_around(start.turn);
        let density = if sweep == 1 { self.density } else { 0.0 };
        let fresh = |positions: u32| (f64::from(positions) * density) as u64 * size_of::<u32>() as u64;
        let roomy =
            store.holds_all_and(self.schedule.chunks(start.turn..layer.end).map(|chunk| fresh(chunk.positions)).sum());
        // Each share may cost another thread a solve of the chunk, so they are only as small as balance needs.
        let layer_work: u64 =
            self.schedule.chunks(layer.clone()).map(|chunk| OFFERS_A_SOLVE + u64::from(chunk.parents)).sum();
        let share = (layer_work / (8 * self.threads)).max(OFFERS_A_SOLVE) as usize;
        (self.batches, self.bytes) = (self.batches + 1, 0);
        let mut batch = Batch { tasks: Vec::new(), needs: Needs::default(), end: start };
        let mut work = 0;
        while batch.end.turn < layer.end && work < self.threads * POSITIONS_A_THREAD {
            let (id, from) = (self.schedule.order[batch.end.turn], batch.end.offered);
            let chunk = self.schedule.chunk(id);
            let parents = if sweep == 1 { 0 } else { chunk.parents as usize };
            let affordable = self.threads * POSITIONS_A_THREAD * OFFERS_A_SOLVE / u64::from(self.cut.limit());
            let mut to = parents.min(from + affordable as usize);
            batch.needs.fresh += fresh(chunk.positions);
            self.bytes += fresh(chunk.positions);
            if !roomy {
                match self.admit(store, sweep, id, from..to, &mut batch) {
                    Some(admitted) => to = admitted,
                    None => break,
                }
            }
            let shares = (to - from).div_ceil(share).max(1);
            let bound = |i: usize| from + (to - from) * i / shares;
            batch.tasks.extend((0..shares).map(|i| Task { chunk: id, share: bound(i)..bound(i + 1) }));
            work += u64::from(chunk.positions) + (to - from) as u64 * u64::from(self.cut.limit()) / OFFERS_A_SOLVE;
            if to < parents {
                batch.end.offered = to;
                break;
            }
            batch.end = Cursor { turn: batch.end.turn + 1, offered: 0 };
        }
        self.balance(&mut batch.tasks);
        batch
    }

    /// Puts the longest tasks first and the shortest last, so that threads finish together. The others
    /// keep their order, because neighbours share children in the processor's cache.
    fn balance(&self, tasks: &mut [Task]) {
        let typical = self.cut.positions() / self.cut.chunks();
        let cost = |task: &Task| {
            u64::from(self.schedule.chunk(task.chunk).positions) + task.share.len() as u64 * typical / OFFERS_A_SOLVE
        };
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
        let (head, before, first) = (self.cut.head(id), batch.needs.chunks.len(), batch.tasks.is_empty());
        self.cut.children(&head, &mut self.children);
        for place in 0..self.children.len() {
            self.need(store, self.children[place].chunk, &mut batch.needs);
        }
        if sweep == 2 {
            self.need(store, id, &mut batch.needs);
            self.cut.parents(&head, &mut self.parents);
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
