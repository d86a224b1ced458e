//! The last pass, which makes the table. On a cluster all ranks pack it, and rank 0 writes it.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::Run;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::cluster::parcel;
use crate::solve::pack::packer::{Packed, Packer, STRETCHES_PER_PARCEL, stretches};
use crate::solve::store::Needs;
use crate::solve::sys::pipeline::pipeline;
use crate::solve::sys::trace::{TaskTime, Trace};
use crate::table::{Info, Sink, Totals, Writer};

/// The most stretches a thread in a batch, on one machine.
const STRETCHES_PER_BATCH: usize = 256;

type Stretch = Range<ChunkId>;

impl Run<'_> {
    pub(super) fn write_table(&mut self, sink: &mut dyn Sink) -> Result<Info> {
        let (job, writing) = (self.job, self.options.hooks.trace.as_ref().map(|trace| &trace.writing));
        let mut writer = Writer::new(sink, self.store.total_losses());
        let mut totals = Totals::new(job.kind, job.arena);
        self.pack_table(|stretch| {
            totals.merge(&stretch.totals);
            Trace::time(writing, || stretch.blocks.iter().try_for_each(|block| writer.push(block)))
        })?;
        writer.finish(job.arena, job.staircase.chunk_limit(), &totals)
    }

    /// Shows `take` every stretch in order, unless this is a later rank than 0.
    pub(super) fn pack_table(&mut self, mut take: impl FnMut(Packed) -> Result<()> + Send) -> Result<()> {
        if self.store.committed().is_some_and(|saved| saved != self.store.stage()) {
            // A run that is long enough to have checkpoints does not risk its sweeps on a full disk.
            self.checkpoint()?;
        }
        let (all, empty) = (stretches(self.job, &self.store), Totals::new(self.job.kind, self.job.arena));
        let batches = self.batches(&all);
        let (rank, ranks) = self.member.map_or((0, 1), |member| (member.cluster.rank(), member.cluster.ranks()));
        // In each lap, every rank packs one batch.
        let (laps, mine) = (batches.len().div_ceil(ranks), |lap| *batches.get(lap * ranks + rank).unwrap_or(&&[][..]));
        for lap in 0..laps {
            self.store.check_stop()?;
            let needs = |lap| Needs { chunks: mine(lap).iter().cloned().flatten().collect(), fresh: 0 };
            self.store.prepare(&needs(lap), &needs(lap + 1))?;
            if let Some(member) = self.member {
                let mut parcel = Vec::new();
                self.pack(mine(lap), |stretch| {
                    parcel::put_stretch(&mut parcel, &stretch);
                    Ok(())
                })?;
                member.cluster.to_first(&parcel, |rank, parcel| {
                    let stretches =
                        parcel::stretches(parcel, &empty).ok_or_else(|| member.cluster.out_of_step(rank))?;
                    stretches.into_iter().try_for_each(&mut take)
                })?;
            } else {
                self.pack(mine(lap), &mut take)?;
            }
            self.report(2, (lap + 1) as f64 / laps as f64);
        }
        Ok(())
    }

    /// Splits the stretches into as many as the cache can serve at once.
    fn batches<'s>(&self, mut stretches: &'s [Stretch]) -> Vec<&'s [Stretch]> {
        let (most, room) = match self.member {
            Some(member) => (STRETCHES_PER_PARCEL * member.threads, member.room),
            None => (STRETCHES_PER_BATCH * self.budget.threads, self.store.batch_room()),
        };
        let next = || {
            let mut bytes = 0;
            let fitting = stretches.iter().take(most).take_while(|&stretch| {
                bytes += stretch.clone().map(|chunk| self.store.bytes(chunk)).sum::<u64>();
                bytes <= room
            });
            stretches.split_off(..fitting.count().max(1))
        };
        std::iter::from_fn(next).collect()
    }

    /// Packs stretches that are in memory, on all threads.
    fn pack(&self, stretches: &[Stretch], take: impl FnMut(Packed) -> Result<()> + Send) -> Result<()> {
        let trace = self.options.hooks.trace.as_deref();
        trace.inspect(|trace| trace.start_batch());
        let pack = |packer: &mut Packer, place: usize| {
            self.store.check_stop()?;
            let (started, stretch) = (Instant::now(), &stretches[place]);
            let packed = packer.pack(&self.store, stretch.clone());
            let time = TaskTime { sweep: None, chunk: stretch.start, solve: started.elapsed(), offer: Duration::ZERO };
            trace.inspect(|trace| trace.add(time));
            Ok(packed)
        };
        pipeline(stretches.len(), || Packer::new(self.job), pack, take)
    }
}
