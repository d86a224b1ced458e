//! A model of the time, the memory and the disk that the sweeps will take.

use super::payload;
use super::plan::budget::Budget;
use super::plan::footprint::Footprint;
use super::plan::job::{Job, JobSpec};
use super::plan::traffic::{Traffic, predict};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::solve::options::SolveOptions;
use crate::solve::run::{Allotment, Estimate, Request, Timer, threads_asked};
use crate::solve::sizes::{self, is_thin, table_bytes};
use crate::solve::sys::threads;
use crate::table::Kind;

/// The slowest process of a cluster takes this many times an equal share, where layers have plenty of chunks.
const IMBALANCE: f64 = 1.05;

/// What a node's link is taken to send and receive, together. No thread works meanwhile.
const LINK_BYTES_PER_SECOND: f64 = 1e9;

/// The chunks in a model of the cache. A plan makes one for each of hundreds of arenas.
const MODELLED_CHUNKS: u64 = 6000;

/// What the disk is taken to read or write. It works while the threads do.
const DISK_BYTES_PER_SECOND: f64 = 5e8;

/// The most positions and the most columns in a sample that is timed.
const SAMPLE_POSITIONS: f64 = 3.2e8;
const SAMPLE_COLS: u32 = 8000;

/// Taken as the time for a position where there is no memory to time even a tiny arena. The run is then refused too.
const USUAL_SECONDS_PER_POSITION: f64 = 2e-9;

/// In a thin arena with plies, a position's cost grows as this power of the width. It is a fit from 2x16000 to 4x600.
const THIN_GROWTH: f64 = 0.4;

fn swept_positions(arena: Arena, kind: Kind) -> f64 {
    payload::of(kind).domain(arena).swept.positions().approximate()
}

/// Solves a small arena in memory, to be timed.
type SolveSample = fn(Arena, &SolveOptions) -> Result<()>;

/// The rows and the columns from which an arena's sample for the sweeps is shrunk.
fn sample_shape(wide: Arena) -> (u32, u32) {
    match wide.rows() {
        _ if !wide.is_box() => (9, 36),
        rows @ ..=5 => (rows, SAMPLE_COLS),
        6..=7 => (6, SAMPLE_COLS),
        8..=13 => (9, 36),
        _ => (20, 20),
    }
}

/// The time that the sweeps take for each position that they cover.
fn seconds_per_position(arena: Arena, kind: Kind, timer: &mut Timer, solve: SolveSample) -> Result<f64> {
    let (mut rows, mut cols) = sample_shape(arena.turned());
    let cost = |arena| JobSpec::table(arena, payload::of(kind)).cost_per_position();
    let work = |arena| swept_positions(arena, kind) * cost(arena);
    // Under a tight limit on memory, only a smaller sample fits.
    for most_positions in [1.0, 0.1, 0.01].map(|share| share * SAMPLE_POSITIONS) {
        while work(Arena::new(rows, cols)?) > most_positions {
            if cols > 2 * rows { cols = cols * 9 / 10 } else { (rows, cols) = (rows - 1, cols - 1) }
        }
        let sample = Arena::new(rows, cols)?;
        // The cost of a position depends on the size of its piece, which a small arena's own cut would lower.
        let cut = payload::of(kind).piece_limit(payload::of(kind).domain(sample));
        let seconds = match timer.time("sweeps", sample, |options| solve(sample, &options.clone().with_cut(cut))) {
            Err(Error::DoesNotFit { .. }) => continue,
            seconds => seconds?,
        };
        let widening = (f64::from(arena.turned().cols()) / f64::from(cols)).max(1.0);
        let growth = if kind == Kind::Plies && is_thin(arena, kind) { widening.powf(THIN_GROWTH) } else { 1.0 };
        return Ok(seconds * growth * cost(arena) / work(sample));
    }
    Ok(USUAL_SECONDS_PER_POSITION)
}

/// The work of this traffic, in positions of the job.
fn spilling_work(job: &Job, traffic: Traffic) -> f64 {
    // What a process fetches is also counted as read, if it has to read at all.
    let findings = (traffic.findings_read + traffic.findings_written).max(traffic.findings_exchanged);
    let values = (traffic.values_read + traffic.values_written).max(traffic.values_exchanged);
    job.spec.sizes.spilling_work(job, findings, values)
}

/// The share of the sweeps' work that the slowest of some processes does. Its threads wait for each layer to end.
fn own_share(job: &Job, processes: usize, threads: usize) -> f64 {
    let chunks_per_layer = job.staircase.chunks() as f64 / f64::from(job.staircase.layers());
    if processes == 1 { 1.0 } else { IMBALANCE / processes as f64 + threads as f64 / chunks_per_layer }
}

/// One process's estimate for a whole run.
pub fn estimate(
    request: Request,
    allotment: Allotment,
    timer: &mut Timer,
    solve_sample: SolveSample,
) -> Result<Estimate> {
    let Request { arena, options, .. } = request;
    let (spec, asked) = (JobSpec::table(arena, payload::of(options.kind)), threads_asked(options)?);
    let allotment = options.planned_nodes.map_or(allotment, Allotment::of_node);
    let (table, stored) = (table_bytes(arena, options.kind), spec.stored_bytes() * allotment.share_of_store());
    // Planning refines these figures, as far as it gets before any refusal.
    let mut estimate = Estimate {
        positions: arena.positions(),
        table_bytes: table,
        disk_bytes: table + stored,
        bytes_read: 0.0,
        bytes_written: table,
        bytes_exchanged: 0.0,
        memory_bytes: spec.decoded_bytes(),
        least_memory_bytes: None,
        threads: asked.unwrap_or(allotment.cores()),
        seconds: 0.0,
        seconds_with_a_core_each: 0.0,
        checkpoint: None,
        refusal: None,
    };
    // In positions, with that of moving chunks about.
    let mut work = swept_positions(arena, options.kind) / allotment.processes as f64;
    let planned = Job::new(spec, options).and_then(|job| {
        let footprint = Footprint::new(&job, &allotment);
        let least = footprint.least_memory(asked.unwrap_or(1));
        (estimate.least_memory_bytes, estimate.memory_bytes) = (Some(least), least);
        let budget = Budget::new(&job, options, &allotment)?;
        estimate.threads = budget.threads;
        estimate.memory_bytes = footprint
            .memory_with(job.decoded_bytes().min(budget.cache as f64), budget.threads)
            .min(options.memory.map_or(f64::MAX, |most| most as f64));
        estimate.disk_bytes = table + budget.store_bytes(&job, &allotment) - budget.shared_bytes(&job, &allotment);
        let order = budget.order(&job, &allotment, budget.threads);
        let model = || predict(&job, order, budget.cached_share(&job), allotment.processes, MODELLED_CHUNKS);
        let traffic = threads::pool(1)?.install(model);
        let (findings, values) = (spec.coded_findings(), sizes::coded_values(spec.domain, spec.bytes_per_value));
        estimate.bytes_read = traffic.findings_read * findings + traffic.values_read * values;
        estimate.bytes_written += traffic.findings_written * findings + traffic.values_written * values;
        estimate.bytes_exchanged = traffic.findings_exchanged * findings + traffic.values_exchanged * values;
        work = swept_positions(arena, options.kind) * own_share(&job, allotment.processes, budget.threads)
            + spilling_work(&job, traffic);
        Ok(())
    });
    match planned {
        Err(refusal @ (Error::TooLarge { .. } | Error::DoesNotFit { .. })) => estimate.refusal = Some(refusal),
        other => other?,
    }

    let on_one = seconds_per_position(arena, options.kind, timer, solve_sample)? * work;
    let moving = (estimate.bytes_read + estimate.bytes_written) / DISK_BYTES_PER_SECOND;
    // The leader of a cluster takes in the table while the others wait.
    let exchanged = if allotment.processes > 1 { estimate.bytes_exchanged + table } else { 0.0 };
    let on = |cores: usize| (on_one / (cores as f64).powf(0.95)).max(moving) + exchanged / LINK_BYTES_PER_SECOND;
    let cores = estimate.threads.min(options.planned_cores().unwrap_or(allotment.cores()));
    Ok(Estimate { seconds: on(cores), seconds_with_a_core_each: on(estimate.threads), ..estimate })
}
