//! The store's two files, and where things are in them.
//!
//! The P-positions never change, so they are compressed and appended in the order of work. The maxima
//! do, so each chunk has two places for them, and the one that the checkpoint relies on is never written.

use std::ops::Range;

use super::read_ahead::ReadAhead;
use super::work_dir::WorkDir;
use crate::error::Result;
use crate::index::ChunkId;
use crate::table::{Fields, gaps};

/// The most that one thread maps at a time, unless a single record is longer.
pub const WINDOW: u64 = 512 << 10;

/// Records this close are read together, since a read costs more than the bytes between them.
const GAP: u64 = 16 << 10;

/// Writing part of a disk block means reading it first, so maxima take whole blocks unless they are few.
pub const BLOCK: u64 = 4096;

pub struct Files<'a> {
    pub work: &'a WorkDir,
    /// How many chunks, in the order of work, have their P-positions on the disk, and where they end.
    pub saved: usize,
    pub losses_end: u64,
    /// The distance between a chunk's two places for maxima.
    pub side_len: u64,
    pub ahead: ReadAhead,
}

impl<'a> Files<'a> {
    pub fn new(work: &'a WorkDir, drop_page_cache: bool) -> Result<Self> {
        let ahead = ReadAhead::start([&work.losses.path, &work.maxima.path], drop_page_cache)?;
        Ok(Self { work, saved: 0, losses_end: 0, side_len: 0, ahead })
    }
}

/// Which of the two files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Losses,
    Maxima,
}

/// Where a file has its record of a chunk, and the checksum of that.
pub struct Located {
    pub chunk: ChunkId,
    pub bytes: Range<u64>,
    pub crc: u32,
}

/// Splits records, which are in file order, into those that are read together.
pub fn extents(records: &[Located]) -> Vec<(Range<u64>, &[Located])> {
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

pub fn padded(len: u64) -> u64 {
    if len < BLOCK / 4 { len } else { len.next_multiple_of(BLOCK) }
}

/// Fills `ranks`, and says whether the bytes are that many of a chunk's `positions`.
pub fn decode_losses(bytes: &[u8], positions: u32, ranks: &mut [u32]) -> bool {
    let last = gaps::decode(&mut Fields(bytes), u64::MAX, ranks, |rank| rank as u32);
    last.is_some_and(|last| ranks.is_empty() || last < positions.into())
}
