//! Chunks coming into the cache and leaving it, between batches.

use std::cmp::Reverse;
use std::num::NonZeroU32;

use rayon::prelude::*;

use super::cache::{ChunkCache, Needs};
use super::slab::Buffer;
use super::slot::{Resident, Values};
use crate::index::{ChunkId, Parents};
use crate::solve::chunks::plan::schedule::Ahead;
use crate::solve::chunks::plan::sweep::Sweep;
use crate::solve::sys::trace::Trace;

impl ChunkCache<'_> {
    pub(super) fn residents(&self) -> &[ChunkId] {
        &self.residents
    }

    pub(super) fn has(&self, chunk: ChunkId) -> bool {
        self.slots[chunk as usize].resident.get().is_some()
    }

    pub(super) fn is_finished(&self, chunk: ChunkId) -> bool {
        self.slots[chunk as usize].offers.is_finished
    }

    /// Whether a chunk is in memory with values that the disk lacks, or its home does.
    pub(super) fn is_unsaved(&self, chunk: ChunkId) -> bool {
        self.slots[chunk as usize].resident.get().is_some_and(|resident| resident.lock_maxima().is_unsaved)
    }

    pub(super) fn note_saved(&mut self, chunk: ChunkId) {
        self.slots[chunk as usize].resident().lock_maxima().is_unsaved = false;
    }

    pub(super) fn note_arrival(&mut self, chunk: ChunkId) {
        self.slots[chunk as usize].last_used = self.clock;
        self.residents.push(chunk);
        self.resident_bytes += self.bytes(chunk);
    }

    /// Starts a batch. What it needs will stay, and what the next one needs will be the last to go.
    pub(super) fn start_batch(&mut self, needs: &Needs, next: &Needs) {
        let has_all_findings = self.completed().sweep != Sweep::First;
        self.clock += 2;
        for (needs, time) in [(next, self.clock - 1), (needs, self.clock)] {
            for &chunk in &needs.chunks {
                // A chunk that sweep 1 has not yet counted arrives later, even if a task has put it in its slot.
                let last_used = &mut self.slots[chunk as usize].last_used;
                if has_all_findings || *last_used > 0 {
                    *last_used = time;
                }
            }
        }
    }

    /// Works out when the sweep next needs these chunks, where that is not known.
    fn foresee(&mut self, chunks: impl Iterator<Item = ChunkId>, ahead: Ahead) {
        let is_known =
            |chunk: ChunkId| self.slots[chunk as usize].next_use.is_some_and(|at| at.get() as usize >= ahead.ordinal);
        let unknown: Vec<ChunkId> = chunks.filter(|&chunk| !is_known(chunk)).collect();
        let find =
            |parents: &mut Parents, &chunk| self.schedule.next_use(chunk, ahead, |user| self.is_own(user), parents);
        let found: Vec<u32> = Trace::in_parallel(self.trace, || {
            unknown.par_iter().with_min_len(16).map_init(Parents::default, find).collect()
        });
        for (chunk, at) in unknown.into_iter().zip(found) {
            self.slots[chunk as usize].next_use = NonZeroU32::new(at);
        }
    }

    /// The chunks that must leave to make room for this much more. Those go first that the sweep will need last, or
    /// outside a sweep, those that were needed longest ago.
    pub(super) fn choose_leaving(&mut self, incoming_bytes: u64, ahead: Option<Ahead>) -> Vec<ChunkId> {
        let mut excess = (self.resident_bytes + incoming_bytes).saturating_sub(self.capacity());
        if excess == 0 {
            return Vec::new();
        }
        let last_used = |chunk: ChunkId| self.slots[chunk as usize].last_used;
        let (mut idle, soon_needed): (Vec<ChunkId>, Vec<ChunkId>) = self
            .residents
            .iter()
            .filter(|&&chunk| last_used(chunk) < self.clock)
            .partition(|&&chunk| last_used(chunk) < self.clock - 1);
        match ahead {
            Some(ahead) => {
                self.foresee(idle.iter().copied(), ahead);
                idle.sort_by_cached_key(|&chunk| Reverse(self.slots[chunk as usize].next_use));
            }
            None => idle.sort_by_cached_key(|&chunk| last_used(chunk)),
        }
        let must_leave = |&chunk: &ChunkId| {
            let must = excess > 0;
            excess = excess.saturating_sub(self.bytes(chunk));
            must
        };
        idle.into_iter().chain(soon_needed).take_while(must_leave).collect()
    }

    pub(super) fn evict(&mut self, leaving: &[ChunkId]) {
        let mut gone = Vec::with_capacity(leaving.len());
        for &chunk in leaving {
            self.resident_bytes -= self.bytes(chunk);
            let slot = &mut self.slots[chunk as usize];
            let resident = slot.resident.take();
            slot.offers.is_finished |= resident.as_ref().is_some_and(|resident| resident.finals().is_some());
            gone.push(resident);
        }
        if !leaving.is_empty() {
            Trace::in_parallel(self.trace, || gone.into_par_iter().with_min_len(256).for_each(drop));
            self.residents.retain(|&chunk| self.slots[chunk as usize].resident.get().is_some());
        }
    }

    /// Takes in the findings of a chunk that were read from the disk or fetched, and any values.
    pub(super) fn admit(&mut self, chunk: ChunkId, findings: Buffer, values: Buffer) {
        let (slot, resident) = (&mut self.slots[chunk as usize], Resident::new(findings));
        *resident.lock_maxima() = Values { buffer: values, is_unsaved: false };
        if slot.offers.is_finished {
            resident.finish(&mut resident.lock_maxima());
        }
        slot.resident = resident.into();
        self.note_arrival(chunk);
    }
}
