//! Working on one chunk from its children's P-positions alone: finding its own, or counting its winning bites.

use super::head_bites::HeadBites;
use crate::error::Result;
use crate::index::{ChunkId, Head, Staircase};
use crate::solve::kernel::{
    self, CountWins, FindLosses, Geometry, Lost, Mark, Scratch, ScratchSizes, TailBox, TailKernel, Value, WinningBite,
};
use crate::solve::store::LossesView;

/// One thread's scratch space for sweep 1, or for counting.
pub struct OutcomeWorker {
    bites: HeadBites,
    chunk: Scratch<u8>,
    side_grids: Scratch<u8>,
    losses: Vec<u32>,
}

impl OutcomeWorker {
    pub fn new(staircase: &Staircase) -> Result<Self> {
        let sizes = ScratchSizes::of(staircase);
        let (chunk, side_grids) = (Scratch::new(sizes.chunk)?, Scratch::new(sizes.side_grids)?);
        Ok(Self { bites: HeadBites::default(), chunk, side_grids, losses: Vec::new() })
    }

    fn gather_wins<M: Mark<Value = u8>>(&mut self, geometry: &Geometry, view: LossesView, head: &Head, marks: &[M]) {
        self.bites.gather_wins(
            geometry,
            view,
            head,
            &mut self.chunk,
            |_| marks,
            |values, targets| {
                kernel::mark(geometry.cpu, values, targets.ranks, targets.start, targets.marks);
            },
        );
    }

    /// Finds the ranks of a chunk's P-positions.
    pub fn find_losses(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) -> &[u32] {
        let head = geometry.staircase.head(chunk);
        self.gather_wins(geometry, view, &head, Lost::ALL);
        self.losses.clear();
        let mut find = FindLosses { losses: &mut self.losses };
        let Ok(()) = find.in_box(geometry, self.chunk.grid_values(), TailBox::of(&head), self.side_grids.get());
        &self.losses
    }

    /// Gives a value for each position of a solved chunk, from which [`kernel::winning_bites`] reads its count.
    pub fn count_wins(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) -> &[u8] {
        let head = geometry.staircase.head(chunk);
        self.gather_wins(geometry, view, &head, WinningBite::ALL);
        let values = self.chunk.grid_values();
        if head.lengths.is_empty() {
            // The empty position is won, but by no bite.
            values[0] = u8::UNMARKED;
        }
        let mut count = CountWins { losses: view.losses(chunk), finished: 0 };
        let Ok(()) = count.in_box(geometry, values, TailBox::of(&head), self.side_grids.get());
        &values[..geometry.staircase.size(&head) as usize]
    }
}
