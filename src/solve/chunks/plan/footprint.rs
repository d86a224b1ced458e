//! A model of the memory that a job takes. The store and the packer keep to the sizes that are stated here.

use super::job::{Job, PayloadMemory};
use crate::solve::run::{Allotment, MEBIBYTE};
use crate::solve::sizes;
use crate::solve::sys::memory;

/// The most that the cache and the spill files together may keep about each chunk.
pub const STORE_BYTES_PER_CHUNK: usize = 80;

/// The rest of what is kept about each chunk: by the schedule, the planner, its home, and a checkpoint being read.
const OTHER_BYTES_PER_CHUNK: usize = 140;

/// What is kept about the pages of the spill files, for each byte of them.
const BYTES_PER_STORED_BYTE: f64 = 1.0 / 512.0;

/// What is kept outside the slab for each chunk in the cache: its locks, the slab's nodes, and its part in a batch.
const OUTSIDE_BYTES_PER_RESIDENT: f64 = 400.0;

/// The cache may hold this many times as many chunks as it would if all were of the mean size.
const RESIDENTS_PER_MEAN: f64 = 1.5;

/// The most that one thread maps of the spill files at a time, unless a single record is longer.
pub const WINDOW_BYTES: u64 = 512 << 10;

/// One thread's contexts and buffers for zstd.
const CODING_BYTES: u64 = 768 << 10;

/// The share of its memory that the cache fills. The rest is for the gaps between its buffers.
pub const CACHE_FILL: f64 = 0.9;

/// The tables of leaves and the output buffers.
const BASE_BYTES: f64 = 4e6;

/// The share of the memory for chunks that the cache gets. The remainder is for lists that find no gap in it.
const CACHE_SHARE: f64 = 0.94;

/// All sizes are in bytes.
pub struct Footprint {
    fixed: f64,
    per_thread: f64,
    /// The least cache that holds what one task reads.
    least_cache: f64,
    cache_share: f64,
    /// The most chunks that are expected in each byte of the cache, and in all.
    chunks_per_byte: f64,
    chunks: f64,
}

impl Footprint {
    pub fn new(job: &Job, allotment: &Allotment) -> Self {
        let (spec, staircase, chunks) = (&job.spec, &job.staircase, job.staircase.chunks() as f64);
        let PayloadMemory { sweeping, packing, chunk, stretch } = spec.sizes.memory(job, allotment);
        let sweeping = sweeping + spec.extra_bytes_per_thread + 8.0 * chunks;
        let (children, child) =
            (f64::from(staircase.layers() + staircase.rows()), chunk + sizes::BYTES_PER_RESIDENT as f64);
        let bookkeeping = chunks * (STORE_BYTES_PER_CHUNK + OTHER_BYTES_PER_CHUNK) as f64
            + spec.stored_bytes() * allotment.share_of_store() * BYTES_PER_STORED_BYTE;
        Self {
            fixed: memory::code_bytes() as f64 + BASE_BYTES + spec.extra_bytes + allotment.message_bytes + bookkeeping,
            per_thread: sweeping.max(packing) + (WINDOW_BYTES + CODING_BYTES) as f64,
            least_cache: (children * child + stretch).min(2.0 * job.decoded_bytes()),
            cache_share: CACHE_SHARE - allotment.message_share,
            // Sweep 1 has the most chunks in the cache, since they have no values yet.
            chunks_per_byte: RESIDENTS_PER_MEAN * chunks / (job.decoded_bytes() * spec.findings_share()),
            chunks,
        }
    }

    /// The memory that the job takes besides its cache.
    pub fn overhead(&self, threads: usize) -> f64 {
        self.fixed + threads as f64 * self.per_thread
    }

    /// The most chunks that are expected in a cache of this size.
    pub fn chunks_in(&self, cache: u64) -> usize {
        (cache as f64 * self.chunks_per_byte).min(self.chunks).ceil() as usize
    }

    /// The memory that a job takes with a cache of this size.
    pub fn memory_with(&self, cache: f64, threads: usize) -> f64 {
        let outside = self.chunks_in(cache as u64) as f64 * OUTSIDE_BYTES_PER_RESIDENT;
        self.overhead(threads) + outside + cache / self.cache_share
    }

    /// The least budget, in whole mebibytes.
    pub fn least_memory(&self, threads: usize) -> f64 {
        (self.memory_with(self.least_cache / CACHE_FILL, threads) / MEBIBYTE).ceil() * MEBIBYTE
    }

    /// The cache that a budget leaves room for.
    pub fn cache_in(&self, memory: f64, threads: usize) -> u64 {
        let room = memory - self.overhead(threads);
        let with_some_chunks = room / (1.0 / self.cache_share + self.chunks_per_byte * OUTSIDE_BYTES_PER_RESIDENT);
        let with_all_chunks = (room - self.chunks * OUTSIDE_BYTES_PER_RESIDENT) * self.cache_share;
        with_some_chunks.max(with_all_chunks) as u64
    }
}
