//! How often a run will read and write its store, found by playing its order through a model of the cache.

use super::job::Job;
use super::order::Order;
use crate::index::{ChunkId, Parents, Reach, Staircase};

/// No model has more chunks than this, even where no cut is large enough to give fewer.
const MAX_CHUNKS: u64 = 240_000;

/// The reach of offers before a run has evidence. It has been a little too long for every shape that was measured.
pub fn guessed_reach(staircase: &Staircase) -> Reach {
    Reach::of(staircase.rows() + staircase.cols())
}

/// Each is a multiple of the whole store.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub losses_read: f64,
    pub losses_written: f64,
    pub values_read: f64,
    pub values_written: f64,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The index of its last use, while it is in the cache.
    last_use: Option<usize>,
    has_values: bool,
    is_unsaved: bool,
}

/// A cache that drops the least recently used chunk. Sizes are shares of the store.
struct Model<'a> {
    sizes: &'a [f64],
    room: f64,
    entries: Vec<Entry>,
    uses: Vec<ChunkId>,
    /// No use before this one is the last of a chunk that is in the cache.
    oldest: usize,
    traffic: Traffic,
}

impl<'a> Model<'a> {
    fn new(sizes: &'a [f64], room: f64) -> Self {
        let (entries, uses, traffic) = (vec![Entry::default(); sizes.len()], Vec::new(), Traffic::default());
        Self { sizes, room, entries, uses, oldest: 0, traffic }
    }

    fn touch(&mut self, chunk: ChunkId, changes_values: bool) {
        let (entry, size) = (&mut self.entries[chunk as usize], self.sizes[chunk as usize]);
        if entry.last_use.replace(self.uses.len()).is_none() {
            self.room -= size;
            self.traffic.losses_read += size;
            self.traffic.values_read += if entry.has_values { size } else { 0.0 };
        }
        entry.has_values |= changes_values;
        entry.is_unsaved |= changes_values;
        self.uses.push(chunk);
        while self.room < 0.0 && self.oldest < self.uses.len() {
            let leaving = self.uses[self.oldest] as usize;
            if self.entries[leaving].last_use.take_if(|last| *last == self.oldest).is_some() {
                self.room += self.sizes[leaving];
                let is_unsaved = std::mem::take(&mut self.entries[leaving].is_unsaved);
                self.traffic.values_written += if is_unsaved { self.sizes[leaving] } else { 0.0 };
            }
            self.oldest += 1;
        }
    }
}

/// The traffic of a solve whose cache holds this share of the store, which must be less than all.
///
/// An arena with more than `most_chunks` is modelled with a larger cut, which changes the result little.
pub fn predict(job: &Job, order: Order, cached: f64, most_chunks: u64) -> Traffic {
    let mut staircase = job.staircase.clone();
    while staircase.chunks() > most_chunks && staircase.chunk_limit() < u32::MAX {
        staircase = Staircase::new(staircase.rows(), staircase.cols(), staircase.chunk_limit().saturating_mul(2));
    }
    if staircase.chunks() > MAX_CHUNKS {
        // No cut is large enough, and no disk either.
        return Traffic { losses_read: 1.0, losses_written: 1.0, ..Traffic::default() };
    }
    let size = |chunk| f64::from(staircase.size(&staircase.head(chunk))) / staircase.positions() as f64;
    let (sizes, order): (Vec<f64>, _) =
        ((0..staircase.chunks() as ChunkId).map(size).collect(), order.sorted(&staircase));

    // Chunks are smaller in sweep 1, so more of them fit.
    let mut outcomes = Model::new(&sizes, cached / job.spec.outcomes_share());
    let (mut plies, mut parents) = (Model::new(&sizes, cached), Parents::default());
    for chunk in order {
        let head = staircase.head(chunk);
        staircase.child_chunks(&head).for_each(|(child, _)| outcomes.touch(child, false));
        outcomes.touch(chunk, false);
        if job.has_plies() {
            staircase.child_chunks(&head).for_each(|(child, _)| plies.touch(child, false));
            staircase.parents(&head, guessed_reach(&staircase), &mut parents);
            [chunk].iter().chain(&parents.chunks).for_each(|&changed| plies.touch(changed, true));
        }
    }
    // Sweep 1 makes each chunk where the model reads it, and packing the table reads each once.
    Traffic {
        losses_read: outcomes.traffic.losses_read + plies.traffic.losses_read,
        losses_written: 1.0,
        values_read: plies.traffic.values_read + f64::from(job.has_plies()),
        values_written: plies.traffic.values_written,
    }
}
