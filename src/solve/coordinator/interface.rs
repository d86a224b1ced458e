//! All that a run does differently when it has other processes beside it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::solve::pack::Packed;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::job::Job;
use crate::solve::store::{Checkpoints, ChunkCache, Identity, Peers, Store, WorkDir};
use crate::solve::sweep::batch::Boundary;
use crate::solve::sweep::runner::{BatchRunner, SweepError};
use crate::solve::sys::disk::Disk;

/// What a process has spent on the others.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// The length of what it has given and been given. MPI may pass some of it on, too.
    pub bytes: u64,
    /// The time spent waiting for the slowest process to reach each exchange.
    pub waiting: Duration,
    /// The time spent on messages.
    pub exchanging: Duration,
}

/// What one process of a finished run took.
#[derive(Default)]
pub struct Usage {
    pub host: String,
    pub threads: usize,
    pub peak_memory: Option<u64>,
    /// The disk space of its working store.
    pub peak_disk: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub traffic: Traffic,
}

/// The most of the table that one process packs at a time.
#[derive(Clone, Copy, Default)]
pub struct PackingLimits {
    pub stretches: usize,
    /// The memory that their chunks may take.
    pub bytes: u64,
}

/// Takes packed stretches of the table, in order.
pub type StretchSink<'a> = dyn FnMut(Packed) -> Result<()> + Send + 'a;

/// One process's link to the others. All processes call the methods that can fail in the same order, and only
/// inside [`together`](#method.together).
pub trait Coordinator: Sync {
    /// This process's number. Process 0 is the leader, which reports to the user and writes the table.
    fn process(&self) -> usize;

    fn processes(&self) -> usize;

    fn allotment(&self) -> Allotment;

    /// Runs `work`, and fails on every process if it fails on any.
    fn run_together(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// Whether this is so on any process.
    fn any(&self, is_so: bool) -> Result<bool>;

    /// The least of all processes' numbers.
    fn least(&self, number: u64) -> Result<u64>;

    /// `None` if this process keeps the whole store.
    fn peers(&self) -> Option<&dyn Peers>;

    /// This process's refusal if it has one, or else that of any other.
    fn any_refusal(&self, own: Option<Error>) -> Result<Option<Error>>;

    /// Fails unless all processes were given the same job.
    fn check_same(&self, job: &Job) -> Result<()>;

    /// Where this process keeps its files, given the run's work directory.
    fn own_dir(&self, work_dir: &Path) -> PathBuf;

    fn claim_own_dir(&self, disk: &Disk, work_dir: &Path, identity: Identity) -> Result<WorkDir>;

    /// Starts a run from the latest checkpoint, if there is one, and gives the time that its runs took.
    fn resume(&self, store: &mut Store, checkpoints: &mut Checkpoints, threads: usize) -> Result<Option<Duration>>;

    /// Has each process solve its own among the next chunks, and says where those end.
    fn solve_round(&self, store: &mut Store, runner: &mut BatchRunner, start: Boundary)
    -> Result<Boundary, SweepError>;

    /// Makes all that is done so far survive a crash.
    fn checkpoint(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()>;

    /// Keeps whatever can be kept at once, after a stopping run has had no time to finish a checkpoint.
    fn salvage(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()>;

    fn packing_limits(&self, cache: &ChunkCache, threads: usize) -> PackingLimits;

    /// Has `pack` make this process's next stretches, and gives the leader's `sink` those of every process in turn.
    fn collect_stretches(
        &self,
        job: &Job,
        pack: &dyn Fn(&mut StretchSink) -> Result<()>,
        sink: &mut StretchSink,
    ) -> Result<()>;

    /// Ends a run whose table has its name: deletes the work directory, and gives every process's usage.
    fn finish(&self, work_dir: WorkDir, own: Usage) -> Result<Vec<Usage>>;
}

impl dyn Coordinator + '_ {
    pub fn is_leader(&self) -> bool {
        self.process() == 0
    }

    /// Runs `work` and gives its result, or fails on every process if it fails on any.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut work, mut result) = (Some(work), None);
        self.run_together(&mut || {
            result = work.take().map(|work| work()).transpose()?;
            Ok(())
        })?;
        Ok(result.expect("the work has run"))
    }
}
