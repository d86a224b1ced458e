//! The last pass, which makes the table. All processes pack it, and the leader writes it.

use std::time::{Duration, Instant};

use super::payload;
use super::sweeper::{Setup, Sweeper};
use crate::error::Result;
use crate::solve::chunks::coordinator::{PackingLimits, StretchSink};
use crate::solve::chunks::packed::{Packer, Packers, Stretch, stretches};
use crate::solve::chunks::store::{ChunkCache, Needs};
use crate::solve::sys::pipeline::pipeline;
use crate::solve::sys::trace::{Phase, TaskTime, Trace};
use crate::table::{Info, Sink, Totals, Writer};

impl Sweeper<'_> {
    /// Takes the run from wherever it is to a whole table. Only the leader writes that, and gets its header.
    pub fn solve_into(&mut self, sink: &mut dyn Sink) -> Result<Option<Info>> {
        let payload = payload::of(self.job().kind());
        payload.sweep(self)?;
        if !self.setup.coordinator.is_leader() {
            return self.pack_table(&mut |_| unreachable!("only the leader is given stretches")).map(|()| None);
        }
        let (job, cache, writing) = (self.setup.job, &self.store.cache, self.setup.trace().map(|trace| &trace.writing));
        let (mut writer, mut totals) =
            (Writer::new(sink, payload.entries_for_root(job, cache)), Totals::new(job.kind(), job.arena()));
        self.pack_table(&mut |stretch| {
            totals.merge(&stretch.totals);
            Trace::time(writing, || stretch.blocks.iter().try_for_each(|block| writer.push(block).map(drop)))
        })?;
        writer.finish(job.arena(), job.engine(), &totals).map(Some)
    }

    /// Gives the leader's `sink` every stretch of the table, in order.
    fn pack_table(&mut self, sink: &mut StretchSink) -> Result<()> {
        if self.checkpointed().is_some_and(|saved| saved != self.store.cache.completed()) {
            // A run that is long enough to have checkpoints does not risk its sweeps on a full disk.
            self.setup.run.checkpoint(self)?;
        }
        self.store.shrink();
        let Setup { job, budget, coordinator, .. } = self.setup;
        let payload = payload::of(job.kind());
        let (all, packers) = (stretches(&self.store.cache, payload.units_per_stretch()), payload.packers(job));
        let batches =
            in_batches(&self.store.cache, &all, coordinator.packing_limits(&self.store.cache, budget.threads));
        // In each round, every process packs one batch.
        let rounds = batches.len().div_ceil(coordinator.processes());
        let own = |round| *batches.get(round * coordinator.processes() + coordinator.process()).unwrap_or(&&[][..]);
        let needs = |round| Needs::of(own(round).iter().cloned().flatten().collect());
        for round in 0..rounds {
            self.stop.check()?;
            self.store.prepare(&needs(round), &needs(round + 1))?;
            let pack = |sink: &mut StretchSink| self.pack(own(round), &packers, sink);
            coordinator.collect_stretches(job, &pack, sink)?;
            self.report(Phase::Output, (round + 1) as f64 / rounds as f64);
        }
        Ok(())
    }

    /// Packs stretches that are in memory, on all threads.
    fn pack<'p>(&self, stretches: &[Stretch], packers: &Packers<'p>, sink: &mut StretchSink) -> Result<()> {
        let (cache, stop, trace) = (&self.store.cache, self.stop, self.setup.trace());
        trace.inspect(|trace| trace.start_batch(Vec::new()));
        let pack = |packer: &mut Box<dyn Packer + 'p>, index: usize| {
            stop.check()?;
            let (started, stretch) = (Instant::now(), &stretches[index]);
            let packed = packer.pack(cache, stretch.clone());
            let time = TaskTime {
                phase: Some(Phase::Output),
                chunk: stretch.start,
                solve: started.elapsed(),
                offer: Duration::ZERO,
            };
            trace.inspect(|trace| trace.add(time));
            Ok(packed)
        };
        pipeline(stretches.len(), packers, pack, sink)
    }
}

/// Splits the stretches into batches that keep within the limits, though each has at least one stretch.
fn in_batches<'s>(cache: &ChunkCache, mut stretches: &'s [Stretch], limits: PackingLimits) -> Vec<&'s [Stretch]> {
    let next = || {
        let mut bytes = 0;
        let fitting = stretches.iter().take(limits.stretches).take_while(|&stretch| {
            bytes += stretch.clone().map(|chunk| cache.bytes(chunk)).sum::<u64>();
            bytes <= limits.bytes
        });
        stretches.split_off(..fitting.count().max(1))
    };
    std::iter::from_fn(next).collect()
}
