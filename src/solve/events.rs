//! What a run tells its caller, while it goes on and when it ends.

use std::fmt;
use std::time::Duration;

use super::kernel::Kernel;
use crate::game::Bite;
use crate::table::{Fields, Info};

/// A point in a run, between two layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Point {
    /// 1 for outcomes, 2 for plies.
    pub sweep: u32,
    /// How many layers of that sweep are done. All of the last sweep's are while the table is written.
    /// A strip has a layer for each length of its last row.
    pub layer: u32,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sweep {}, layer {}", self.sweep, self.layer)
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Progress {
    /// The last point that it has passed.
    pub at: Point,
    /// The layers in each sweep.
    pub layers: u32,
    /// The share of the whole work that is done, from 0 to 1.
    pub done: f64,
    /// The time spent, earlier runs included.
    pub elapsed: Duration,
}

impl Progress {
    /// The start of a proof's state.
    pub(crate) fn encode(self) -> Vec<u8> {
        [self.at.sweep.into(), self.done.to_bits(), self.elapsed.as_millis() as u64].map(u64::to_le_bytes).concat()
    }

    pub(crate) fn decode(fields: &mut Fields) -> Option<Self> {
        let at = Point { sweep: fields.u64()?.try_into().ok()?, layer: 0 };
        Some(Self { at, layers: 1, done: f64::from_bits(fields.u64()?), elapsed: Duration::from_millis(fields.u64()?) })
    }
}

/// Something that a run reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A run to a file has its output and its work directory to itself, and is not refused.
    Started,
    /// The run has taken up a checkpoint, and is this far.
    Resumed(Progress),
    /// A batch of work is done.
    Progress(Progress),
    /// A checkpoint is on the disk.
    Checkpointed(Point),
    /// Something that the user should know, such as that a damaged checkpoint is being recomputed.
    Notice(String),
}

/// What a finished run made, and what it took.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Summary {
    /// The table's header.
    pub info: Info,
    /// The time spent, with that of earlier runs up to their last checkpoints.
    pub elapsed: Duration,
    /// The threads used.
    pub threads: usize,
    /// The instruction set used.
    pub kernel: Kernel,
    /// The checkpoint that this run started from.
    pub resumed_from: Option<Point>,
    /// The chunks that this run solved, in both sweeps together. For a strip, it is the tasks.
    pub chunks_solved: u64,
    /// The process's peak resident memory, where the system tells it.
    pub peak_memory: Option<u64>,
    /// The most that the working store and the table took on the disk.
    pub peak_disk: u64,
    /// The bytes that this run read from the working store.
    pub bytes_read: u64,
    /// The bytes that this run wrote, the table included.
    pub bytes_written: u64,
    /// The full bar's winning bites, if the run has noted them, as a strip's does. Otherwise the table gives them at once.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub openings: Option<Vec<Bite>>,
    /// What each process took. The figures above are the first one's.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub usage: Vec<Usage>,
}

/// What a process has spent on the others.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// The length of what it has given and been given. MPI may pass some of it on, too.
    pub bytes: u64,
    /// The time spent waiting for the slowest process to reach each exchange.
    pub waiting: Duration,
    /// The time spent on messages.
    pub exchanging: Duration,
}

/// What one process of a finished run took.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// The name of its machine, on a cluster.
    pub host: String,
    /// The threads that it used.
    pub threads: usize,
    /// Its peak resident memory, where the system tells it.
    pub peak_memory: Option<u64>,
    /// The disk space of its working store.
    pub peak_disk: u64,
    /// The bytes that it read from the working store.
    pub bytes_read: u64,
    /// The bytes that it wrote.
    pub bytes_written: u64,
    /// What it spent on the other processes.
    pub traffic: Traffic,
}
