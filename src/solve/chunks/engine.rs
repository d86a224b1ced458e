//! The sweeps as an [`Engine`].

use super::coordinator::Coordinator;
use super::estimate::estimate;
use super::payload;
use super::plan::budget::Budget;
use super::plan::footprint::Footprint;
use super::plan::job::Job;
use super::store::checkpoint_format::{Checkpoint, Standing};
use super::sweeper::Setup;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::chunks::payload::table_job;
use crate::solve::events::{Point, Progress};
use crate::solve::options::SolveOptions;
use crate::solve::run::{
    Alone, Bookmark, CheckpointFile, Engine, Estimate, Identity, Plan, Purpose, Request, Timer, outputs,
};
use crate::solve::sizes::table_bytes;

/// A solve for a digest that sweeps this many positions takes long enough to be worth resuming.
const WORTH_CHECKPOINTS: u64 = 1 << 34;

/// The sweeps, on these processes.
pub struct Sweeps<'a>(pub &'a dyn Coordinator);

impl Sweeps<'static> {
    pub const ALONE: Self = Self(&Alone);
}

fn job_for(Request { arena, options, held_bytes, .. }: Request) -> Result<Job> {
    payload::table_job(arena, held_bytes, options)
}

impl Engine for Sweeps<'_> {
    fn least_memory(&self, request: Request, threads: usize) -> Result<f64> {
        Ok(Footprint::new(&job_for(request)?, &self.0.allotment()).least_memory(threads))
    }

    fn estimate(&self, request: Request, timer: &mut Timer) -> Result<Estimate> {
        estimate(request, self.0.allotment(), timer, |sample, options| {
            outputs::in_memory(&Sweeps::ALONE, Request::new(sample, options, Purpose::Memory)).map(drop)
        })
    }

    fn plan(&self, request: Request) -> Result<Plan<'_>> {
        let (job, coordinator, allotment) = (job_for(request)?, self.0, self.0.allotment());
        let budget = Budget::new(&job, request.options, &allotment)?;
        if request.purpose == Purpose::Memory {
            budget.check_holds_table(&job)?;
        }
        Ok(Plan {
            identity: job.identity(request.goal()),
            kernel: job.kernel,
            threads: budget.threads,
            pool_threads: budget.threads,
            end: Point { sweep: 1 + u32::from(job.has_plies()), layer: job.staircase.layers() },
            table_bytes: table_bytes(job.arena(), job.kind()),
            work_bytes: budget.store_bytes(&job, &allotment),
            shared_bytes: budget.shared_bytes(&job, &allotment),
            uses_disk: budget.needs_disk,
            is_brief: budget.check_holds_table(&job).is_ok() && job.staircase.positions() < WORTH_CHECKPOINTS,
            solve: Box::new(move |run, sink| {
                let files = run.work_dir.map(|work_dir| &work_dir.files);
                Setup { run, job: &job, findings: payload::of(job.kind()), budget: &budget, coordinator, files }
                    .sweep(|sweeper| sweeper.solve_into(sink))
            }),
        })
    }

    fn saved_progress(&self, file: CheckpointFile) -> Option<Progress> {
        let Identity { arena, kind, engine, .. } = file.heading.identity;
        let job = &table_job(arena, 0.0, &SolveOptions::default().with_kind(kind).with_cut(engine.cut())).ok()?;
        let (staircase, layers) = (&job.staircase, job.staircase.layers());
        let chunks = ChunkId::try_from(staircase.chunks()).ok()?;
        let writing = Bookmark::share_in(file.path.parent()?, &file.heading.identity).unwrap_or(0.0);
        let checkpoint = Checkpoint::decode(&file.read_state().ok()?, job).ok()?;
        let Standing { layers_done: layer, positions_left: left } = checkpoint.standing.unwrap_or_else(|| {
            let mut standing = Standing { layers_done: layers, positions_left: 0 };
            for (chunk, _) in (0..).zip(checkpoint.done_chunks(chunks as usize)).filter(|&(_, is_done)| !is_done) {
                let head = staircase.head(chunk);
                standing.layers_done = standing.layers_done.min(staircase.layer(&head));
                standing.positions_left += u64::from(staircase.size(&head));
            }
            standing
        });
        let (phase, done) =
            job.saved_phase(checkpoint.sweep, 1.0 - left as f64 / staircase.positions() as f64, writing);
        Some(Progress {
            at: Point { sweep: checkpoint.sweep.number(), layer },
            layers,
            done: job.spec.time_shares.overall(phase, done),
            elapsed: checkpoint.elapsed,
        })
    }
}
