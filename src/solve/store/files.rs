//! The store on the disk.
//!
//! The P-positions never change, so they are compressed and appended in the order of work. The maxima
//! do, so each chunk has two places for them, and the one that the checkpoint relies on is never written.

use std::ops::Range;

use rayon::prelude::*;

use super::checkpoint::SavedMaxima;
use super::read_ahead::ReadAhead;
use super::{Store, WorkDir};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::disk::DiskFile;
use crate::solve::pipeline::pipeline;
use crate::table::{Fields, check_crc, gaps};

/// The most that one thread maps at a time, unless a single record is longer.
pub const WINDOW: u64 = 512 << 10;

/// Records this close are read together, since a read costs more than the bytes between them.
const GAP: u64 = 16 << 10;

/// Writing part of a disk block means reading it first, so maxima take whole blocks unless they are few.
const BLOCK: u64 = 4096;

/// How many P-positions are compressed and written at a time.
const LOSSES_A_WRITE: usize = 1 << 16;

pub struct Files<'a> {
    pub work: &'a WorkDir,
    /// How many chunks, in the order of work, have their P-positions on the disk, and where they end.
    pub saved: usize,
    pub losses_end: u64,
    /// The distance between a chunk's two places for maxima.
    side_len: u64,
    ahead: ReadAhead,
}

impl<'a> Files<'a> {
    pub fn new(work: &'a WorkDir, drop_page_cache: bool) -> Result<Self> {
        let ahead = ReadAhead::start([&work.losses.path, &work.maxima.path], drop_page_cache)?;
        Ok(Self { work, saved: 0, losses_end: 0, side_len: 0, ahead })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Losses,
    Maxima,
}

/// Where one part of a chunk is, and its checksum.
pub struct Located {
    pub chunk: ChunkId,
    pub bytes: Range<u64>,
    crc: u32,
}

/// Splits records, which are in file order, into those that are read together.
fn extents(records: &[Located]) -> Vec<(Range<u64>, &[Located])> {
    let (mut extents, mut rest) = (Vec::new(), records);
    while let Some(first) = rest.first() {
        let joins = |pair: &[Located]| {
            pair[1].bytes.start <= pair[0].bytes.end + GAP && pair[1].bytes.end <= first.bytes.start + WINDOW
        };
        let together;
        (together, rest) = rest.split_at(1 + rest.windows(2).take_while(|pair| joins(pair)).count());
        extents.push((first.bytes.start..together[together.len() - 1].bytes.end, together));
    }
    extents
}

fn padded(len: u64) -> u64 {
    if len < BLOCK / 4 { len } else { len.next_multiple_of(BLOCK) }
}

/// Fills `ranks`, and says whether the bytes are that many of a chunk's `positions`.
pub fn decode_losses(bytes: &[u8], positions: u32, ranks: &mut [u32]) -> bool {
    let last = gaps::decode(&mut Fields(bytes), u64::MAX, ranks, |rank| rank as u32);
    last.is_some_and(|last| ranks.is_empty() || last < positions.into())
}

impl<'a> Store<'a> {
    pub(super) fn files(&self) -> &Files<'a> {
        self.files.as_ref().expect("a store without files never fills")
    }

    pub(super) fn file(&self, part: Part) -> &'a DiskFile {
        if part == Part::Losses { &self.files().work.losses } else { &self.files().work.maxima }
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

    /// That part of those of the chunks that have it on the disk, in file order.
    pub(super) fn locate(&self, part: Part, chunks: &[ChunkId]) -> Vec<Located> {
        let locate = |&chunk: &ChunkId| {
            let slot = &self.slots[chunk as usize];
            let (start, len, crc) = match part {
                Part::Losses => (slot.losses_at, slot.record.losses_len.into(), slot.record.losses_crc),
                Part::Maxima => {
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
        part: Part,
        records: &[Located],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let read = |(extent, records): (Range<u64>, &[Located])| {
            self.check_stop()?;
            let map = self.file(part).map(extent.clone())?;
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
        part: Part,
        chunks: &[ChunkId],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<(ChunkId, T)>> {
        let records = self.locate(part, chunks);
        let damaged = |record: &Located| Error::Checkpoint {
            path: self.file(part).path.clone(),
            problem: format!(
                "damaged at byte {}; run the same command again to recompute what was lost",
                record.bytes.start
            ),
        };
        let decoded = self.read(part, &records, decode)?;
        records
            .iter()
            .zip(decoded)
            .map(|(record, decoded)| Ok((record.chunk, decoded.ok_or_else(|| damaged(record))?)))
            .collect()
    }

    pub(super) fn load(&mut self, chunks: &[ChunkId]) -> Result<()> {
        let losses =
            self.read_intact(Part::Losses, chunks, |chunk, bytes| self.decode(chunk, self.count(chunk), bytes))?;
        let maxima = self.read_intact(Part::Maxima, chunks, |_, bytes| {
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
            let extents = |part| extents(&self.locate(part, chunks)).into_iter().map(|(extent, _)| extent).collect();
            files.ahead.request([extents(Part::Losses), extents(Part::Maxima)]);
        }
    }

    /// Appends the P-positions of the solved chunks that the disk lacks.
    pub(super) fn save_losses(&mut self) -> Result<()> {
        let (schedule, file) = (self.schedule(), self.file(Part::Losses));
        let unsaved = &schedule.order[self.files().saved..self.solved()];
        if unsaved.is_empty() {
            return Ok(());
        }
        let mut losses = 0;
        let groups: Vec<&[ChunkId]> = unsaved
            .split_inclusive(|&chunk| {
                losses = losses % LOSSES_A_WRITE + self.count(chunk) + 1;
                losses >= LOSSES_A_WRITE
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
            self.file(Part::Maxima).write_at(slot.maxima_at + u64::from(saved.side) * self.files().side_len, bytes)?;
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
