//! How many threads and how much cache a run gets, or why it is refused.

use super::footprint::{CACHE_FILL, Footprint};
use super::job::Job;
use super::order::Order;
use crate::error::{Error, Result};
use crate::solve::options::SolveOptions;
use crate::solve::run::{Allotment, Means, threads_asked};
use crate::solve::sizes::{table_bytes, table_in_words};
use crate::solve::sys::disk::CAN_PUNCH_HOLES;
use crate::text::Bytes;

/// A run of more positions than this on each thread may outlast the wait for its first checkpoint.
const LONG_RUN_PER_THREAD: u64 = 50_000_000_000;

/// The disk that each chunk wastes on a cluster with a tiny cache. Offers replace maxima a few at a time, which leaves pages part used.
const MOST_WASTE_PER_CHUNK: f64 = 1024.0;

/// A smaller store keeps its space until the table is whole.
pub const LEAST_GIVEN_BACK: u64 = 64 << 20;

/// The share of a table that is written into space which the store has given back.
const IN_GIVEN_BACK: f64 = 0.85;

/// How a run's memory is spent.
pub struct Budget {
    pub threads: usize,
    /// The memory for decoded chunks.
    pub cache: u64,
    /// The most chunks that are expected in the cache at once.
    pub cached_chunks: usize,
    /// Whether the run is expected to write its store to the disk. A short one that fits its cache never does.
    pub needs_disk: bool,
}

impl Budget {
    pub fn new(job: &Job, options: &SolveOptions, allotment: &Allotment) -> Result<Self> {
        let (footprint, means) = (Footprint::new(job, allotment), Means::of(options, allotment));
        // With less room than this, more threads would starve the cache of what they gain.
        let is_affordable = |&threads: &usize| means.allow(footprint.least_memory(2 * threads - 1), threads);
        let useful = allotment.cores().min(job.staircase.chunks().try_into().unwrap_or(usize::MAX));
        let threads = threads_asked(options)?.or_else(|| (1..=useful).rfind(is_affordable)).unwrap_or(1);
        let table = table_in_words(table_bytes(job.arena(), job.kind()));
        let memory = means.check(footprint.least_memory(threads), threads, job.arena(), &table)?;
        if job.staircase.chunks() > u32::MAX.into() {
            let problem = format!("would be cut into more than 2^32 chunks; {table}");
            return Err(Error::DoesNotFit { arena: job.arena(), problem, remedy: None });
        }

        let cache = options.hooks.cache.unwrap_or(footprint.cache_in(memory, threads));
        let needs_disk = job.staircase.positions() / threads as u64 > LONG_RUN_PER_THREAD
            || job.decoded_bytes() > cache as f64 * CACHE_FILL
            || options.checkpoint_every.is_some()
            || allotment.always_needs_disk;
        Ok(Self { threads, cache, cached_chunks: footprint.chunks_in(cache), needs_disk })
    }

    /// The bytes of chunks that the cache holds.
    pub fn capacity(&self) -> f64 {
        self.cache as f64 * CACHE_FILL
    }

    /// Fails unless the cache has room for the whole store and the table, as a run with no disk needs.
    pub fn check_holds_table(&self, job: &Job) -> Result<()> {
        let needed = job.decoded_bytes() + table_bytes(job.arena(), job.kind());
        if needed > self.capacity() {
            let problem = format!("needs about {} to be solved in memory; solve it to a file", Bytes(needed));
            return Err(Error::DoesNotFit { arena: job.arena(), problem, remedy: None });
        }
        Ok(())
    }

    /// The room that is left in the cache even if the store is half as large again as expected. It can be negative.
    pub fn sure_room(&self, job: &Job) -> f64 {
        self.capacity() - 1.5 * job.decoded_bytes()
    }

    /// Takes from the cache what it will surely not need, and says how many bytes that is.
    pub fn take_spare_room(&mut self, job: &Job) -> u64 {
        let spare = self.sure_room(job).max(0.0) as u64;
        self.cache -= spare;
        spare
    }

    /// The share of the store that fits the cache. It can pass 1.
    pub fn cached_share(&self, job: &Job) -> f64 {
        self.capacity() / job.decoded_bytes()
    }

    /// The most disk that this process's part of the store is expected to take.
    pub fn store_bytes(&self, job: &Job, allotment: &Allotment) -> f64 {
        if !self.needs_disk {
            return 0.0;
        }
        let gets_offers = allotment.processes > 1 && job.has_plies();
        // None was measured once the cache held half of the store.
        let crowding = if gets_offers { (1.0 - 2.0 * self.cached_share(job)).max(0.0) } else { 0.0 };
        let waste = crowding * MOST_WASTE_PER_CHUNK * job.staircase.chunks() as f64;
        (job.spec.stored_bytes() + waste) * allotment.share_of_store()
    }

    /// How much less than the store and the table together the disk needs, if they share it.
    pub fn shared_bytes(&self, job: &Job, allotment: &Allotment) -> f64 {
        let is_large = self.store_bytes(job, allotment) >= 2.0 * LEAST_GIVEN_BACK as f64;
        let gives_back = CAN_PUNCH_HOLES && is_large && !allotment.always_needs_disk;
        if gives_back { IN_GIVEN_BACK * table_bytes(job.arena(), job.kind()) } else { 0.0 }
    }

    /// The order of work that suits the cache.
    pub fn order(&self, job: &Job, allotment: &Allotment, threads: usize) -> Order {
        match allotment.processes {
            1 => Order::for_cache(&job.staircase, self.cached_share(job), job.has_plies(), threads),
            processes => {
                Order::for_rounds(&job.staircase, self.cached_share(job), job.has_plies(), processes * threads)
            }
        }
    }
}
