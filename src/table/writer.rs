//! Writing a table, block by block, in memory that does not grow with it.

use super::block::{ENTRIES_PER_BLOCK, EncodedBlock};
use super::header::{Engine, HEADER_LEN, Header};
use super::page::{self, POINTERS_PER_PAGE, Pointer, page_len};
use super::{Fields, Info, Kind, Release, Table, Totals};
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
    pub fn finish(mut self, arena: Arena, engine: Engine, totals: &Totals) -> Result<Info> {
        let mut top = 0;
        while top + 1 < self.levels.len() || self.levels[top].len() > self.root_capacity {
            self.close_page(top)?;
            top += 1;
        }
        self.flush()?;
        let (has_plies, has_grundy) = (totals.kind == Kind::Plies, totals.kind == Kind::Grundy);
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
            format_version: engine.format_version(totals.kind),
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

impl Table {
    /// Checks every checksum, and that the blocks hold as many entries as the header counts. It decodes no block, so
    /// it takes about a fiftieth of the time of [`verify`](Self::verify).
    pub(crate) fn check_blocks(&self, mut progress: impl FnMut(f64) -> Result<()>) -> Result<()> {
        let (info, mut entries) = (self.info(), 0);
        let passed = self.walk(info.arena, &mut |_| {}, &mut |stop| {
            progress(entries as f64 / info.entries as f64)?;
            let bytes = self.read_checked(&stop.name, stop.pointer)?;
            let stated = match info.kind {
                Kind::Grundy => bytes.get(4..).and_then(|low| zstd::zstd_safe::get_frame_content_size(low).ok()?),
                _ => Fields(&bytes).u16().map(u64::from),
            };
            entries = stated.unwrap_or(0).saturating_add(entries);
            Ok(())
        })?;
        let counts = [
            ("entry count", info.entries, entries),
            ("block count", info.blocks, passed.blocks),
            ("length", info.bytes, passed.bytes),
        ];
        let Some((what, stated, found)) = counts.into_iter().find(|(_, stated, found)| stated != found) else {
            return Ok(());
        };
        let problem = format!("its {what} is {stated}, but the blocks give {found}");
        Err(self.damaged("the header", Pointer { offset: 0, ..self.header.root }, problem))
    }
}
