//! What workers see of the store: the decoded chunks that their batch asked for, and nothing of the disk.

use std::marker::PhantomData;
use std::sync::Arc;

use super::slab::{Piece, Slab};
use super::slot::Slot;
use crate::index::ChunkId;
use crate::solve::kernel::{Losses, STRIPE, Value, prefetch};
use crate::solve::sys::trace::Trace;

/// The P-positions of the chunks that are in memory.
#[derive(Clone, Copy)]
pub struct LossesView<'a> {
    pub(super) slots: &'a [Slot],
}

impl<'a> LossesView<'a> {
    #[inline]
    pub fn losses(self, chunk: ChunkId) -> Losses<'a> {
        self.slots[chunk as usize].losses()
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
        self.slots[chunk as usize].losses()
    }

    /// The value of each P-position of a chunk that the sweep has finished.
    #[inline]
    pub fn final_values(self, chunk: ChunkId) -> &'a [V] {
        let slot = &self.slots[chunk as usize];
        &slot.finals.as_ref().expect("the sweep has finished this chunk").piece.get()[..slot.count as usize]
    }

    /// Starts loading what an offer to this chunk will need, from this stripe on.
    pub fn prefetch(self, chunk: ChunkId, stripe: usize) {
        let losses = self.losses(chunk);
        let first = losses.before((stripe * STRIPE) as u32);
        prefetch(&losses.offsets()[first..]);
        if let Ok(maxima) = self.slots[chunk as usize].maxima.try_lock() {
            prefetch(maxima.piece.get::<V>().get(first..).unwrap_or_default());
        }
    }

    /// Locks the maxima of a chunk that the sweep has not finished, and lets `change` raise them.
    pub fn with_maxima(self, chunk: ChunkId, change: impl FnOnce(&mut [V])) {
        let slot = &self.slots[chunk as usize];
        let wait = |_| Trace::time(self.trace.map(|trace| &trace.waited), || slot.lock_maxima());
        let mut maxima = slot.maxima.try_lock().unwrap_or_else(wait);
        if maxima.piece.is_empty() {
            maxima.piece = Piece::new(self.slab, slot.count as usize * size_of::<V>());
            maxima.piece.get_mut().fill(0u8);
        }
        maxima.is_unsaved = true;
        change(&mut maxima.piece.get_mut()[..slot.count as usize]);
    }
}
