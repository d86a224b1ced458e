//! A model of the memory that a job takes. The store and the packer keep to the sizes that are stated here.

use super::job::Job;
use super::sweep::Findings;
use crate::solve::kernel::{GrundyScratch, ScratchSizes};
use crate::solve::run::{Allotment, MEBIBYTE};
use crate::solve::sizes;
use crate::solve::sizes::{GRUNDY_BYTES_PER_STRETCH, LOSSES_PER_STRETCH};
use crate::solve::sys::memory;

/// The most that the cache and the spill files together may keep about each chunk.
pub const STORE_BYTES_PER_CHUNK: usize = 80;

/// The rest of what is kept about each chunk: by the schedule, the planner, its home, and a checkpoint being read.
const OTHER_BYTES_PER_CHUNK: usize = 136;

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

/// The share of its memory that the cache fills. The rest is for the gaps between its pieces.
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

/// The memory that depends on what a job finds.
struct Parts {
    /// On each thread.
    sweeping: f64,
    packing: f64,
    /// In the cache, for one chunk and for one stretch.
    chunk: f64,
    stretch: f64,
}

impl Parts {
    fn for_losses(job: &Job, allotment: &Allotment, density: f64) -> Self {
        let (spec, staircase, limit) = (&job.spec, &job.staircase, f64::from(job.staircase.chunk_limit()));
        // A chunk can have twice the usual share of P-positions.
        let longest_list = 2.0 * density * limit.min(staircase.positions() as f64);

        // Plies are never more than cells, so only a large arena can need wide values.
        let may_widen = job.has_plies() && job.arena().rows() * job.arena().cols() > 500;
        let value = spec.bytes_per_value.max(if may_widen { 2 } else { 1 });
        let sizes = ScratchSizes::of(staircase);
        let plies = if job.has_plies() { sizes.total() * value } else { 0 };
        let scratch = (plies.max(sizes.outcome_bytes()) + if spec.counts_wins { sizes.total() } else { 0 }) as f64;

        let losses_in = |stretches: usize| {
            (stretches as f64 * (LOSSES_PER_STRETCH as f64 + longest_list)).min(2.0 * sizes::losses(spec.domain))
        };
        Self {
            sweeping: scratch + 8.0 * longest_list,
            // The writer holds its own packed stretches, and another process's before and after reading them.
            packing: 40.0 * losses_in(1) + 3.0 * 2.0 * losses_in(allotment.buffered_stretches),
            chunk: limit * density * (size_of::<u16>() + spec.bytes_per_value.max(2)) as f64,
            stretch: 12.0 * LOSSES_PER_STRETCH as f64,
        }
    }

    fn for_grundy(job: &Job, allotment: &Allotment, bytes: usize) -> Self {
        let chunk = (bytes as u64 * job.staircase.positions().min(job.staircase.chunk_limit().into())) as f64;
        let stretch = GRUNDY_BYTES_PER_STRETCH as f64 + chunk;
        Self {
            sweeping: GrundyScratch::bytes(&job.staircase) as f64 + 3.0 * stretch,
            packing: (12 + 3 * allotment.buffered_stretches) as f64 * stretch,
            chunk,
            stretch,
        }
    }
}

impl Footprint {
    pub fn new(job: &Job, allotment: &Allotment) -> Self {
        let (spec, staircase, chunks) = (&job.spec, &job.staircase, job.staircase.chunks() as f64);
        let Parts { sweeping, packing, chunk, stretch } = match spec.findings() {
            Findings::Losses { density } => Parts::for_losses(job, allotment, density),
            Findings::Grundy { bytes } => Parts::for_grundy(job, allotment, bytes),
        };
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
            chunks_per_byte: RESIDENTS_PER_MEAN * chunks / (job.decoded_bytes() * spec.outcomes_share()),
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
