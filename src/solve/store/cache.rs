//! Which chunks are in memory.

use std::ops::Range;

use super::Store;
use super::slab::Piece;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::plan::sizes::density;

/// A batch may need this share of the cache. The rest keeps what the batches around it need.
const BATCHES_PER_CACHE: u64 = 3;

/// What a batch asks of the cache.
#[derive(Default)]
pub struct Needs {
    /// The chunks that must be in memory. It is left empty if all are.
    pub chunks: Vec<ChunkId>,
    /// The memory for what the batch will add to the store.
    pub fresh: u64,
}

impl Store<'_> {
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn batch_room(&self) -> u64 {
        self.capacity / BATCHES_PER_CACHE
    }

    /// The memory that a solved chunk takes.
    pub fn bytes(&self, chunk: ChunkId) -> u64 {
        (self.count(chunk) * (size_of::<u32>() + self.stage.value_bytes())) as u64
    }

    /// A generous guess at the memory that the chunks with these turns take once sweep 1 has solved them.
    pub fn expected_bytes(&self, ordinals: Range<usize>) -> u64 {
        let positions: u64 = self.schedule.chunks(ordinals).map(|chunk| u64::from(chunk.positions)).sum();
        (2.0 * density(self.job.arena) * positions as f64) as u64 * size_of::<u32>() as u64
    }

    /// Whether every solved chunk is in memory, with room for this much more.
    pub fn holds_all_and(&self, fresh: u64) -> bool {
        self.resident.len() == self.solved() && self.resident_bytes + fresh <= self.capacity
    }

    fn missing(&self, needs: &Needs) -> Vec<ChunkId> {
        let on_disk = |&chunk: &ChunkId| {
            let slot = &self.slots[chunk as usize];
            slot.losses.get().is_none() && slot.record.losses_len > 0
        };
        needs.chunks.iter().copied().filter(on_disk).collect()
    }

    /// Brings in what a batch needs, and starts reading what the next one does.
    pub fn prepare(&mut self, needs: &Needs, next: &Needs) -> Result<()> {
        self.batches += 2;
        // What the next batch needs is the last to go, and what this one needs stays.
        for (needs, stamp) in [(next, self.batches - 1), (needs, self.batches)] {
            needs.chunks.iter().for_each(|&chunk| self.slots[chunk as usize].last_used = stamp);
        }
        let missing = self.missing(needs);
        let incoming: u64 = missing.iter().map(|&chunk| self.bytes(chunk)).sum();
        self.evict((self.resident_bytes + incoming + needs.fresh).saturating_sub(self.capacity))?;
        self.load(&missing)?;
        self.resident.extend(missing);
        self.resident_bytes += incoming;
        self.read_ahead(&self.missing(next));
        Ok(())
    }

    /// Frees this much, if the current batch can spare it, starting with the layers furthest from this one.
    ///
    /// A layer goes through more than the cache holds, so dropping the least recently used would keep
    /// nothing for the next.
    fn evict(&mut self, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let mut resident = std::mem::take(&mut self.resident);
        let current = self.schedule.layers_done(self.stage.ordinal);
        resident.sort_by_cached_key(|&chunk| {
            let (slot, layer) = (&mut self.slots[chunk as usize], self.schedule.chunk(chunk).layer);
            // What found no gap in the slab goes first, or it would pile up outside the budget.
            let stray = slot.values_mut().cells.is_stray() || slot.losses.get().is_some_and(Piece::is_stray);
            match self.batches - slot.last_used {
                0 => 0,
                _ if stray => u32::MAX,
                1 => 1,
                // A chunk to come has maxima to write, and is offered to from further away than it is read.
                _ => 2 + if layer < current { 2 * (current - layer) } else { layer - current },
            }
        });
        let (mut leaving, mut freed) = (Vec::new(), 0);
        while let Some(chunk) =
            resident.pop_if(|chunk| freed < bytes && self.slots[*chunk as usize].last_used < self.batches)
        {
            freed += self.bytes(chunk);
            leaving.push(chunk);
        }
        self.resident = resident;
        // If saving fails they stay, so that a last checkpoint can still find them.
        if let Err(error) = self.save_losses().and_then(|()| self.save_maxima(&leaving)) {
            self.resident.extend(leaving);
            return Err(error);
        }
        for chunk in leaving {
            let slot = &mut self.slots[chunk as usize];
            slot.losses.take();
            slot.values_mut().cells = Default::default();
        }
        self.resident_bytes -= freed;
        Ok(())
    }
}
