//! Making checkpoints, and continuing from them.

use std::time::Duration;

use super::checkpoint::{Checkpoint, Record, Stage, Stamp, Unusable};
use super::files::Content;
use super::work_dir::{WorkDir, foreign};
use super::{Store, Values};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::options::Event;

impl Store<'_> {
    /// Makes all that is done so far survive a crash, if there is a disk, and says how far that is.
    ///
    /// The maxima may also hold offers from chunks that are not done. Those will be made again, and a
    /// repeated offer changes nothing.
    pub fn checkpoint(&mut self, elapsed: Duration) -> Result<Option<Stage>> {
        if self.files.is_none() {
            return Ok(None);
        }
        self.save()?;
        self.commit(self.stage, elapsed)
    }

    fn save(&mut self) -> Result<()> {
        self.save_losses()?;
        self.save_maxima(&self.resident.clone())
    }

    /// Lets a run that has been asked to stop go on saving for this long.
    pub fn allow_saving(&mut self, time: Duration) {
        self.stop.allow_saving(time);
    }

    /// A checkpoint of as much as can be saved in that time.
    pub fn last_checkpoint(&mut self, elapsed: Duration) -> Result<Option<Stage>> {
        let stage = match self.checkpoint(elapsed) {
            Err(Error::Stopped { .. }) => {
                Stage { ordinal: self.files.as_ref().map_or(0, |files| files.saved), ..Stage::START }
            }
            finished => return finished,
        };
        // The P-positions that were written are a checkpoint of sweep 1, but must not replace a later one.
        let is_progress = self.committed.is_none_or(|old| old.sweep == 1 && old.ordinal < stage.ordinal);
        if is_progress && stage.ordinal > 0 { self.commit(stage, elapsed) } else { Ok(None) }
    }

    fn commit(&mut self, stage: Stage, elapsed: Duration) -> Result<Option<Stage>> {
        self.write_checkpoint(stage, elapsed)?;
        self.rely_on(stage).map(Some)
    }

    fn write_checkpoint(&self, stage: Stage, elapsed: Duration) -> Result<()> {
        let record = |&chunk: &ChunkId| {
            let record = self.slots[chunk as usize].record;
            Record { maxima: record.maxima.filter(|_| stage.sweep == 2), ..record }
        };
        let records = self.schedule.order[..self.files().saved].iter().map(record).collect();
        self.work().propose(&Checkpoint { stage, elapsed, stamp: self.stamp, records }.encode(self.job))
    }

    fn rely_on(&mut self, stage: Stage) -> Result<Stage> {
        self.work().confirm()?;
        for slot in &mut self.slots {
            slot.committed_side = slot.record.maxima.map(|saved| saved.side);
        }
        self.committed = Some(stage);
        Ok(stage)
    }

    /// Has this rank's checkpoints follow on from this stamp.
    pub fn stamp_with(&mut self, stamp: Stamp) {
        self.stamp = stamp;
    }

    /// Puts this rank's part of a checkpoint on the disk, beside the one before.
    pub fn propose(&mut self, elapsed: Duration) -> Result<()> {
        self.stamp.number += 1;
        self.save()?;
        self.write_checkpoint(self.stage, elapsed)
    }

    /// Has the part that was just proposed replace the one before.
    pub fn confirm(&mut self) -> Result<Stage> {
        self.rely_on(self.stage)
    }

    /// Takes up the checkpoint of a run on one machine, if there is one, and gives the time that its runs took.
    pub fn resume(&mut self) -> Result<Option<Duration>> {
        let Some(checkpoint) = self.read_confirmed()? else { return Ok(None) };
        let (elapsed, Stamp { rank, ranks, .. }) = (checkpoint.elapsed, checkpoint.stamp);
        if ranks > 1 {
            // It lacks the other ranks' offers.
            return Err(foreign(
                &self.work().dir,
                &format!("is rank {rank}'s part of a run with --cluster on {ranks} ranks"),
            ));
        }
        self.take_up(checkpoint).map(|()| Some(elapsed))
    }

    pub fn read_confirmed(&self) -> Result<Option<Checkpoint>> {
        let Some(work) = self.files.as_ref().map(|files| files.work) else { return Ok(None) };
        match work.read_confirmed()?.map(|bytes| Checkpoint::decode(&bytes, self.job, &self.schedule)).transpose() {
            Ok(checkpoint) => Ok(checkpoint),
            Err(Unusable::Foreign(difference)) => Err(foreign(&work.dir, &difference)),
            Err(Unusable::Damaged) => {
                self.notice(format!("the checkpoint in {} is damaged, so it is not used", work.dir.display()));
                Ok(None)
            }
        }
    }

    /// If a part was proposed whose stamp is wanted, confirms it and gives it.
    pub fn confirm_proposed(&self, is_wanted: impl Fn(Stamp) -> bool) -> Result<Option<Checkpoint>> {
        let proposed = self.work().read_proposed()?;
        let proposed = proposed.and_then(|bytes| Checkpoint::decode(&bytes, self.job, &self.schedule).ok());
        let wanted = proposed.filter(|proposed| is_wanted(proposed.stamp));
        wanted.map(|wanted| self.work().confirm().map(|()| wanted)).transpose()
    }

    /// Checks every byte that a checkpoint relies on, and goes to its stage, or to before what is damaged.
    pub fn take_up(&mut self, Checkpoint { mut stage, mut records, .. }: Checkpoint) -> Result<()> {
        self.restore(stage, &records);
        if let Some(ordinal) = self.first_damaged(Content::Losses)? {
            stage = Stage { ordinal, ..Stage::START };
            records.truncate(ordinal);
        } else if self.first_damaged(Content::Maxima)?.is_some() {
            // Any earlier layer may have made the offers that are lost.
            stage.ordinal = 0;
        } else {
            return Ok(());
        }
        records.iter_mut().for_each(|record| record.maxima = None);
        self.restore(stage, &records);
        Ok(())
    }

    /// Keeps only the P-positions of the checkpoint that was just taken up.
    pub fn forget_plies(&mut self) {
        let record = |&chunk: &ChunkId| Record { maxima: None, ..self.slots[chunk as usize].record };
        let records: Vec<Record> = self.schedule.order[..self.solved()].iter().map(record).collect();
        self.restore(Stage { ordinal: records.len(), ..Stage::START }, &records);
    }

    fn work(&self) -> &WorkDir {
        self.files().work
    }

    fn restore(&mut self, stage: Stage, records: &[Record]) {
        self.slots.fill_with(Default::default);
        (self.stage, self.committed) = (stage, Some(stage));
        let mut end = 0;
        for (ordinal, (&chunk, &record)) in self.schedule.order.iter().zip(records).enumerate() {
            let slot = &mut self.slots[chunk as usize];
            (slot.record, slot.losses_at) = (record, end);
            slot.committed_side = record.maxima.map(|saved| saved.side);
            slot.plies = (stage.sweep == 2 && ordinal < stage.ordinal).then(Values::default);
            end += u64::from(record.losses_len);
        }
        self.place_maxima();
        if let Some(files) = &mut self.files {
            (files.saved, files.losses_end) = (records.len(), end);
        }
    }

    /// The turn of a chunk whose record in this file is damaged. For the P-positions, it is the earliest.
    fn first_damaged(&self, content: Content) -> Result<Option<usize>> {
        let solved: &[ChunkId] = &self.schedule.order[..self.solved()];
        let records = self.locate(content, solved);
        let intact = self.read(content, &records, |_, _| Some(()))?;
        let Some((record, _)) = records.iter().zip(intact).find(|(_, intact)| intact.is_none()) else {
            return Ok(None);
        };
        let (path, offset) = (self.file(content).path.display(), record.bytes.start);
        self.notice(format!("{path} is damaged at byte {offset}, so what depends on it will be solved again"));
        Ok(solved.iter().position(|&chunk| chunk == record.chunk))
    }

    pub fn notice(&self, text: String) {
        (self.options.on_event)(Event::Notice(text));
    }
}
