//! What a run will take, before it starts.

use std::path::Path;
use std::time::Instant;

use super::on_machine::solve_in_memory;
use crate::error::{Error, Result};
use crate::game::{Arena, Count};
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::{Budget, check_disk, cores, decoded_bytes, least_memory, overhead, work_bytes};
use crate::solve::plan::job::Job;
use crate::solve::plan::sizes::{self, swept, table_bytes};

/// Every rank of a cluster spends on each P-position the time of solving this many positions. See `docs/cluster.md`.
const REPEATED: f64 = 17.0;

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

/// Says what [`solve`](crate::solve()) would take, without writing anything. It takes about a second.
pub fn estimate(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Estimate> {
    let (table, threads) = (table_bytes(arena, options.kind), options.threads.unwrap_or_else(|| cores(options)));
    let (losses, value_bytes) = (sizes::losses(arena), sizes::value_bytes(arena, options.kind));
    let mut estimate = Estimate {
        positions: arena.positions(),
        table_bytes: table,
        disk_bytes: table + sizes::stored_bytes(arena, losses, value_bytes),
        memory_bytes: sizes::decoded_bytes(losses, value_bytes),
        least_memory_bytes: None,
        threads,
        seconds: 1.0,
        refusal: None,
    };
    let planned = Job::new(arena, options).and_then(|job| {
        let least = least_memory(&job, options.threads.unwrap_or(1));
        (estimate.least_memory_bytes, estimate.memory_bytes) = (Some(least), least);
        let budget = Budget::new(&job, options)?;
        let cached = decoded_bytes(&job).min(budget.cache as f64);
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
    let (cores, ranks) = (estimate.threads.min(cores(options)) as f64, options.seat().ranks as f64);
    if ranks > 1.0 {
        estimate.seconds *= 1.0 / ranks + (REPEATED * sizes::density(arena)).min(0.5);
    }
    estimate.seconds *= seconds_a_position(arena, options)? * swept(arena).positions().approximate() / cores.powf(0.95);
    Ok(estimate)
}
