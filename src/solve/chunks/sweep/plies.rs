//! One task of sweep 2: giving a chunk's positions their plies, and offering those to the chunk's parents.

use std::ops::Range;

use super::dense::{Dense, OwnMaxima};
use super::observer::Observer;
use super::reach::Evidence;
use super::tasks::{Duty, Ending, Lack, Task};
use super::valuation::Valuation;
use crate::error::Result;
use crate::index::{ChunkId, Parents, Piece, PieceId, Reach};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::PliesView;
use crate::solve::kernel::{Geometry, PliesError};

/// One thread's scratch space for sweep 2.
pub struct PliesWorker<'a, M: Valuation, O> {
    job: &'a Job,
    geometry: &'a Geometry<'a>,
    evidence: &'a Evidence,
    observer: &'a O,
    dense: Dense<M>,
    /// A copy of the chunk's maxima, which lets its other shares run at the same time.
    maxima: Vec<M::Value>,
    parents: Parents,
}

impl<'a, M: Valuation, O: Observer> PliesWorker<'a, M, O> {
    pub fn new(
        job: &'a Job,
        geometry: &'a Geometry,
        valuation: M,
        evidence: &'a Evidence,
        observer: &'a O,
    ) -> Result<Self> {
        let dense = Dense::new(geometry.pieces, valuation)?;
        Ok(Self { job, geometry, evidence, observer, dense, maxima: Vec::new(), parents: Parents::default() })
    }

    pub fn work(&mut self, view: PliesView<M::Value>, task: &Task) -> Result<Ending, PliesError> {
        match task.duty {
            Duty::Solve { ref share, caught_up } => self.solve(view, task.chunk, share.clone(), caught_up),
            Duty::Reoffer { piece, parent, eaten } => self.reoffer(view, piece, parent, eaten).map(|()| Ending::Done),
        }
    }

    /// The parent chunks with these indices among those within reach, in order, or `None` if that is all of them.
    fn parents_in(&mut self, share: Range<usize>, chunk: ChunkId, reach: Reach) -> Option<Vec<ChunkId>> {
        self.job.staircase.parents(&self.job.staircase.head(chunk), reach, &mut self.parents);
        let all = &self.parents.ids;
        (share.start > 0 || share.end < all.len()).then(|| {
            let mut ids = Vec::from_iter(all.iter().copied().take(share.end).skip(share.start));
            ids.sort_unstable();
            ids
        })
    }

    /// Solves a chunk's pieces, and offers each to a share of its parents. Doing so again, on any thread, changes nothing.
    fn solve(
        &mut self,
        view: PliesView<M::Value>,
        chunk: ChunkId,
        share: Range<usize>,
        caught_up: Option<Lack>,
    ) -> Result<Ending, PliesError> {
        let (geometry, reach, is_first_share) = (self.geometry, view.reach(chunk), share.start == 0);
        let (is_final, only) = (view.copy_values(chunk, &mut self.maxima), self.parents_in(share, chunk, reach));
        let is_wanted = |parent: PieceId| match &only {
            _ if parent.chunk == chunk => !is_final,
            only => only.as_ref().is_none_or(|only| only.binary_search(&parent.chunk).is_ok()),
        };
        for piece in geometry.pieces.from(caught_up.map_or(PieceId::first_of(chunk), |lack| lack.piece)) {
            self.dense.settle(geometry, view, &piece, &self.maxima)?;
            if !is_final && let Some(lack) = self.lack(view, &piece, caught_up) {
                // The earlier pieces are final, and the task will go on from this one.
                view.with_maxima(chunk, |shared| {
                    shared.iter_mut().zip(&self.maxima).for_each(|(shared, &own)| *shared = own.max(*shared));
                });
                return Ok(Ending::Lacks(lack));
            }
            let solved = self.dense.solved(&piece);
            self.maxima[view.losses_view().losses_in(&piece).indices()].copy_from_slice(solved.maxima);
            if is_first_share {
                self.observer.found_plies::<M>(geometry, view.losses_view(), solved);
            }
            let own = OwnMaxima { chunk, maxima: &mut self.maxima };
            self.dense.offer(geometry, view, (&piece.head, reach), is_wanted, Some(own));
        }
        view.finish(chunk, &self.maxima);
        Ok(Ending::Done)
    }

    /// Records the piece that was just settled, and says if an offer that it has not had could change it.
    fn lack(&self, view: PliesView<M::Value>, piece: &Piece, caught_up: Option<Lack>) -> Option<Lack> {
        let lack = Lack { piece: piece.id, reach: self.evidence.record_and_required_reach(self.dense.games()) };
        let is_given = caught_up.is_some_and(|given| given.piece == lack.piece && given.reach >= lack.reach);
        let is_lacking = !is_given && !lack.offers(self.geometry.pieces, view.losses_view()).is_empty();
        is_lacking.then_some(lack)
    }

    /// Offers a finished piece to one parent, which eats this much to reach it.
    fn reoffer(
        &mut self,
        view: PliesView<M::Value>,
        id: PieceId,
        parent: PieceId,
        eaten: Reach,
    ) -> Result<(), PliesError> {
        // It can be in its parent's chunk, which is not finished.
        let own = view.values_if_final(id.chunk).unwrap_or_else(|| {
            view.copy_values(id.chunk, &mut self.maxima);
            &self.maxima
        });
        let piece = self.geometry.pieces.get(id);
        self.dense.settle(self.geometry, view, &piece, own)?;
        self.dense.offer(self.geometry, view, (&piece.head, eaten), |other| other == parent, None);
        Ok(())
    }
}
