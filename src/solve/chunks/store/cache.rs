//! The chunks that are in memory.
//!
//! During a batch all threads share the cache. Between batches the run has it to itself, and only then do chunks
//! come and go.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::coding::{Coding, Encoder, decode_values};
use super::slab::{Buffer, Slab};
use super::slot::{Offers, Resident, Slot};
use super::view::{LossesView, PliesView};
use crate::index::{ChunkId, Reach};
use crate::solve::chunks::plan::homes::Homes;
use crate::solve::chunks::plan::job::Sizes;
use crate::solve::chunks::plan::schedule::{Ahead, Schedule};
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::kernel::{Value, ValueType};
use crate::solve::run::Content;
use crate::solve::sizes::BYTES_PER_RESIDENT;
use crate::solve::sys::trace::Trace;

/// A batch may need this share of the cache. Large batches keep many threads busy, and the rest keeps what the next needs.
const BATCH_SHARE: f64 = 0.8;

/// What a batch asks of the cache.
#[derive(Default)]
pub struct Needs {
    /// The chunks that must be in memory. The list may be left empty if all chunks are.
    pub chunks: Vec<ChunkId>,
    /// The memory for what the batch will find.
    pub new_bytes: u64,
    /// What the sweep has left from this batch on. Outside a sweep, nothing is known of later batches.
    pub ahead: Option<Ahead>,
}

impl Needs {
    pub fn of(chunks: Vec<ChunkId>) -> Self {
        Self { chunks, ..Self::default() }
    }
}

/// How a payload keeps what sweep 1 finds in a chunk: in a buffer of memory, and coded for the disk or another process.
pub trait Findings: Sizes {
    /// The length of the buffer for a chunk with so many stripes and units.
    fn buffer_bytes(&self, stripes: u32, units: usize) -> usize;

    fn units_in(&self, buffer: &Buffer) -> usize;

    /// Appends the coding of a chunk whose pieces have these sizes to `out`. It must not depend on those.
    fn encode(&self, buffer: &Buffer, sizes: &[u32], encoder: &mut Encoder, out: &mut Vec<u8>);

    /// Fills a buffer. Gives `None` unless the bytes code a chunk with pieces of these sizes, and so many units.
    fn decode(&self, coded: (Coding, &[u8]), sizes: &[u32], units: usize, buffer: &mut Buffer) -> Option<()>;
}

/// The sizes of a cache.
#[derive(Clone, Copy)]
pub struct CacheSize {
    pub slab_bytes: u64,
    /// The most chunks that are expected in memory at once.
    pub chunks: usize,
    /// Chunks are asked to leave once they take more bytes than this.
    pub capacity: u64,
    /// A generous guess, for chunks that are not yet solved.
    pub units_per_position: f64,
}

pub struct ChunkCache<'a> {
    pub schedule: Schedule,
    /// `None` if no other process keeps any of the store. Another's chunks are here only as copies.
    pub homes: Option<Homes>,
    /// By id.
    pub(super) slots: Vec<Slot>,
    completed: Completed,
    /// `None` if the system refused the address space. Buffers then come from the heap.
    slab: Option<Arc<Slab>>,
    capacity: u64,
    findings: &'static dyn Findings,
    units_per_position: f64,
    /// The solved chunks that are in memory.
    pub(super) residents: Vec<ChunkId>,
    pub(super) resident_bytes: u64,
    /// Rises by two for each batch, which leaves a tick for what only the next batch needs.
    pub(super) clock: u32,
    pub(super) trace: Option<&'a Trace>,
}

impl<'a> ChunkCache<'a> {
    pub fn new(schedule: Schedule, size: CacheSize, findings: &'static dyn Findings, trace: Option<&'a Trace>) -> Self {
        Self {
            slots: schedule.order.iter().map(|_| Slot::empty()).collect(),
            completed: Completed::NOTHING,
            slab: Slab::new(size.slab_bytes, 2 * size.chunks.min(schedule.order.len())),
            schedule,
            homes: None,
            capacity: size.capacity,
            findings,
            units_per_position: size.units_per_position,
            residents: Vec::new(),
            resident_bytes: 0,
            clock: 1,
            trace,
        }
    }

    pub fn completed(&self) -> Completed {
        self.completed
    }

    /// Whether this process solves and keeps a chunk.
    pub fn is_own(&self, chunk: ChunkId) -> bool {
        self.homes.as_ref().is_none_or(|homes| homes.is_own(chunk))
    }

    /// How many chunks, in the order of work, have their findings, in memory or not.
    pub fn chunks_with_findings(&self) -> usize {
        self.completed.with_findings(self.slots.len())
    }

    pub fn losses_view(&self) -> LossesView<'_> {
        LossesView { slots: &self.slots }
    }

    /// `None` unless the current sweep keeps values of this type.
    pub fn plies_view<V: Value>(&self) -> Option<PliesView<'_, V>> {
        let view =
            PliesView { slots: &self.slots, slab: self.slab.as_ref(), trace: self.trace, value_type: PhantomData };
        (self.completed.sweep == Sweep::Plies(V::TYPE)).then_some(view)
    }

    /// The parents that sweep 2 offers a chunk to.
    pub fn reach(&self, chunk: ChunkId) -> Reach {
        self.slots[chunk as usize].offers.made
    }

    pub fn set_reach(&mut self, chunk: ChunkId, reach: Reach) {
        let offers = &mut self.slots[chunk as usize].offers;
        (offers.made, offers.are_earlier) = (reach, false);
    }

    /// Counts what sweep 1 has found in this process's chunks among these, which lets them leave the cache.
    pub fn count_found(&mut self, chunks: &[ChunkId]) {
        for &chunk in chunks {
            if self.is_own(chunk) && self.slots[chunk as usize].last_used == 0 {
                let slot = &mut self.slots[chunk as usize];
                slot.units = self.findings.units_in(&slot.resident().findings) as u32;
                self.note_arrival(chunk);
            }
        }
    }

    /// Notes that the chunks before this ordinal are done.
    pub fn advance(&mut self, ordinal: usize) {
        let done = &self.schedule.order.clone()[self.completed.chunks..ordinal];
        self.completed.chunks = ordinal;
        if self.completed.sweep == Sweep::First {
            return self.count_found(done);
        }
        for &chunk in done {
            self.slots[chunk as usize].offers.is_finished = true;
            if let Some(resident) = self.slots[chunk as usize].resident.get().filter(|_| self.is_own(chunk)) {
                resident.finish(&mut resident.lock_maxima());
            }
        }
    }

    /// Drops all values, and starts sweep 2 with this type of them.
    pub(super) fn start_plies(&mut self, value_type: ValueType) {
        (self.schedule, self.completed) =
            (self.schedule.afresh(), Completed { sweep: Sweep::Plies(value_type), chunks: 0 });
        for slot in &mut self.slots {
            (slot.offers, slot.next_use) = (Offers::NONE_YET, None);
            if let Some(resident) = slot.resident.get_mut() {
                resident.drop_values();
            }
        }
        self.resident_bytes = self.residents.iter().map(|&chunk| self.bytes(chunk)).sum();
    }

    /// Empties the cache and goes to a checkpoint, which gives some chunks their units and a reach.
    pub(super) fn restore(&mut self, completed: Completed, chunks: impl Iterator<Item = (ChunkId, u32, Reach)>) {
        self.slots.fill_with(Slot::empty);
        (self.completed, self.residents, self.resident_bytes) = (completed, Vec::new(), 0);
        for (chunk, units, reach) in chunks {
            let slot = &mut self.slots[chunk as usize];
            (slot.units, slot.offers.made, slot.offers.are_earlier) = (units, reach, true);
        }
        for &chunk in &self.schedule.order[..completed.with_plies()] {
            self.slots[chunk as usize].offers.is_finished = true;
        }
    }
}

/// Sizes, by which batches are planned.
impl ChunkCache<'_> {
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The most memory that one batch should need.
    pub fn batch_room(&self) -> u64 {
        (self.capacity as f64 * BATCH_SHARE) as u64
    }

    /// The size of a solved chunk's [`Findings`], in memory or not.
    pub fn units(&self, chunk: ChunkId) -> usize {
        self.slots[chunk as usize].units as usize
    }

    /// The length of a solved chunk's values in the current sweep.
    pub fn value_bytes(&self, chunk: ChunkId) -> usize {
        self.units(chunk) * self.completed.sweep.bytes_per_value()
    }

    fn buffer_bytes(&self, chunk: ChunkId, units: usize) -> usize {
        self.findings.buffer_bytes(self.schedule.chunk(chunk).stripes, units)
    }

    /// The memory that a solved chunk takes.
    pub fn bytes(&self, chunk: ChunkId) -> u64 {
        (self.buffer_bytes(chunk, self.units(chunk)) + self.value_bytes(chunk) + BYTES_PER_RESIDENT) as u64
    }

    fn guessed_bytes(&self, chunk: ChunkId) -> u64 {
        let units = (self.units_per_position * f64::from(self.schedule.chunk(chunk).positions)) as usize;
        (self.buffer_bytes(chunk, units) + BYTES_PER_RESIDENT) as u64
    }

    /// A generous guess at the memory that the chunks with these ordinals take once sweep 1 has solved them.
    pub fn expected_bytes(&self, ordinals: Range<usize>) -> u64 {
        self.schedule.order[ordinals].iter().map(|&chunk| self.guessed_bytes(chunk)).sum()
    }

    /// The memory that a chunk will take in a batch to come, even if sweep 1 has yet to solve it.
    pub fn future_bytes(&self, chunk: ChunkId) -> u64 {
        let may_be_unsolved = self.completed.sweep == Sweep::First && self.units(chunk) == 0;
        if may_be_unsolved { self.guessed_bytes(chunk) } else { self.bytes(chunk) }
    }

    /// Takes the first of these solved chunks, and as many more as fit this much memory.
    pub fn take_within<'c>(&self, chunks: &mut &'c [ChunkId], room: u64) -> &'c [ChunkId] {
        let mut bytes = 0;
        let has_room = |&&chunk: &&ChunkId| {
            let before = bytes;
            bytes += self.bytes(chunk);
            before == 0 || bytes <= room
        };
        chunks.split_off(..chunks.iter().take_while(has_room).count()).unwrap_or_default()
    }

    /// Takes the first of these solved chunks, and as many more as a batch has room for.
    pub fn take_batch(&self, chunks: &mut &[ChunkId]) -> Needs {
        Needs::of(self.take_within(chunks, self.batch_room()).to_vec())
    }

    /// Whether every solved chunk is here in memory, with room for this much more.
    pub fn holds_all_and(&self, new_bytes: u64) -> bool {
        self.homes.is_none()
            && self.residents.len() == self.chunks_with_findings()
            && self.resident_bytes + new_bytes <= self.capacity
    }
}

/// Copying a chunk's contents in and out, on any thread.
impl ChunkCache<'_> {
    /// Keeps what sweep 1 has found in a chunk. `fill` is given a buffer for so many units.
    pub fn insert(&self, chunk: ChunkId, units: usize, fill: impl FnOnce(&mut Buffer)) {
        let mut buffer = Buffer::new(self.slab.as_ref(), self.buffer_bytes(chunk, units));
        fill(&mut buffer);
        self.slots[chunk as usize].resident.get_or_init(|| Resident::new(buffer));
    }

    /// The findings of a chunk that is in memory.
    pub fn findings(&self, chunk: ChunkId) -> &Buffer {
        &self.slots[chunk as usize].resident().findings
    }

    /// Appends the coding of a chunk that is in memory: what sweep 1 found in it, or its values.
    pub(super) fn encode(&self, chunk: ChunkId, content: Content, encoder: &mut Encoder, out: &mut Vec<u8>) {
        let resident = self.slots[chunk as usize].resident();
        match content {
            Content::Findings => {
                self.findings.encode(&resident.findings, &self.schedule.piece_sizes(chunk), encoder, out)
            }
            Content::Maxima => {
                let (maxima, len) = (resident.lock_maxima(), self.value_bytes(chunk));
                let width = self.completed.sweep.bytes_per_value();
                match resident.finals().unwrap_or(&maxima.buffer).get().get(..len) {
                    Some(values) => encoder.values(values, width, out),
                    None => encoder.values(&vec![0; len], width, out),
                }
            }
        }
    }

    /// Gives `None` if the bytes are not such a coding of this chunk.
    pub(super) fn decode(&self, chunk: ChunkId, content: Content, coding: Coding, coded: &[u8]) -> Option<Buffer> {
        match content {
            Content::Findings => self.decode_findings(chunk, self.units(chunk), coding, coded),
            Content::Maxima => self.decode_values(chunk, coding, coded),
        }
    }

    fn decode_findings(&self, chunk: ChunkId, units: usize, coding: Coding, coded: &[u8]) -> Option<Buffer> {
        let sizes = self
            .findings
            .can_have(units, self.schedule.chunk(chunk).positions)
            .then(|| self.schedule.piece_sizes(chunk))?;
        let mut buffer = Buffer::new(self.slab.as_ref(), self.buffer_bytes(chunk, units));
        self.findings.decode((coding, coded), &sizes, units, &mut buffer).map(|()| buffer)
    }

    fn decode_values(&self, chunk: ChunkId, coding: Coding, coded: &[u8]) -> Option<Buffer> {
        let (len, width) = (self.value_bytes(chunk), self.completed.sweep.bytes_per_value());
        let mut buffer = Buffer::new(self.slab.as_ref(), len);
        decode_values(coding, coded, width, &mut buffer.get_mut()[..len]).map(|()| buffer)
    }
}
