//! What a work directory's checkpoint says, read with no lock and without disturbing its run.

use std::path::Path;

use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::events::{Point, Progress};
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::store::checkpoint_format::{Checkpoint, Standing};
use crate::solve::store::{CheckpointFile, Identity, WorkDir};
use crate::solve::strip::{self, StripJob};
use crate::table::Engine;

pub struct Saved {
    pub identity: Identity,
    pub progress: Progress,
}

impl Saved {
    /// The checkpoint in a directory, if it has one that can be read. The files that it relies on are not checked.
    #[cfg(feature = "commands")]
    pub fn in_dir(dir: &Path) -> Option<Self> {
        Self::read(WorkDir::checkpoint_in(dir).ok()??)
    }

    fn read(file: CheckpointFile) -> Option<Self> {
        let identity @ Identity { arena, kind, engine, .. } = file.heading.identity;
        let options = SolveOptions::default().with_kind(kind);
        let progress = match engine {
            Engine::Strip if !StripJob::can_solve(arena, kind) => None,
            Engine::Strip => strip::saved_progress(&StripJob::new(arena, &options).ok()?, file),
            Engine::Sweeps { cut } => {
                Self::of_sweeps(&Job::table(arena, &options.with_cut(cut)).ok()?, &file.read_state().ok()?)
            }
        };
        Some(Self { identity, progress: progress? })
    }

    fn of_sweeps(job: &Job, bytes: &[u8]) -> Option<Progress> {
        let (staircase, layers) = (&job.staircase, job.staircase.layers());
        let chunks = ChunkId::try_from(staircase.chunks()).ok()?;
        let checkpoint = Checkpoint::decode(bytes, job).ok()?;
        let Standing { layers_done: layer, positions_left: left } = checkpoint.standing.unwrap_or_else(|| {
            let mut standing = Standing { layers_done: layers, positions_left: 0 };
            for (chunk, _) in (0..).zip(checkpoint.done_chunks(chunks as usize)).filter(|&(_, is_done)| !is_done) {
                let head = staircase.head(chunk);
                standing.layers_done = standing.layers_done.min(staircase.layer(&head));
                standing.positions_left += u64::from(staircase.size(&head));
            }
            standing
        });
        Some(Progress {
            at: Point { sweep: checkpoint.sweep.number(), layer },
            layers,
            done: job
                .spec
                .time_shares
                .overall(checkpoint.sweep.phase(), 1.0 - left as f64 / staircase.positions() as f64),
            elapsed: checkpoint.elapsed,
        })
    }

    /// How far a run of this job would start from the directory, or its refusal of another job's checkpoint.
    pub fn for_job(dir: &Path, identity: &Identity) -> Result<Option<Progress>> {
        Ok(WorkDir::checkpoint_for(dir, identity)?.and_then(Self::read).map(|saved| saved.progress))
    }
}
