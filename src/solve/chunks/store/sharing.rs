//! A store that a cluster shares: what one process gives of its chunks, and takes of the others'.

use std::sync::Mutex;

use rayon::prelude::*;

use super::cache::ChunkCache;
use super::checkpoint_format::Extent;
use super::coding::{Coding, Encoder};
use super::slab::Buffer;
use super::slot::Values;
use super::spill::{SpillFiles, place};
use super::working::Store;
use crate::error::{Error, Result};
use crate::index::ChunkId;
use crate::solve::run::{Content, StoreFiles};

/// The fewest records that are worth a thread's task.
const RECORDS_PER_TASK: usize = 16;

/// One of a chunk's two records.
pub type RecordId = (ChunkId, Content);

/// A record on its way between processes. One with no bytes asks for the record, or stands for maxima that are all zero.
#[derive(Clone)]
pub struct Coded {
    pub id: RecordId,
    pub coding: Coding,
    pub bytes: Vec<u8>,
}

impl Coded {
    pub fn empty(id: RecordId) -> Self {
        Self { id, coding: Coding::Current, bytes: Vec::new() }
    }
}

/// Raises the first `len` bytes of some values, each of `width` bytes, to others. An empty buffer is all zeros.
fn raise(values: &mut Buffer, others: Buffer, len: usize, width: usize) {
    fn raise_as<V: bytemuck::Pod + Ord>(values: &mut [V], others: &[V]) {
        values.iter_mut().zip(others).for_each(|(value, &other)| *value = other.max(*value));
    }
    match (values.is_empty(), others.is_empty(), width) {
        (_, true, _) => {}
        (true, ..) => *values = others,
        (.., 1) => raise_as::<u8>(&mut values.get_mut()[..len], others.get()),
        _ => raise_as::<u16>(&mut values.get_mut()[..len / 2], others.get()),
    }
}

impl ChunkCache<'_> {
    /// The process that keeps a chunk.
    pub fn home(&self, chunk: ChunkId) -> usize {
        self.homes.as_ref().map_or(0, |homes| homes.of(chunk))
    }

    /// Notes the count of a chunk that another process has solved.
    pub fn set_units(&mut self, chunk: ChunkId, units: u32) {
        self.slots[chunk as usize].units = units;
    }

    /// The records that must be fetched before a batch can use this chunk. Offers need none of its maxima.
    pub fn lacking(&self, chunk: ChunkId) -> impl Iterator<Item = RecordId> {
        let resident = self.slots[chunk as usize].resident.get();
        let lacks_finals = self.is_finished(chunk) && resident.is_none_or(|resident| resident.finals().is_none());
        let contents = [(Content::Findings, resident.is_none()), (Content::Maxima, lacks_finals)];
        let is_own = self.is_own(chunk);
        contents.into_iter().filter(move |&(_, lacks)| lacks && !is_own).map(move |(content, _)| (chunk, content))
    }

    /// Whether this process holds offers to another's chunk.
    pub fn holds_offers_to(&self, chunk: ChunkId) -> bool {
        !self.is_own(chunk) && self.is_unsaved(chunk)
    }

    /// Forgets the offers to a chunk, once its home has them.
    pub fn drop_offers_to(&mut self, chunk: ChunkId) {
        if self.holds_offers_to(chunk) {
            *self.slots[chunk as usize].resident().lock_maxima() = Values::default();
        }
    }

    fn decode_coded(&self, Coded { id: (chunk, content), coding, bytes }: &Coded) -> Result<Buffer> {
        match (content, bytes.is_empty()) {
            (Content::Maxima, true) => Ok(Buffer::default()),
            _ => self.decode(*chunk, *content, *coding, bytes).ok_or(Error::Contradiction),
        }
    }

    /// Takes in the records that it was [`lacking`](Self::lacking), in that order.
    pub fn admit_copies(&mut self, records: &[Coded]) -> Result<()> {
        let decode = records.par_iter().with_min_len(RECORDS_PER_TASK).map(|record| self.decode_coded(record));
        let mut buffers = records.iter().map(|record| record.id).zip(decode.collect::<Result<Vec<_>>>()?).peekable();
        while let Some(((chunk, content), buffer)) = buffers.next() {
            if content == Content::Findings {
                let finals = buffers.next_if(|&(id, _)| id == (chunk, Content::Maxima));
                self.admit(chunk, buffer, finals.map(|(_, buffer)| buffer).unwrap_or_default());
            } else {
                self.slots[chunk as usize].resident().finish(&mut Values { buffer, is_unsaved: false });
            }
        }
        Ok(())
    }
}

impl SpillFiles<'_> {
    fn read_coded(&self, files: &StoreFiles, records: &[(RecordId, Extent)]) -> Result<Vec<Coded>> {
        let mut all = Vec::new();
        for content in Content::ALL {
            let (ids, extents): (Vec<RecordId>, Vec<Extent>) =
                records.iter().copied().filter(|&((_, own), _)| own == content).unzip();
            let read = self.read_whole((files.get(content), None), &extents, |_, bytes| Some(bytes.to_vec()))?;
            let coded = |((id, extent), bytes): ((RecordId, Extent), _)| Coded { id, coding: extent.coding, bytes };
            all.extend(ids.into_iter().zip(extents).zip(read).map(coded));
        }
        Ok(all)
    }

    fn read_own(&self, ids: impl Iterator<Item = RecordId>) -> Result<Vec<Coded>> {
        let located = |id @ (chunk, content): RecordId| (id, self.layouts[content].extent(chunk));
        self.read_coded(self.files, &ids.map(located).collect::<Vec<_>>())
    }

    /// Writes these records, which all belong in one file.
    fn write_coded(&mut self, content: Content, records: &[Coded]) -> Result<()> {
        let mut bytes = Vec::new();
        let append = |record: &Coded| {
            bytes.extend_from_slice(&record.bytes);
            bytes.len()
        };
        let (ends, layout) = (records.iter().map(append).collect::<Vec<_>>(), &mut self.layouts[content]);
        let extents = place(self.files.get(content), &Mutex::new(&mut layout.space), &bytes, &ends)?;
        for (record, extent) in records.iter().zip(extents) {
            layout.replace(record.id.0, Extent { coding: record.coding, ..extent });
        }
        Ok(())
    }
}

impl Store<'_> {
    /// Reads these records as they lie in some files.
    pub fn read_coded(&mut self, files: &StoreFiles, records: &[(RecordId, Extent)]) -> Result<Vec<Coded>> {
        self.parts().1.read_coded(files, records)
    }

    /// These records, from memory or else from the disk, in no particular order. They are `tight` if size matters more than time.
    pub fn coded(&mut self, ids: &[RecordId], tight: bool) -> Result<Vec<Coded>> {
        let (cache, spill) = self.parts();
        let mut all = spill.read_own(ids.iter().copied().filter(|&(chunk, _)| !cache.has(chunk)))?;
        let encode = |encoder: &mut Encoder, &id: &RecordId| {
            let mut coded = Coded::empty(id);
            cache.encode(id.0, id.1, encoder, &mut coded.bytes);
            coded
        };
        let in_memory = ids.par_iter().with_min_len(RECORDS_PER_TASK).filter(|&&(chunk, _)| cache.has(chunk));
        all.par_extend(in_memory.map_init(|| Encoder::with_entropy_coding(tight), encode));
        Ok(all)
    }

    /// Keeps what others have sent of this process's chunks. Maxima raise those that it has, without coming into the cache.
    pub fn keep(&mut self, records: Vec<Coded>) -> Result<()> {
        let (cache, spill) = self.parts();
        let (losses, mut maxima): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| record.id.1 == Content::Findings);
        spill.write_coded(Content::Findings, &losses)?;

        let mut on_disk: Vec<RecordId> = maxima.iter().map(|record| record.id).filter(|id| !cache.has(id.0)).collect();
        on_disk.sort_unstable();
        on_disk.dedup();
        maxima.extend(spill.read_own(on_disk.into_iter())?);
        maxima.sort_by_key(|record| record.id);
        let width = cache.completed().sweep.bytes_per_value();
        let merge = |encoder: &mut Encoder, records: &[Coded]| {
            let (id @ (chunk, _), mut values) = (records[0].id, Buffer::default());
            let len = cache.value_bytes(chunk);
            records
                .iter()
                .try_for_each(|record| cache.decode_coded(record).map(|more| raise(&mut values, more, len, width)))?;
            let Some(resident) = cache.slots[chunk as usize].resident.get() else {
                let mut coded = Coded::empty(id);
                encoder.values(&values.get()[..len], width, &mut coded.bytes);
                return Ok(Some(coded));
            };
            let mut own = resident.lock_maxima();
            raise(&mut own.buffer, values, len, width);
            own.is_unsaved = true;
            Ok(None)
        };
        let by_chunk: Vec<&[Coded]> = maxima.chunk_by(|a, b| a.id == b.id).collect();
        let merged = by_chunk.into_par_iter().with_min_len(RECORDS_PER_TASK).map_init(Encoder::new, merge);
        spill.write_coded(Content::Maxima, &merged.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?)
    }
}
