//! Opening a table, and finding keys in it.

use std::borrow::Cow;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::block::{Block, MAX_BLOCK_LEN};
use super::cache::{Cache, Part};
use super::header::{HEADER_LEN, Header, Refusal, too_new};
use super::page::{MAX_PAGE_LEN, Page, Pointer};
use super::source::Source;
use super::{Info, check_crc};
use crate::error::{Context, Error, Result};
use crate::index::Keys;

/// How to read a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Whether to map the file, which is the default and the faster. If another program truncates a
    /// mapped file, or its network drive goes away, the reader is killed by `SIGBUS`. Without the
    /// mapping, that is an error.
    pub mmap: bool,
    /// The most memory for decoded blocks. The default is 64 MiB.
    pub cache_bytes: usize,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { mmap: true, cache_bytes: 64 << 20 }
    }
}

/// A solved arena. It is `Send + Sync`: share one between threads.
///
/// Opening reads only the header and the root of the index. Each lookup checks what it touches.
pub struct Table {
    path: PathBuf,
    source: Source,
    pub(super) header: Header,
    pub(super) keys: Keys,
    root: Vec<u8>,
    cache: Arc<Cache>,
    /// Tells this table's parts from others' in the cache.
    id: u64,
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("path", &self.path).field("info", self.info()).finish_non_exhaustive()
    }
}

/// A decoded block, and where it came from.
pub(super) struct Found {
    pub block: Arc<Block>,
    pub pointer: Pointer,
    /// The key that ends its range.
    pub end: u64,
}

impl Table {
    /// Opens the table in this file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Opens the table in this file, with other options than the default.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        Self::open_sharing(path.as_ref(), options.mmap, Cache::new(options.cache_bytes))
    }

    pub(crate) fn open_sharing(path: &Path, mmap: bool, cache: Arc<Cache>) -> Result<Self> {
        Self::new(path, Source::open(path, mmap).trying("open", path)?, cache)
    }

    /// Opens a table whose bytes are already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Path::new("(in memory)"), Source::Memory(bytes), Cache::new(OpenOptions::default().cache_bytes))
    }

    fn new(path: &Path, source: Source, cache: Arc<Cache>) -> Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let damaged =
            |part: &str, offset, problem| Error::Damaged { path: path.into(), part: part.into(), offset, problem };
        let refused = |refusal| match refusal {
            Refusal::Unsupported(problem) => Error::Unsupported { path: path.into(), problem },
            Refusal::Damaged(problem) => damaged("the header", 0, problem),
        };
        let start_len = source.len().min(HEADER_LEN as u64 + u64::from(MAX_PAGE_LEN));
        let start = source.read(0, start_len as u32).trying("read", path)?;
        let header = Header::decode(&start).map_err(refused)?;
        let Info { arena, bytes, .. } = header.info;
        let keys = Keys::new(arena)
            .ok_or_else(|| refused(too_new(&format!("is for {arena}, which this build cannot index"))))?;
        if source.len() != bytes {
            return Err(damaged("the end of the file", source.len(), format!("the header says {bytes} bytes")));
        }
        let bad_root = |problem| damaged("the root of the index", header.root.offset, problem);
        let root = start[HEADER_LEN..].get(..header.root.len as usize).ok_or_else(|| bad_root(PAST_END.into()))?;
        check_crc(root, header.root.crc).and_then(|()| check_page(root, 0, keys.end())).map_err(bad_root)?;
        let (root, id) = (root.to_vec(), OPENED.fetch_add(1, Relaxed));
        Ok(Self { path: path.into(), source, header, keys, root, cache, id })
    }

    /// What the header says about the table.
    pub fn info(&self) -> &Info {
        &self.header.info
    }

    #[cfg(feature = "solve")]
    pub(crate) fn keys(&self) -> &Keys {
        &self.keys
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn damaged(&self, part: &str, pointer: Pointer, problem: impl Into<String>) -> Error {
        Error::Damaged { path: self.path.clone(), part: part.into(), offset: pointer.offset, problem: problem.into() }
    }

    fn read_checked(&self, part: &str, pointer: Pointer, max_len: u32) -> Result<Cow<'_, [u8]>> {
        if pointer.len > max_len {
            return Err(self.damaged(
                part,
                pointer,
                format!("its length, {}, is past the format's limit", pointer.len),
            ));
        }
        let bytes = match self.source.read(pointer.offset, pointer.len) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err(self.damaged(part, pointer, PAST_END)),
            read => read.trying("read", &self.path)?,
        };
        check_crc(&bytes, pointer.crc).map_err(|problem| self.damaged(part, pointer, problem))?;
        Ok(bytes)
    }

    pub(super) fn read_page(&self, pointer: Pointer, end: u64) -> Result<Cow<'_, [u8]>> {
        let bytes = self.read_checked(PAGE, pointer, MAX_PAGE_LEN)?;
        check_page(&bytes, pointer.first_key, end).map_err(|problem| self.damaged(PAGE, pointer, problem))?;
        Ok(bytes)
    }

    /// Reads, checks and decodes a block. `name` is what an error calls it.
    pub(super) fn read_block(&self, name: &str, pointer: Pointer, end: u64) -> Result<Block> {
        let bytes = self.read_checked(name, pointer, MAX_BLOCK_LEN)?;
        let block = Block::decode(&bytes, self.info().kind, pointer.first_key, end);
        block.ok_or_else(|| self.damaged(name, pointer, "its keys cannot be decoded"))
    }

    /// One step down the index, from a page that is not the root.
    fn descend(&self, pointer: Pointer, end: u64, key: u64) -> Result<(Pointer, u64)> {
        let part = Part { table: self.id, pointer, end };
        let copy = self.cache.pages.get(&part).map_or_else(
            || {
                let copy = match self.read_page(pointer, end)? {
                    Cow::Borrowed(_) => None,
                    Cow::Owned(bytes) => Some(Arc::from(bytes)),
                };
                self.cache.pages.insert(part, copy.clone());
                Ok::<_, Error>(copy)
            },
            Ok,
        )?;
        let bytes = match &copy {
            Some(bytes) => Cow::Borrowed(&bytes[..]),
            None => self.source.read(pointer.offset, pointer.len).trying("read", &self.path)?,
        };
        let page = Page::new(&bytes).ok_or_else(|| self.damaged(PAGE, pointer, "it changed after it was checked"))?;
        Ok(page.get(page.find(key), end))
    }

    /// The block whose range holds the key.
    pub(super) fn find(&self, key: u64) -> Result<Found> {
        let root = Page::new(&self.root).expect("the root was checked on opening");
        let (mut pointer, mut end) = root.get(root.find(key), self.keys.end());
        for _ in 1..self.header.levels {
            (pointer, end) = self.descend(pointer, end, key)?;
        }
        let part = Part { table: self.id, pointer, end };
        if let Some(block) = self.cache.blocks.get(&part) {
            return Ok(Found { block, pointer, end });
        }
        let block = Arc::new(self.read_block(BLOCK, pointer, end)?);
        self.cache.blocks.insert(part, Arc::clone(&block));
        Ok(Found { block, pointer, end })
    }
}

pub(super) const BLOCK: &str = "the block";
const PAGE: &str = "the index page";
const PAST_END: &str = "it runs past the end of the file";

fn check_page(bytes: &[u8], first: u64, end: u64) -> Result<(), String> {
    let ordered = Page::new(bytes).is_some_and(|page| page.is_ordered(first, end));
    if ordered { Ok(()) } else { Err("its pointers are missing or out of order".to_owned()) }
}
