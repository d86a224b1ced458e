//! What a caller tells a run.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::events::Event;
use super::kernel::Kernel;
use super::plan::order::Order;
use super::sys::disk::{Disk, Watch};
use super::sys::stop::Stop;
use super::sys::threads;
use super::sys::trace::Trace;
use crate::index::Reach;
use crate::table::Kind;

/// How to solve. Only `kind` and `cut` change the table's bytes, and only `kind` its digest.
///
/// There is one exception: a long strip is swept like any other arena if `memory` is too little for the engine that
/// solves it line by line. Its table then has other bytes, and the same digest.
///
/// ```
/// use chompbase::{Kind, SolveOptions};
///
/// let options = SolveOptions::default().with_kind(Kind::Outcomes).with_threads(4).with_memory(2 << 30);
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct SolveOptions {
    /// Whether to find plies, the default, or only outcomes, or Grundy values.
    pub kind: Kind,
    /// The number of threads. The default is one for each core, or as many as `memory` allows. No more are
    /// started than four for each core, or 32.
    pub threads: Option<usize>,
    /// The most resident memory for the whole process, in bytes. The default is three quarters of
    /// what is available. Either is lowered to fit under `ulimit -v`. With that limit and glibc, start the
    /// program with `MALLOC_ARENA_MAX=1`, or its heaps will reserve much of the address space.
    pub memory: Option<u64>,
    /// Where the working store and the checkpoint go. The default is the output's name and `.work`.
    pub work_dir: Option<PathBuf>,
    /// The time between checkpoints; zero adds one after every layer. The default is from one to eight
    /// minutes, depending on what they cost.
    pub checkpoint_every: Option<Duration>,
    /// Whether to replace an existing output. It stays until the new table is whole.
    pub overwrite: bool,
    /// Whether to drop the working store's pages from the system's file cache after each use.
    pub drop_page_cache: bool,
    /// The instruction set. The default is the fastest that the processor has.
    pub kernel: Option<Kernel>,
    /// The most positions in a chunk, up to 2^30. The default depends on the arena alone.
    /// If this is set, even a long strip is solved in chunks.
    pub cut: Option<u32>,
    /// Set this from any thread to make the run end soon with [`Error::Stopped`](crate::Error::Stopped).
    pub stop: Arc<AtomicBool>,
    /// Called as the run goes on, from any thread.
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
    /// While this is set, a run that is asked to stop saves all of its work, however long that takes. Otherwise it
    /// saves for two seconds at most, and if that is too short, keeps its previous checkpoint.
    pub is_unhurried: Arc<AtomicBool>,
    /// When the run must have ended. It stops early enough to save its work by then.
    pub deadline: Option<Instant>,
    /// The cores of the machine that an estimate is for, if that is not this one.
    pub(crate) planned_cores: Option<usize>,
    /// The nodes of the cluster that an estimate is for, if it is for one that is not running.
    pub(crate) planned_nodes: Option<usize>,
    pub(crate) hooks: Hooks,
}

/// Ways for tests and benchmarks to see and to strain a run.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    /// The value of half the plies, or the Grundy value, at which one byte counts as too narrow.
    pub narrow_limit: Option<u8>,
    /// The size of the cache, whatever the budget.
    pub cache: Option<u64>,
    /// The order of work, whatever the cache holds.
    pub order: Option<Order>,
    /// The reach of all offers, however often that is too short.
    pub reach: Option<Reach>,
    /// Whether the strip engine solves what it can, whatever is faster.
    pub prefers_strips: Option<bool>,
    /// The least size of the parts in which a strip's last grid goes from thread to thread.
    pub words_per_slab: Option<usize>,
    /// How long a stopping run may spend on saving.
    pub time_to_save: Option<Duration>,
    /// Sees each operation on the disk, and can make it fail.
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
            deadline: None,
            planned_cores: None,
            planned_nodes: None,
            hooks: Hooks::default(),
        }
    }
}

impl fmt::Debug for SolveOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SolveOptions")
            .field("kind", &self.kind)
            .field("threads", &self.threads)
            .field("memory", &self.memory)
            .field("work_dir", &self.work_dir)
            .field("checkpoint_every", &self.checkpoint_every)
            .field("overwrite", &self.overwrite)
            .field("drop_page_cache", &self.drop_page_cache)
            .field("kernel", &self.kernel)
            .field("cut", &self.cut)
            .field("stop", &self.stop)
            .field("is_unhurried", &self.is_unhurried)
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}

impl SolveOptions {
    /// Sets [`kind`](Self::kind).
    #[must_use]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Sets [`threads`](Self::threads).
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets [`memory`](Self::memory).
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Sets [`work_dir`](Self::work_dir).
    #[must_use]
    pub fn with_work_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { work_dir: Some(dir.into()), ..self }
    }

    /// Sets [`checkpoint_every`](Self::checkpoint_every).
    #[must_use]
    pub fn with_checkpoint_every(self, time: Duration) -> Self {
        Self { checkpoint_every: Some(time), ..self }
    }

    /// Sets [`overwrite`](Self::overwrite).
    #[must_use]
    pub fn with_overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Sets [`drop_page_cache`](Self::drop_page_cache).
    #[must_use]
    pub fn with_drop_page_cache(self, drop_page_cache: bool) -> Self {
        Self { drop_page_cache, ..self }
    }

    /// Sets [`kernel`](Self::kernel).
    #[must_use]
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    /// Sets [`cut`](Self::cut).
    #[must_use]
    pub fn with_cut(self, positions: u32) -> Self {
        Self { cut: Some(positions), ..self }
    }

    /// Sets [`deadline`](Self::deadline).
    #[must_use]
    pub fn with_deadline(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Sets [`on_event`](Self::on_event).
    #[must_use]
    pub fn with_on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { on_event: Arc::new(listener), ..self }
    }

    /// All that can ask a run with these options to stop, if it starts now and on this thread.
    pub(crate) fn stop_signal(&self) -> Stop {
        Stop::new(&self.stop, &self.is_unhurried, self.deadline)
    }

    /// Tells the user something, as an [`Event::Notice`].
    pub(crate) fn notify(&self, text: String) {
        (self.on_event)(Event::Notice(text));
    }

    /// Tells the user if a run starts fewer threads than they asked for.
    pub(crate) fn note_fewer_threads(&self, threads: usize) {
        if let Some(asked) = self.threads.filter(|&asked| asked > threads) {
            let cores = threads::cores();
            self.notify(format!(
                "starting {threads} threads and not {asked}, which would only slow {cores} cores down"
            ));
        }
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
