//! The processes of a run: how they agree, how much of its machine each can count on, and what each took.

use std::path::{Path, PathBuf};

use super::identity::Identity;
use super::work_dir::WorkDir;
use crate::error::{Error, Result};
use crate::solve::events::Usage;
use crate::solve::sys::disk::Disk;
use crate::solve::sys::threads;

/// The memory for MPI's own buffers.
const MPI_BYTES: f64 = 12e6;

/// The share of the memory for chunks that a cluster's messages take.
const MESSAGE_SHARE: f64 = 0.06;

/// How many stretches of the table each thread packs before they are sent to the leader.
const STRETCHES_PER_PARCEL: usize = 16;

/// The process with the largest part of the store has about this many times an equal share.
const LARGEST_SHARE: f64 = 1.15;

/// How much of its machine a process can count on, and what it must set aside for working with the others.
#[derive(Clone, Copy)]
pub struct Allotment {
    /// All the run's processes.
    pub processes: usize,
    /// Those that share this one's memory and disk, itself included.
    pub processes_on_machine: usize,
    /// Those of them that also share its cores.
    pub processes_on_cores: usize,
    /// The memory for messages: a fixed part, and a share of what the budget leaves for chunks.
    pub message_bytes: f64,
    pub message_share: f64,
    /// How many packed stretches of the table each thread's part of the messages can hold.
    pub buffered_stretches: usize,
    /// Whether even a short run must have the disk for its store.
    pub always_needs_disk: bool,
}

impl Allotment {
    pub const WHOLE_MACHINE: Self = Self {
        processes: 1,
        processes_on_machine: 1,
        processes_on_cores: 1,
        message_bytes: 0.0,
        message_share: 0.0,
        buffered_stretches: 0,
        always_needs_disk: false,
    };

    /// That of a process with a node to itself, in a cluster of this many.
    pub fn of_node(processes: usize) -> Self {
        Self {
            processes,
            message_bytes: MPI_BYTES,
            message_share: MESSAGE_SHARE,
            buffered_stretches: STRETCHES_PER_PARCEL,
            always_needs_disk: true,
            ..Self::WHOLE_MACHINE
        }
    }

    /// The cores that the process has to itself.
    pub fn cores(&self) -> usize {
        (threads::cores() / self.processes_on_cores).max(1)
    }

    /// The most of the store that the process is expected to keep.
    pub fn share_of_store(&self) -> f64 {
        (LARGEST_SHARE / self.processes as f64).min(1.0)
    }
}

/// One process's link to the others of its run. All processes call the methods that can fail in the same order, and
/// only inside [`together`](#method.together).
///
/// The default methods are those of a process that is [`Alone`].
pub trait Team: Sync {
    /// This process's number. Process 0 is the leader, which reports to the user and writes the table.
    fn process(&self) -> usize {
        0
    }

    fn allotment(&self) -> Allotment {
        Allotment::WHOLE_MACHINE
    }

    fn processes(&self) -> usize {
        self.allotment().processes
    }

    fn is_leader(&self) -> bool {
        self.process() == 0
    }

    /// Runs `work`, and fails on every process if it fails on any.
    fn run_together(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        work()
    }

    /// Whether this is so on any process.
    fn any(&self, is_so: bool) -> Result<bool> {
        Ok(is_so)
    }

    /// The least of all processes' numbers.
    fn least(&self, number: u64) -> Result<u64> {
        Ok(number)
    }

    /// This process's refusal if it has one, or else that of any other.
    fn any_refusal(&self, own: Option<Error>) -> Result<Option<Error>> {
        Ok(own)
    }

    /// Fails unless all processes were given the same job.
    fn check_same(&self, _job: &Identity) -> Result<()> {
        Ok(())
    }

    /// Where this process keeps its files, given the run's work directory.
    fn own_dir(&self, work_dir: &Path) -> PathBuf {
        work_dir.into()
    }

    fn claim_own_dir(&self, disk: &Disk, work_dir: &Path, identity: Identity) -> Result<WorkDir> {
        WorkDir::claim(disk, work_dir, identity)
    }

    /// Ends a run whose table has its name: deletes the work directory, and gives every process's usage.
    fn finish(&self, mut work_dir: WorkDir, own: Usage) -> Result<Vec<Usage>> {
        work_dir.delete_on_drop();
        Ok(vec![own])
    }
}

impl dyn Team + '_ {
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

/// The team of a run that has one process, and so nobody to wait for.
pub struct Alone;

impl Team for Alone {}
