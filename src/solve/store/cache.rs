//! The chunks that are in memory, and the choice of which must leave.
//!
//! During a batch all threads share the cache. Between batches the run has it to itself, and only then do chunks
//! come and go.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::coding::decode_losses;
use super::slab::{Piece, Slab};
use super::slot::{Slot, Values};
use super::view::{LossesView, PliesView};
use crate::index::ChunkId;
use crate::solve::kernel::{Losses, LossesMut, Value, ValueType};
use crate::solve::plan::schedule::Schedule;
use crate::solve::plan::sweep::{Completed, Sweep};
use crate::solve::sys::trace::Trace;

/// A batch may need one part in this many of the cache. The rest keeps what the batches around it need.
const BATCHES_PER_CACHE: u64 = 3;

/// What a batch asks of the cache.
#[derive(Default)]
pub struct Needs {
    /// The chunks that must be in memory. The list may be left empty if all chunks are.
    pub chunks: Vec<ChunkId>,
    /// The memory for the P-positions that the batch will find.
    pub new_bytes: u64,
}

impl Needs {
    pub fn of(chunks: Vec<ChunkId>) -> Self {
        Self { chunks, new_bytes: 0 }
    }
}

/// How soon a chunk should leave the cache: the greatest goes first.
///
/// With a plain number as its key, the sort can be linked to a copy in a dependency that is built unoptimised.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Expendability(u32);

pub struct ChunkCache<'a> {
    pub schedule: &'a Schedule,
    /// By id.
    slots: Vec<Slot>,
    completed: Completed,
    /// `None` if the system refused the address space. Pieces then come from the heap.
    slab: Option<Arc<Slab>>,
    capacity: u64,
    /// The expected share of positions that are P.
    density: f64,
    /// The solved chunks that are in memory, and the bytes that they take.
    resident: Vec<ChunkId>,
    resident_bytes: u64,
    /// Rises by two for each batch, which leaves a tick for what only the next batch needs.
    clock: u32,
    trace: Option<&'a Trace>,
}

impl<'a> ChunkCache<'a> {
    /// An empty cache in a slab of `slab_bytes`, which asks for chunks to leave once they take more than `capacity`.
    pub fn new(schedule: &'a Schedule, slab_bytes: u64, capacity: u64, density: f64, trace: Option<&'a Trace>) -> Self {
        Self {
            schedule,
            slots: schedule.order.iter().map(|_| Slot::default()).collect(),
            completed: Completed::NOTHING,
            slab: Slab::new(slab_bytes, 2 * schedule.order.len()),
            capacity,
            density,
            resident: Vec::new(),
            resident_bytes: 0,
            clock: 0,
            trace,
        }
    }

    pub fn completed(&self) -> Completed {
        self.completed
    }

    /// How many chunks, in the order of work, have their P-positions, in memory or not.
    pub fn chunks_with_losses(&self) -> usize {
        self.completed.with_losses(self.slots.len())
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

    /// Notes that the chunks before this ordinal are done.
    pub fn advance(&mut self, ordinal: usize) {
        for &chunk in &self.schedule.order[self.completed.chunks..ordinal] {
            let slot = &mut self.slots[chunk as usize];
            match self.completed.sweep {
                Sweep::Outcomes => {
                    (slot.count, slot.last_used) = (slot.losses().len() as u32, self.clock);
                    self.resident.push(chunk);
                    self.resident_bytes += self.bytes(chunk);
                }
                Sweep::Plies(_) => slot.finals = Some(std::mem::take(slot.values_mut())),
            }
        }
        self.completed.chunks = ordinal;
    }

    /// Drops all values, and starts sweep 2 with this type of them.
    pub(super) fn start_plies(&mut self, value_type: ValueType) {
        self.completed = Completed { sweep: Sweep::Plies(value_type), chunks: 0 };
        for slot in &mut self.slots {
            (slot.maxima, slot.finals) = Default::default();
        }
        self.resident_bytes = self.resident.iter().map(|&chunk| self.bytes(chunk)).sum();
    }

    /// Empties the cache and goes to a checkpoint, whose chunks have these numbers of P-positions in the order of work.
    pub(super) fn restore(&mut self, completed: Completed, counts: impl Iterator<Item = u32>) {
        self.slots.fill_with(Slot::default);
        (self.completed, self.resident, self.resident_bytes) = (completed, Vec::new(), 0);
        for (ordinal, (&chunk, count)) in self.schedule.order.iter().zip(counts).enumerate() {
            let slot = &mut self.slots[chunk as usize];
            (slot.count, slot.finals) = (count, (ordinal < completed.with_plies()).then(Values::default));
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
        self.capacity / BATCHES_PER_CACHE
    }

    /// How many P-positions a solved chunk has, in memory or not.
    pub fn count(&self, chunk: ChunkId) -> usize {
        self.slots[chunk as usize].count as usize
    }

    /// The length of a solved chunk's values in the current sweep.
    pub fn value_bytes(&self, chunk: ChunkId) -> usize {
        self.count(chunk) * self.completed.sweep.bytes_per_value()
    }

    /// The memory that a solved chunk takes.
    pub fn bytes(&self, chunk: ChunkId) -> u64 {
        let words = Losses::words(self.schedule.chunk(chunk).positions, self.count(chunk));
        (words * size_of::<u32>() + self.value_bytes(chunk)) as u64
    }

    /// A generous guess at the memory that the chunks with these ordinals take once sweep 1 has solved them.
    pub fn expected_bytes(&self, ordinals: Range<usize>) -> u64 {
        let positions: u64 = self.schedule.chunks(ordinals).map(|chunk| u64::from(chunk.positions)).sum();
        (2.0 * self.density * positions as f64) as u64 * size_of::<u16>() as u64
    }

    /// Whether every solved chunk is in memory, with room for this much more.
    pub fn holds_all_and(&self, new_bytes: u64) -> bool {
        self.resident.len() == self.chunks_with_losses() && self.resident_bytes + new_bytes <= self.capacity
    }
}

/// Copying a chunk's contents in and out, on any thread.
impl ChunkCache<'_> {
    /// Keeps the P-positions that sweep 1 has found in a chunk.
    pub fn insert(&self, chunk: ChunkId, losses: &[u32]) {
        self.slots[chunk as usize].losses.get_or_init(|| self.list_of(chunk, losses));
    }

    fn list_of(&self, chunk: ChunkId, ranks: &[u32]) -> Piece {
        let positions = self.schedule.chunk(chunk).positions;
        let mut piece = Piece::new(self.slab.as_ref(), Losses::words(positions, ranks.len()) * size_of::<u32>());
        LossesMut::new(piece.get_mut(), positions, ranks.len()).fill(ranks);
        piece
    }

    /// Decodes and inserts `count` P-positions. Returns false if they are malformed or already present.
    pub fn insert_coded(&self, chunk: ChunkId, count: usize, coded: &[u8]) -> bool {
        self.decode(chunk, count, coded).is_some_and(|piece| self.slots[chunk as usize].losses.set(piece).is_ok())
    }

    pub(super) fn decode(&self, chunk: ChunkId, count: usize, coded: &[u8]) -> Option<Piece> {
        let positions = Some(self.schedule.chunk(chunk).positions).filter(|&positions| count <= positions as usize)?;
        let mut ranks = vec![0; count];
        decode_losses(coded, positions, &mut ranks).then(|| self.list_of(chunk, &ranks))
    }

    pub(super) fn copy_of(&self, bytes: &[u8]) -> Piece {
        let mut piece = Piece::new(self.slab.as_ref(), bytes.len());
        piece.get_mut()[..bytes.len()].copy_from_slice(bytes);
        piece
    }

    /// Fills `bytes` with the values, final or not, of a chunk that is in memory.
    pub fn read_values(&self, chunk: ChunkId, bytes: &mut [u8]) {
        let slot = &self.slots[chunk as usize];
        let maxima = slot.lock_maxima();
        match slot.finals.as_ref().unwrap_or(&maxima).piece.get::<u8>().get(..bytes.len()) {
            Some(values) => bytes.copy_from_slice(values),
            None => bytes.fill(0),
        }
    }

    /// Replaces the maxima of a chunk that is in memory, unless they are final.
    pub fn write_maxima(&self, chunk: ChunkId, bytes: &[u8]) {
        let slot = &self.slots[chunk as usize];
        let mut maxima = slot.lock_maxima();
        if slot.finals.is_some() {
            return;
        }
        if maxima.piece.is_empty() {
            *maxima = Values { piece: self.copy_of(bytes), is_unsaved: true };
        } else if maxima.piece.get::<u8>()[..bytes.len()] != *bytes {
            maxima.piece.get_mut()[..bytes.len()].copy_from_slice(bytes);
            maxima.is_unsaved = true;
        }
    }
}

/// Chunks coming and going, between batches.
impl ChunkCache<'_> {
    pub(super) fn resident(&self) -> &[ChunkId] {
        &self.resident
    }

    pub(super) fn has(&self, chunk: ChunkId) -> bool {
        self.slots[chunk as usize].losses.get().is_some()
    }

    pub(super) fn values_mut(&mut self, chunk: ChunkId) -> &mut Values {
        self.slots[chunk as usize].values_mut()
    }

    /// Starts a batch. What it needs will stay, and what the next one needs will be the last to go.
    pub(super) fn start_batch(&mut self, needs: &Needs, next: &Needs) {
        self.clock += 2;
        for (needs, tick) in [(next, self.clock - 1), (needs, self.clock)] {
            needs.chunks.iter().for_each(|&chunk| self.slots[chunk as usize].last_used = tick);
        }
    }

    /// The chunks that must leave to make room for this much more, starting with the layers furthest from this one.
    ///
    /// A layer goes through more than the cache holds, so dropping the least recently used would keep nothing for the next.
    pub(super) fn choose_leaving(&mut self, incoming_bytes: u64) -> Vec<ChunkId> {
        let mut excess = (self.resident_bytes + incoming_bytes).saturating_sub(self.capacity);
        if excess == 0 {
            return Vec::new();
        }
        let current = self.schedule.layers_done(self.completed.chunks);
        self.resident.sort_by_cached_key(|&chunk| {
            let (slot, layer) = (&mut self.slots[chunk as usize], self.schedule.chunk(chunk).layer);
            let is_stray = slot.values_mut().piece.is_stray() || slot.losses.get().is_some_and(Piece::is_stray);
            Expendability(match self.clock - slot.last_used {
                0 => 0,
                // What found no gap in the slab goes first, or it would pile up outside the budget.
                _ if is_stray => u32::MAX,
                1 => 1,
                // A chunk to come has maxima to write, and is offered to from further away than it is read.
                _ => 2 + if layer < current { 2 * (current - layer) } else { layer - current },
            })
        });
        let must_leave = |&chunk: &ChunkId| {
            let must = excess > 0 && self.slots[chunk as usize].last_used < self.clock;
            excess = excess.saturating_sub(self.bytes(chunk));
            must
        };
        self.resident.iter().rev().copied().take_while(must_leave).collect()
    }

    /// Drops the chunks that `choose_leaving` has just chosen.
    pub(super) fn evict(&mut self, leaving: &[ChunkId]) {
        for &chunk in leaving {
            assert_eq!(self.resident.pop(), Some(chunk));
            self.resident_bytes -= self.bytes(chunk);
            let slot = &mut self.slots[chunk as usize];
            slot.losses.take();
            slot.values_mut().piece = Piece::default();
        }
    }

    /// Takes in the P-positions of a chunk that were read from the disk.
    pub(super) fn admit(&mut self, chunk: ChunkId, losses: Piece) {
        self.slots[chunk as usize].losses = losses.into();
        self.resident.push(chunk);
        self.resident_bytes += self.bytes(chunk);
    }
}
