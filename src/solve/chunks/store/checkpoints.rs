//! Making checkpoints of a store, and continuing from them.
//!
//! A checkpoint is first proposed, which puts it on the disk beside the one before, and then confirmed, which
//! replaces that one. Processes that work together wait for each other in between.

use std::time::Duration;

use super::checkpoint_format;
use super::checkpoint_format::{Checkpoint, Extent, Record, Stamp, Standing, Unusable};
use super::working::Store;
use crate::error::Result;
use crate::index::{ChunkId, Reach};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::options::SolveOptions;
use crate::solve::run::{ByContent, Content, Run, StoreFiles, WorkDir};

/// Records are checked this many at a time, between looks at the clock.
const RECORDS_PER_CHECK: usize = 1 << 10;

pub struct Checkpoints<'a> {
    pub work_dir: &'a WorkDir,
    pub options: &'a SolveOptions,
    pub job: &'a Job,
    /// How far the last confirmed checkpoint goes.
    confirmed: Option<Completed>,
    /// The chunks before this one are in the table, and the store may have given their space back.
    given_back: ChunkId,
}

/// How far a checkpoint goes that is on the disk but not yet confirmed.
#[must_use]
pub struct Proposal(Completed);

/// The records of this process's chunks, as a checkpoint that goes this far has them.
fn saved_records<'s>(store: &'s mut Store, completed: Completed) -> impl Iterator<Item = Record> + Clone + 's {
    let (cache, spill) = store.parts();
    let (cache, spill, order) = (&*cache, &*spill, &cache.schedule.order);
    let known = order[..completed.with_findings(order.len())].iter().enumerate();
    known.filter(|&(_, &chunk)| cache.is_own(chunk)).map(move |(ordinal, &chunk)| {
        let extents = ByContent::new(|content| spill.layouts[content].extent(chunk));
        let is_done = ordinal < completed.chunks;
        let record = Record { chunk, units: cache.units(chunk) as u32, extents, is_done, reach: cache.reach(chunk) };
        if completed.sweep == Sweep::First { without_plies(record) } else { record }
    })
}

fn without_plies(record: Record) -> Record {
    Record { extents: ByContent([record.extents[Content::Findings], Extent::NONE]), reach: Reach::ALL, ..record }
}

impl<'a> Checkpoints<'a> {
    pub fn new(work_dir: &'a WorkDir, job: &'a Job, run: &Run<'a>) -> Self {
        let given_back = run.bookmark.as_ref().filter(|bookmark| bookmark.is_vital).map_or(0, |bookmark| bookmark.next);
        Self { work_dir, options: run.options, job, confirmed: None, given_back }
    }

    pub fn confirmed(&self) -> Option<Completed> {
        self.confirmed
    }

    /// Saves all that is done so far, and proposes a checkpoint of it.
    ///
    /// The maxima may also hold offers from chunks that are not done. Those will be made again, and a repeated offer
    /// changes nothing.
    pub fn propose(&self, store: &mut Store, stamp: Stamp, elapsed: Duration) -> Result<Proposal> {
        let (cache, spill) = store.parts();
        let (completed, resident) = (cache.completed(), cache.residents().to_vec());
        spill.save(cache, &resident)?;
        self.write(store, completed, stamp, elapsed)
    }

    /// Proposes a checkpoint of sweep 1 from the P-positions that are on the disk already, unless the last has more.
    pub fn propose_without_saving(
        &self,
        store: &mut Store,
        stamp: Stamp,
        elapsed: Duration,
    ) -> Result<Option<Proposal>> {
        let saved = store.parts().1.saved[Content::Findings];
        let before = self.confirmed.map_or(0, |confirmed| confirmed.with_findings(store.cache.schedule.order.len()));
        (saved > before).then(|| self.write(store, Completed::in_first_sweep(saved), stamp, elapsed)).transpose()
    }

    fn write(&self, store: &mut Store, completed: Completed, stamp: Stamp, elapsed: Duration) -> Result<Proposal> {
        let schedule = &store.cache.schedule;
        let left = schedule.chunks(completed.chunks..schedule.order.len()).map(|chunk| u64::from(chunk.positions));
        let standing = (stamp.processes > 1)
            .then(|| Standing { layers_done: schedule.layers_done(completed.chunks), positions_left: left.sum() });
        let records = saved_records(store, completed);
        let bytes = checkpoint_format::encode(self.job, completed.sweep, elapsed, (stamp, standing), records);
        store.parts().1.layouts.0.iter_mut().for_each(|layout| layout.space.hold(true));
        self.work_dir.propose(|file, start| file.write_at(start, &bytes)).map(|()| Proposal(completed))
    }

    pub fn confirm(&mut self, store: &mut Store, Proposal(completed): Proposal) -> Result<()> {
        self.work_dir.confirm()?;
        store.parts().1.layouts.0.iter_mut().for_each(|layout| layout.space.hold(false));
        self.work_dir.forget_damage();
        self.confirmed = Some(completed);
        Ok(())
    }

    /// The confirmed checkpoint that an earlier run left in a directory, unless it is damaged.
    pub fn read_confirmed(&self, dir: &WorkDir) -> Result<Option<Checkpoint>> {
        dir.load_confirmed(|file| match Checkpoint::decode(&file.read_state()?, self.job) {
            Err(Unusable::OtherByteOrder) => Err(dir.refusal("is from a processor with another byte order")),
            decoded => Ok(decoded.ok()),
        })
    }

    /// If an earlier run proposed a checkpoint in a directory with a stamp that is wanted, confirms it and gives it.
    pub fn confirm_leftover(&self, dir: &WorkDir, is_wanted: impl Fn(Stamp) -> bool) -> Result<Option<Checkpoint>> {
        let proposed = dir.read_proposed()?.and_then(|bytes| Checkpoint::decode(&bytes, self.job).ok());
        let wanted = proposed.filter(|proposed| is_wanted(proposed.stamp));
        wanted.map(|wanted| dir.confirm().map(|()| wanted)).transpose()
    }

    /// Checks the bytes that a checkpoint relies on, and takes the store to it, or to before what is damaged.
    ///
    /// Only the chunks that come first in the cache's schedule are taken as done, so that should continue the checkpoint.
    pub fn take_up(&mut self, store: &mut Store, checkpoint: Checkpoint) -> Result<()> {
        let order = store.cache.schedule.order.clone();
        let is_done = checkpoint.done_chunks(order.len());
        let chunks = order.iter().take_while(|&&chunk| is_done[chunk as usize]).count();
        let mut completed = Completed { sweep: checkpoint.sweep, chunks };
        let mut records = checkpoint.records;
        records.sort_unstable_by_key(|record| store.cache.schedule.ordinal(record.chunk));
        records.truncate(completed.with_findings(order.len()));

        let files = &self.work_dir.files;
        if self.given_back > 0 && chunks == order.len() && (completed.sweep != Sweep::First) == self.job.has_plies() {
            let left: Vec<Record> = records.iter().copied().filter(|record| record.chunk >= self.given_back).collect();
            let mut is_whole = |content| self.damaged(store, files, content, &left).map(|damaged| damaged.is_empty());
            if is_whole(Content::Findings)? && is_whole(Content::Maxima)? {
                self.restore(store, completed, &records);
                return Ok(());
            }
        }
        if let Some(&ordinal) = self.damaged(store, files, Content::Findings, &records)?.first() {
            completed = Completed::in_first_sweep(ordinal);
            records.truncate(ordinal);
        } else if !self.damaged(store, files, Content::Maxima, &records)?.is_empty() {
            // Any earlier chunk may have made the offers that are lost.
            completed.chunks = 0;
        } else {
            self.restore(store, completed, &records);
            return Ok(());
        }
        records.iter_mut().for_each(|record| *record = without_plies(*record));
        self.restore(store, completed, &records);
        Ok(())
    }

    /// Keeps these records from being overwritten until the next checkpoint, though the store does not use them.
    pub fn protect(&self, store: &mut Store, records: &[Record]) {
        for content in Content::ALL {
            let space = &mut store.parts().1.layouts[content].space;
            records.iter().for_each(|record| space.take(record.extents[content].bytes()));
            space.hold(true);
            records.iter().for_each(|record| space.release(record.extents[content].bytes()));
        }
    }

    /// Takes the store to a point, given a record for each chunk whose P-positions are known by then.
    pub fn restore(&mut self, store: &mut Store, completed: Completed, records: &[Record]) {
        let (cache, spill) = store.parts();
        cache.restore(completed, records.iter().map(|record| (record.chunk, record.units, record.reach)));
        spill.saved = ByContent([cache.chunks_with_findings(), completed.with_plies()]);
        for content in Content::ALL {
            let layout = &mut spill.layouts[content];
            layout.clear();
            for &Record { chunk, extents, .. } in records {
                layout.space.take(extents[content].bytes());
                layout.replace(chunk, extents[content]);
            }
            layout.space.hold(true);
        }
        self.confirmed = Some(completed);
    }

    /// The indices of those of these records that are damaged in one of the files.
    ///
    /// A run with a deadline checks only what it has time to spare for. Any record is checked again when it is read.
    pub fn damaged(
        &self,
        store: &mut Store,
        files: &StoreFiles,
        content: Content,
        records: &[Record],
    ) -> Result<Vec<usize>> {
        let (spill, file, mut damaged) = (store.parts().1, files.get(content), Vec::new());
        let is_thorough = self.work_dir.is_known_damaged();
        for (first, records) in (0..).step_by(RECORDS_PER_CHECK).zip(records.chunks(RECORDS_PER_CHECK)) {
            if !is_thorough && (self.options.hooks.has_no_time_to_spare || !spill.stop.has_time_to_spare()) {
                break;
            }
            let extents: Vec<Extent> = records.iter().map(|record| record.extents[content]).collect();
            let intact = spill.read((file, None), &extents, |_, _| Some(()))?;
            let is_damaged = |&index: &usize| extents[index].len > 0 && intact[index].is_none();
            damaged.extend((0..extents.len()).filter(is_damaged).map(|index| first + index));
        }
        if let Some(&first) = damaged.first() {
            let (path, offset) = (file.path.display(), records[first].extents[content].offset);
            self.options
                .notify(format!("{path} is damaged at byte {offset}, so what depends on it will be solved again"));
        }
        Ok(damaged)
    }
}
