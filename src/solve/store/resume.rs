//! Making checkpoints, and continuing from them.

use std::time::{Duration, Instant};

use super::checkpoint::{Checkpoint, Record, Stage, Unusable};
use super::files::Part;
use super::{Store, Values};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::Event;

impl Store<'_> {
    /// Makes all that is done so far survive a crash, if there is a disk, and says how far that is.
    ///
    /// The maxima may also hold offers from chunks that are not done. Those will be made again, and a
    /// repeated offer changes nothing.
    pub fn checkpoint(&mut self, elapsed: Duration) -> Result<Option<Stage>> {
        if self.files.is_none() {
            return Ok(None);
        }
        self.save_losses()?;
        self.save_maxima(&self.resident.clone())?;
        self.commit(self.stage, elapsed)
    }

    /// The same for a run that has been asked to stop: as much as can be saved in the time given.
    pub fn last_checkpoint(&mut self, elapsed: Duration, time: Duration) -> Result<Option<Stage>> {
        self.stop_after = Some(Instant::now() + time);
        let stage = match self.checkpoint(elapsed) {
            Err(Error::Stopped { .. }) => {
                Stage { turn: self.files.as_ref().map_or(0, |files| files.saved), ..Stage::START }
            }
            finished => return finished,
        };
        // The P-positions that were written are a checkpoint of sweep 1, but must not replace a later one.
        let is_progress = self.committed.is_none_or(|old| old.sweep == 1 && old.turn < stage.turn);
        if is_progress && stage.turn > 0 { self.commit(stage, elapsed) } else { Ok(None) }
    }

    fn commit(&mut self, stage: Stage, elapsed: Duration) -> Result<Option<Stage>> {
        let Some(files) = &self.files else { return Ok(None) };
        let record = |&chunk: &ChunkId| {
            let record = self.slots[chunk as usize].record;
            Record { maxima: record.maxima.filter(|_| stage.sweep == 2), ..record }
        };
        let records = self.schedule.order[..files.saved].iter().map(record).collect();
        files.work.commit(&Checkpoint { stage, elapsed, records }.encode(self.job))?;
        for slot in &mut self.slots {
            slot.committed_side = slot.record.maxima.map(|saved| saved.side);
        }
        self.committed = Some(stage);
        Ok(self.committed)
    }

    /// Takes up the checkpoint, if there is one, and gives the time that its runs took.
    ///
    /// Every byte that it relies on is checked first, and what is damaged is left to be solved again.
    pub fn resume(&mut self) -> Result<Option<Duration>> {
        let Some(work) = self.files.as_ref().map(|files| files.work) else { return Ok(None) };
        let Some(bytes) = work.read_checkpoint()? else { return Ok(None) };
        let checkpoint = match Checkpoint::decode(&bytes, self.job, &self.schedule) {
            Ok(checkpoint) => checkpoint,
            Err(Unusable::Foreign(difference)) => {
                let problem = format!(
                    "its checkpoint {difference}; finish that run, delete the directory, or choose another with --work-dir"
                );
                return Err(Error::Checkpoint { path: work.dir.clone(), problem });
            }
            Err(Unusable::Damaged) => {
                self.notice(format!("the checkpoint in {} is damaged, so the run starts again", work.dir.display()));
                return Ok(None);
            }
        };
        let (mut stage, mut records) = (checkpoint.stage, checkpoint.records);
        self.restore(stage, &records);
        if let Some(turn) = self.first_damaged(Part::Losses)? {
            stage = Stage { turn, ..Stage::START };
            records.truncate(turn);
        } else if self.first_damaged(Part::Maxima)?.is_some() {
            // Any earlier layer may have made the offers that are lost.
            stage.turn = 0;
        } else {
            return Ok(Some(checkpoint.elapsed));
        }
        records.iter_mut().for_each(|record| record.maxima = None);
        self.restore(stage, &records);
        Ok(Some(checkpoint.elapsed))
    }

    fn restore(&mut self, stage: Stage, records: &[Record]) {
        self.slots.fill_with(Default::default);
        (self.stage, self.committed) = (stage, Some(stage));
        let mut end = 0;
        for (turn, (&chunk, &record)) in self.schedule.order.iter().zip(records).enumerate() {
            let slot = &mut self.slots[chunk as usize];
            (slot.record, slot.losses_at) = (record, end);
            slot.committed_side = record.maxima.map(|saved| saved.side);
            slot.plies = (stage.sweep == 2 && turn < stage.turn).then(Values::default);
            end += u64::from(record.losses_len);
        }
        self.place_maxima();
        if let Some(files) = &mut self.files {
            (files.saved, files.losses_end) = (records.len(), end);
        }
    }

    /// The turn of a chunk that has this part damaged, with none before it if the part is its P-positions.
    fn first_damaged(&self, part: Part) -> Result<Option<usize>> {
        let solved: &[ChunkId] = &self.schedule.order[..self.solved()];
        let records = self.locate(part, solved);
        let intact = self.read(part, &records, |_, _| Some(()))?;
        let Some((record, _)) = records.iter().zip(intact).find(|(_, intact)| intact.is_none()) else {
            return Ok(None);
        };
        let (path, offset) = (self.file(part).path.display(), record.bytes.start);
        self.notice(format!("{path} is damaged at byte {offset}, so what depends on it will be solved again"));
        Ok(solved.iter().position(|&chunk| chunk == record.chunk))
    }

    fn notice(&self, text: String) {
        (self.options.on_event)(Event::Notice(text));
    }
}
