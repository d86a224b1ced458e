//! One task of sweep 1: finding a chunk's P-positions from those of its children.

use super::head_bites::HeadBites;
use crate::error::Result;
use crate::index::{ChunkId, Staircase};
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel;
use crate::solve::kernel::{Bits, Geometry, Scratch, ScratchSizes, TailBox};

/// One thread's scratch space for sweep 1.
pub struct OutcomeWorker {
    bites: HeadBites,
    chunk: Scratch<u64>,
    side_grids: Scratch<Bits>,
    losses: Vec<u32>,
}

impl OutcomeWorker {
    pub fn new(staircase: &Staircase) -> Result<Self> {
        let sizes = ScratchSizes::of(staircase);
        let (chunk, side_grids) = (Scratch::new(sizes.chunk_words)?, Scratch::new(sizes.side_leaves)?);
        Ok(Self { bites: HeadBites::default(), chunk, side_grids, losses: Vec::new() })
    }

    /// Finds the ranks of a chunk's P-positions.
    pub fn find_losses(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) -> &[u32] {
        let head = geometry.staircase.head(chunk);
        let marks = self.bites.gather_outcomes(geometry, view, &head, &mut self.chunk);
        kernel::find_losses(geometry, marks.words(), TailBox::of(&head), self.side_grids.get(), &mut self.losses);
        &self.losses
    }
}
