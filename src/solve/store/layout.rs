//! Where each chunk's records are in the spill files.
//!
//! The P-positions never change, so they are compressed and appended in the order of work. The maxima do change, so
//! their file has two sides. Each chunk has room on both, and the side that the checkpoint relies on is never written.

use std::ops::Range;

use super::cache::ChunkCache;
use super::checkpoint_format::{Record, SavedMaxima};
use super::files::Content;
use super::slot::Slot;
use crate::index::ChunkId;
use crate::solve::plan::footprint::{STORE_BYTES_PER_CHUNK, WINDOW_BYTES};

/// Records this close are read together, since a read costs more than the bytes between them.
const MAX_GAP: u64 = 16 << 10;

/// Writing part of a disk block means reading it first, so maxima take whole blocks unless they are few.
const BLOCK: u64 = 4096;

#[derive(Clone, Copy, Default)]
struct Placement {
    record: Record,
    losses_offset: u64,
    /// The offset of its maxima within either side.
    maxima_offset: u64,
    /// The side whose maxima the last checkpoint relies on.
    confirmed_side: Option<u8>,
}

const _: () = assert!(size_of::<Slot>() + size_of::<Placement>() <= STORE_BYTES_PER_CHUNK);

/// Where a file has its record of a chunk, and the checksum of that.
pub struct Located {
    pub chunk: ChunkId,
    pub bytes: Range<u64>,
    pub crc: u32,
}

#[derive(Default)]
pub struct Layout {
    /// By id.
    placements: Vec<Placement>,
    /// How many chunks, in the order of work, have their P-positions in the file, and where those end.
    pub saved_chunks: usize,
    pub losses_end: u64,
    side_len: u64,
}

impl Layout {
    /// The layout of files that hold these records, in the order of work, and which a checkpoint relies on.
    pub fn new(cache: &ChunkCache, records: &[Record]) -> Self {
        let order = &cache.schedule.order;
        let mut layout = Self { placements: vec![Placement::default(); order.len()], ..Self::default() };
        order.iter().zip(records).for_each(|(&chunk, &record)| layout.append_losses(chunk, record));
        layout.place_maxima(cache);
        layout.confirm();
        layout
    }

    pub fn record(&self, chunk: ChunkId) -> Record {
        self.placements[chunk as usize].record
    }

    /// Notes that the next chunk's P-positions have been written at the end of their file.
    pub fn append_losses(&mut self, chunk: ChunkId, record: Record) {
        let placement = &mut self.placements[chunk as usize];
        // A chunk's maxima are written after its P-positions, so this overwrites none.
        (placement.record, placement.losses_offset) = (record, self.losses_end);
        self.saved_chunks += 1;
        self.losses_end += u64::from(record.losses_len);
    }

    /// Forgets all maxima, and makes room for those of the cache's current sweep.
    pub fn restart_maxima(&mut self, cache: &ChunkCache) {
        for placement in &mut self.placements {
            (placement.record.maxima, placement.confirmed_side) = (None, None);
        }
        self.place_maxima(cache);
    }

    fn place_maxima(&mut self, cache: &ChunkCache) {
        let mut end: u64 = 0;
        for &chunk in &cache.schedule.order {
            let len = padded(cache.value_bytes(chunk)) as u64;
            let start = if len >= BLOCK { end.next_multiple_of(BLOCK) } else { end };
            (self.placements[chunk as usize].maxima_offset, end) = (start, start + len);
        }
        self.side_len = end.next_multiple_of(BLOCK);
    }

    /// The side on which a chunk's maxima may be written.
    pub fn free_side(&self, chunk: ChunkId) -> u8 {
        self.placements[chunk as usize].confirmed_side.map_or(0, |side| 1 - side)
    }

    pub fn maxima_offset(&self, chunk: ChunkId, side: u8) -> u64 {
        self.placements[chunk as usize].maxima_offset + u64::from(side) * self.side_len
    }

    pub fn set_maxima(&mut self, chunk: ChunkId, saved: SavedMaxima) {
        self.placements[chunk as usize].record.maxima = Some(saved);
    }

    /// Notes that a checkpoint now relies on every record.
    pub fn confirm(&mut self) {
        for placement in &mut self.placements {
            placement.confirmed_side = placement.record.maxima.map(|saved| saved.side);
        }
    }

    /// The records that a file has of these chunks, in file order.
    pub fn locate(&self, cache: &ChunkCache, content: Content, chunks: &[ChunkId]) -> Vec<Located> {
        let locate = |&chunk: &ChunkId| {
            let Placement { record, losses_offset, .. } = self.placements[chunk as usize];
            let (start, len, crc) = match content {
                Content::Losses => (losses_offset, record.losses_len.into(), record.losses_crc),
                Content::Maxima => {
                    let SavedMaxima { side, crc } = record.maxima?;
                    (self.maxima_offset(chunk, side), cache.value_bytes(chunk) as u64, crc)
                }
            };
            (len > 0).then_some(Located { chunk, bytes: start..start + len, crc })
        };
        let mut records: Vec<Located> = chunks.iter().filter_map(locate).collect();
        records.sort_unstable_by_key(|record| record.bytes.start);
        records
    }
}

/// Splits records, which are in file order, into those that are read together, and gives the bytes that each group spans.
pub fn extents(records: &[Located]) -> Vec<(Range<u64>, &[Located])> {
    let (mut extents, mut rest) = (Vec::new(), records);
    while let Some(first) = rest.first() {
        let joins = |pair: &[Located]| {
            pair[1].bytes.start <= pair[0].bytes.end + MAX_GAP && pair[1].bytes.end <= first.bytes.start + WINDOW_BYTES
        };
        let together;
        (together, rest) = rest.split_at(1 + rest.windows(2).take_while(|pair| joins(pair)).count());
        extents.push((first.bytes.start..together[together.len() - 1].bytes.end, together));
    }
    extents
}

/// The room that maxima of this length take in their file.
pub fn padded(len: usize) -> usize {
    if len < BLOCK as usize / 4 { len } else { len.next_multiple_of(BLOCK as usize) }
}
