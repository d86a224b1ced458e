//! The order of work: chunks by layer, and by rank within a layer, so that neighbours share children.

use std::ops::Range;

use rayon::prelude::*;

use crate::index::{ChunkId, Parents, Staircase};

/// Offers to this many parents cost about as much as measuring a chunk.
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
    /// The ids in the order of work. A chunk's place here is its turn.
    pub order: Vec<ChunkId>,
    /// The first turn of each layer, and the number of turns.
    layer_starts: Vec<usize>,
    /// The mean of the chunks' positions.
    typical: u64,
}

impl Schedule {
    /// Counting parents takes time, and only sweep 2 needs it.
    pub fn new(staircase: &Staircase, count_parents: bool) -> Self {
        let describe = |parents: &mut Parents, id| {
            let head = staircase.head(id);
            if count_parents {
                staircase.parents(&head, parents);
            }
            Chunk {
                layer: staircase.layer(&head),
                positions: staircase.size(&head),
                parents: parents.chunks.len() as u32,
            }
        };
        let ids = 0..staircase.chunks() as ChunkId;
        let chunks: Vec<Chunk> = ids.clone().into_par_iter().map_init(Parents::default, describe).collect();
        let mut order: Vec<ChunkId> = ids.collect();
        order.par_sort_by_key(|&id| chunks[id as usize].layer);
        let start = |layer| order.partition_point(|&id| chunks[id as usize].layer < layer);
        let layer_starts = (0..=staircase.layers()).map(start).collect();
        Self { layer_starts, chunks, order, typical: staircase.positions() / staircase.chunks() }
    }

    pub fn chunk(&self, id: ChunkId) -> Chunk {
        self.chunks[id as usize]
    }

    /// How many parents get offers from the chunk with this turn.
    pub fn offers(&self, sweep: u32, ordinal: usize) -> usize {
        if sweep == 1 { 0 } else { self.chunk(self.order[ordinal]).parents as usize }
    }

    /// The estimated work, in positions, of solving a chunk and offering it to this many parents.
    pub fn work(&self, id: ChunkId, offers: usize) -> u64 {
        u64::from(self.chunk(id).positions) + offers as u64 * self.typical / OFFERS_PER_SOLVE
    }

    /// How many layers are done once this many turns are.
    pub fn layers_done(&self, ordinals: usize) -> u32 {
        self.layer_starts.partition_point(|&start| start <= ordinals) as u32 - 1
    }

    /// The turns of the layer that holds this one.
    pub fn layer_around(&self, ordinal: usize) -> Range<usize> {
        let layer = self.layers_done(ordinal) as usize;
        self.layer_starts[layer]..self.layer_starts[layer + 1]
    }

    /// The chunks with these turns.
    pub fn chunks(&self, ordinals: Range<usize>) -> impl Iterator<Item = Chunk> {
        self.order[ordinals].iter().map(|&id| self.chunk(id))
    }
}
