//! What a solve has left on the disk, read with no lock and without disturbing it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::engines;
use super::events::Progress;
use super::options::SolveOptions;
use super::run::{Goal, Identity, WorkDir};
use super::strip::solved_box;
use super::sys::output::partial_space;
use crate::game::Arena;
use crate::table::{Fields, Info, Kind, SolvedBy, checked_body};

/// What a checkpoint is of, and how far it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SavedRun {
    /// The arena. Checkpoints of release 0.2.0 and before may give its transpose.
    pub arena: Arena,
    /// What the run finds.
    pub kind: Kind,
    /// False if the run only checks a table, as [`recompute`](crate::recompute) does.
    pub writes_table: bool,
    /// Whether the run is [a proof](crate::proof_files) of a table.
    pub is_proof: bool,
    /// How far it has come.
    pub progress: Progress,
    engine: SolvedBy,
}

impl SavedRun {
    /// The longest box of the [`arena`](Self::arena)'s full height that is all solved, if it is a strip's run.
    pub fn solved_box(&self) -> Option<Arena> {
        solved_box(self.arena, self.progress.at.layer).filter(|_| self.engine == SolvedBy::Strip && !self.is_proof)
    }
}

/// The files of a solve, which may be running, stopped or done. Looking at them changes nothing.
#[derive(Clone, Debug)]
pub struct SolveFiles {
    output: PathBuf,
    work_dir: PathBuf,
}

impl SolveFiles {
    /// The files of a solve into `output`, with this work directory or else the usual one.
    pub fn new(output: &Path, work_dir: Option<&Path>) -> Self {
        let options = work_dir.iter().fold(SolveOptions::default(), SolveOptions::with_work_dir);
        Self { output: output.into(), work_dir: options.work_dir_for(output) }
    }

    /// The table that the solve writes.
    pub fn output(&self) -> &Path {
        &self.output
    }

    /// Where it keeps its unfinished work.
    pub fn work_dir(&self) -> &Path {
        &self.work_dir
    }

    /// The directory with the checkpoint: the work directory, or after a cluster run, the leader's part of it.
    fn store_dir(&self) -> PathBuf {
        Some(WorkDir::part_path(&self.work_dir, 0)).filter(|part| part.is_dir()).unwrap_or(self.work_dir.clone())
    }

    /// The space that the unfinished work and the unfinished table take.
    pub fn disk_bytes(&self) -> u64 {
        WorkDir::space(&self.store_dir()) + partial_space(&self.output)
    }

    /// The time since the last checkpoint was made, if there is one.
    pub fn checkpoint_age(&self) -> Option<Duration> {
        let made = WorkDir::checkpoint_path(&self.store_dir()).metadata().ok()?.modified().ok()?;
        Some(made.elapsed().unwrap_or_default())
    }

    /// The arena of the checkpoint, if there is one. This reads less than [`saved`](Self::saved).
    pub fn saved_arena(&self) -> Option<Arena> {
        Some(WorkDir::identity_in(&self.store_dir())?.arena)
    }

    /// The checkpoint, if there is one that can be read. The files that it relies on are not checked.
    pub fn saved(&self) -> Option<SavedRun> {
        let file = WorkDir::checkpoint_in(&self.store_dir()).ok()??;
        let Identity { arena, kind, engine, goal } = file.heading.identity;
        let progress = match goal {
            Goal::Proof => Progress::decode(&mut Fields(checked_body(&file.read_state().ok()?)?))?,
            _ => engines::named(engine).saved_progress(file)?,
        };
        Some(SavedRun {
            arena,
            kind,
            writes_table: goal == Goal::Table,
            is_proof: goal == Goal::Proof,
            progress,
            engine,
        })
    }

    /// Whether the solve came as far as naming this table, and has only its work directory left to delete.
    pub fn has_named(&self, table: &Info) -> bool {
        WorkDir::has_noted(&self.store_dir(), table)
    }
}
