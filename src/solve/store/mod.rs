//! The working store: each chunk's P-positions, and a running maximum for each.
//!
//! Workers see only decoded chunks, and share the store. Between batches the run has it to itself,
//! and that is when chunks move to and from the disk. While the cache holds everything, none do.

mod cache;
pub(crate) mod checkpoint;
pub(crate) mod files;
mod read_ahead;
mod resume;
mod slab;
mod spill;
mod view;
mod work_dir;

use std::sync::{Arc, Mutex, OnceLock};

pub use cache::Needs;
pub use checkpoint::Stage;
use checkpoint::{Record, Stamp};
use files::{Files, decode_losses};
use slab::{Piece, Slab};
pub use view::{LossesView, PliesView};
pub use work_dir::WorkDir;

use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::kernel::{Value, prefetch};
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::plan::schedule::Schedule;
use crate::solve::sys::stop::Stop;
use crate::solve::sys::trace::Trace;

/// The memory for keeping track of a chunk: its slot, its entries in the schedule and the planner,
/// the slab's notes on its pieces, and its record in a checkpoint being written.
pub const BYTES_PER_CHUNK: f64 = (size_of::<Slot>() + 220) as f64;

/// The memory for one thread's reads and writes: a mapped window, zstd's contexts and buffers.
pub const BYTES_PER_THREAD: f64 = (files::WINDOW + (768 << 10)) as f64;

/// The share of its memory that the cache fills. The rest is for the gaps between pieces.
pub const FILL: f64 = 0.9;

/// A value for each P-position of a chunk. Empty stands for all zeros.
#[derive(Default)]
struct Values {
    cells: Piece,
    /// Whether the disk lacks them.
    changed: bool,
}

#[derive(Default)]
struct Slot {
    /// The ranks of its P-positions, while it is in memory.
    losses: OnceLock<Piece>,
    /// Their longest defences so far. Once they are final they move to `plies`, which needs no lock.
    maxima: Mutex<Values>,
    plies: Option<Values>,
    /// What the disk holds of it, and where.
    record: Record,
    losses_at: u64,
    maxima_at: u64,
    /// Which of the two places for its maxima the last checkpoint relies on.
    committed_side: Option<u8>,
    /// The number of the last batch that needed it.
    last_used: u32,
}

impl Slot {
    fn values_mut(&mut self) -> &mut Values {
        self.plies.as_mut().unwrap_or(self.maxima.get_mut().expect("no thread panicked"))
    }
}

pub struct Store<'a> {
    job: &'a Job,
    options: &'a SolveOptions,
    schedule: Arc<Schedule>,
    slots: Vec<Slot>,
    stage: Stage,
    /// `None` for a run that keeps everything in memory.
    files: Option<Files<'a>>,
    slab: Option<Arc<Slab>>,
    capacity: u64,
    /// The solved chunks that are in memory, and the bytes that they take.
    resident: Vec<ChunkId>,
    resident_bytes: u64,
    batches: u32,
    /// How far the last checkpoint goes.
    committed: Option<Stage>,
    stamp: Stamp,
    stop: Stop,
}

impl<'a> Store<'a> {
    pub fn new(
        job: &'a Job,
        schedule: Schedule,
        memory: u64,
        work: Option<&'a WorkDir>,
        options: &'a SolveOptions,
    ) -> Result<Self> {
        Ok(Self {
            job,
            options,
            slab: Slab::new(memory, 2 * schedule.order.len()),
            slots: schedule.order.iter().map(|_| Slot::default()).collect(),
            schedule: Arc::new(schedule),
            stage: Stage::START,
            files: work.map(|work| Files::new(work, options.drop_page_cache)).transpose()?,
            capacity: if work.is_some() { (memory as f64 * FILL) as u64 } else { u64::MAX / 2 },
            resident: Vec::new(),
            resident_bytes: 0,
            batches: 0,
            committed: None,
            stamp: Stamp::ALONE,
            stop: Stop::new(&options.stop, &options.is_unhurried),
        })
    }

    pub fn schedule(&self) -> Arc<Schedule> {
        Arc::clone(&self.schedule)
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// How many chunks, in the order of work, have their P-positions.
    pub fn solved(&self) -> usize {
        if self.stage.sweep == 1 { self.stage.ordinal } else { self.slots.len() }
    }

    /// Fails if the run has been asked to stop.
    pub fn check_stop(&self) -> Result<()> {
        Ok(self.stop.check()?)
    }

    pub fn committed(&self) -> Option<Stage> {
        self.committed
    }

    /// How many P-positions a solved chunk has, in memory or not.
    pub fn count(&self, chunk: ChunkId) -> usize {
        self.slots[chunk as usize].record.count as usize
    }

    pub fn total_losses(&self) -> u64 {
        self.slots.iter().map(|slot| u64::from(slot.record.count)).sum()
    }

    /// The ranks of the P-positions of a chunk that is in memory.
    #[inline]
    pub fn losses(&self, chunk: ChunkId) -> &[u32] {
        self.slots[chunk as usize].losses.get().expect("the batch's plan named this chunk").get()
    }

    /// What is finally known of each of them: nothing more in sweep 1, and in sweep 2 half its plies.
    #[inline]
    pub fn values<T: Value>(&self, chunk: ChunkId) -> &[T] {
        bytemuck::cast_slice::<u32, T>(self.slots[chunk as usize].plies.as_ref().map_or(&[], |plies| plies.cells.get()))
    }

    /// The same by place, whatever the width. It is 0 in a run without plies.
    pub fn halves(&self, chunk: ChunkId) -> impl Fn(usize) -> u32 {
        let (narrow, wide, width) = (self.values::<u8>(chunk), self.values::<u16>(chunk), self.stage.value_bytes());
        move |place| match width {
            0 => 0,
            1 => narrow[place].into(),
            _ => wide[place].into(),
        }
    }

    fn piece(&self, bytes: usize) -> Piece {
        Piece::new(self.slab.as_ref(), bytes)
    }

    /// Keeps what sweep 1 found in a chunk.
    pub fn insert(&self, chunk: ChunkId, losses: &[u32]) {
        let mut piece = self.piece(size_of_val(losses));
        piece.get_mut().copy_from_slice(losses);
        self.slots[chunk as usize].losses.get_or_init(|| piece);
    }

    /// The same from their coding. Says whether it is one of this many P-positions of that chunk.
    pub fn insert_coded(&self, chunk: ChunkId, count: usize, coded: &[u8]) -> bool {
        self.decode(chunk, count, coded).is_some_and(|piece| self.slots[chunk as usize].losses.set(piece).is_ok())
    }

    fn decode(&self, chunk: ChunkId, count: usize, coded: &[u8]) -> Option<Piece> {
        let positions = Some(self.schedule.chunk(chunk).positions).filter(|&positions| count <= positions as usize)?;
        let mut ranks = self.piece(count * size_of::<u32>());
        decode_losses(coded, positions, ranks.get_mut()).then_some(ranks)
    }

    /// Starts loading what an offer to this chunk will need.
    pub fn prefetch(&self, chunk: ChunkId) {
        prefetch(self.losses(chunk));
        if let Ok(maxima) = self.slots[chunk as usize].maxima.try_lock() {
            prefetch(maxima.cells.get::<u8>());
        }
    }

    /// Lets `change` raise the maxima of a chunk that is in memory and not yet done.
    pub fn raise<V: Value>(&self, chunk: ChunkId, change: impl FnOnce(&mut [V])) {
        let (slot, count) = (&self.slots[chunk as usize], self.count(chunk));
        let waited = self.options.hooks.trace.as_ref().map(|trace| &trace.waited);
        let locked = slot.maxima.try_lock().ok().or_else(|| Trace::time(waited, || slot.maxima.lock().ok()));
        let mut maxima = locked.expect("no thread panicked");
        if maxima.cells.get::<u8>().is_empty() {
            maxima.cells = self.piece(count * size_of::<V>());
            maxima.cells.get_mut().fill(0u8);
        }
        maxima.changed = true;
        change(&mut maxima.cells.get_mut()[..count]);
    }

    /// Copies the maxima of a chunk that is in memory, done or not, over as many zeros.
    pub fn copy_maxima(&self, chunk: ChunkId, to: &mut [u8]) {
        let slot = &self.slots[chunk as usize];
        let maxima = slot.maxima.lock().expect("no thread panicked");
        if let Some(bytes) = slot.plies.as_ref().unwrap_or(&maxima).cells.get::<u8>().get(..to.len()) {
            to.copy_from_slice(bytes);
        }
    }

    /// Replaces them, unless it is done.
    pub fn set_maxima(&self, chunk: ChunkId, bytes: &[u8]) {
        let slot = &self.slots[chunk as usize];
        let mut maxima = slot.maxima.lock().expect("no thread panicked");
        if slot.plies.is_some() {
            return;
        }
        if maxima.cells.get::<u8>().is_empty() {
            (maxima.cells, maxima.changed) = (self.piece(bytes.len()), true);
        }
        maxima.changed = maxima.changed || maxima.cells.get::<u8>()[..bytes.len()] != *bytes;
        maxima.cells.get_mut()[..bytes.len()].copy_from_slice(bytes);
    }

    /// Notes that the chunks before this turn are done.
    pub fn advance(&mut self, ordinal: usize) {
        for &chunk in &self.schedule.order[self.stage.ordinal..ordinal] {
            let slot = &mut self.slots[chunk as usize];
            if self.stage.sweep == 1 {
                slot.record.count = slot.losses.get().expect("the chunk is done").get::<u32>().len() as u32;
                slot.last_used = self.batches;
                self.resident.push(chunk);
                self.resident_bytes += self.bytes(chunk);
            } else {
                slot.plies = Some(std::mem::take(slot.values_mut()));
            }
        }
        self.stage.ordinal = ordinal;
    }

    /// Starts sweep 2 with values of this many bytes, or starts it again with wider ones.
    pub fn start_plies(&mut self, width: usize) {
        self.stage = Stage { sweep: 2, ordinal: 0, width };
        for slot in &mut self.slots {
            (slot.maxima, slot.plies, slot.record.maxima, slot.committed_side) = Default::default();
        }
        self.resident_bytes = self.resident.iter().map(|&chunk| self.bytes(chunk)).sum();
        self.place_maxima();
    }

    /// Frees the cache, after which the store is of no use.
    pub fn release(&mut self) {
        self.slots = Vec::new();
        Trace::in_parallel(self.options.hooks.trace.as_deref(), || self.slab = None);
    }

    pub fn disk_space(&self) -> u64 {
        self.files.as_ref().map_or(0, |files| files.work.losses.space() + files.work.maxima.space())
    }
}
