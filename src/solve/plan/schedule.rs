//! The order of work: chunks by layer, and by rank within a layer, so that neighbours share children.
//!
//! A chunk's **ordinal** is its index in that order.

use std::ops::Range;

use rayon::prelude::*;

use super::sweep::Sweep;
use crate::index::{ChunkId, Parents, Staircase};

/// Offers to this many parents cost about as much as solving a chunk.
pub const OFFERS_PER_SOLVE: u64 = 256;

#[derive(Clone, Copy)]
pub struct Chunk {
    pub layer: u32,
    pub positions: u32,
    /// How many chunks have a bite into it.
    pub parents: u32,
}

pub struct Schedule {
    /// By id.
    chunks: Vec<Chunk>,
    /// By ordinal, each chunk's id.
    pub order: Vec<ChunkId>,
    /// The first ordinal of each layer, and then the number of chunks.
    layer_starts: Vec<usize>,
    /// The mean of the chunks' positions.
    typical_positions: u64,
}

impl Schedule {
    /// Counting parents takes time, and only sweep 2 needs it.
    pub fn new(staircase: &Staircase, count_parents: bool) -> Self {
        let describe = |parents: &mut Parents, id| {
            let head = staircase.head(id);
            if count_parents {
                staircase.parents(&head, parents);
            }
            let (layer, positions) = (staircase.layer(&head), staircase.size(&head));
            Chunk { layer, positions, parents: parents.chunks.len() as u32 }
        };
        let ids = 0..staircase.chunks() as ChunkId;
        let chunks: Vec<Chunk> = ids.clone().into_par_iter().map_init(Parents::default, describe).collect();
        let mut order: Vec<ChunkId> = ids.collect();
        order.par_sort_by_key(|&id| chunks[id as usize].layer);
        let start = |layer| order.partition_point(|&id| chunks[id as usize].layer < layer);
        let layer_starts = (0..=staircase.layers()).map(start).collect();
        Self { layer_starts, chunks, order, typical_positions: staircase.positions() / staircase.chunks() }
    }

    pub fn chunk(&self, id: ChunkId) -> Chunk {
        self.chunks[id as usize]
    }

    /// The chunks with these ordinals.
    pub fn chunks(&self, ordinals: Range<usize>) -> impl Iterator<Item = Chunk> {
        self.order[ordinals].iter().map(|&id| self.chunk(id))
    }

    /// How many parents get offers from the chunk with this ordinal.
    pub fn offers(&self, sweep: Sweep, ordinal: usize) -> usize {
        match sweep {
            Sweep::Outcomes => 0,
            Sweep::Plies(_) => self.chunk(self.order[ordinal]).parents as usize,
        }
    }

    /// The estimated work, in positions, of solving a chunk and offering it to this many parents.
    pub fn work(&self, id: ChunkId, offers: usize) -> u64 {
        u64::from(self.chunk(id).positions) + offers as u64 * self.typical_positions / OFFERS_PER_SOLVE
    }

    /// The estimated work of solving the chunk with this ordinal and making all its offers.
    pub fn whole_work(&self, sweep: Sweep, ordinal: usize) -> u64 {
        self.work(self.order[ordinal], self.offers(sweep, ordinal))
    }

    /// How many layers are done once this many chunks are.
    pub fn layers_done(&self, chunks: usize) -> u32 {
        self.layer_starts.partition_point(|&start| start <= chunks) as u32 - 1
    }

    /// The ordinals of the layer that holds this one.
    pub fn layer_around(&self, ordinal: usize) -> Range<usize> {
        let layer = self.layers_done(ordinal) as usize;
        self.layer_starts[layer]..self.layer_starts[layer + 1]
    }
}
