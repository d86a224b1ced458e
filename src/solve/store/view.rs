//! What workers see of the store: the decoded chunks that their batch asked for, and nothing of the disk.

use std::marker::PhantomData;

use super::Store;
use crate::index::ChunkId;
use crate::solve::kernel::Value;

/// The P-positions of the chunks that are in memory.
#[derive(Clone, Copy)]
pub struct LossesView<'a>(&'a Store<'a>);

impl<'a> LossesView<'a> {
    pub fn of(store: &'a Store<'a>) -> Self {
        Self(store)
    }

    #[inline]
    pub fn losses(self, chunk: ChunkId) -> &'a [u32] {
        self.0.losses(chunk)
    }
}

/// The P-positions and their values.
#[derive(Clone, Copy)]
pub struct PliesView<'a, V>(&'a Store<'a>, PhantomData<V>);

impl<'a, V: Value> PliesView<'a, V> {
    pub fn of(store: &'a Store<'a>) -> Option<Self> {
        (store.stage.value_bytes() == V::TYPE.bytes()).then_some(Self(store, PhantomData))
    }

    pub fn losses_view(self) -> LossesView<'a> {
        LossesView(self.0)
    }

    pub fn losses(self, chunk: ChunkId) -> &'a [u32] {
        self.0.losses(chunk)
    }

    pub fn final_values(self, chunk: ChunkId) -> &'a [V] {
        self.0.values(chunk)
    }

    pub fn prefetch(self, chunk: ChunkId) {
        self.0.prefetch(chunk);
    }

    pub fn with_maxima(self, chunk: ChunkId, change: impl FnOnce(&mut [V])) {
        self.0.raise(chunk, change);
    }
}
