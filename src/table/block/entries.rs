//! The general coding of a block of P-positions: the gaps between their keys, and then their plies, if it has any.
//!
//! A position's plies grow steadily with its cells. So a block stores a straight line that predicts the plies
//! from the cells, and each entry's distance from that line, which nearly always fits in four bits.

use std::ops::Range;
use std::sync::OnceLock;

use super::gaps;
use crate::table::{Fields, Kind};

/// The most entries in a block. Larger blocks are hardly smaller, and slower to look up.
pub const ENTRIES_PER_BLOCK: usize = 4096;

/// The most bytes in a block. It allows for every entry at its longest, and for the block's own fields.
pub const MAX_BLOCK_LEN: u32 = 1 << 16;

/// Stands for a distance that does not fit in four bits, and is stored whole after the others.
const ESCAPE: u8 = 15;

/// A straight line that predicts half a position's plies from its cells.
#[derive(Clone, Copy)]
struct Line {
    /// The rise for every 64 cells.
    slope: u8,
    base: i32,
}

impl Line {
    fn at(self, cells: u32) -> i64 {
        i64::from(self.base) + i64::from(self.slope) * i64::from(cells) / 64
    }
}

/// The number of entries that a block of P-positions says it has.
pub fn stated_count(fields: &mut Fields) -> Option<usize> {
    fields.u16().map(usize::from).filter(|count| (1..=ENTRIES_PER_BLOCK).contains(count))
}

/// A block's keys and plies, or `None` unless the bytes are a block whose keys start this range and stay within it.
pub fn decode(bytes: &[u8], range: Range<u64>, has_plies: bool) -> Option<(Vec<u64>, Option<Plies>)> {
    let mut fields = Fields(bytes);
    let mut keys = vec![range.start; stated_count(&mut fields)?];
    gaps::decode(&mut fields, range.start, &mut keys[1..], |key| key).filter(|last| range.contains(last))?;
    if !has_plies {
        return fields.0.is_empty().then_some((keys, None));
    }
    let line = Line { slope: fields.u8()?, base: fields.u32()? as i32 };
    let plies = Plies { count: keys.len(), line, frame: fields.0.to_vec(), distances: OnceLock::new() };
    Some((keys, Some(plies)))
}

/// The plies of a block's entries. They are decoded when first asked for, since an outcome needs none.
pub struct Plies {
    count: usize,
    line: Line,
    /// The distances from the line, still compressed.
    frame: Vec<u8>,
    distances: OnceLock<Option<Vec<i32>>>,
}

impl Plies {
    pub fn compressed_bytes(&self) -> usize {
        self.frame.len()
    }

    fn decode_distances(&self) -> Option<Vec<i32>> {
        let count = self.count;
        let bytes = gaps::decompress(&self.frame, count.div_ceil(2) + 4 * count)?;
        let (pairs, escaped) = bytes.split_at_checked(count.div_ceil(2))?;
        let mut distances: Vec<i32> = pairs.iter().flat_map(|pair| [pair % 16, pair / 16].map(i32::from)).collect();
        distances.truncate(count);
        let mut escaped = Fields(escaped);
        for distance in distances.iter_mut().filter(|distance| **distance == i32::from(ESCAPE)) {
            *distance = escaped.u32()? as i32;
        }
        escaped.0.is_empty().then_some(distances)
    }

    /// The plies of the entry at this index, which has this many cells, or `None` if the block is bad.
    pub fn get(&self, index: usize, cells: u32) -> Option<u32> {
        let distances = self.distances.get_or_init(|| self.decode_distances()).as_ref()?;
        let plies = 2 * (self.line.at(cells) + i64::from(distances[index])) + 1;
        u32::try_from(plies).ok().filter(|&plies| plies <= cells)
    }
}

/// A stored P-position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: u64,
    pub cells: u32,
    /// Unused in a table of outcomes.
    pub plies: u32,
}

pub struct EncodedBlock {
    pub first_key: u64,
    pub bytes: Vec<u8>,
    pub crc: u32,
}

impl EncodedBlock {
    pub fn new(first_key: u64, bytes: Vec<u8>) -> Self {
        Self { first_key, crc: crc32fast::hash(&bytes), bytes }
    }
}

pub struct BlockEncoder {
    kind: Kind,
    gaps: gaps::Encoder,
}

impl BlockEncoder {
    pub fn new(kind: Kind) -> Self {
        Self { kind, gaps: gaps::Encoder::new() }
    }

    /// Splits entries, which are in key order, evenly into as few blocks as hold them.
    pub fn encode_all(&mut self, entries: &[Entry]) -> Vec<EncodedBlock> {
        let per_block = entries.len().div_ceil(entries.len().div_ceil(ENTRIES_PER_BLOCK).max(1));
        entries.chunks(per_block.max(1)).map(|entries| self.encode(entries)).collect()
    }

    /// One block of a table of outcomes.
    pub fn encode_outcomes(&mut self, keys: &[u64]) -> EncodedBlock {
        EncodedBlock::new(keys[0], self.encode_keys(keys[0], keys[1..].iter().copied()))
    }

    fn encode_keys(&mut self, first: u64, rest: impl ExactSizeIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = (rest.len() as u16 + 1).to_le_bytes().to_vec();
        self.gaps.encode(first, rest, &mut bytes);
        bytes
    }

    fn encode(&mut self, entries: &[Entry]) -> EncodedBlock {
        let mut bytes = self.encode_keys(entries[0].key, entries[1..].iter().map(|entry| entry.key));
        if self.kind == Kind::Plies {
            let line = fit(entries);
            let mut escaped = Vec::new();
            let mut nibble = |entry: &Entry| match i64::from(entry.plies / 2) - line.at(entry.cells) {
                distance @ 0..15 => distance as u8,
                distance => {
                    escaped.extend((distance as i32).to_le_bytes());
                    ESCAPE
                }
            };
            let pair = |pair: &[Entry]| nibble(&pair[0]) + 16 * pair.get(1).map_or(0, &mut nibble);
            let mut distances: Vec<u8> = entries.chunks(2).map(pair).collect();
            distances.extend(escaped);
            bytes.push(line.slope);
            bytes.extend(line.base.to_le_bytes());
            bytes.extend_from_slice(self.gaps.compress(&distances));
        }
        EncodedBlock::new(entries[0].key, bytes)
    }
}

/// The least-squares line, lowered so that the mean distance is near the middle of what four bits hold. It is
/// computed in integers, so that every machine writes the same bytes.
fn fit(entries: &[Entry]) -> Line {
    let n = entries.len() as i128;
    let [mut x, mut y, mut xx, mut xy] = [0u64; 4];
    for entry in entries {
        let (cells, half) = (u64::from(entry.cells), u64::from(entry.plies / 2));
        [x, y, xx, xy] = [x + cells, y + half, xx + cells * cells, xy + cells * half];
    }
    let [x, y, xx, xy] = [x, y, xx, xy].map(i128::from);
    let spread = n * xx - x * x;
    let slope = (64 * (n * xy - x * y) + spread / 2).checked_div(spread).unwrap_or(0).clamp(0, 64);
    Line { slope: slope as u8, base: ((y - slope * x / 64).div_euclid(n) - 6) as i32 }
}
