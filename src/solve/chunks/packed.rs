//! Stretches: the parts in which the store becomes the table.

use std::ops::Range;

use super::store::ChunkCache;
use crate::index::ChunkId;
use crate::table::{EncodedBlock, Totals};

/// Chunks with consecutive ranks that are packed by one task. No block of the table spans two stretches.
pub type Stretch = Range<ChunkId>;

/// Splits the chunks from `first` on into stretches of at least `least` units. They depend only on what the chunks
/// hold, as the table's bytes must.
pub fn stretches(cache: &ChunkCache, first: ChunkId, least: usize) -> Vec<Stretch> {
    let (mut stretches, mut start, mut units) = (Vec::new(), first, 0);
    let chunks = cache.schedule.order.len() as ChunkId;
    for chunk in first..chunks {
        units += cache.units(chunk);
        if units >= least || chunk + 1 == chunks {
            stretches.push(start..chunk + 1);
            (start, units) = (chunk + 1, 0);
        }
    }
    stretches
}

/// A stretch's blocks, and the totals of their entries.
pub struct Packed {
    pub blocks: Vec<EncodedBlock>,
    pub totals: Totals,
}

/// One thread's scratch space for packing.
pub trait Packer {
    /// Packs a stretch whose chunks are in memory.
    fn pack(&mut self, cache: &ChunkCache, stretch: Stretch) -> Packed;
}

/// Makes a packer for each thread.
pub type Packers<'a> = Box<dyn Fn() -> Box<dyn Packer + 'a> + Sync + 'a>;
