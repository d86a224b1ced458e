//! Writing chunks to the disk, and reading them back.

use std::sync::Mutex;

use super::cache::ChunkCache;
use super::checkpoint_format::Extent;
use super::coding::{Coding, Encoder};
use super::layout::{FileLayout, Located, Window, windows};
use super::read_ahead::ReadAhead;
use super::space::{PAGE, Space};
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::remedy::Remedy;
use crate::solve::run::{ByContent, Content, StoreFiles};
use crate::solve::sys::disk::DiskFile;
use crate::solve::sys::stop::Stop;
use crate::solve::sys::trace::Trace;
use crate::table::check_crc;

/// Reading and writing are split into about this many tasks for each thread, so that all finish together.
const TASKS_PER_THREAD: usize = 4;

/// How many units one task compresses and writes is kept within these bounds.
const LEAST_PER_WRITE: usize = 1 << 14;
const MOST_PER_WRITE: usize = 1 << 18;

/// Each write wastes part of a page, so those that stay to the end of the run are larger.
const LEAST_PER_LASTING_WRITE: usize = 1 << 16;

pub struct SpillFiles<'a> {
    pub(super) files: &'a StoreFiles,
    pub(super) layouts: ByContent<FileLayout>,
    /// Up to these ordinals, this process's chunks have their findings on the disk, and their final values.
    pub(super) saved: ByContent<usize>,
    read_ahead: ReadAhead,
    pub(super) stop: &'a Stop,
}

impl<'a> SpillFiles<'a> {
    /// Takes the files to be empty.
    pub fn new(files: &'a StoreFiles, cache: &ChunkCache, stop: &'a Stop, drop_page_cache: bool) -> Result<Self> {
        let layouts = ByContent::new(|_| FileLayout::new(cache.schedule.order.len()));
        let read_ahead = ReadAhead::start(files, drop_page_cache)?;
        Ok(Self { files, layouts, saved: ByContent::default(), read_ahead, stop })
    }

    fn has_findings(&self, chunk: ChunkId) -> bool {
        self.layouts[Content::Findings].extent(chunk).len > 0
    }

    /// Those of these chunks that are on the disk and not in memory.
    pub(super) fn missing(&self, cache: &ChunkCache, chunks: &[ChunkId]) -> Vec<ChunkId> {
        chunks.iter().copied().filter(|&chunk| !cache.has(chunk) && self.has_findings(chunk)).collect()
    }

    /// Reads and checks these records on all threads. Gives what `decode` makes of each that is there and undamaged,
    /// from its index and its bytes.
    pub(super) fn read<T: Send>(
        &self,
        (file, trace): (&DiskFile, Option<&Trace>),
        extents: &[Extent],
        decode: impl Fn(usize, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let windows = windows(extents.iter().copied(), extents.len() / (TASKS_PER_THREAD * Trace::threads(trace)));
        let read = |(): &mut (), window: &Window| -> Result<Vec<Option<T>>> {
            self.stop.check()?;
            let map = file.map(&window.reads)?;
            let decode = |&Located { index, extent }: &Located| {
                let bytes = &map.as_ref()?[(extent.offset - window.reads[0].start) as usize..][..extent.len as usize];
                check_crc(bytes, extent.crc).ok().and_then(|()| decode(index, bytes))
            };
            Ok(window.records.iter().map(decode).collect())
        };
        let mut all: Vec<Option<T>> = extents.iter().map(|_| None).collect();
        for (window, decoded) in windows.iter().zip(Trace::each_in_parallel(trace, &windows, || (), read)) {
            window.records.iter().zip(decoded?).for_each(|(record, decoded)| all[record.index] = decoded);
        }
        Ok(all)
    }

    /// As [`read`](Self::read), but a damaged record is an error, and one that is not there gives the default.
    pub(super) fn read_whole<T: Send + Default>(
        &self,
        (file, trace): (&DiskFile, Option<&Trace>),
        extents: &[Extent],
        decode: impl Fn(usize, &[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let whole = |(decoded, extent): (Option<T>, &Extent)| {
            decoded.or_else(|| (extent.len == 0).then(T::default)).ok_or_else(|| Error::Checkpoint {
                remedy: Some(Remedy::Continue { from: None }),
                path: file.path.clone(),
                problem: format!("damaged at byte {}, so what was lost there must be solved again", extent.offset),
            })
        };
        self.read((file, trace), extents, decode)?.into_iter().zip(extents).map(whole).collect()
    }

    pub(super) fn extents(&self, content: Content, chunks: &[ChunkId]) -> Vec<Extent> {
        chunks.iter().map(|&chunk| self.layouts[content].extent(chunk)).collect()
    }

    /// Brings chunks that are missing from the cache into it.
    pub(super) fn load(&self, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
        let [findings, values] = Content::ALL.map(|content| {
            let extents = self.extents(content, chunks);
            let decode =
                |index: usize, bytes: &[u8]| cache.decode(chunks[index], content, extents[index].coding, bytes);
            self.read_whole((self.files.get(content), cache.trace), &extents, decode)
        });
        for ((&chunk, findings), values) in chunks.iter().zip(findings?).zip(values?) {
            cache.admit(chunk, findings, values);
        }
        Ok(())
    }

    /// Has the system start reading these chunks.
    pub(super) fn read_ahead(&self, chunks: &[ChunkId]) {
        if self.saved[Content::Findings] > 0 {
            self.read_ahead.request(ByContent::new(|content| self.extents(content, chunks)));
        }
    }

    /// Writes what the disk lacks of those of these chunks that are this process's.
    ///
    /// If a finished one is among that, all finished ones go, in the order of work. Neighbours can then be read together.
    pub(super) fn save(&mut self, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
        let order = cache.schedule.order.clone();
        let mut chunks: Vec<ChunkId> = chunks.iter().copied().filter(|&chunk| cache.is_own(chunk)).collect();
        if chunks.iter().any(|&chunk| !self.has_findings(chunk)) {
            let (written, result) =
                self.save_findings(cache, &order[self.saved[Content::Findings]..cache.chunks_with_findings()]);
            self.saved[Content::Findings] += written;
            result?;
            self.saved[Content::Findings] = cache.chunks_with_findings();
            // On a cluster, some can be of a round that is not over.
            self.save_findings(cache, &chunks).1?;
        }
        if chunks.iter().any(|&chunk| cache.is_finished(chunk) && cache.is_unsaved(chunk)) {
            let finished = cache.completed().with_plies();
            self.save_values(cache, order[self.saved[Content::Maxima]..finished].to_vec(), LEAST_PER_LASTING_WRITE)?;
            self.saved[Content::Maxima] = finished;
        }
        chunks.sort_by_cached_key(|&chunk| self.layouts[Content::Findings].extent(chunk));
        self.save_values(cache, chunks, LEAST_PER_WRITE)
    }

    fn save_findings(&mut self, cache: &ChunkCache, chunks: &[ChunkId]) -> (usize, Result<()>) {
        let is_unsaved = |&chunk: &ChunkId| cache.is_own(chunk) && !self.has_findings(chunk);
        let unsaved: Vec<ChunkId> = chunks.iter().copied().filter(is_unsaved).collect();
        self.write(cache, Content::Findings, &unsaved, LEAST_PER_LASTING_WRITE)
    }

    fn save_values(&mut self, cache: &mut ChunkCache, mut chunks: Vec<ChunkId>, least_per_write: usize) -> Result<()> {
        chunks.retain(|&chunk| cache.is_unsaved(chunk));
        let (written, result) = self.write(cache, Content::Maxima, &chunks, least_per_write);
        chunks[..written].iter().for_each(|&chunk| cache.note_saved(chunk));
        result
    }

    /// Compresses and writes on all threads. Says how many of the chunks came before any failure.
    fn write(&mut self, cache: &ChunkCache, content: Content, chunks: &[ChunkId], least: usize) -> (usize, Result<()>) {
        let all: usize = chunks.iter().map(|&chunk| cache.units(chunk)).sum();
        let per_write = (all / (TASKS_PER_THREAD * Trace::threads(cache.trace))).clamp(least, MOST_PER_WRITE);
        let mut units = 0;
        let ends_group = |&chunk: &ChunkId| {
            units = units % per_write + cache.units(chunk) + 1;
            units >= per_write
        };
        let groups: Vec<&[ChunkId]> = chunks.split_inclusive(ends_group).collect();

        let (file, stop, layout) = (self.files.get(content), self.stop, &mut self.layouts[content]);
        let space = Mutex::new(&mut layout.space);
        let placed = Trace::each_in_parallel(cache.trace, &groups, Encoder::new, |encoder, group| {
            stop.check()?;
            let (bytes, ends) = encode(encoder, cache, content, group);
            place(file, &space, &bytes, &ends)
        });
        let mut written = 0;
        for (group, placed) in groups.into_iter().zip(placed) {
            match placed {
                Ok(extents) => group.iter().zip(extents).for_each(|(&chunk, extent)| layout.replace(chunk, extent)),
                Err(error) => return (written, Err(error)),
            }
            written += group.len();
        }
        (written, Ok(()))
    }
}

/// The records of these chunks, one after another, and where each ends.
fn encode(encoder: &mut Encoder, cache: &ChunkCache, content: Content, chunks: &[ChunkId]) -> (Vec<u8>, Vec<usize>) {
    let mut bytes = Vec::new();
    let encode = |&chunk: &ChunkId| {
        cache.encode(chunk, content, encoder, &mut bytes);
        bytes.len()
    };
    let ends = chunks.iter().map(encode).collect();
    (bytes, ends)
}

/// Writes records in as few writes as the file's free space allows.
pub(super) fn place(file: &DiskFile, space: &Mutex<&mut Space>, bytes: &[u8], ends: &[usize]) -> Result<Vec<Extent>> {
    let starts = [0].into_iter().chain(ends.iter().copied());
    let extent = |(start, &end): (usize, &usize)| {
        let crc = crc32fast::hash(&bytes[start..end]);
        Extent { offset: start as u64, len: (end - start) as u32, crc, coding: Coding::Current }
    };
    let mut extents: Vec<Extent> = starts.zip(ends).map(extent).collect();
    let (mut left, mut pages) = (&mut extents[..], Vec::new());
    while let Some(&Extent { offset: start, len, .. }) = left.first() {
        let mut space = space.lock().expect("no thread panicked");
        let gap = space.find(len.into(), bytes.len() as u64 - start);
        let fitting = left.partition_point(|extent| extent.bytes().end - start <= gap.end - gap.start);
        let written = left.split_off_mut(..fitting).expect("they are among those left");
        let end = written[fitting - 1].bytes().end;
        for extent in written {
            extent.offset = extent.offset - start + gap.start;
            space.take(extent.bytes());
        }
        drop(space);
        bytes[start as usize..end as usize].clone_into(&mut pages);
        pages.resize(pages.len().next_multiple_of(PAGE as usize), 0);
        file.write_at(gap.start, &pages)?;
    }
    Ok(extents)
}
