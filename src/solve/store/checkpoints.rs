//! Making checkpoints of a store, and continuing from them.
//!
//! A checkpoint is first proposed, which puts it on the disk beside the one before, and then confirmed, which
//! replaces that one. Processes that work together wait for each other in between.

use std::time::Duration;

use super::cache::ChunkCache;
use super::checkpoint_format::{self, Checkpoint, Extent, Record, STRIP_VERSION, Stamp, Unusable};
use super::files::{ByContent, Content};
use super::layout::Located;
use super::spill::SpillFiles;
use super::work_dir::WorkDir;
use super::working::Store;
use crate::error::Result;
use crate::index::Reach;
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::plan::sweep::{Completed, Sweep};

/// Records are checked this many at a time, so that the list of their places stays small.
const RECORDS_PER_CHECK: usize = 1 << 14;

pub struct Checkpoints<'a> {
    pub work_dir: &'a WorkDir,
    pub options: &'a SolveOptions,
    job: &'a Job,
    /// How far the last confirmed checkpoint goes.
    confirmed: Option<Completed>,
}

/// How far a checkpoint goes that is on the disk but not yet confirmed.
#[must_use]
pub struct Proposal(Completed);

fn parts<'s, 'a>(store: &'s mut Store<'a>) -> (&'s mut ChunkCache<'a>, &'s mut SpillFiles<'a>) {
    (&mut store.cache, store.spill.as_mut().expect("a store with a work directory has spill files"))
}

/// The records of the chunks whose P-positions are on the disk, as a checkpoint that goes this far has them.
fn saved_records<'s>(store: &'s mut Store, completed: Completed) -> impl ExactSizeIterator<Item = Record> + Clone + 's {
    let (cache, spill) = parts(store);
    let (cache, spill) = (&*cache, &*spill);
    cache.schedule.order[..spill.saved[Content::Losses]].iter().enumerate().map(move |(ordinal, &chunk)| {
        let extents = ByContent::new(|content| spill.layouts[content].extent(chunk));
        let is_done = ordinal < completed.chunks;
        let record = Record { chunk, count: cache.count(chunk) as u32, extents, is_done, reach: cache.reach(chunk) };
        if completed.sweep == Sweep::Outcomes { without_plies(record) } else { record }
    })
}

fn without_plies(record: Record) -> Record {
    Record { extents: ByContent([record.extents[Content::Losses], Extent::NONE]), reach: Reach::ALL, ..record }
}

impl<'a> Checkpoints<'a> {
    pub fn new(work_dir: &'a WorkDir, job: &'a Job, options: &'a SolveOptions) -> Self {
        Self { work_dir, options, job, confirmed: None }
    }

    pub fn confirmed(&self) -> Option<Completed> {
        self.confirmed
    }

    /// Saves all that is done so far, and proposes a checkpoint of it.
    ///
    /// The maxima may also hold offers from chunks that are not done. Those will be made again, and a repeated offer
    /// changes nothing.
    pub fn propose(&self, store: &mut Store, stamp: Stamp, elapsed: Duration) -> Result<Proposal> {
        let (cache, spill) = parts(store);
        let (completed, resident) = (cache.completed(), cache.resident().collect::<Vec<_>>());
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
        let saved = parts(store).1.saved[Content::Losses];
        let before = self.confirmed.map_or(0, |confirmed| confirmed.with_losses(store.cache.schedule.order.len()));
        (saved > before).then(|| self.write(store, Completed::outcomes(saved), stamp, elapsed)).transpose()
    }

    fn write(&self, store: &mut Store, completed: Completed, stamp: Stamp, elapsed: Duration) -> Result<Proposal> {
        let bytes =
            checkpoint_format::encode(self.job, completed.sweep, elapsed, stamp, saved_records(store, completed));
        parts(store).1.layouts.0.iter_mut().for_each(|layout| layout.space.hold(true));
        self.work_dir.propose(&bytes).map(|()| Proposal(completed))
    }

    pub fn confirm(&mut self, store: &mut Store, Proposal(completed): Proposal) -> Result<()> {
        self.work_dir.confirm()?;
        parts(store).1.layouts.0.iter_mut().for_each(|layout| layout.space.hold(false));
        self.confirmed = Some(completed);
        Ok(())
    }

    /// The confirmed checkpoint that an earlier run left. One of another job is an error, and a damaged one is none.
    pub fn read_confirmed(&self) -> Result<Option<Checkpoint>> {
        // This comes first, since a strip's checkpoint may not fit the memory budget.
        if WorkDir::checkpoint_version(&self.work_dir.path) == Some(STRIP_VERSION) {
            return Err(self.work_dir.refusal("is of a strip, solved for outcomes only and with no cut"));
        }
        let Some(bytes) = self.work_dir.read_confirmed()? else { return Ok(None) };
        match Checkpoint::decode(&bytes, self.job) {
            Ok(checkpoint) => Ok(Some(checkpoint)),
            Err(Unusable::Foreign(difference)) => Err(self.work_dir.refusal(&difference)),
            Err(Unusable::Damaged) => {
                let dir = self.work_dir.path.display();
                self.options.notify(format!("the checkpoint in {dir} is damaged, so it is not used"));
                Ok(None)
            }
        }
    }

    /// If an earlier run proposed a checkpoint with a stamp that is wanted, confirms it and gives it.
    #[cfg(feature = "commands")]
    pub fn confirm_leftover(&self, is_wanted: impl Fn(Stamp) -> bool) -> Result<Option<Checkpoint>> {
        let proposed = self.work_dir.read_proposed()?;
        let proposed = proposed.and_then(|bytes| Checkpoint::decode(&bytes, self.job).ok());
        let wanted = proposed.filter(|proposed| is_wanted(proposed.stamp));
        wanted.map(|wanted| self.work_dir.confirm().map(|()| wanted)).transpose()
    }

    /// Checks every byte that a checkpoint relies on, and takes the store to it, or to before what is damaged.
    ///
    /// Only the chunks that come first in the cache's schedule are taken as done, so that should continue the checkpoint.
    pub fn take_up(&mut self, store: &mut Store, checkpoint: Checkpoint) -> Result<()> {
        let order = store.cache.schedule.order.clone();
        let is_done = checkpoint.done_chunks(order.len());
        let chunks = order.iter().take_while(|&&chunk| is_done[chunk as usize]).count();
        let mut completed = Completed { sweep: checkpoint.sweep, chunks };
        let mut ordinals = vec![0u32; order.len()];
        order.iter().zip(0..).for_each(|(&chunk, ordinal)| ordinals[chunk as usize] = ordinal);
        let mut records = checkpoint.records;
        records.sort_unstable_by_key(|record| ordinals[record.chunk as usize]);
        records.truncate(completed.with_losses(order.len()));

        if let Some(ordinal) = self.first_damaged(store, Content::Losses, &records)? {
            completed = Completed::outcomes(ordinal);
            records.truncate(ordinal);
        } else if self.first_damaged(store, Content::Maxima, &records)?.is_some() {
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

    /// Keeps only the P-positions of the checkpoint that was just taken up.
    #[cfg(feature = "commands")]
    pub fn forget_plies(&mut self, store: &mut Store) {
        let completed = Completed::outcomes(store.cache.chunks_with_losses());
        let records: Vec<Record> = saved_records(store, completed).collect();
        self.restore(store, completed, &records);
    }

    fn restore(&mut self, store: &mut Store, completed: Completed, records: &[Record]) {
        let (cache, spill) = parts(store);
        cache.restore(completed, records.iter().map(|record| (record.chunk, record.count, record.reach)));
        spill.saved = ByContent([cache.chunks_with_losses(), completed.with_plies()]);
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

    /// The index of the first of these records that is damaged in this file.
    fn first_damaged(&self, store: &mut Store, content: Content, records: &[Record]) -> Result<Option<usize>> {
        let spill = parts(store).1;
        for (first, records) in (0..).step_by(RECORDS_PER_CHECK).zip(records.chunks(RECORDS_PER_CHECK)) {
            let extents = records.iter().map(|record| record.extents[content]);
            if let Some(Located { index, extent }) = spill.first_damaged(content, extents)? {
                let (path, offset) = (spill.files.get(content).path.display(), extent.offset);
                self.options
                    .notify(format!("{path} is damaged at byte {offset}, so what depends on it will be solved again"));
                return Ok(Some(first + index));
            }
        }
        Ok(None)
    }
}
