//! Writing a table, block by block, in memory that does not grow with it.

use super::block::{ENTRIES_PER_BLOCK, EncodedBlock};
use super::header::{HEADER_LEN, Header};
use super::page::{self, POINTERS_PER_PAGE, Pointer, page_len};
use super::{Info, Release, SolvedBy, Totals, format};
use crate::error::Result;
use crate::game::Arena;

/// Where a table's bytes go.
pub trait Sink: Send {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()>;
}

impl Sink for Vec<u8> {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let range = offset as usize..offset as usize + bytes.len();
        self.resize(self.len().max(range.end), 0);
        self[range].copy_from_slice(bytes);
        Ok(())
    }
}

const BUFFER_LEN: usize = 1 << 18;

pub struct Writer<'a> {
    sink: &'a mut dyn Sink,
    /// The bytes that have not reached the sink.
    buffer: Vec<u8>,
    /// Where in the file the buffer starts.
    offset: u64,
    /// The unfinished page of each level of the index, the lowest first.
    levels: Vec<Vec<Pointer>>,
    /// How many pointers the space after the header can take.
    root_capacity: usize,
    blocks: u64,
}

impl<'a> Writer<'a> {
    /// Starts a table. `entries` may be a rough count, since it only decides how much space the root gets.
    pub fn new(sink: &'a mut dyn Sink, entries: u64) -> Self {
        let pages = entries / (ENTRIES_PER_BLOCK * POINTERS_PER_PAGE) as u64;
        let root_capacity = (pages + pages / 4 + 8).min(POINTERS_PER_PAGE as u64) as usize;
        let offset = (HEADER_LEN + page_len(root_capacity)) as u64;
        Self { sink, buffer: Vec::new(), offset, levels: vec![Vec::new()], root_capacity, blocks: 0 }
    }

    /// Adds a block, whose keys must all be larger than those before, and says where it will be.
    pub fn push(&mut self, block: &EncodedBlock) -> Result<Pointer> {
        self.blocks += 1;
        self.append(0, block.first_key, &block.bytes, block.crc)
    }

    fn append(&mut self, level: usize, first_key: u64, bytes: &[u8], crc: u32) -> Result<Pointer> {
        if level == self.levels.len() {
            self.levels.push(Vec::new());
        } else if self.levels[level].len() == POINTERS_PER_PAGE {
            self.close_page(level)?;
        }
        let offset = self.offset + self.buffer.len() as u64;
        let pointer = Pointer { first_key, offset, len: bytes.len() as u32, crc };
        self.levels[level].push(pointer);
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER_LEN {
            self.flush()?;
        }
        Ok(pointer)
    }

    fn close_page(&mut self, level: usize) -> Result<()> {
        let pointers = std::mem::take(&mut self.levels[level]);
        let bytes = page::encode(&pointers, pointers.len());
        self.append(level + 1, pointers[0].first_key, &bytes, crc32fast::hash(&bytes)).map(drop)
    }

    /// Gives the sink all the blocks so far.
    pub fn flush(&mut self) -> Result<()> {
        self.sink.write_at(self.offset, &self.buffer)?;
        self.offset += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    /// Leaves a hole in the file, so that a test can reach large offsets.
    #[cfg(test)]
    pub fn skip(&mut self, bytes: u64) -> Result<()> {
        self.flush()?;
        self.offset += bytes;
        Ok(())
    }

    /// Writes the rest of the index, and then the header. At least one block must have been added.
    pub fn finish(mut self, arena: Arena, engine: SolvedBy, totals: &Totals) -> Result<Info> {
        let mut top = 0;
        while top + 1 < self.levels.len() || self.levels[top].len() > self.root_capacity {
            self.close_page(top)?;
            top += 1;
        }
        self.flush()?;
        let (has_plies, has_grundy) = (totals.kind.has_plies(), totals.kind.has_grundy());
        let info = Info {
            arena,
            kind: totals.kind,
            p_positions: totals.p_positions,
            p_plies_sum: has_plies.then_some(totals.sum),
            p_plies_max: has_plies.then_some(totals.max),
            grundy_sum: has_grundy.then_some(totals.sum),
            grundy_max: has_grundy.then_some(totals.max),
            entries: totals.entries,
            blocks: self.blocks,
            bytes: self.offset,
            cut: engine.cut(),
            digest: totals.digest(),
            format_version: format::written_by(engine, totals.kind).version,
            written_by: Release::CURRENT,
        };
        let page = page::encode(&self.levels[top], self.root_capacity);
        let root =
            Pointer { first_key: 0, offset: HEADER_LEN as u64, len: page.len() as u32, crc: crc32fast::hash(&page) };
        let header = Header { info, levels: top as u32 + 1, root };
        self.sink.write_at(0, &[header.encode(), page].concat())?;
        Ok(header.info)
    }
}
