//! Where each chunk's records are in the spill files, and which records are read together.

use std::ops::Range;

use super::checkpoint_format::Extent;
use super::slot::Slot;
use super::space::{PAGE, Space};
use crate::index::ChunkId;
use crate::solve::chunks::plan::footprint::{STORE_BYTES_PER_CHUNK, WINDOW_BYTES};

const _: () = assert!(size_of::<Slot>() + 2 * size_of::<Extent>() <= STORE_BYTES_PER_CHUNK);

/// Records this close are read together, since a read costs more than the bytes between them.
const MAX_GAP: u64 = PAGE;

/// The records of one file.
#[derive(Default)]
pub struct FileLayout {
    /// By chunk.
    extents: Vec<Extent>,
    pub space: Space,
}

impl FileLayout {
    pub fn new(chunks: usize) -> Self {
        Self { extents: vec![Extent::NONE; chunks], space: Space::default() }
    }

    pub fn extent(&self, chunk: ChunkId) -> Extent {
        self.extents[chunk as usize]
    }

    /// Gives a chunk a record whose space is already taken, and releases that of the one before.
    pub fn replace(&mut self, chunk: ChunkId, extent: Extent) {
        self.space.release(std::mem::replace(&mut self.extents[chunk as usize], extent).bytes());
    }

    /// The file's pages, as they would be with only the records of this chunk and later ones.
    pub fn space_from(&self, first: ChunkId) -> Space {
        let mut space = self.space.emptied();
        self.extents[first as usize..].iter().for_each(|extent| space.take(extent.bytes()));
        space
    }

    pub fn clear(&mut self) {
        (0..self.extents.len() as ChunkId).for_each(|chunk| self.replace(chunk, Extent::NONE));
    }
}

/// A record, with the index of its chunk in the list that was asked for.
pub struct Located {
    pub index: usize,
    pub extent: Extent,
}

/// Records that are mapped together.
pub struct Window {
    pub records: Vec<Located>,
    /// The parts of the file that have to be read.
    pub reads: Vec<Range<u64>>,
}

/// Puts the records of one file in file order, and splits them into windows.
pub fn windows(extents: impl Iterator<Item = Extent>, most_records: usize) -> Vec<Window> {
    let mut records: Vec<Located> = extents
        .enumerate()
        .filter(|(_, extent)| extent.len > 0)
        .map(|(index, extent)| Located { index, extent })
        .collect();
    records.sort_unstable_by_key(|record| record.extent.offset);
    let mut windows: Vec<Window> = Vec::new();
    for record in records {
        let bytes = record.extent.bytes();
        let has_room = |window: &&mut Window| {
            bytes.end <= window.reads[0].start + WINDOW_BYTES && window.records.len() < most_records
        };
        match windows.last_mut().filter(has_room) {
            None => windows.push(Window { records: vec![record], reads: vec![bytes] }),
            Some(window) => {
                window.records.push(record);
                match window.reads.last_mut().filter(|read| bytes.start <= read.end + MAX_GAP) {
                    Some(read) => read.end = read.end.max(bytes.end),
                    None => window.reads.push(bytes),
                }
            }
        }
    }
    windows
}
