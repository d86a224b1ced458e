//! Moving chunks to and from the disk.

use std::ops::Range;

use rayon::prelude::*;

use super::Store;
use super::checkpoint::SavedMaxima;
use super::files::{BLOCK, Content, Files, Located, extents, padded};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::sys::disk::DiskFile;
use crate::solve::sys::pipeline::pipeline;
use crate::table::{check_crc, gaps};

/// How many P-positions are compressed and written at a time.
const LOSSES_PER_WRITE: usize = 1 << 16;

impl<'a> Store<'a> {
    pub(super) fn files(&self) -> &Files<'a> {
        self.files.as_ref().expect("a store without files never fills")
    }

    pub(super) fn file(&self, content: Content) -> &'a DiskFile {
        if content == Content::Losses { &self.files().work.losses } else { &self.files().work.maxima }
    }

    fn maxima_len(&self, chunk: ChunkId) -> u64 {
        (self.count(chunk) * self.stage.value_bytes()) as u64
    }

    /// Gives each chunk's maxima their places, in the order of work.
    pub(super) fn place_maxima(&mut self) {
        let mut end: u64 = 0;
        for &chunk in &self.schedule.order {
            let len = padded(self.maxima_len(chunk));
            let start = if len >= BLOCK { end.next_multiple_of(BLOCK) } else { end };
            (self.slots[chunk as usize].maxima_at, end) = (start, start + len);
        }
        if let Some(files) = &mut self.files {
            files.side_len = end.next_multiple_of(BLOCK);
        }
    }

    /// The records that a file has of these chunks, in file order.
    pub(super) fn locate(&self, content: Content, chunks: &[ChunkId]) -> Vec<Located> {
        let locate = |&chunk: &ChunkId| {
            let slot = &self.slots[chunk as usize];
            let (start, len, crc) = match content {
                Content::Losses => (slot.losses_at, slot.record.losses_len.into(), slot.record.losses_crc),
                Content::Maxima => {
                    let SavedMaxima { side, crc } = slot.record.maxima?;
                    (slot.maxima_at + u64::from(side) * self.files().side_len, self.maxima_len(chunk), crc)
                }
            };
            (len > 0).then_some(Located { chunk, bytes: start..start + len, crc })
        };
        let mut records: Vec<Located> = chunks.iter().filter_map(locate).collect();
        records.sort_unstable_by_key(|record| record.bytes.start);
        records
    }

    /// Reads and checks records on all threads, and gives what `decode` makes of each, or `None` if it is damaged.
    pub(super) fn read<T: Send>(
        &self,
        content: Content,
        records: &[Located],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let read = |(extent, records): (Range<u64>, &[Located])| {
            self.check_stop()?;
            let map = self.file(content).map(extent.clone())?;
            let decode = |record: &Located| {
                let bytes = &map.as_ref()?
                    [(record.bytes.start - extent.start) as usize..(record.bytes.end - extent.start) as usize];
                check_crc(bytes, record.crc).ok().and_then(|()| decode(record.chunk, bytes))
            };
            Ok(records.iter().map(decode).collect::<Vec<_>>())
        };
        let decoded: Result<Vec<_>> = extents(records).into_par_iter().map(read).collect();
        Ok(decoded?.into_iter().flatten().collect())
    }

    /// The same, where damage ends the run.
    fn read_intact<T: Send>(
        &self,
        content: Content,
        chunks: &[ChunkId],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<(ChunkId, T)>> {
        let records = self.locate(content, chunks);
        let damaged = |record: &Located| Error::Checkpoint {
            path: self.file(content).path.clone(),
            problem: format!(
                "damaged at byte {}; run the same command again to recompute what was lost",
                record.bytes.start
            ),
        };
        let decoded = self.read(content, &records, decode)?;
        records
            .iter()
            .zip(decoded)
            .map(|(record, decoded)| Ok((record.chunk, decoded.ok_or_else(|| damaged(record))?)))
            .collect()
    }

    pub(super) fn load(&mut self, chunks: &[ChunkId]) -> Result<()> {
        let losses =
            self.read_intact(Content::Losses, chunks, |chunk, bytes| self.decode(chunk, self.count(chunk), bytes))?;
        let maxima = self.read_intact(Content::Maxima, chunks, |_, bytes| {
            let mut cells = self.piece(bytes.len());
            cells.get_mut()[..bytes.len()].copy_from_slice(bytes);
            Some(cells)
        })?;
        losses.into_iter().for_each(|(chunk, losses)| self.slots[chunk as usize].losses = losses.into());
        maxima.into_iter().for_each(|(chunk, cells)| self.slots[chunk as usize].values_mut().cells = cells);
        Ok(())
    }

    pub(super) fn read_ahead(&self, chunks: &[ChunkId]) {
        if let Some(files) = self.files.as_ref().filter(|files| files.saved > 0) {
            let extents =
                |content| extents(&self.locate(content, chunks)).into_iter().map(|(extent, _)| extent).collect();
            files.ahead.request([extents(Content::Losses), extents(Content::Maxima)]);
        }
    }

    /// Appends the P-positions of the solved chunks that the disk lacks.
    pub(super) fn save_losses(&mut self) -> Result<()> {
        let (schedule, file) = (self.schedule(), self.file(Content::Losses));
        let unsaved = &schedule.order[self.files().saved..self.solved()];
        if unsaved.is_empty() {
            return Ok(());
        }
        let mut losses = 0;
        let groups: Vec<&[ChunkId]> = unsaved
            .split_inclusive(|&chunk| {
                losses = losses % LOSSES_PER_WRITE + self.count(chunk) + 1;
                losses >= LOSSES_PER_WRITE
            })
            .collect();
        let compress = |encoder: &mut gaps::Encoder, group: usize| {
            self.check_stop()?;
            let (mut bytes, mut records) = (Vec::new(), Vec::new());
            for &chunk in groups[group] {
                let start = bytes.len();
                encoder.encode(u64::MAX, self.losses(chunk).iter().map(|&rank| rank.into()), &mut bytes);
                records.push(((bytes.len() - start) as u32, crc32fast::hash(&bytes[start..])));
            }
            Ok((bytes, records))
        };
        let (mut end, mut written) = (self.files().losses_end, Vec::with_capacity(unsaved.len()));
        let result = pipeline(groups.len(), gaps::Encoder::new, compress, |(bytes, records)| {
            file.stream_at(end, &bytes)?;
            end += bytes.len() as u64;
            written.extend(records);
            Ok(())
        });
        let files = self.files.as_mut().expect("it has just written to them");
        for (&chunk, (len, crc)) in unsaved.iter().zip(written) {
            let slot = &mut self.slots[chunk as usize];
            (slot.losses_at, slot.record.losses_len, slot.record.losses_crc) = (files.losses_end, len, crc);
            (files.saved, files.losses_end) = (files.saved + 1, files.losses_end + u64::from(len));
        }
        result
    }

    /// Writes the maxima of those of these chunks whose maxima have changed.
    pub(super) fn save_maxima(&mut self, chunks: &[ChunkId]) -> Result<()> {
        let mut changed: Vec<ChunkId> =
            chunks.iter().copied().filter(|&chunk| self.slots[chunk as usize].values_mut().changed).collect();
        changed.sort_unstable_by_key(|&chunk| self.slots[chunk as usize].maxima_at);
        let save = |bytes: &mut Vec<u8>, &chunk: &ChunkId| {
            self.check_stop()?;
            let (slot, len) = (&self.slots[chunk as usize], self.maxima_len(chunk));
            let maxima = slot.maxima.lock().expect("no thread panicked");
            bytes.clear();
            bytes.extend_from_slice(&slot.plies.as_ref().unwrap_or(&maxima).cells.get()[..len as usize]);
            let saved =
                SavedMaxima { side: slot.committed_side.map_or(0, |side| 1 - side), crc: crc32fast::hash(bytes) };
            bytes.resize(padded(len) as usize, 0);
            self.file(Content::Maxima)
                .write_at(slot.maxima_at + u64::from(saved.side) * self.files().side_len, bytes)?;
            Ok(saved)
        };
        let saved: Result<Vec<SavedMaxima>> = changed.par_iter().map_init(Vec::new, save).collect();
        for (chunk, saved) in changed.into_iter().zip(saved?) {
            let slot = &mut self.slots[chunk as usize];
            (slot.record.maxima, slot.values_mut().changed) = (Some(saved), false);
        }
        Ok(())
    }
}
