//! Sorted lists of numbers, in memory or in a file, that can be read by range.
//!
//! A list is cut into pages. A page has the gap before each key in 16-bit words, of which the top bit says that
//! another follows, and then a checksum.

use std::io::Read;
use std::ops::Range;

use crate::error::{Context, Error, Result};
use crate::remedy::Remedy;
use crate::solve::sys::disk::{DiskFile, parent};
use crate::solve::sys::stop::Stop;
use crate::table::{Fields, checked_body};

const MORE: u16 = 1 << 15;

#[derive(Clone, Copy)]
pub struct Page {
    pub first_key: u64,
    /// How many keys come before it.
    index: u64,
    offset: u64,
    len: u64,
}

#[derive(Default)]
pub struct List {
    pub pages: Vec<Page>,
    pub keys: u64,
}

/// A list with its bytes, which are yet to be stored.
pub struct Coded(List, Vec<u8>);

impl Coded {
    pub fn new(sorted: &[u64], keys_per_page: usize) -> Self {
        let (mut pages, mut bytes) = (Vec::new(), Vec::with_capacity(2 * sorted.len()));
        for (index, keys) in (0..).step_by(keys_per_page).zip(sorted.chunks(keys_per_page)) {
            let (offset, mut last) = (bytes.len(), keys[0]);
            for &key in keys {
                let mut gap = key - std::mem::replace(&mut last, key);
                while gap >= MORE.into() {
                    bytes.extend((gap as u16 | MORE).to_le_bytes());
                    gap >>= 15;
                }
                bytes.extend((gap as u16).to_le_bytes());
            }
            bytes.extend(crc32fast::hash(&bytes[offset..]).to_le_bytes());
            pages.push(Page { first_key: keys[0], index, offset: offset as u64, len: (bytes.len() - offset) as u64 });
        }
        Self(List { pages, keys: sorted.len() as u64 }, bytes)
    }
}

impl List {
    /// The pages that may have keys of a range.
    fn pages_of(&self, keys: &Range<u64>) -> Range<usize> {
        let before = |key| self.pages.partition_point(|page| page.first_key < key);
        before(keys.start).saturating_sub(1)..before(keys.end)
    }

    /// At least as many as the keys in a range.
    pub fn most_keys_in(&self, keys: &Range<u64>) -> u64 {
        let (pages, index) =
            (self.pages_of(keys), |page| self.pages.get(page).map_or(self.keys, |page: &Page| page.index));
        index(pages.end) - index(pages.start)
    }

    /// Where its bytes end.
    pub fn end(&self) -> u64 {
        self.pages.last().map_or(0, |page| page.offset + page.len)
    }

    pub fn put(&self, bytes: &mut Vec<u8>) {
        let pages = self.pages.iter().flat_map(|page| [page.first_key, page.index, page.offset, page.len]);
        bytes.extend([self.keys, self.pages.len() as u64].into_iter().chain(pages).flat_map(u64::to_le_bytes));
    }

    pub fn read(fields: &mut Fields) -> Option<Self> {
        let (keys, pages) = (fields.u64()?, fields.u64()?);
        let page = |_| {
            Some(Page { first_key: fields.u64()?, index: fields.u64()?, offset: fields.u64()?, len: fields.u64()? })
        };
        Some(Self { pages: (0..pages).map(page).collect::<Option<_>>()?, keys })
    }
}

/// Where the pages of lists are kept.
pub enum Scratch<'a> {
    Memory(Vec<u8>),
    File { file: &'a DiskFile, len: u64 },
}

impl Scratch<'_> {
    /// Adds keys to the end of a list.
    pub fn append(&mut self, list: &mut List, Coded(added, bytes): Coded) -> Result<()> {
        let start = match self {
            Self::Memory(all) => {
                all.extend(&bytes);
                (all.len() - bytes.len()) as u64
            }
            Self::File { file, len } => {
                file.write_at(*len, &bytes)?;
                std::mem::replace(len, *len + bytes.len() as u64)
            }
        };
        let moved = |page: Page| Page { index: list.keys + page.index, offset: start + page.offset, ..page };
        list.pages.extend(added.pages.into_iter().map(moved));
        list.keys += added.keys;
        Ok(())
    }

    /// Drops all but the first bytes.
    pub fn keep(&mut self, kept: u64) -> Result<()> {
        match self {
            Self::Memory(all) => *all = all[..kept as usize].to_vec(),
            Self::File { file, len } => file.truncate(kept).map(|()| *len = kept)?,
        }
        Ok(())
    }
}

/// One thread's view of a list. It keeps the page that it read last.
pub struct Reader<'a> {
    scratch: &'a Scratch<'a>,
    list: &'a List,
    pub stop: &'a Stop,
    page: Option<usize>,
    keys: Vec<u64>,
    bytes: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub fn new(scratch: &'a Scratch, list: &'a List, stop: &'a Stop) -> Self {
        Self { scratch, list, stop, page: None, keys: Vec::new(), bytes: Vec::new() }
    }

    /// Calls `visit` with the keys in a range, some at a time, and with the index in the list of the first of those.
    #[inline]
    pub fn each(&mut self, range: Range<u64>, mut visit: impl FnMut(u64, &[u64])) -> Result<()> {
        for page in self.list.pages_of(&range) {
            if self.page != Some(page) {
                self.load(page)?;
            }
            let [start, end] = [range.start, range.end].map(|bound| self.keys.partition_point(|&key| key < bound));
            visit(self.list.pages[page].index + start as u64, &self.keys[start..end]);
        }
        Ok(())
    }

    fn load(&mut self, page: usize) -> Result<()> {
        self.stop.check()?;
        let Page { first_key, offset, len, .. } = self.list.pages[page];
        let body = match self.scratch {
            Scratch::Memory(all) => &all[offset as usize..][..len as usize - size_of::<u32>()],
            Scratch::File { file, .. } => {
                self.bytes.resize(len as usize, 0);
                file.reader(offset).read_exact(&mut self.bytes).trying("read", &file.path)?;
                checked_body(&self.bytes).ok_or_else(|| Error::Checkpoint {
                    path: parent(&file.path).into(),
                    problem: "its list was damaged, and has been deleted".to_owned(),
                    remedy: Some(Remedy::StartAgain),
                })?
            }
        };
        self.keys.resize(body.len() / 2, 0);
        let (mut key, mut shift, mut count) = (first_key, 0, 0);
        for word in body.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)) {
            key += u64::from(word & !MORE) << shift;
            self.keys[count] = key;
            (shift, count) = if word < MORE { (0, count + 1) } else { (shift + 15, count) };
        }
        self.keys.truncate(count);
        self.page = Some(page);
        Ok(())
    }
}
