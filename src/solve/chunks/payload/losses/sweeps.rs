//! Sweep 1, which finds the P-positions, and sweep 2, which finds their plies.

use std::sync::Arc;

use rayon::prelude::*;

use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::sweep::Sweep;
use crate::solve::chunks::store::ChunkCache;
use crate::solve::chunks::sweep::observer::Observer;
use crate::solve::chunks::sweep::outcomes::OutcomeWorker;
use crate::solve::chunks::sweep::plies::PliesWorker;
use crate::solve::chunks::sweep::reach::Evidence;
use crate::solve::chunks::sweep::runner::{SweepError, without_overflow};
use crate::solve::chunks::sweep::tasks::{Ending, Task};
use crate::solve::chunks::sweep::valuation::{PliesOnly, Valuation};
use crate::solve::chunks::sweeper::{Setup, Sweeper};
use crate::solve::kernel::{LossesMut, Value, ValueType};

impl Sweeper<'_> {
    /// Takes a run for P-positions from wherever it is to the end of its sweeps.
    pub fn sweep_losses(&mut self, observer: &impl Observer) -> Result<()> {
        self.sweep_outcomes(observer)?;
        if !self.setup.job.has_plies() {
            return Ok(());
        }
        if self.store.cache.completed().sweep != Sweep::Plies(ValueType::Wide) {
            let limit = self.setup.run.options.hooks.narrow_limit.unwrap_or(u8::UNMARKED - 1);
            match self.try_sweep_plies(PliesOnly { limit }, observer) {
                Err(SweepError::Overflow) => observer.restarted(),
                swept => return without_overflow(swept),
            }
        }
        // No arena has enough cells for a game that overflows these.
        self.sweep_plies(PliesOnly { limit: u16::UNMARKED - 1 }, observer)
    }

    /// Finishes sweep 1, unless the run is past it.
    pub fn sweep_outcomes(&mut self, observer: &impl Observer) -> Result<()> {
        if self.store.cache.completed().sweep != Sweep::First {
            return Ok(());
        }
        let geometry = self.geometry;
        let solve = |worker: &mut OutcomeWorker, cache: &ChunkCache, task: &Task| {
            let found = worker.find_losses(geometry, cache.losses_view(), task.chunk);
            cache.insert(task.chunk, found.len(), |buffer| {
                LossesMut::new(buffer.get_mut(), found.stripes() as u32, found.len()).copy(found)
            });
            observer.found_losses(geometry, cache.losses_view(), geometry.pieces.in_chunk(task.chunk));
            Ok(Ending::Done)
        };
        without_overflow(self.finish_sweep(|| OutcomeWorker::new(geometry.pieces), solve, None))
    }

    /// Finishes sweep 2 with values that are wide enough for any game.
    pub fn sweep_plies(&mut self, valuation: impl Valuation, observer: &impl Observer) -> Result<()> {
        without_overflow(self.try_sweep_plies(valuation, observer))
    }

    /// Continues sweep 2 if the store has values of this type, and otherwise starts it.
    fn try_sweep_plies<M: Valuation>(&mut self, valuation: M, observer: &impl Observer) -> Result<(), SweepError> {
        if self.store.cache.completed().sweep != Sweep::Plies(M::Value::TYPE) {
            self.store.end_sweep()?;
            // If any process has been stopped, all stay in the sweep before, and can make one checkpoint of that.
            self.setup.coordinator.any(false)?;
            self.store.start_plies(M::Value::TYPE);
            self.evidence = None;
        }
        let (geometry, Setup { coordinator, run, job, .. }) = (self.geometry, self.setup);
        let evidence =
            &Arc::new(Evidence::new(&job.pieces, M::KEEPS_BITES, coordinator.processes(), run.options.hooks.reach));
        if self.saved_evidence().and_then(|saved| evidence.restore(&saved)).is_none() {
            self.recall::<M>(evidence)?;
        }
        self.evidence = Some(Arc::clone(evidence));
        self.finish_sweep(
            || PliesWorker::new(job, geometry, valuation, evidence, observer),
            |worker, cache, task| worker.work(cache.plies_view().expect("the sweep has values of this type"), task),
            Some(evidence),
        )
    }

    /// Gives the evidence the P-positions of this process's chunks that an earlier run finished, if any chunks are left.
    fn recall<M: Valuation>(&mut self, evidence: &Evidence) -> Result<()> {
        let (job @ Job { pieces, .. }, order) = (self.job(), self.store.cache.schedule.order.clone());
        let finished = self.store.cache.completed().chunks;
        let finished = if finished < order.len() { &order[..finished] } else { &[] };
        let own: Vec<ChunkId> = finished.iter().copied().filter(|&chunk| self.store.cache.is_own(chunk)).collect();
        let mut left = &own[..];
        let mut next = self.store.cache.take_batch(&mut left);
        while !next.chunks.is_empty() {
            let batch = std::mem::replace(&mut next, self.store.cache.take_batch(&mut left));
            self.store.prepare(&batch, &next)?;
            let (view, stop) = (self.store.cache.plies_view().expect("the sweep has values of this type"), self.stop);
            batch.chunks.par_iter().try_for_each(|&chunk| {
                let mut cursor = job.cursor();
                for piece in pieces.in_chunk(chunk) {
                    let (start, losses) = (pieces.first_rank(&piece.head), view.losses_view().losses_in(&piece));
                    let cells = losses.ranks().into_iter().map(|rank| cursor.cells(start + u64::from(rank)));
                    let halves = view.final_values(chunk)[losses.indices()].iter().map(|&value| M::half_plies(value));
                    evidence.record_and_required_reach(cells.zip(halves));
                }
                stop.check()
            })?;
        }
        Ok(())
    }
}
