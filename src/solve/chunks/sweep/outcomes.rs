//! One task of sweep 1: finding a chunk's P-positions from those of its children.

use super::head_bites::HeadBites;
use crate::error::Result;
use crate::index::{ChunkId, Pieces};
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel;
use crate::solve::kernel::{Bits, Geometry, LossList, Losses, Scratch, ScratchSizes, TailBox};

/// One thread's scratch space for sweep 1.
pub struct OutcomeWorker {
    bites: HeadBites,
    grid: Scratch<u64>,
    side_grids: Scratch<Bits>,
    ranks: Vec<u32>,
    found: LossList,
}

impl OutcomeWorker {
    pub fn new(pieces: &Pieces) -> Result<Self> {
        let sizes = ScratchSizes::of(pieces);
        let (grid, side_grids) = (Scratch::new(sizes.piece_words)?, Scratch::new(sizes.side_leaves)?);
        Ok(Self { bites: HeadBites::default(), grid, side_grids, ranks: Vec::new(), found: LossList::default() })
    }

    pub fn find_losses(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) -> Losses<'_> {
        let Self { bites, grid, side_grids, ranks, found } = self;
        found.clear();
        for piece in geometry.pieces.in_chunk(chunk) {
            let losses_of = |child| if child == chunk { found.losses() } else { view.losses(child) };
            let marks = bites.gather_outcomes(geometry, &piece.head, losses_of, grid);
            kernel::find_losses(geometry, marks.words(), TailBox::of(&piece.head), side_grids.get(), ranks);
            found.push(piece.positions, ranks);
        }
        found.losses()
    }
}
