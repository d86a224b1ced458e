//! What a caller tells a run, and what the run tells the caller.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::solve::kernel::Kernel;
use crate::solve::sys::disk::{Disk, Watch};
use crate::solve::sys::trace::Trace;
use crate::table::{Info, Kind};

/// How to solve. Only `kind` and `cut` change the table's bytes, and only `kind` its digest.
#[derive(Clone)]
#[non_exhaustive]
pub struct SolveOptions {
    /// Whether to find plies, the default, or only outcomes.
    pub kind: Kind,
    /// The number of threads. The default is one for each core, or as many as `memory` allows.
    pub threads: Option<usize>,
    /// The most resident memory for the whole process, in bytes. The default is three quarters of
    /// what is available.
    pub memory: Option<u64>,
    /// Where the working store and the checkpoint go. The default is the output's name and `.work`.
    pub work_dir: Option<PathBuf>,
    /// The time between checkpoints; zero means after every layer. The default is from one to eight
    /// minutes, depending on what they cost.
    pub checkpoint_every: Option<Duration>,
    /// Whether to replace an existing output. It stays until the new table is whole.
    pub overwrite: bool,
    /// Whether to drop the working store's pages from the system's file cache after each use.
    pub drop_page_cache: bool,
    /// The instruction set. The default is the fastest that the processor has.
    pub kernel: Option<Kernel>,
    /// The most positions in a chunk, up to 2^30. The default depends on the arena alone.
    pub cut: Option<u32>,
    /// Set this from any thread to make the run end soon with [`Error::Stopped`](crate::Error::Stopped).
    pub stop: Arc<AtomicBool>,
    /// Called as the run goes on, from any thread.
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
    /// While this is set, a run that is asked to stop saves all of its work, however long that takes.
    pub(crate) is_unhurried: Arc<AtomicBool>,
    pub(crate) seat: Option<Seat>,
    pub(crate) hooks: Hooks,
}

/// Where one rank of a cluster run sits.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub rank: usize,
    pub ranks: usize,
    /// How many ranks, with this one, share its machine, and how many its cores.
    pub on_machine: usize,
    pub on_cores: usize,
}

impl Seat {
    const ALONE: Self = Self { rank: 0, ranks: 1, on_machine: 1, on_cores: 1 };
}

/// Ways for tests and benchmarks to see and to strain a run.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    /// The value of half the plies at which one byte counts as too narrow.
    pub narrow_limit: Option<u8>,
    /// The size of the cache, whatever the budget.
    pub cache: Option<u64>,
    /// How long a stopping run may spend on saving.
    pub time_to_save: Option<Duration>,
    pub watch: Option<Watch>,
    pub trace: Option<Arc<Trace>>,
}

impl Default for SolveOptions {
    fn default() -> Self {
        Self {
            kind: Kind::Plies,
            threads: None,
            memory: None,
            work_dir: None,
            checkpoint_every: None,
            overwrite: false,
            drop_page_cache: false,
            kernel: None,
            cut: None,
            stop: Arc::default(),
            on_event: Arc::new(|_| {}),
            is_unhurried: Arc::default(),
            seat: None,
            hooks: Hooks::default(),
        }
    }
}

impl SolveOptions {
    pub(crate) fn seat(&self) -> Seat {
        self.seat.unwrap_or(Seat::ALONE)
    }

    /// Access to the disk for a run with these options.
    pub(crate) fn disk(&self) -> Disk {
        let on_event = Arc::clone(&self.on_event);
        Disk::new(self.hooks.watch.clone(), move |text| on_event(Event::Notice(text)))
    }

    pub(crate) fn work_dir_for(&self, output: &Path) -> PathBuf {
        self.work_dir.clone().unwrap_or_else(|| {
            let mut name = output.as_os_str().to_owned();
            name.push(".work");
            name.into()
        })
    }
}

/// A place in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Point {
    /// 1 for outcomes, 2 for plies.
    pub sweep: u32,
    /// How many layers of that sweep are done. All of the last sweep's are while the table is written.
    pub layer: u32,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Where it is.
    pub at: Point,
    /// The layers in each sweep.
    pub layers: u32,
    /// The share of the whole work that is done, from 0 to 1.
    pub done: f64,
    /// The time spent, earlier runs included.
    pub elapsed: Duration,
}

/// Something that a run reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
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
    /// The chunks that this run solved, in both sweeps together.
    pub chunks_solved: u64,
    /// The process's peak resident memory, where the system tells it.
    pub peak_memory: Option<u64>,
    /// The most that the working store and the table took on the disk.
    pub peak_disk: u64,
    /// The bytes that this run read from the working store.
    pub bytes_read: u64,
    /// The bytes that this run wrote, the table included.
    pub bytes_written: u64,
}
