//! The chunks of a run, in the order of work. A chunk's **ordinal** is its index in that order.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::job::Job;
use super::order::Order;
use super::sweep::Sweep;
use crate::index::{ChunkId, Parents, Pieces, Reach, Shapes, Staircase};

/// Offers to this many parents cost about as much as solving a chunk.
pub const OFFERS_PER_SOLVE: u64 = 256;

/// The reach of offers before a run has evidence. It has been a little too long for every shape that was measured.
pub fn guessed_reach(shapes: &Shapes) -> Reach {
    Reach::of(shapes.rows() + shapes.cols())
}

#[derive(Clone, Copy)]
pub struct Chunk {
    pub layer: u32,
    pub positions: u32,
    pub stripes: u32,
    /// How many chunks have a bite into it.
    pub parents: u32,
}

/// The work that a sweep has left.
#[derive(Clone, Copy)]
pub struct Ahead {
    /// The first chunk that is not done.
    pub ordinal: usize,
    /// How far offers go, if the sweep makes any.
    pub reach: Option<Reach>,
}

#[derive(Clone)]
pub struct Schedule {
    /// By id.
    chunks: Arc<[Chunk]>,
    /// By ordinal, each chunk's id.
    pub order: Arc<[ChunkId]>,
    /// By id, each chunk's ordinal.
    ordinals: Arc<[u32]>,
    /// The order of a sweep that starts from nothing.
    planned: Arc<[ChunkId]>,
    /// For each layer, the ordinal after its last chunk.
    layer_ends: Arc<[usize]>,
    /// The mean of the chunks' positions.
    typical_positions: u64,
    staircase: Arc<Staircase>,
    pieces: Arc<Pieces>,
}

impl Schedule {
    pub fn new(job: &Job, order: Order) -> Self {
        let (staircase, pieces) = (&job.staircase, Arc::clone(&job.pieces));
        let describe = |parents: &mut Parents, id| {
            let head = staircase.head(id);
            // Counting parents takes time, and only sweep 2 needs it.
            if job.has_plies() {
                staircase.parents(&head, Reach::ALL, parents);
            }
            let (layer, positions) = (staircase.layer(&head), staircase.size(&head));
            Chunk { layer, positions, stripes: pieces.stripes_of(&head), parents: parents.ids.len() as u32 }
        };
        let ids = (0..staircase.chunks() as ChunkId).into_par_iter();
        let chunks = ids.map_init(Parents::default, describe).collect::<Vec<_>>().into();
        let (planned, typical_positions) = (order.sorted(staircase).into(), staircase.positions() / staircase.chunks());
        let (order, ordinals, layer_ends) = Default::default();
        let staircase = staircase.clone().into();
        Self { chunks, order, ordinals, planned, layer_ends, typical_positions, staircase, pieces }.afresh()
    }

    fn in_order(&self, order: Arc<[ChunkId]>) -> Self {
        // The whole box comes last in any order, and is alone in the last layer.
        let mut layer_ends = vec![0; self.chunk(order[order.len() - 1]).layer as usize + 1];
        let mut ordinals = vec![0; order.len()];
        for (ordinal, &id) in order.iter().enumerate() {
            (layer_ends[self.chunk(id).layer as usize], ordinals[id as usize]) = (ordinal + 1, ordinal as u32);
        }
        Self { order, ordinals: ordinals.into(), layer_ends: layer_ends.into(), ..self.clone() }
    }

    /// The schedule of a sweep that starts from nothing.
    pub fn afresh(&self) -> Self {
        self.in_order(Arc::clone(&self.planned))
    }

    /// The schedule of a sweep in which some chunks, with all their children, were solved in another order.
    pub fn continuing(&self, is_done: &[bool]) -> Self {
        let part = |done| self.planned.iter().copied().filter(move |&id| is_done[id as usize] == done);
        self.in_order(part(true).chain(part(false)).collect())
    }

    pub fn chunk(&self, id: ChunkId) -> Chunk {
        self.chunks[id as usize]
    }

    pub fn ordinal(&self, id: ChunkId) -> u32 {
        self.ordinals[id as usize]
    }

    /// The ordinal of the next chunk that `is_own` and needs this one in memory, or `u32::MAX` if there is none.
    pub fn next_use(&self, id: ChunkId, ahead: Ahead, is_own: impl Fn(ChunkId) -> bool, parents: &mut Parents) -> u32 {
        let head = self.staircase.head(id);
        match ahead.reach.filter(|_| self.ordinal(id) as usize >= ahead.ordinal) {
            Some(reach) => {
                let offering = self.staircase.distinct_children(&head).filter(|&(_, eaten)| eaten <= reach);
                parents.ids.clear();
                parents.ids.extend(offering.map(|(child, _)| child).chain([id]));
            }
            None => self.staircase.parents(&head, Reach::ALL, parents),
        }
        let users = parents.ids.iter().copied().filter(|&user| is_own(user));
        users.map(|user| self.ordinal(user)).filter(|&at| at as usize >= ahead.ordinal).min().unwrap_or(u32::MAX)
    }

    /// The positions in each of a chunk's pieces.
    pub fn piece_sizes(&self, id: ChunkId) -> Vec<u32> {
        match self.chunk(id).positions {
            all if all <= self.pieces.limit() => vec![all],
            _ => self.pieces.in_chunk(id).map(|piece| piece.positions).collect(),
        }
    }

    /// The chunks with these ordinals.
    pub fn chunks(&self, ordinals: Range<usize>) -> impl Iterator<Item = Chunk> {
        self.order[ordinals].iter().map(|&id| self.chunk(id))
    }

    /// The most parents that get offers from the chunk with this ordinal.
    pub fn offers(&self, sweep: Sweep, ordinal: usize) -> usize {
        match sweep {
            Sweep::First => 0,
            Sweep::Plies(_) => self.chunk(self.order[ordinal]).parents as usize,
        }
    }

    /// The estimated work, in positions, of solving a chunk and offering it to this many parents.
    pub fn work(&self, id: ChunkId, offers: usize) -> u64 {
        u64::from(self.chunk(id).positions) + offers as u64 * self.typical_positions / OFFERS_PER_SOLVE
    }

    /// The share of all positions that the first chunks have.
    pub fn share_of_work(&self, chunks: usize) -> f64 {
        let work = |end: usize| self.chunks(0..end).map(|chunk| f64::from(chunk.positions)).sum::<f64>();
        work(chunks) / work(self.order.len())
    }

    /// How many layers are done once this many chunks are.
    pub fn layers_done(&self, chunks: usize) -> u32 {
        self.layer_ends.partition_point(|&end| end <= chunks) as u32
    }

    /// Whether a layer is done once this many chunks are, and not before.
    pub fn ends_layer(&self, chunks: usize) -> bool {
        self.layer_ends.binary_search(&chunks).is_ok()
    }
}
