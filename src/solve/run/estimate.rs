//! What a run will take, before it starts.

use std::path::Path;

use super::saved::Saved;
use super::solve::check_disk_for_table;
use super::strip::{self, StripPlan};
use super::timer::{Timer, swept_positions};
use crate::error::{Error, Result};
use crate::game::{Arena, Count};
use crate::solve::coordinator::{Coordinator, Local};
use crate::solve::events::Progress;
use crate::solve::options::SolveOptions;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::{Budget, threads_asked};
use crate::solve::plan::footprint::Footprint;
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::plan::sizes::{self, table_bytes};
use crate::solve::plan::traffic::{Traffic, predict};
use crate::solve::store::{Goal, WorkDir};
use crate::solve::sys::output::Output;
use crate::solve::sys::threads;
use crate::table::Kind;

/// The slowest process of a cluster takes this many times an equal share, where layers have plenty of chunks.
const IMBALANCE: f64 = 1.05;

/// What a node's link is taken to send and receive, together. No thread works meanwhile.
const LINK_BYTES_PER_SECOND: f64 = 1e9;

/// The chunks in a model of the cache: for one run, and for each of the hundreds of arenas that a plan tries.
const MODELLED_CHUNKS: u64 = 30_000;
const ROUGHLY_MODELLED_CHUNKS: u64 = 4000;

/// What the disk is taken to read or write. It works while the threads do.
const DISK_BYTES_PER_SECOND: f64 = 5e8;

/// In the time that a solve with plies takes for this many positions, one list is read or written: a fixed part, and
/// a part for each of its entries.
const POSITIONS_PER_LIST: f64 = 3500.0;
const POSITIONS_PER_ENTRY: f64 = 0.7;

/// Reading or writing a Grundy value takes this share of the time of finding it.
const GRUNDY_SPILL_SHARE: f64 = 0.1;

/// A position takes this many times as long with plies as without.
const PLIES_PER_OUTCOMES: f64 = 3.0;

/// The most that threads gain on three rows, where they share only the packing.
const THREE_ROW_SPEEDUP: f64 = 3.0;

/// What a run is expected to take. Sizes are in bytes.
#[derive(Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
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
    /// The bytes that a process of a cluster will send and receive, besides the table's.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) bytes_exchanged: f64,
    /// The peak memory, under the budget.
    pub memory_bytes: f64,
    /// The least budget that would do, if the arena can be indexed.
    pub least_memory_bytes: Option<f64>,
    /// The threads that would be used.
    pub threads: usize,
    /// The time on this machine.
    pub seconds: f64,
    /// How far a checkpoint in the work directory goes. The time and the traffic are then those of the rest.
    pub checkpoint: Option<Progress>,
    /// Why the run would be refused, if it would.
    #[cfg_attr(feature = "serde", serde(serialize_with = "as_message"))]
    pub refusal: Option<Error>,
}

#[cfg(feature = "serde")]
fn as_message<S: serde::Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&error.as_ref().map(Error::to_string), serializer)
}

impl Estimate {
    /// Leaves out the work that a checkpoint has saved.
    fn after(self, checkpoint: Option<Progress>) -> Self {
        let left = 1.0 - checkpoint.map_or(0.0, |saved| saved.done);
        Self {
            bytes_read: self.bytes_read * left,
            bytes_written: self.table_bytes + (self.bytes_written - self.table_bytes) * left,
            bytes_exchanged: self.bytes_exchanged * left,
            seconds: self.seconds * left,
            checkpoint,
            ..self
        }
    }
}

/// The work of this traffic, in positions of the job.
fn spilling_work(job: &Job, traffic: Traffic) -> f64 {
    // What a process fetches is also counted as read, if it has to read at all.
    let losses = (traffic.losses_read + traffic.losses_written).max(traffic.losses_exchanged);
    let values = (traffic.values_read + traffic.values_written).max(traffic.values_exchanged);
    if job.kind() == Kind::Grundy {
        return job.staircase.positions() as f64 * losses * GRUNDY_SPILL_SHARE;
    }
    let once =
        job.staircase.chunks() as f64 * POSITIONS_PER_LIST + sizes::losses(job.spec.domain) * POSITIONS_PER_ENTRY;
    once * (losses + values) * if job.has_plies() { 1.0 } else { PLIES_PER_OUTCOMES }
}

/// The share of the sweeps' work that the slowest of some processes does. Its threads wait for each layer to end.
fn own_share(job: &Job, processes: usize, threads: usize) -> f64 {
    let chunks_per_layer = job.staircase.chunks() as f64 / f64::from(job.staircase.layers());
    if processes == 1 { 1.0 } else { IMBALANCE / processes as f64 + threads as f64 / chunks_per_layer }
}

/// Says what [`solve`](crate::solve()) would take, without writing anything. It takes about a second.
pub fn estimate(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Estimate> {
    let estimate = estimate_alone(arena, Some(output.as_ref()), options, &mut Timer::for_one(options))?;
    let in_the_way = || match options.planned_nodes {
        None => WorkDir::check_has_no_parts(&options.work_dir_for(output.as_ref()))
            .and_then(|()| Output::check(output.as_ref(), options.overwrite))
            .err(),
        Some(_) => None,
    };
    Ok(Estimate { refusal: estimate.refusal.or_else(in_the_way), ..estimate })
}

/// The estimate for one machine, or for planned nodes. With no output, it is rougher, and takes no account of free disk space or of a checkpoint.
pub(super) fn estimate_alone(
    arena: Arena,
    output: Option<&Path>,
    options: &SolveOptions,
    timer: &mut Timer,
) -> Result<Estimate> {
    if options.planned_nodes.is_some() {
        return estimate_sweeps(&Local, arena, output, options, timer);
    }
    match StripPlan::if_chosen(arena, options, output.map(|path| options.work_dir_for(path)).as_deref(), 0.0)? {
        Some(plan) => estimate_strip(plan, output, options, timer),
        None => estimate_sweeps(&Local, arena, output, options, timer),
    }
}

fn estimate_strip(
    StripPlan { job, threads: allowed }: StripPlan,
    output: Option<&Path>,
    options: &SolveOptions,
    timer: &mut Timer,
) -> Result<Estimate> {
    let (asked, cores) = (threads_asked(options)?, options.planned_cores().unwrap_or(Local.allotment().cores()));
    let threads = allowed.as_ref().ok().copied().or(asked).unwrap_or(cores);
    let checkpoint = allowed.and_then(|_| {
        let Some((path, dir)) = output.map(|path| (path, options.work_dir_for(path))) else { return Ok(None) };
        strip::check_room(&job, threads, options, &dir, Some(path))?;
        Saved::for_job(&dir, &job.identity(Goal::Table))
    });
    let speedup =
        (threads.min(cores) as f64).powf(0.9).min(if job.layout.rows == 3 { THREE_ROW_SPEEDUP } else { f64::MAX });
    let estimate = Estimate {
        positions: job.arena.positions(),
        table_bytes: job.table_bytes(),
        disk_bytes: job.table_bytes() + strip::work_bytes(&job, threads, options),
        bytes_read: 0.0,
        bytes_written: job.table_bytes(),
        bytes_exchanged: 0.0,
        memory_bytes: job.least_memory(threads, 0.0),
        least_memory_bytes: Some(job.least_memory(asked.unwrap_or(1), 0.0)),
        threads,
        seconds: timer.strip_seconds(job.arena)? / speedup,
        checkpoint: None,
        refusal: None,
    };
    Ok(match checkpoint {
        Ok(checkpoint) => estimate.after(checkpoint),
        Err(refusal) => Estimate { refusal: Some(refusal), ..estimate },
    })
}

/// One process's estimate for its part in the sweeps, with the refusal of any process.
#[cfg(feature = "commands")]
pub fn estimate_with(
    coordinator: &dyn Coordinator,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Estimate> {
    coordinator.together(|| {
        let own = estimate_sweeps(coordinator, arena, Some(path), options, &mut Timer::for_one(options))?;
        let in_the_way = || Output::check(path, options.overwrite).err().filter(|_| coordinator.is_leader());
        Ok(Estimate { refusal: coordinator.any_refusal(own.refusal.or_else(in_the_way))?, ..own })
    })
}

fn estimate_sweeps(
    coordinator: &dyn Coordinator,
    arena: Arena,
    output: Option<&Path>,
    options: &SolveOptions,
    timer: &mut Timer,
) -> Result<Estimate> {
    let (spec, asked) = (JobSpec::table(arena, options.kind), threads_asked(options)?);
    let allotment = options.planned_nodes.map_or(coordinator.allotment(), Allotment::of_node);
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
        estimate.disk_bytes = table + budget.store_bytes(&job, &allotment);
        let most_chunks = if output.is_some() { MODELLED_CHUNKS } else { ROUGHLY_MODELLED_CHUNKS };
        let order = budget.order(&job, &allotment, budget.threads);
        let model = || predict(&job, order, budget.cached_share(&job), allotment.processes, most_chunks);
        let traffic = threads::pool(1)?.install(model);
        let (losses, values) = (spec.coded_findings(), sizes::coded_values(spec.domain, spec.bytes_per_value));
        estimate.bytes_read = traffic.losses_read * losses + traffic.values_read * values;
        estimate.bytes_written += traffic.losses_written * losses + traffic.values_written * values;
        estimate.bytes_exchanged = traffic.losses_exchanged * losses + traffic.values_exchanged * values;
        work = swept_positions(arena, options.kind) * own_share(&job, allotment.processes, budget.threads)
            + spilling_work(&job, traffic);
        // Planned nodes have disks of their own.
        let Some(path) = output.filter(|_| options.planned_nodes.is_none()) else { return Ok(None) };
        check_disk_for_table(coordinator, &job, &budget, options, path)?;
        Saved::for_job(&coordinator.own_dir(&options.work_dir_for(path)), &job.identity(Goal::Table))
    });
    let checkpoint = match planned {
        Err(refusal @ (Error::TooLarge { .. } | Error::DoesNotFit { .. } | Error::Checkpoint { .. })) => {
            estimate.refusal = Some(refusal);
            None
        }
        other => other?,
    };

    let speedup = (estimate.threads.min(options.planned_cores().unwrap_or(allotment.cores())) as f64).powf(0.95);
    let working = timer.seconds_per_position(arena)? * work / speedup;
    estimate.seconds = working.max((estimate.bytes_read + estimate.bytes_written) / DISK_BYTES_PER_SECOND);
    if allotment.processes > 1 {
        // The leader takes in the table while the others wait.
        estimate.seconds += (estimate.bytes_exchanged + table) / LINK_BYTES_PER_SECOND;
    }
    Ok(estimate.after(checkpoint))
}
