//! What a run will take, before it starts.

use std::path::Path;
use std::time::Instant;

use super::solve::{check_disk_for_table, sweep_in_memory};
use super::strip::{self, StripPlan};
use crate::error::{Error, Result};
use crate::game::{Arena, Count};
use crate::solve::coordinator::{Coordinator, Local};
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::{Budget, threads_asked};
use crate::solve::plan::domain::Domain;
use crate::solve::plan::footprint::Footprint;
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::plan::sizes::{self, table_bytes};
use crate::solve::plan::traffic::{Traffic, predict};

/// Every process of a cluster spends on each P-position the time of solving this many positions. See `docs/cluster.md`.
const REPEATED_POSITIONS_PER_LOSS: f64 = 17.0;

/// The most positions that are solved to time this machine.
const SAMPLE_POSITIONS: f64 = 4e8;

/// The most columns in that sample. Two rows cost more for each position past about 4,000.
const SAMPLE_COLS: u32 = 8000;

/// Taken as the time for a position where there is no memory to time even a tiny arena. The run is then refused too.
const USUAL_SECONDS_PER_POSITION: f64 = 2e-9;

/// What the disk is taken to read or write. It works while the threads do.
const DISK_BYTES_PER_SECOND: f64 = 5e8;

/// In the time that a solve with plies takes for this many positions, one list is read or written: a fixed part, and
/// a part for each of its entries.
const POSITIONS_PER_LIST: f64 = 3500.0;
const POSITIONS_PER_ENTRY: f64 = 0.7;

/// A position takes this many times as long with plies as without.
const PLIES_PER_OUTCOMES: f64 = 3.0;

/// The most that threads gain on three rows, where they share only the packing.
const THREE_ROW_SPEEDUP: f64 = 3.0;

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
    /// The bytes that will be read from the working store.
    pub bytes_read: f64,
    /// The bytes that will be written, the table included. Checkpoints add to this.
    pub bytes_written: f64,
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

fn swept_positions(arena: Arena) -> f64 {
    Domain::for_table(arena).swept.positions().approximate()
}

/// The work of this traffic, in positions of the job.
fn spilling_work(job: &Job, traffic: Traffic) -> f64 {
    let once =
        job.staircase.chunks() as f64 * POSITIONS_PER_LIST + sizes::losses(job.spec.domain) * POSITIONS_PER_ENTRY;
    let times = traffic.losses_read + traffic.losses_written + traffic.values_read + traffic.values_written;
    once * times * if job.has_plies() { 1.0 } else { PLIES_PER_OUTCOMES }
}

/// The time for a position on one thread, from solving a small arena of about the same shape.
fn seconds_per_position(arena: Arena, options: &SolveOptions) -> Result<f64> {
    let options =
        SolveOptions { kind: options.kind, kernel: options.kernel, threads: Some(1), ..SolveOptions::default() };
    let (mut rows, mut cols) = (arena.turned().rows().min(64), arena.turned().cols().min(SAMPLE_COLS));
    // Under a tight limit on memory, only a smaller sample fits.
    for most_positions in [1.0, 0.1, 0.01].map(|share| share * SAMPLE_POSITIONS) {
        while swept_positions(Arena::new(rows, cols)?) > most_positions {
            if cols > 4 * rows { cols = cols * 9 / 10 } else { (rows, cols) = (rows - 1, cols - 1) }
        }
        let (sample, started) = (Arena::new(rows, cols)?, Instant::now());
        match sweep_in_memory(sample, &options) {
            Err(Error::DoesNotFit { .. }) => {}
            solved => return solved.map(|_| started.elapsed().as_secs_f64() / swept_positions(sample)),
        }
    }
    Ok(USUAL_SECONDS_PER_POSITION)
}

/// Says what [`solve`](crate::solve()) would take, without writing anything. It takes about a second.
pub fn estimate(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Estimate> {
    let path = output.as_ref();
    match StripPlan::if_chosen(arena, options, Some(&options.work_dir_for(path)), 0.0)? {
        Some(plan) => estimate_strip(plan, path, options),
        None => estimate_with(&Local, arena, path, options),
    }
}

fn estimate_strip(
    StripPlan { job, threads: allowed }: StripPlan,
    path: &Path,
    options: &SolveOptions,
) -> Result<Estimate> {
    let (asked, cores) = (threads_asked(options)?, Local.allotment().cores());
    let threads = allowed.as_ref().ok().copied().or(asked).unwrap_or(cores);
    let refusal =
        allowed.and_then(|_| strip::check_room(&job, threads, options, &options.work_dir_for(path), Some(path)));
    let speedup =
        (threads.min(cores) as f64).powf(0.9).min(if job.layout.rows == 3 { THREE_ROW_SPEEDUP } else { f64::MAX });
    Ok(Estimate {
        positions: job.arena.positions(),
        table_bytes: job.table_bytes(),
        disk_bytes: job.table_bytes() + strip::work_bytes(&job, threads, options),
        bytes_read: 0.0,
        bytes_written: job.table_bytes(),
        memory_bytes: job.least_memory(threads, 0.0),
        least_memory_bytes: Some(job.least_memory(asked.unwrap_or(1), 0.0)),
        threads,
        seconds: strip::seconds(job.arena, options)? / speedup,
        refusal: refusal.err(),
    })
}

/// One process's estimate for its part in the sweeps, with the refusal of any process.
pub fn estimate_with(
    coordinator: &dyn Coordinator,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Estimate> {
    coordinator.together(|| {
        let own = estimate_own_part(coordinator, arena, path, options)?;
        Ok(Estimate { refusal: coordinator.any_refusal(own.refusal)?, ..own })
    })
}

fn estimate_own_part(
    coordinator: &dyn Coordinator,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Estimate> {
    let (spec, allotment, asked) =
        (JobSpec::table(arena, options.kind), coordinator.allotment(), threads_asked(options)?);
    let table = table_bytes(arena, options.kind);
    // Planning refines these figures, as far as it gets before any refusal.
    let mut estimate = Estimate {
        positions: arena.positions(),
        table_bytes: table,
        disk_bytes: table + spec.stored_bytes(),
        bytes_read: 0.0,
        bytes_written: table,
        memory_bytes: spec.decoded_bytes(),
        least_memory_bytes: None,
        threads: asked.unwrap_or(allotment.cores()),
        seconds: 0.0,
        refusal: None,
    };
    // The work of moving chunks to and from the disk, in positions.
    let mut spilling = 0.0;
    let planned = Job::new(spec, options).and_then(|job| {
        let footprint = Footprint::new(&job, &allotment);
        let least = footprint.least_memory(asked.unwrap_or(1));
        (estimate.least_memory_bytes, estimate.memory_bytes) = (Some(least), least);
        let budget = Budget::new(&job, options, &allotment)?;
        estimate.threads = budget.threads;
        estimate.memory_bytes = footprint
            .memory_with(job.decoded_bytes().min(budget.cache as f64), budget.threads)
            .min(options.memory.map_or(f64::MAX, |most| most as f64));
        estimate.disk_bytes = table + if budget.needs_disk { spec.stored_bytes() } else { 0.0 };
        if budget.cached_share(&job) < 1.0 {
            let traffic = predict(&job, budget.order(&job, &allotment, budget.threads), budget.cached_share(&job));
            let (losses, values) =
                (sizes::coded_losses(spec.domain), sizes::coded_values(spec.domain, spec.bytes_per_value));
            estimate.bytes_read = traffic.losses_read * losses + traffic.values_read * values;
            estimate.bytes_written += traffic.losses_written * losses + traffic.values_written * values;
            spilling = spilling_work(&job, traffic);
        }
        check_disk_for_table(coordinator, &job, &budget, options, path)
    });
    match planned {
        Err(refusal @ (Error::TooLarge { .. } | Error::DoesNotFit { .. })) => estimate.refusal = Some(refusal),
        other => other?,
    }

    let own_share = match coordinator.processes() {
        1 => 1.0,
        processes => 1.0 / processes as f64 + (REPEATED_POSITIONS_PER_LOSS * sizes::density(arena)).min(0.5),
    };
    let speedup = (estimate.threads.min(allotment.cores()) as f64).powf(0.95);
    let working = seconds_per_position(arena, options)? * (swept_positions(arena) * own_share + spilling) / speedup;
    estimate.seconds = working.max((estimate.bytes_read + estimate.bytes_written) / DISK_BYTES_PER_SECOND);
    Ok(estimate)
}
