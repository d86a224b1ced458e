//! What a run will need, before it starts: the size of its store and table, its memory and its time.

use std::path::Path;
use std::time::Instant;

use super::finish::STRETCH_LOSSES;
use super::job::swept;
use super::store::{self, WorkDir};
use super::worker::scratch_cells;
use super::{Job, SolveOptions, machine, solve_in_memory};
use crate::error::{Error, Result};
use crate::game::{Arena, Count};
use crate::table::Kind;
use crate::units::Bytes;

const MAX_THREADS: usize = 1024;

/// The share of the available memory that a run takes by default.
const DEFAULT_SHARE: f64 = 0.75;

/// The program itself, its tables of leaves and its output buffers.
const BASE_MEMORY: f64 = 8e6;

/// The share of the rest that the cache gets. The remainder is for lists that find no gap in it.
const CACHE_SHARE: f64 = 0.94;

/// The share of the swept positions that are P. It is a fit to arenas from 2x124 to 22x22, within a third.
pub fn density(arena: Arena) -> f64 {
    let (rows, cols) = (f64::from(swept(arena).rows()), f64::from(swept(arena).cols()));
    ((3.3 - 1.75 * rows / cols) / (rows * cols)).min(1.0)
}

/// The P-positions that the sweeps find.
fn losses(arena: Arena) -> f64 {
    density(arena) * swept(arena).positions().approximate()
}

fn table_bytes(arena: Arena, kind: Kind) -> f64 {
    // The tall P-positions are half of those in the largest square.
    let square = Arena::new(swept(arena).rows(), swept(arena).rows()).unwrap_or(arena);
    let tall_share = (square.positions().approximate() / swept(arena).positions().approximate()).min(1.0) * 0.42;
    let bits = (1.0 / density(arena)).log2() + 0.8 + if kind == Kind::Plies { 2.1 } else { 0.0 };
    400.0 + losses(arena) * (1.0 - tall_share) * bits / 8.0
}

pub fn table_in_words(arena: Arena, kind: Kind) -> String {
    format!("its table would take about {}", Bytes(table_bytes(arena, kind)))
}

/// The bytes for a P-position's plies, if the longest game is as long as usual for the arena.
fn value_bytes(arena: Arena, kind: Kind) -> f64 {
    let cells = f64::from(arena.rows()) * f64::from(arena.cols());
    match kind {
        Kind::Outcomes => 0.0,
        Kind::Plies if cells * if arena.turned().rows() <= 3 { 1.0 } else { 0.7 } < 500.0 => 1.0,
        Kind::Plies => 2.0,
    }
}

/// The whole store, decoded.
fn decoded_bytes(arena: Arena, kind: Kind) -> f64 {
    losses(arena) * (4.0 + value_bytes(arena, kind))
}

/// The whole store on the disk, where maxima have two places each and are padded to whole blocks.
fn stored_bytes(arena: Arena, kind: Kind) -> f64 {
    losses(arena) * (((1.0 / density(arena)).log2() + 1.0) / 8.0 + 2.4 * value_bytes(arena, kind))
}

/// The memory that a job takes besides its cache.
fn overhead(job: &Job, threads: usize) -> f64 {
    let (chunks, largest) = (job.cut.chunks() as f64, f64::from(job.cut.limit()).min(job.cut.positions() as f64));
    let list = 2.0 * largest * density(job.arena);
    // Plies are never more than cells, so only a large arena can need wide cells.
    let cell = if job.kind == Kind::Plies && job.arena.rows() * job.arena.cols() > 500 { 2.0 } else { 1.0 };
    let sweeping = scratch_cells(&job.cut) as f64 * cell + 8.0 * list + 8.0 * chunks;
    let packing = 40.0 * (STRETCH_LOSSES as f64 + list).min(2.0 * losses(job.arena));
    BASE_MEMORY + chunks * store::BYTES_A_CHUNK + threads as f64 * (sweeping.max(packing) + store::BYTES_A_THREAD)
}

/// The least cache that holds what one task reads.
fn least_cache(job: &Job) -> f64 {
    let children = f64::from(job.cut.layers() + job.cut.rows());
    let list = f64::from(job.cut.limit()) * density(job.arena) * 6.0;
    (children * list + 12.0 * STRETCH_LOSSES as f64).min(2.0 * decoded_bytes(job.arena, job.kind))
}

fn least_memory(job: &Job, threads: usize) -> f64 {
    let mebibyte = f64::from(1 << 20);
    ((overhead(job, threads) + least_cache(job) / store::FILL / CACHE_SHARE) / mebibyte).ceil() * mebibyte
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
        let memory =
            options.memory.map_or_else(|| machine::available_memory() as f64 * DEFAULT_SHARE, |bytes| bytes as f64);
        // Past this, more threads would starve the cache of what they gain.
        let affordable = |&threads: &usize| least_memory(job, 2 * threads - 1) <= memory;
        let useful = machine::cores().min(job.cut.chunks().try_into().unwrap_or(usize::MAX));
        let threads = options.threads.or_else(|| (1..=useful).rfind(affordable)).unwrap_or(1);
        let least = least_memory(job, threads);
        if least > memory || job.cut.chunks() > u32::MAX.into() {
            let with = if threads > 1 { format!(" with {threads} threads") } else { String::new() };
            let has = match options.memory {
                Some(_) => format!("the budget is {}", Bytes(memory)),
                None => format!("this machine can spare {}", Bytes(memory)),
            };
            let (least, table) = ((least as u64) >> 20, table_in_words(job.arena, job.kind));
            let problem = format!("needs at least --memory {least}M{with}, but {has}; {table}");
            return Err(Error::DoesNotFit { arena: job.arena, problem });
        }
        let cache = ((memory - overhead(job, threads)) * CACHE_SHARE) as u64;
        Ok(Self { threads, cache: options.hooks.cache.unwrap_or(cache) })
    }

    /// The budget of a run that has no disk to fall back on.
    pub fn in_memory(job: &Job, options: &SolveOptions) -> Result<Self> {
        let budget = Self::new(job, options)?;
        let needed = decoded_bytes(job.arena, job.kind) + table_bytes(job.arena, job.kind);
        if needed > budget.cache as f64 * store::FILL {
            let problem = format!("needs about {} to be solved in memory; solve it to a file", Bytes(needed));
            return Err(Error::DoesNotFit { arena: job.arena, problem });
        }
        Ok(budget)
    }

    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        pool.map_err(|error| Error::BadOption(format!("cannot start {} threads: {error}; try fewer", self.threads)))
    }

    /// The share of the store that does not fit the cache.
    fn spilled(&self, job: &Job) -> f64 {
        (1.0 - self.cache as f64 * store::FILL / decoded_bytes(job.arena, job.kind)).max(0.0)
    }
}

/// The disk for the working store. A short run that fits its cache never writes one.
fn work_bytes(job: &Job, budget: &Budget, options: &SolveOptions) -> f64 {
    let is_long = job.cut.positions() / budget.threads as u64 > 50_000_000_000;
    let writes = is_long || budget.spilled(job) > 0.0 || options.checkpoint_every.is_some();
    if writes { stored_bytes(job.arena, job.kind) } else { 0.0 }
}

fn check_free(job: &Job, output: &Path, dir: &Path, work: f64) -> Result<()> {
    let table = table_bytes(job.arena, job.kind);
    let (for_table, for_work) = (machine::free_disk(output), machine::free_disk(dir));
    let shared = for_table.map(|(id, _)| id) == for_work.map(|(id, _)| id);
    for (path, free, needed) in [(dir, for_work, if shared { work + table } else { work }), (output, for_table, table)]
    {
        if let Some((_, free)) = free.filter(|&(_, free)| needed > free as f64) {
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
    let dir = options.work_dir_for(output);
    check_free(job, output, &dir, (work_bytes(job, budget, options) - WorkDir::space(&dir) as f64).max(0.0))
}

/// What a run is expected to take. Sizes are in bytes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The arena's positions.
    pub positions: Count,
    /// The size of the table.
    pub table_bytes: f64,
    /// The most disk that the table and the working store take together.
    pub disk_bytes: f64,
    /// The peak memory, under the budget.
    pub memory_bytes: f64,
    /// The least budget that would do, if the arena can be indexed.
    pub least_memory_bytes: Option<f64>,
    /// The threads that would be used.
    pub threads: usize,
    /// The time on this machine.
    pub seconds: f64,
    /// Why the run would be refused, if it would.
    pub refusal: Option<Error>,
}

/// The time a position on one thread, from solving a small arena of about the same shape.
fn seconds_a_position(arena: Arena, options: &SolveOptions) -> Result<f64> {
    let (mut rows, mut cols) = (arena.turned().rows().min(64), arena.turned().cols().min(1000));
    while swept(Arena::new(rows, cols)?).positions().approximate() > 4e8 {
        if cols > 4 * rows { cols = cols * 9 / 10 } else { (rows, cols) = (rows - 1, cols - 1) }
    }
    let sample = Arena::new(rows, cols)?;
    let options =
        SolveOptions { kind: options.kind, kernel: options.kernel, threads: Some(1), ..SolveOptions::default() };
    let started = Instant::now();
    solve_in_memory(sample, &options)?;
    Ok(started.elapsed().as_secs_f64() / swept(sample).positions().approximate())
}

/// Says what [`solve`](super::solve) would take, without writing anything. It takes about a second.
pub fn estimate(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Estimate> {
    let (table, threads) = (table_bytes(arena, options.kind), options.threads.unwrap_or_else(machine::cores));
    let mut estimate = Estimate {
        positions: arena.positions(),
        table_bytes: table,
        disk_bytes: table + stored_bytes(arena, options.kind),
        memory_bytes: decoded_bytes(arena, options.kind),
        least_memory_bytes: None,
        threads,
        seconds: 1.0,
        refusal: None,
    };
    let planned = Job::new(arena, options).and_then(|job| {
        let least = least_memory(&job, options.threads.unwrap_or(1));
        (estimate.least_memory_bytes, estimate.memory_bytes) = (Some(least), least);
        let budget = Budget::new(&job, options)?;
        let cached = decoded_bytes(arena, job.kind).min(budget.cache as f64);
        estimate.threads = budget.threads;
        estimate.memory_bytes = overhead(&job, budget.threads) + cached;
        estimate.disk_bytes = table + work_bytes(&job, &budget, options);
        estimate.seconds += 1.5 * budget.spilled(&job).powi(2);
        check_disk(&job, &budget, options, output.as_ref())
    });
    match planned {
        Err(refusal @ (Error::TooLarge { .. } | Error::DoesNotFit { .. })) => estimate.refusal = Some(refusal),
        other => other?,
    }
    let cores = estimate.threads.min(machine::cores()) as f64;
    estimate.seconds *= seconds_a_position(arena, options)? * swept(arena).positions().approximate() / cores.powf(0.95);
    Ok(estimate)
}
