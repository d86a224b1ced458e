//! What a work directory's checkpoint says, read with no lock and without disturbing its run.

use std::fs::File;
use std::path::Path;

use crate::error::Result;
use crate::game::Arena;
use crate::index::ChunkId;
use crate::solve::events::{Point, Progress};
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::store::checkpoint_format::{Checkpoint, STRIP_VERSION, Standing, Subject};
use crate::solve::store::{WorkDir, refusal};
use crate::solve::strip::{Heading, StripJob};
use crate::table::{Engine, Kind};

pub struct Saved {
    /// Turned to be at least as wide as tall.
    pub arena: Arena,
    pub kind: Kind,
    pub engine: Engine,
    pub progress: Progress,
}

impl Saved {
    /// The checkpoint in a directory, if it has one that can be read. The files that it relies on are not checked.
    pub fn in_dir(dir: &Path) -> Option<Self> {
        let path = WorkDir::checkpoint_path(dir);
        match WorkDir::checkpoint_version(dir)? {
            STRIP_VERSION => Self::of_strip(Heading::read(File::open(path).ok()?)?),
            _ => Self::of_sweeps(&std::fs::read(path).ok()?),
        }
    }

    fn of_strip(Heading { arena, layer, elapsed }: Heading) -> Option<Self> {
        let kind = Kind::Outcomes;
        let job = StripJob::can_solve(arena, kind).then(|| StripJob::new(arena, &SolveOptions::default()))?.ok()?;
        Some(Self { arena, kind, engine: Engine::Strip, progress: job.progress(layer, elapsed) })
    }

    fn of_sweeps(bytes: &[u8]) -> Option<Self> {
        let Subject { arena, kind, cut, .. } = Subject::of(bytes)?;
        let job = Job::table(arena, &SolveOptions { kind, cut: Some(cut), ..SolveOptions::default() }).ok()?;
        let (staircase, layers) = (&job.staircase, job.staircase.layers());
        let chunks = ChunkId::try_from(staircase.chunks()).ok()?;
        let checkpoint = Checkpoint::decode(bytes, &job).ok()?;
        let Standing { layers_done: layer, positions_left: left } = checkpoint.standing.unwrap_or_else(|| {
            let mut standing = Standing { layers_done: layers, positions_left: 0 };
            for (chunk, _) in (0..).zip(checkpoint.done_chunks(chunks as usize)).filter(|&(_, is_done)| !is_done) {
                let head = staircase.head(chunk);
                standing.layers_done = standing.layers_done.min(staircase.layer(&head));
                standing.positions_left += u64::from(staircase.size(&head));
            }
            standing
        });
        let progress = Progress {
            at: Point { sweep: checkpoint.sweep.number(), layer },
            layers,
            done: job
                .spec
                .time_shares
                .overall(checkpoint.sweep.phase(), 1.0 - left as f64 / staircase.positions() as f64),
            elapsed: checkpoint.elapsed,
        };
        Some(Self { arena, kind, engine: job.engine(), progress })
    }

    /// How far a run of this job would start from the directory, or its refusal of another job's checkpoint.
    pub fn for_job(dir: &Path, (arena, kind, engine): (Arena, Kind, Engine)) -> Result<Option<Progress>> {
        let Some(saved) = Self::in_dir(dir) else { return Ok(None) };
        if saved.arena != arena.turned() {
            Err(refusal(dir, &format!("is of {}, not {arena}", saved.arena)))
        } else if (saved.kind, saved.engine) != (kind, engine) {
            Err(refusal(dir, "is of a run for another kind of table, or with another cut"))
        } else {
            Ok(Some(saved.progress))
        }
    }
}
