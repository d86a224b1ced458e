//! How often a process will read, write and exchange the store, found by playing its order through a model of the cache.

use super::homes::Homes;
use super::job::Job;
use super::order::Order;
use super::schedule::guessed_reach;
use crate::index::{ChunkId, Parents, Staircase};

/// A model may have this many times the chunks that are asked for, if no cut is large enough to give fewer.
const MOST_EXCESS: u64 = 8;

/// The model's cache has no foresight. The real one moves this share as much, counting the pages that it reads in part.
const WITH_FORESIGHT: f64 = 0.85;

/// Each is a multiple of the whole store.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub findings_read: f64,
    pub findings_written: f64,
    pub values_read: f64,
    pub values_written: f64,
    /// What a process of a cluster sends and receives.
    pub findings_exchanged: f64,
    pub values_exchanged: f64,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The chunks that were used just before and just after it, while it is in the cache.
    neighbours: Option<[usize; 2]>,
    has_values: bool,
    is_unsaved: bool,
    /// Whether another process has found its values since it came into the cache.
    is_stale: bool,
}

/// A cache that drops the least recently used chunk. Sizes are shares of the store.
struct Model<'a> {
    sizes: &'a [f64],
    homes: Option<&'a Homes>,
    room: f64,
    /// By chunk, and then one more, which joins the two ends of the order of use.
    entries: Vec<Entry>,
    traffic: Traffic,
}

impl<'a> Model<'a> {
    fn new(sizes: &'a [f64], homes: Option<&'a Homes>, room: f64) -> Self {
        let mut entries = vec![Entry::default(); sizes.len() + 1];
        entries[sizes.len()].neighbours = Some([sizes.len(); 2]);
        Self { sizes, homes, room, entries, traffic: Traffic::default() }
    }

    fn neighbours(&mut self, index: usize) -> &mut [usize; 2] {
        self.entries[index].neighbours.as_mut().expect("it is in the order of use")
    }

    /// Takes a chunk out of the order of use, and says whether it was there.
    fn unlink(&mut self, index: usize) -> bool {
        let Some([before, after]) = self.entries[index].neighbours.take() else { return false };
        self.neighbours(before)[1] = after;
        self.neighbours(after)[0] = before;
        true
    }

    fn link_as_newest(&mut self, index: usize) {
        let ends = self.sizes.len();
        let before = std::mem::replace(&mut self.neighbours(ends)[0], index);
        self.neighbours(before)[1] = index;
        self.entries[index].neighbours = Some([before, ends]);
    }

    fn is_own(&self, chunk: ChunkId) -> bool {
        self.homes.is_none_or(|homes| homes.is_own(chunk))
    }

    /// A process serves about as much as it asks for, so another's chunk counts twice.
    fn exchanged(&self, chunk: ChunkId) -> f64 {
        if self.is_own(chunk) { 0.0 } else { 2.0 * self.sizes[chunk as usize] }
    }

    fn save(&mut self, chunk: ChunkId) {
        if std::mem::take(&mut self.entries[chunk as usize].is_unsaved) {
            self.traffic.values_written += self.sizes[chunk as usize];
            self.traffic.values_exchanged += self.exchanged(chunk);
        }
    }

    fn solve_elsewhere(&mut self, chunk: ChunkId) {
        self.save(chunk);
        let entry = &mut self.entries[chunk as usize];
        (entry.has_values, entry.is_stale) = (true, true);
    }

    fn touch(&mut self, chunk: ChunkId, changes_values: bool) {
        let (size, exchanged, is_own) = (self.sizes[chunk as usize], self.exchanged(chunk), self.is_own(chunk));
        let was_absent = !self.unlink(chunk as usize);
        self.link_as_newest(chunk as usize);
        let entry = &mut self.entries[chunk as usize];
        if was_absent {
            self.room -= size;
            self.traffic.findings_read += size;
            self.traffic.findings_exchanged += exchanged;
        }
        if (std::mem::take(&mut entry.is_stale) || was_absent) && entry.has_values {
            self.traffic.values_read += size;
            self.traffic.values_exchanged += exchanged;
        }
        entry.has_values |= changes_values && is_own;
        entry.is_unsaved |= changes_values;
        while self.room < 0.0
            && let [_, oldest] = *self.neighbours(self.sizes.len())
            && oldest < self.sizes.len()
        {
            self.unlink(oldest);
            self.room += self.sizes[oldest];
            self.save(oldest as ChunkId);
        }
    }
}

/// A staircase of about `most_chunks` to stand in for another. It has a larger cut, which changes the traffic little,
/// and if that is not enough, a part of the same arena.
fn stand_in(job: &Job, most_chunks: u64) -> Staircase {
    let (mut staircase, mut arena) = (job.staircase.clone(), job.spec.domain.swept);
    while staircase.chunks() > most_chunks && staircase.limit() < u32::MAX {
        staircase = Staircase::new(arena, staircase.limit().saturating_mul(2));
    }
    while staircase.chunks() > MOST_EXCESS * most_chunks {
        let shorter = |side: u32| side - (side + 16) / 32;
        arena = arena.clipped(shorter(arena.rows()), shorter(arena.cols()));
        staircase = Staircase::new(arena, u32::MAX);
    }
    staircase
}

/// The traffic of one of a solve's processes, whose cache holds this share of the store.
pub fn predict(job: &Job, order: Order, cached: f64, processes: usize, most_chunks: u64) -> Traffic {
    if cached >= 1.0 && processes == 1 {
        return Traffic::default();
    }
    let staircase = stand_in(job, most_chunks);
    let scale = staircase.positions() as f64 / job.staircase.positions() as f64;
    let order =
        if order == Order::LAYERS { order } else { Order { block: (order.block as f64 * scale) as u64, ..order } };
    let size = |chunk| f64::from(staircase.size(&staircase.head(chunk))) / staircase.positions() as f64;
    let (sizes, order): (Vec<f64>, _) =
        ((0..staircase.chunks() as ChunkId).map(size).collect(), order.sorted(&staircase));

    let homes = (processes > 1).then(|| Homes::new(&staircase, &job.spec, &order, processes / 2, processes));

    // Chunks are smaller in sweep 1, so more of them fit.
    let mut outcomes = Model::new(&sizes, homes.as_ref(), cached / job.spec.findings_share());
    let (mut plies, mut parents) = (Model::new(&sizes, homes.as_ref(), cached), Parents::default());
    for chunk in order {
        if !plies.is_own(chunk) {
            plies.solve_elsewhere(chunk);
            continue;
        }
        let head = staircase.head(chunk);
        staircase.distinct_children(&head).for_each(|(child, _)| outcomes.touch(child, false));
        outcomes.touch(chunk, false);
        if job.has_plies() {
            staircase.distinct_children(&head).for_each(|(child, _)| plies.touch(child, false));
            staircase.parents(&head, guessed_reach(&staircase.shapes), &mut parents);
            [chunk].iter().chain(&parents.ids).for_each(|&changed| plies.touch(changed, true));
        }
    }
    let (Model { traffic: outcomes, .. }, Model { traffic: plies, .. }) = (outcomes, plies);
    if cached >= 1.0 {
        // Sweep 2 still has what sweep 1 fetched.
        let findings_exchanged = outcomes.findings_exchanged.max(plies.findings_exchanged);
        return Traffic { findings_exchanged, values_exchanged: plies.values_exchanged, ..Traffic::default() };
    }
    // Sweep 1 makes each chunk where the model reads it, and packing the table reads each once.
    let share = 1.0 / processes as f64;
    Traffic {
        findings_read: WITH_FORESIGHT * (outcomes.findings_read + plies.findings_read),
        findings_written: share,
        values_written: WITH_FORESIGHT * plies.values_written,
        values_read: WITH_FORESIGHT * plies.values_read + f64::from(job.has_plies()) * share,
        findings_exchanged: outcomes.findings_exchanged + plies.findings_exchanged,
        ..plies
    }
}
