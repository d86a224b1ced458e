//! Counting the winning bites of each position of a solved piece.

use super::head_bites::HeadBites;
use crate::error::Result;
use crate::index::{Piece, Pieces};
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel;
use crate::solve::kernel::{
    CountWins, Geometry, Scratch, ScratchSizes, TailBox, TailKernel, Targets, Value, WinningBite,
};

/// One thread's scratch space for counting.
pub struct CountingWorker {
    bites: HeadBites,
    grid: Scratch<u8>,
    side_grids: Scratch<u8>,
    losses: Vec<u32>,
}

impl CountingWorker {
    pub fn new(pieces: &Pieces) -> Result<Self> {
        let sizes = ScratchSizes::of(pieces);
        let (grid, side_grids) = (Scratch::new(sizes.padded_piece())?, Scratch::new(sizes.side_grids)?);
        Ok(Self { bites: HeadBites::default(), grid, side_grids, losses: Vec::new() })
    }

    /// Gives a value for each position of the piece, from which [`kernel::winning_bites`] reads its count.
    pub fn count_wins(&mut self, geometry: &Geometry, view: LossesView, piece: &Piece) -> &[u8] {
        let Piece { head, positions, .. } = piece;
        let mark = |values: &mut [u8], bites: &[Targets<_>]| kernel::mark(geometry.cpu, values, bites);
        self.bites.gather_wins(geometry, head, |child| view.losses(child), |_| WinningBite::ALL, &mut self.grid, mark);
        let values = self.grid.grid_values();
        if head.lengths.is_empty() {
            // The empty position is won, but by no bite.
            values[0] = u8::UNMARKED;
        }
        view.losses_in(piece).ranks_into(&mut self.losses);
        let mut count = CountWins { losses: &self.losses, finished: 0 };
        let Ok(()) = count.in_box(geometry, values, TailBox::of(head), self.side_grids.get());
        &values[..*positions as usize]
    }
}
