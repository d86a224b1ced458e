//! How a run's memory is spent, and whether it fits the memory and the disk.

use std::path::Path;

use super::job::Job;
use super::sizes::{self, density, table_bytes, table_in_words};
use crate::error::{Error, Result};
use crate::solve::kernel::ScratchSizes;
use crate::solve::options::SolveOptions;
use crate::solve::pack::packer::{STRETCH_LOSSES, STRETCHES_PER_PARCEL};
use crate::solve::store::{self, WorkDir};
use crate::solve::sys::disk::FileSystem;
use crate::solve::sys::{memory, threads};
use crate::table::Kind;
use crate::units::Bytes;

const MAX_THREADS: usize = 1024;

/// The share of the available memory that a run takes by default.
const DEFAULT_SHARE: f64 = 0.75;

/// The tables of leaves and the output buffers.
const BASE_MEMORY: f64 = 4e6;

/// The share of the rest that the cache gets. The remainder is for lists that find no gap in it.
const CACHE_SHARE: f64 = 0.94;

/// On a cluster, MPI's buffers take this much, and a round's messages this share of the rest.
const CLUSTER_MEMORY: (f64, f64) = (12e6, 0.06);

fn cache_share(job: &Job) -> f64 {
    CACHE_SHARE - if job.on_cluster { CLUSTER_MEMORY.1 } else { 0.0 }
}

fn losses(job: &Job) -> f64 {
    density(job.arena) * job.staircase.positions() as f64
}

pub fn decoded_bytes(job: &Job) -> f64 {
    sizes::decoded_bytes(losses(job), job.value_bytes)
}

fn stored_bytes(job: &Job) -> f64 {
    sizes::stored_bytes(job.arena, losses(job), job.value_bytes)
}

/// The memory that a job takes besides its cache.
pub fn overhead(job: &Job, threads: usize) -> f64 {
    let (chunks, largest) =
        (job.staircase.chunks() as f64, f64::from(job.staircase.chunk_limit()).min(job.staircase.positions() as f64));
    let list = 2.0 * largest * density(job.arena);
    // Plies are never more than cells, so only a large arena can need wide cells.
    let cell = if job.kind == Kind::Plies && job.arena.rows() * job.arena.cols() > 500 { 2.0 } else { 1.0 };
    let sweeping = ScratchSizes::of(&job.staircase).total() as f64 * job.value_bytes.max(cell)
        + job.spare_bytes
        + 8.0 * list
        + 8.0 * chunks;
    let packing = 40.0 * (STRETCH_LOSSES as f64 + list).min(2.0 * losses(job));
    // Rank 0 holds its own parcel of blocks, and another's before and after unpacking it.
    let parcels = 3.0 * 2.0 * (STRETCHES_PER_PARCEL as f64 * (STRETCH_LOSSES as f64 + list)).min(2.0 * losses(job));
    let (mpi, packing) = if job.on_cluster { (CLUSTER_MEMORY.0, packing + parcels) } else { (0.0, packing) };
    let fixed = memory::code_bytes() as f64 + BASE_MEMORY + mpi;
    fixed + chunks * store::BYTES_PER_CHUNK + threads as f64 * (sweeping.max(packing) + store::BYTES_PER_THREAD)
}

/// The least cache that holds what one task reads.
fn least_cache(job: &Job) -> f64 {
    let children = f64::from(job.staircase.layers() + job.staircase.rows());
    let list = f64::from(job.staircase.chunk_limit()) * density(job.arena) * (4.0 + job.value_bytes.max(2.0));
    (children * list + 12.0 * STRETCH_LOSSES as f64).min(2.0 * decoded_bytes(job))
}

pub fn least_memory(job: &Job, threads: usize) -> f64 {
    let mebibyte = f64::from(1 << 20);
    ((overhead(job, threads) + least_cache(job) / store::FILL / cache_share(job)) / mebibyte).ceil() * mebibyte
}

/// The cores that the run has to itself.
pub fn cores(options: &SolveOptions) -> usize {
    (threads::cores() / options.seat().on_cores).max(1)
}

/// How a run's memory is spent.
pub struct Budget {
    pub threads: usize,
    /// The memory for decoded chunks.
    pub cache: u64,
}

impl Budget {
    pub fn new(job: &Job, options: &SolveOptions) -> Result<Self> {
        if options.threads.is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
            return Err(Error::BadOption(format!("the number of threads must be from 1 to {MAX_THREADS}")));
        }
        let spare = || memory::available_memory() as f64 * DEFAULT_SHARE / options.seat().on_machine as f64;
        let memory = options.memory.map_or_else(spare, |bytes| bytes as f64);
        // Past this, more threads would starve the cache of what they gain.
        let affordable = |&threads: &usize| least_memory(job, 2 * threads - 1) <= memory;
        let useful = cores(options).min(job.staircase.chunks().try_into().unwrap_or(usize::MAX));
        let threads = options.threads.or_else(|| (1..=useful).rfind(affordable)).unwrap_or(1);
        let least = least_memory(job, threads);
        if least > memory || job.staircase.chunks() > u32::MAX.into() {
            let with = if threads > 1 { format!(" with {threads} threads") } else { String::new() };
            let has = match options.memory {
                Some(_) => format!("the budget is {}", Bytes(memory)),
                None => format!("this machine can spare {}", Bytes(memory)),
            };
            let (least, table) = ((least as u64) >> 20, table_in_words(job.arena, job.kind));
            let problem = format!("needs at least --memory {least}M{with}, but {has}; {table}");
            return Err(Error::DoesNotFit { arena: job.arena, problem });
        }
        let cache = ((memory - overhead(job, threads)) * cache_share(job)) as u64;
        Ok(Self { threads, cache: options.hooks.cache.unwrap_or(cache) })
    }

    /// The budget of a run that has no disk to fall back on.
    pub fn in_memory(job: &Job, options: &SolveOptions) -> Result<Self> {
        let budget = Self::new(job, options)?;
        let needed = decoded_bytes(job) + table_bytes(job.arena, job.kind);
        if needed > budget.cache as f64 * store::FILL {
            let problem = format!("needs about {} to be solved in memory; solve it to a file", Bytes(needed));
            return Err(Error::DoesNotFit { arena: job.arena, problem });
        }
        Ok(budget)
    }

    /// Whether the store fits the cache even if it is half as large again as expected.
    pub fn surely_holds(&self, job: &Job) -> bool {
        1.5 * decoded_bytes(job) <= self.cache as f64 * store::FILL
    }

    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        threads::pool(self.threads)
    }

    /// The share of the store that does not fit the cache.
    pub fn spilled(&self, job: &Job) -> f64 {
        (1.0 - self.cache as f64 * store::FILL / decoded_bytes(job)).max(0.0)
    }
}

/// The disk for the working store. A short run that fits its cache never writes one.
pub fn work_bytes(job: &Job, budget: &Budget, options: &SolveOptions) -> f64 {
    let is_long = job.staircase.positions() / budget.threads as u64 > 50_000_000_000;
    let writes = is_long || job.on_cluster || budget.spilled(job) > 0.0 || options.checkpoint_every.is_some();
    if writes { stored_bytes(job) } else { 0.0 }
}

fn check_free(job: &Job, (output, table): (&Path, f64), (dir, work): (&Path, f64)) -> Result<()> {
    let (for_table, for_work) = (FileSystem::of(output), FileSystem::of(dir));
    let shared = for_table.map(|on| on.id) == for_work.map(|on| on.id);
    for (path, free, needed) in [(dir, for_work, if shared { work + table } else { work }), (output, for_table, table)]
    {
        if let Some(free) = free.map(|on| on.free_bytes).filter(|&free| needed > free as f64) {
            let (needed, path, free) = (Bytes(needed), path.display(), Bytes(free as f64));
            let problem = format!(
                "needs about {needed} of disk at {path}, where {free} is free; make room, or use -o and --work-dir"
            );
            return Err(Error::DoesNotFit { arena: job.arena, problem });
        }
    }
    Ok(())
}

/// Refuses a run that will not fit the disk. What an earlier run has written counts as done.
pub fn check_disk(job: &Job, budget: &Budget, options: &SolveOptions, output: &Path) -> Result<()> {
    let (dir, seat) = (options.work_dir_for(output), options.seat());
    let own = if job.on_cluster { WorkDir::of_rank(&dir, seat.rank) } else { dir.clone() };
    // The ranks on one machine are taken to share its disk.
    let work = (work_bytes(job, budget, options) - WorkDir::space(&own) as f64).max(0.0) * seat.on_machine as f64;
    let table = if seat.rank == 0 { table_bytes(job.arena, job.kind) } else { 0.0 };
    check_free(job, (output, table), (&dir, work))
}

/// The same for a run that writes no table.
pub fn check_work_disk(job: &Job, dir: &Path) -> Result<()> {
    check_free(job, (dir, 0.0), (dir, stored_bytes(job)))
}
