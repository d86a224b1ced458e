//! Counting the winning bites of each position of a solved chunk.

use super::head_bites::HeadBites;
use crate::error::Result;
use crate::index::{ChunkId, Staircase};
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel;
use crate::solve::kernel::{
    CountWins, Geometry, Scratch, ScratchSizes, TailBox, TailKernel, Targets, Value, WinningBite,
};

/// One thread's scratch space for counting.
pub struct CountingWorker {
    bites: HeadBites,
    chunk: Scratch<u8>,
    side_grids: Scratch<u8>,
    losses: Vec<u32>,
}

impl CountingWorker {
    pub fn new(staircase: &Staircase) -> Result<Self> {
        let sizes = ScratchSizes::of(staircase);
        let (chunk, side_grids) = (Scratch::new(sizes.padded_chunk())?, Scratch::new(sizes.side_grids)?);
        Ok(Self { bites: HeadBites::default(), chunk, side_grids, losses: Vec::new() })
    }

    /// Gives a value for each position of the chunk, from which [`kernel::winning_bites`] reads its count.
    pub fn count_wins(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) -> &[u8] {
        let head = geometry.staircase.head(chunk);
        let mark = |values: &mut [u8], bites: &[Targets<_>]| kernel::mark(geometry.cpu, values, bites);
        self.bites.gather_wins(geometry, view, &head, &mut self.chunk, |_| WinningBite::ALL, mark);
        let values = self.chunk.grid_values();
        if head.lengths.is_empty() {
            // The empty position is won, but by no bite.
            values[0] = u8::UNMARKED;
        }
        view.losses(chunk).ranks_into(&mut self.losses);
        let mut count = CountWins { losses: &self.losses, finished: 0 };
        let Ok(()) = count.in_box(geometry, values, TailBox::of(&head), self.side_grids.get());
        &values[..geometry.staircase.size(&head) as usize]
    }
}
