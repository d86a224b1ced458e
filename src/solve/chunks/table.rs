//! The last pass, which makes the table. All processes pack it, and the leader writes it.

use std::time::Instant;

use super::payload;
use super::plan::budget::LEAST_GIVEN_BACK;
use super::sweeper::{Setup, Sweeper};
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::chunks::coordinator::{PackingLimits, StretchSink};
use crate::solve::chunks::packed::{Packed, Packer, Packers, Stretch, stretches};
use crate::solve::chunks::store::{ChunkCache, Needs};
use crate::solve::run::Bookmark;
use crate::solve::sys::disk::CAN_PUNCH_HOLES;
use crate::solve::sys::pipeline::pipeline;
use crate::solve::sys::trace::{Phase, TaskTime, Trace};
use crate::table::{Info, Sink, Totals, Writer};

/// The store gives back its space each time that this share of the table is written.
const GIVEN_BACK_AT_ONCE: f64 = 1.0 / 32.0;

/// The table that the leader is writing.
struct Unfinished<'a> {
    writer: Writer<'a>,
    totals: Totals,
    /// How many stretches this run has added.
    added: usize,
    /// Whether it has only some blocks of the next stretch, since a write has failed.
    is_torn: bool,
    /// Whether the store gives back the space of what the table has.
    is_vital: bool,
}

impl Unfinished<'_> {
    fn add(&mut self, stretch: &Packed) -> Result<()> {
        let pushed = stretch.blocks.iter().try_for_each(|block| self.writer.push(block).map(drop));
        pushed.inspect_err(|_| self.is_torn = true)?;
        self.totals.merge(&stretch.totals);
        self.added += 1;
        Ok(())
    }

    /// Where it is, if this run has added anything. `share` turns a share of the run's `stretches` into one of the table.
    fn bookmark(&self, stretches: &[Stretch], share: impl Fn(f64) -> f64) -> Option<Bookmark> {
        let (next, share) = (stretches[..self.added].last()?.end, share(self.added as f64 / stretches.len() as f64));
        Some(Bookmark {
            next,
            share,
            is_vital: self.is_vital,
            totals: self.totals.clone(),
            place: self.writer.place().filter(|_| !self.is_torn)?,
        })
    }
}

impl Sweeper<'_> {
    /// Takes the run from wherever it is to a whole table. Only the leader writes that, and gets its header.
    pub fn solve_into(&mut self, sink: &mut dyn Sink) -> Result<Option<Info>> {
        let (Setup { run, job, .. }, payload) = (self.setup, payload::of(self.job().kind()));
        payload.sweep(self)?;
        let (writer, totals) = match run.bookmark.clone() {
            Some(Bookmark { place, totals, .. }) => (Writer::continuing(sink, place), totals),
            None => (
                Writer::new(sink, job.arena(), payload.entries_for_root(job, &self.store.cache)),
                Totals::new(job.kind(), job.arena()),
            ),
        };
        let is_vital = run.bookmark.as_ref().is_some_and(|bookmark| bookmark.is_vital) || self.should_give_back();
        let mut table =
            run.team.is_leader().then_some(Unfinished { writer, totals, added: 0, is_torn: false, is_vital });
        self.pack_table(&mut table)?;
        table.map(|table| table.writer.finish(job.arena(), job.engine(), &table.totals)).transpose()
    }

    /// Whether the store's space is worth making the run depend on its partial file. A cluster's is on other disks.
    fn should_give_back(&self) -> bool {
        let run = self.setup.run;
        let least = run.options.hooks.least_given_back.unwrap_or(LEAST_GIVEN_BACK);
        let is_large = run.work_dir.is_some_and(|work_dir| work_dir.files.space() >= least);
        CAN_PUNCH_HOLES && is_large && run.table.is_some() && run.team.processes() == 1
    }

    /// Gives the leader's table every stretch that it lacks, in order.
    fn pack_table(&mut self, table: &mut Option<Unfinished>) -> Result<()> {
        let (Setup { run, job, budget, coordinator, .. }, trace) = (self.setup, self.setup.trace());
        if self.checkpointed().is_some_and(|saved| saved != self.store.cache.completed()) {
            // A run that is long enough to have checkpoints does not risk its sweeps on a full disk.
            run.checkpoint(self)?;
        }
        self.store.shrink();
        let (next, earlier) = run.bookmark.as_ref().map_or((0, 0.0), |bookmark| (bookmark.next, bookmark.share));
        let first = run.team.least(if run.team.is_leader() { next.into() } else { u64::MAX })? as ChunkId;
        let (payload, share) = (payload::of(job.kind()), |done: f64| earlier + (1.0 - earlier) * done);
        let least = run.options.hooks.units_per_stretch.unwrap_or(payload.units_per_stretch());
        let (all, packers) = (stretches(&self.store.cache, first, least), payload.packers(job));
        let batches =
            in_batches(&self.store.cache, &all, coordinator.packing_limits(&self.store.cache, budget.threads));
        // In each round, every process packs one batch.
        let rounds = batches.len().div_ceil(coordinator.processes());
        let own = |round| *batches.get(round * coordinator.processes() + coordinator.process()).unwrap_or(&&[][..]);
        let needs = |round| Needs::of(own(round).iter().cloned().flatten().collect());
        let mut given_back = 0.0;
        for round in 0..rounds {
            self.stop.check()?;
            self.store.prepare(&needs(round), &needs(round + 1))?;
            let pack = |sink: &mut StretchSink| self.pack(own(round), &packers, sink);
            let collected = coordinator.collect_stretches(job, &pack, &mut |stretch| {
                let table = table.as_mut().expect("only the leader is given stretches");
                Trace::time(trace.map(|trace| &trace.writing), || table.add(&stretch))
            });
            // A round that is stopped halfway has added stretches too.
            self.unsaved_bookmark = table.as_ref().and_then(|table| table.bookmark(&all, share));
            collected?;
            self.report(Phase::Output, share((round + 1) as f64 / rounds as f64));
            let now = self.unsaved_bookmark.as_ref().map(|now| (now.next, now.share, now.place.end, now.is_vital));
            match now {
                _ if round + 1 == rounds => {}
                Some((next, share, table_bytes, true)) if share >= given_back + GIVEN_BACK_AT_ONCE => {
                    run.checkpoint(self)?;
                    self.store.give_back_before(next, table_bytes);
                    given_back = share;
                }
                _ => run.checkpoint_if_due(self, true)?,
            }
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
            let time = TaskTime { phase: Some(Phase::Output), chunk: stretch.start, time: started.elapsed() };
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
