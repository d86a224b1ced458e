//! Writing chunks to the disk, and reading them back.

use std::ops::Range;

use rayon::prelude::*;

use super::cache::ChunkCache;
use super::checkpoint_format::{Record, SavedMaxima};
use super::coding::encode_losses;
use super::files::{Content, StoreFiles};
use super::layout::{Layout, Located, extents, padded};
use super::read_ahead::ReadAhead;
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::sys::pipeline::pipeline;
use crate::solve::sys::stop::Stop;
use crate::table::{check_crc, gaps};

/// How many P-positions are compressed and written at a time.
const LOSSES_PER_WRITE: usize = 1 << 16;

pub struct SpillFiles<'a> {
    pub(super) files: &'a StoreFiles,
    pub(super) layout: Layout,
    read_ahead: ReadAhead,
    stop: &'a Stop,
}

impl<'a> SpillFiles<'a> {
    /// Takes the files to be empty.
    pub fn new(files: &'a StoreFiles, cache: &ChunkCache, stop: &'a Stop, drop_page_cache: bool) -> Result<Self> {
        Ok(Self { files, layout: Layout::new(cache, &[]), read_ahead: ReadAhead::start(files, drop_page_cache)?, stop })
    }

    /// Those of these chunks that are on the disk and not in memory.
    pub(super) fn missing(&self, cache: &ChunkCache, chunks: &[ChunkId]) -> Vec<ChunkId> {
        chunks.iter().copied().filter(|&chunk| !cache.has(chunk) && self.layout.record(chunk).losses_len > 0).collect()
    }

    /// Reads and checks records on all threads. Gives what `decode` makes of each, or `None` for one that is damaged.
    fn read<T: Send>(
        &self,
        content: Content,
        records: &[Located],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let read = |(extent, records): (Range<u64>, &[Located])| {
            self.stop.check()?;
            let map = self.files.get(content).map(extent.clone())?;
            let decode = |record: &Located| {
                let [start, end] =
                    [record.bytes.start, record.bytes.end].map(|offset| (offset - extent.start) as usize);
                let bytes = &map.as_ref()?[start..end];
                check_crc(bytes, record.crc).ok().and_then(|()| decode(record.chunk, bytes))
            };
            Ok(records.iter().map(decode).collect::<Vec<_>>())
        };
        let decoded: Result<Vec<_>> = extents(records).into_par_iter().map(read).collect();
        Ok(decoded?.into_iter().flatten().collect())
    }

    /// Reads and decodes what one file has of these chunks. Damage is an error.
    fn read_intact<T: Send>(
        &self,
        cache: &ChunkCache,
        content: Content,
        chunks: &[ChunkId],
        decode: impl Fn(ChunkId, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<(ChunkId, T)>> {
        let records = self.layout.locate(cache, content, chunks);
        let damaged = |offset: u64| Error::Checkpoint {
            path: self.files.get(content).path.clone(),
            problem: format!("damaged at byte {offset}; run the same command again to recompute what was lost"),
        };
        let decoded = records.iter().zip(self.read(content, &records, decode)?);
        decoded.map(|(record, found)| Ok((record.chunk, found.ok_or_else(|| damaged(record.bytes.start))?))).collect()
    }

    /// Checks all that one file has of the solved chunks, and gives the first record that is damaged.
    pub(super) fn first_damaged(&self, cache: &ChunkCache, content: Content) -> Result<Option<Located>> {
        let records = self.layout.locate(cache, content, &cache.schedule.order[..cache.chunks_with_losses()]);
        let intact = self.read(content, &records, |_, _| Some(()))?;
        Ok(records.into_iter().zip(intact).find(|(_, intact)| intact.is_none()).map(|(record, _)| record))
    }

    /// Brings chunks that are missing from the cache into it.
    pub(super) fn load(&self, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
        let decode = |chunk, bytes: &[u8]| cache.decode(chunk, cache.count(chunk), bytes);
        let losses = self.read_intact(cache, Content::Losses, chunks, decode)?;
        let maxima = self.read_intact(cache, Content::Maxima, chunks, |_, bytes| Some(cache.copy_of(bytes)))?;
        losses.into_iter().for_each(|(chunk, piece)| cache.admit(chunk, piece));
        maxima.into_iter().for_each(|(chunk, piece)| cache.values_mut(chunk).piece = piece);
        Ok(())
    }

    /// Has the system start reading these chunks.
    pub(super) fn read_ahead(&self, cache: &ChunkCache, chunks: &[ChunkId]) {
        let spans = |content| {
            let records = self.layout.locate(cache, content, chunks);
            extents(&records).into_iter().map(|(extent, _)| extent).collect()
        };
        if self.layout.saved_chunks > 0 {
            self.read_ahead.request([Content::Losses, Content::Maxima].map(spans));
        }
    }

    /// Writes the P-positions of every solved chunk that the disk lacks, and the changed maxima of these chunks.
    pub(super) fn save(&mut self, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
        self.save_losses(cache)?;
        self.save_maxima(cache, chunks)
    }

    fn save_losses(&mut self, cache: &ChunkCache) -> Result<()> {
        let unsaved = &cache.schedule.order[self.layout.saved_chunks..cache.chunks_with_losses()];
        if unsaved.is_empty() {
            return Ok(());
        }
        let mut losses = 0;
        let ends_group = |&chunk: &ChunkId| {
            losses = losses % LOSSES_PER_WRITE + cache.count(chunk) + 1;
            losses >= LOSSES_PER_WRITE
        };
        let groups: Vec<&[ChunkId]> = unsaved.split_inclusive(ends_group).collect();
        let compress = |encoder: &mut gaps::Encoder, group: usize| {
            self.stop.check()?;
            let (mut bytes, mut records) = (Vec::new(), Vec::new());
            for &chunk in groups[group] {
                let (start, count) = (bytes.len(), cache.count(chunk) as u32);
                encode_losses(encoder, &cache.losses_view().losses(chunk).ranks(), &mut bytes);
                let (losses_len, losses_crc) = ((bytes.len() - start) as u32, crc32fast::hash(&bytes[start..]));
                records.push((chunk, Record { count, losses_len, losses_crc, maxima: None }));
            }
            Ok((bytes, records))
        };
        pipeline(groups.len(), gaps::Encoder::new, compress, |(bytes, records)| {
            self.files.get(Content::Losses).stream_at(self.layout.losses_end, &bytes)?;
            records.into_iter().for_each(|(chunk, record)| self.layout.append_losses(chunk, record));
            Ok(())
        })
    }

    fn save_maxima(&mut self, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
        let mut unsaved: Vec<ChunkId> =
            chunks.iter().copied().filter(|&chunk| cache.values_mut(chunk).is_unsaved).collect();
        unsaved.sort_unstable_by_key(|&chunk| self.layout.maxima_offset(chunk, 0));
        let save = |bytes: &mut Vec<u8>, &chunk: &ChunkId| {
            self.stop.check()?;
            let (len, side) = (cache.value_bytes(chunk), self.layout.free_side(chunk));
            bytes.resize(padded(len), 0);
            cache.read_values(chunk, &mut bytes[..len]);
            bytes[len..].fill(0);
            self.files.get(Content::Maxima).write_at(self.layout.maxima_offset(chunk, side), bytes)?;
            Ok(SavedMaxima { side, crc: crc32fast::hash(&bytes[..len]) })
        };
        let saved: Result<Vec<SavedMaxima>> = unsaved.par_iter().map_init(Vec::new, save).collect();
        for (chunk, saved) in unsaved.into_iter().zip(saved?) {
            self.layout.set_maxima(chunk, saved);
            cache.values_mut(chunk).is_unsaved = false;
        }
        Ok(())
    }
}
