//! What a way of solving must provide.

use super::driver::Run;
use super::estimate::{Estimate, Timer};
use super::identity::{Goal, Identity};
use super::work_dir::CheckpointFile;
use crate::error::Result;
use crate::game::Arena;
use crate::solve::events::{Point, Progress};
use crate::solve::kernel::Kernel;
use crate::solve::options::SolveOptions;
use crate::table::{Info, Sink};

/// What becomes of a run's table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    File,
    /// It stays in memory, and the run may not touch the disk.
    Memory,
    /// Only its digest is kept.
    Digest,
}

/// What an engine is asked to solve.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub arena: Arena,
    pub options: &'a SolveOptions,
    pub purpose: Purpose,
    /// The part of the memory budget that the process is using for something else.
    pub held_bytes: f64,
}

impl<'a> Request<'a> {
    pub fn new(arena: Arena, options: &'a SolveOptions, purpose: Purpose) -> Self {
        Self { arena, options, purpose, held_bytes: 0.0 }
    }

    pub fn goal(&self) -> Goal {
        if self.purpose == Purpose::Digest { Goal::Digest } else { Goal::Table }
    }
}

/// Solves into the sink, by way of [`Run::drive`]. It gives the table's header on the leader, and `None` elsewhere.
pub type Solve<'a> = dyn Fn(&Run, &mut dyn Sink) -> Result<Option<Info>> + Sync + 'a;

/// How an engine will meet a request within its budget. Sizes are in bytes.
pub struct Plan<'a> {
    pub identity: Identity,
    pub kernel: Kernel,
    /// The threads that work at a time.
    pub threads: usize,
    /// The threads to start, some of which may only wait.
    pub pool_threads: usize,
    /// The point at which all is solved.
    pub end: Point,
    pub table_bytes: f64,
    /// The most that this process is expected to keep in its work directory.
    pub work_bytes: f64,
    /// How much of the table goes into space that the work directory has given back by then.
    pub shared_bytes: f64,
    /// Whether it is expected to write there at all.
    pub uses_disk: bool,
    /// Whether it fits the memory and is soon over, so that a run for a digest needs no work directory.
    pub is_brief: bool,
    pub solve: Box<Solve<'a>>,
}

/// A way of solving. It never claims, names or deletes a file, and never decides when to save.
pub trait Engine: Sync {
    /// The least budget with this many threads, in whole mebibytes.
    fn least_memory(&self, request: Request, threads: usize) -> Result<f64>;

    /// What a whole run would take. An arena that is too large for the engine or the budget is the estimate's
    /// refusal, and no error.
    fn estimate(&self, request: Request, timer: &mut Timer) -> Result<Estimate>;

    /// Decides how to solve, or refuses. It touches no file.
    fn plan(&self, request: Request) -> Result<Plan<'_>>;

    /// How far one of this engine's checkpoints goes, unless it is damaged. The files that it relies on are not read.
    fn saved_progress(&self, file: CheckpointFile) -> Option<Progress>;
}
