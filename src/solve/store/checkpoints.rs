//! Making checkpoints of a store, and continuing from them.
//!
//! A checkpoint is first proposed, which puts it on the disk beside the one before, and then confirmed, which
//! replaces that one. Processes that work together wait for each other in between.

use std::time::Duration;

use super::cache::ChunkCache;
use super::checkpoint_format::{Checkpoint, Record, Stamp, Unusable};
use super::files::Content;
use super::layout::Layout;
use super::spill::SpillFiles;
use super::work_dir::WorkDir;
use super::working::Store;
use crate::error::Result;
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::plan::sweep::{Completed, Sweep};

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

/// The records of all chunks whose P-positions are on the disk, as a checkpoint in this sweep has them.
fn saved_records(store: &mut Store, sweep: Sweep) -> Vec<Record> {
    let (cache, spill) = parts(store);
    let records = cache.schedule.order[..spill.layout.saved_chunks].iter().map(|&chunk| spill.layout.record(chunk));
    records.map(|record| Record { maxima: record.maxima.filter(|_| sweep != Sweep::Outcomes), ..record }).collect()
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
        let (completed, resident) = (cache.completed(), cache.resident().to_vec());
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
        let saved = parts(store).1.layout.saved_chunks;
        let before = self.confirmed.map_or(0, |confirmed| confirmed.with_losses(store.cache.schedule.order.len()));
        (saved > before).then(|| self.write(store, Completed::outcomes(saved), stamp, elapsed)).transpose()
    }

    fn write(&self, store: &mut Store, completed: Completed, stamp: Stamp, elapsed: Duration) -> Result<Proposal> {
        let checkpoint = Checkpoint { completed, elapsed, stamp, records: saved_records(store, completed.sweep) };
        self.work_dir.propose(&checkpoint.encode(self.job)).map(|()| Proposal(completed))
    }

    pub fn confirm(&mut self, store: &mut Store, Proposal(completed): Proposal) -> Result<()> {
        self.work_dir.confirm()?;
        parts(store).1.layout.confirm();
        self.confirmed = Some(completed);
        Ok(())
    }

    /// The confirmed checkpoint that an earlier run left. One of another job is an error, and a damaged one is none.
    pub fn read_confirmed(&self, store: &Store) -> Result<Option<Checkpoint>> {
        let Some(bytes) = self.work_dir.read_confirmed()? else { return Ok(None) };
        match Checkpoint::decode(&bytes, self.job, store.cache.schedule) {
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
    pub fn confirm_leftover(&self, store: &Store, is_wanted: impl Fn(Stamp) -> bool) -> Result<Option<Checkpoint>> {
        let proposed = self.work_dir.read_proposed()?;
        let proposed = proposed.and_then(|bytes| Checkpoint::decode(&bytes, self.job, store.cache.schedule).ok());
        let wanted = proposed.filter(|proposed| is_wanted(proposed.stamp));
        wanted.map(|wanted| self.work_dir.confirm().map(|()| wanted)).transpose()
    }

    /// Checks every byte that a checkpoint relies on, and takes the store to it, or to before what is damaged.
    pub fn take_up(&mut self, store: &mut Store, checkpoint: Checkpoint) -> Result<()> {
        let Checkpoint { mut completed, mut records, .. } = checkpoint;
        self.restore(store, completed, &records);
        if let Some(ordinal) = self.first_damaged(store, Content::Losses)? {
            completed = Completed::outcomes(ordinal);
            records.truncate(ordinal);
        } else if self.first_damaged(store, Content::Maxima)?.is_some() {
            // Any earlier layer may have made the offers that are lost.
            completed.chunks = 0;
        } else {
            return Ok(());
        }
        records.iter_mut().for_each(|record| record.maxima = None);
        self.restore(store, completed, &records);
        Ok(())
    }

    /// Keeps only the P-positions of the checkpoint that was just taken up.
    pub fn forget_plies(&mut self, store: &mut Store) {
        let records = saved_records(store, Sweep::Outcomes);
        self.restore(store, Completed::outcomes(records.len()), &records);
    }

    fn restore(&mut self, store: &mut Store, completed: Completed, records: &[Record]) {
        let (cache, spill) = parts(store);
        cache.restore(completed, records.iter().map(|record| record.count));
        // The old layout goes first, or the budget would have to hold both.
        spill.layout = Layout::default();
        spill.layout = Layout::new(cache, records);
        self.confirmed = Some(completed);
    }

    /// The ordinal of a chunk whose record in this file is damaged. For the P-positions, it is the earliest.
    fn first_damaged(&self, store: &mut Store, content: Content) -> Result<Option<usize>> {
        let (cache, spill) = parts(store);
        let Some(record) = spill.first_damaged(cache, content)? else { return Ok(None) };
        let (path, offset) = (spill.files.get(content).path.display(), record.bytes.start);
        self.options.notify(format!("{path} is damaged at byte {offset}, so what depends on it will be solved again"));
        Ok(cache.schedule.order.iter().position(|&chunk| chunk == record.chunk))
    }
}
