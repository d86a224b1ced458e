//! What workers see of the store: the decoded chunks that their batch asked for, and nothing of the disk.

use std::marker::PhantomData;
use std::sync::{Arc, MutexGuard};

use super::slab::{Buffer, Slab};
use super::slot::{Slot, Values};
use crate::index::{ChunkId, Piece, Reach};
use crate::solve::kernel::{Losses, Value, prefetch};
use crate::solve::sys::trace::Trace;

/// The P-positions of the chunks that are in memory.
#[derive(Clone, Copy)]
pub struct LossesView<'a> {
    pub(super) slots: &'a [Slot],
}

impl<'a> LossesView<'a> {
    #[inline]
    pub fn losses(self, chunk: ChunkId) -> Losses<'a> {
        self.slots[chunk as usize].resident().losses()
    }

    #[inline]
    pub fn losses_in(self, piece: &Piece) -> Losses<'a> {
        self.losses(piece.id.chunk).of_piece(piece.id, piece.positions)
    }

    /// Whether a parent that eats so much of its head to reach a chunk may lack the offer of a bite within `needed`.
    pub fn may_lack_offer(self, child: ChunkId, eaten: Reach, needed: Reach) -> bool {
        let offers = self.slots[child as usize].offers;
        eaten <= needed && offers.made < if offers.are_earlier { needed } else { eaten }
    }
}

/// The P-positions and their values. The cache gives one only for the type of value that it holds.
#[derive(Clone, Copy)]
pub struct PliesView<'a, V> {
    pub(super) slots: &'a [Slot],
    pub(super) slab: Option<&'a Arc<Slab>>,
    pub(super) trace: Option<&'a Trace>,
    pub(super) value_type: PhantomData<V>,
}

impl<'a, V: Value> PliesView<'a, V> {
    pub fn losses_view(self) -> LossesView<'a> {
        LossesView { slots: self.slots }
    }

    #[inline]
    pub fn losses(self, chunk: ChunkId) -> Losses<'a> {
        self.losses_view().losses(chunk)
    }

    /// The parents that a chunk is to offer its values to.
    pub fn reach(self, chunk: ChunkId) -> Reach {
        self.slots[chunk as usize].offers.made
    }

    /// The value of each P-position of a chunk, if the sweep has finished it.
    #[inline]
    pub fn values_if_final(self, chunk: ChunkId) -> Option<&'a [V]> {
        let slot = &self.slots[chunk as usize];
        Some(&slot.resident().finals()?.get()[..slot.units as usize])
    }

    #[inline]
    pub fn final_values(self, chunk: ChunkId) -> &'a [V] {
        self.values_if_final(chunk).expect("the sweep has finished this chunk")
    }

    /// Starts loading what an offer to these of a chunk's P-positions will need, from this stripe on.
    pub fn prefetch(self, chunk: ChunkId, losses: Losses, stripe: usize) {
        let first = losses.first_in(stripe);
        prefetch(&losses.offsets()[first..]);
        if let Some(maxima) = self.slots[chunk as usize].resident().try_lock_maxima() {
            prefetch(maxima.buffer.get::<V>().get(first..).unwrap_or_default());
        }
    }

    fn lock(self, chunk: ChunkId) -> MutexGuard<'a, Values> {
        let resident = self.slots[chunk as usize].resident();
        let wait = || Trace::time(self.trace.map(|trace| &trace.waited), || resident.lock_maxima());
        resident.try_lock_maxima().unwrap_or_else(wait)
    }

    fn change(self, chunk: ChunkId, maxima: &mut Values) -> &mut [V] {
        let units = self.slots[chunk as usize].units as usize;
        if maxima.buffer.is_empty() {
            maxima.buffer = Buffer::new(self.slab, units * size_of::<V>());
            maxima.buffer.get_mut().fill(0u8);
        }
        maxima.is_unsaved = true;
        &mut maxima.buffer.get_mut()[..units]
    }

    /// Locks the maxima of a chunk, and lets `raise` raise them unless they are final.
    pub fn with_maxima(self, chunk: ChunkId, raise: impl FnOnce(&mut [V])) {
        let mut maxima = self.lock(chunk);
        if self.slots[chunk as usize].resident().finals().is_none() {
            raise(self.change(chunk, &mut maxima));
        }
    }

    /// Replaces `values` with a chunk's, and says whether they are final.
    pub fn copy_values(self, chunk: ChunkId, values: &mut Vec<V>) -> bool {
        let (slot, maxima) = (&self.slots[chunk as usize], self.lock(chunk));
        let finals = slot.resident().finals();
        finals.unwrap_or(&maxima.buffer).get().clone_into(values);
        values.resize(slot.units as usize, V::ZERO);
        finals.is_some()
    }

    /// Gives a chunk its final values, unless another task has.
    pub fn finish(self, chunk: ChunkId, values: &[V]) {
        let (resident, mut maxima) = (self.slots[chunk as usize].resident(), self.lock(chunk));
        if resident.finals().is_none() {
            self.change(chunk, &mut maxima).copy_from_slice(values);
            resident.finish(&mut maxima);
        }
    }
}
