//! Opening a table, and finding keys in it.

use std::borrow::Cow;
use std::fmt;
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::block::{Block, MAX_BLOCK_LEN};
use super::cache::{Cache, Part};
use super::header::{Engine, HEADER_LEN, Header, MAX_PAGE_LEN, Refusal, START_LEN, too_new};
use super::key_order::KeyOrder;
use super::line_block::Outline;
use super::page::{Page, Pointer};
use super::source::{self, Source};
use super::{Fields, Info, Kind, ReadAt, check_crc, lookalike};
use crate::error::{Context, Error, Result};
use crate::index::{GrundyKeys, Keys, StripKeys};

/// How to read a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Whether to map the file into memory, which is a little faster. It is off by default: if another program
    /// truncates a mapped file, or its network drive goes away, the system kills the reader with `SIGBUS`. Without the
    /// mapping, that is an error.
    pub mmap: bool,
    /// The most memory for decoded blocks. The default is 64 MiB.
    pub cache_bytes: usize,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { mmap: false, cache_bytes: 64 << 20 }
    }
}

impl OpenOptions {
    /// Sets [`mmap`](Self::mmap).
    #[must_use]
    pub fn with_mmap(self, mmap: bool) -> Self {
        Self { mmap, ..self }
    }

    /// Sets [`cache_bytes`](Self::cache_bytes).
    #[must_use]
    pub fn with_cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }
}

/// A solved arena. It is `Send + Sync`: share one between threads.
///
/// Opening reads only the header and the root of the index. Each lookup checks what it touches.
pub struct Table {
    path: PathBuf,
    /// A panic in a caller's own reader leaves nothing in the table half changed.
    pub(super) source: AssertUnwindSafe<Box<dyn Source>>,
    pub(super) header: Header,
    pub(super) keys: KeyOrder,
    root: Vec<u8>,
    pub(super) cache: Arc<Cache>,
    /// Tells this table's pages and blocks from those of other tables in the cache.
    id: u64,
    #[cfg(feature = "solve")]
    is_solved_here: bool,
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
    /// All the block's keys are less than this.
    pub end: u64,
}

impl Table {
    /// Opens the table in this file.
    ///
    /// A table that is split into `NAME.001`, `NAME.002` and so on opens by `NAME`, or by its first part's name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Opens the table in this file, with other options than the default.
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        Self::open_sharing(path.as_ref(), options.mmap, Cache::new(options.cache_bytes))
    }

    /// Opens a file with a cache that other tables may share.
    pub(crate) fn open_sharing(path: &Path, mmap: bool, cache: Arc<Cache>) -> Result<Self> {
        Self::new(path, source::open_path(path, mmap).trying("open", path)?, cache, false)
    }

    /// Opens a table that is read through `reader`. Errors call it by `name`, and `options.mmap` is ignored.
    pub fn from_reader(name: impl AsRef<Path>, reader: impl ReadAt + 'static, options: &OpenOptions) -> Result<Self> {
        let is_remote = reader.is_remote();
        let source = source::from_reader(Box::new(reader)).trying("open", name.as_ref())?;
        Self::new(name.as_ref(), source, Cache::new(options.cache_bytes), is_remote)
    }

    /// The length of the table that starts with these bytes, or `None` if they are not a whole header.
    ///
    /// A [`ReadAt`] can take its size from this, where a host does not state one or a table is in parts.
    pub fn stated_len(start: &[u8]) -> Option<u64> {
        Header::decode(start).ok().map(|header| header.info.bytes)
    }

    /// Opens a table whose bytes are already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let cache = Cache::new(OpenOptions::default().cache_bytes);
        Self::new(Path::new("(in memory)"), Box::new(bytes), cache, false)
    }

    /// Opens the bytes of a table that this process has just solved. Messages call it by its arena.
    #[cfg(feature = "solve")]
    pub(crate) fn solved_here(arena: crate::game::Arena, bytes: Vec<u8>) -> Result<Self> {
        Ok(Self { path: arena.to_string().into(), is_solved_here: true, ..Self::from_bytes(bytes)? })
    }

    #[cfg(feature = "solve")]
    pub(crate) fn is_solved_here(&self) -> bool {
        self.is_solved_here
    }

    /// Opens a table on a web server, of which it reads only the byte ranges that it needs.
    ///
    /// `options.mmap` is ignored. If the host limits the rate of requests, a read may wait for up to three minutes.
    #[cfg(feature = "http")]
    pub fn open_url(url: &str, options: &OpenOptions) -> Result<Self> {
        Self::open_url_sharing(url, Cache::new(options.cache_bytes), |_| {})
    }

    /// Opens a URL with a cache that other tables may share. `notify` tells the user of waits and proxies.
    #[cfg(feature = "http")]
    pub(crate) fn open_url_sharing(url: &str, cache: Arc<Cache>, notify: fn(&str)) -> Result<Self> {
        let name = source::url::url_name(url);
        let path = PathBuf::from(&name);
        let source = source::open_url(url, Arc::new(move |notice| notify(&format!("{name}: {notice}"))));
        Self::new(&path, source.trying("fetch", &path)?, cache, true)
    }

    fn new(path: &Path, source: Box<dyn Source>, cache: Arc<Cache>, is_by_url: bool) -> Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let damaged =
            |part: &str, offset, problem| Error::Damaged { path: path.into(), part: part.into(), offset, problem };
        let start_len = source.size().min(START_LEN.into());
        let start = source.read_at(0, start_len as u32).trying("read", path)?;
        let unsupported = |problem| Error::Unsupported { path: path.into(), problem };
        let refused = |refusal| match refusal {
            Refusal::NotATable => unsupported(lookalike::explain(&start, is_by_url) + &source.place_of(0, 0)),
            Refusal::Unsupported(problem) => unsupported(problem),
            Refusal::Damaged(problem) => damaged("the header", 0, problem + &source.place_of(0, 0)),
        };
        let header = Header::decode(&start).map_err(refused)?;
        let Info { arena, bytes, .. } = header.info;
        let keys = match header.info.engine() {
            _ if header.info.kind == Kind::Grundy => GrundyKeys::new(arena).map(KeyOrder::UpToTranspose),
            Engine::Sweeps { .. } => Keys::new(arena).map(KeyOrder::FromFirstRow),
            Engine::Strip => StripKeys::new(arena).map(KeyOrder::FromLastRow),
        };
        let keys = keys.ok_or_else(|| refused(too_new(&format!("is for {arena}, which this build cannot index"))))?;
        if source.size() != bytes {
            return Err(damaged("the end of the file", source.size(), format!("the header says {bytes} bytes")));
        }
        let bad_root = |problem: String| {
            let Pointer { offset, len, .. } = header.root;
            damaged("the root of the index", offset, problem + &source.place_of(offset, len))
        };
        let root = start[HEADER_LEN..].get(..header.root.len as usize).ok_or_else(|| bad_root(PAST_END.into()))?;
        check_crc(root, header.root.crc).and_then(|()| check_page(root, 0, keys.end())).map_err(bad_root)?;
        let (root, id) = (root.to_vec(), OPENED.fetch_add(1, Relaxed));
        Ok(Self {
            path: path.into(),
            source: AssertUnwindSafe(source),
            header,
            keys,
            root,
            cache,
            id,
            #[cfg(feature = "solve")]
            is_solved_here: false,
        })
    }

    /// The bytes in a range of the file, which are not checked.
    #[cfg(feature = "commands")]
    pub(crate) fn raw_bytes(&self, offset: u64, len: u32) -> Result<Cow<'_, [u8]>> {
        self.read("the data", Pointer { first_key: 0, offset, len, crc: 0 }, len)
    }

    /// What the header says about the table.
    pub fn info(&self) -> &Info {
        &self.header.info
    }

    #[cfg(feature = "solve")]
    pub(crate) fn keys(&self) -> &KeyOrder {
        &self.keys
    }

    /// What errors call the table: its file, or its URL without any password or query.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether opening the table again may mend a lookup that failed.
    pub(crate) fn may_have_changed(&self) -> bool {
        self.source.may_have_changed()
    }

    pub(super) fn damaged(&self, part: &str, pointer: Pointer, problem: impl Into<String>) -> Error {
        Error::Damaged { path: self.path.clone(), part: part.into(), offset: pointer.offset, problem: problem.into() }
    }

    fn read(&self, part: &str, pointer: Pointer, max_len: u32) -> Result<Cow<'_, [u8]>> {
        if pointer.len > max_len {
            let problem = format!("its length, {}, is past the format's limit", pointer.len);
            return Err(self.damaged(part, pointer, problem));
        }
        match self.source.read_at(pointer.offset, pointer.len) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(self.damaged(part, pointer, PAST_END)),
            read => read.trying("read", &self.path),
        }
    }

    fn check(&self, part: &str, pointer: Pointer, bytes: &[u8]) -> Result<()> {
        let doubt = if self.source.is_remote() { ", unless the host has just replaced the file" } else { "" };
        check_crc(bytes, pointer.crc).map_err(|problem| {
            self.source.note_mismatch();
            self.damaged(part, pointer, problem + &self.source.place_of(pointer.offset, pointer.len) + doubt)
        })
    }

    pub(super) fn check_page(&self, pointer: Pointer, end: u64, bytes: &[u8]) -> Result<()> {
        self.check(PAGE, pointer, bytes)?;
        check_page(bytes, pointer.first_key, end).map_err(|problem| self.damaged(PAGE, pointer, problem))
    }

    pub(super) fn read_page(&self, pointer: Pointer, end: u64) -> Result<Cow<'_, [u8]>> {
        let bytes = self.read(PAGE, pointer, MAX_PAGE_LEN)?;
        self.check_page(pointer, end, &bytes).map(|()| bytes)
    }

    pub(super) fn decode_block(&self, name: &str, pointer: Pointer, end: u64, bytes: &[u8]) -> Result<Block> {
        self.check(name, pointer, bytes)?;
        self.decode_checked(name, pointer, end, bytes)
    }

    /// Decodes a block whose checksum holds.
    pub(super) fn decode_checked(&self, name: &str, pointer: Pointer, end: u64, bytes: &[u8]) -> Result<Block> {
        let block = match self.keys.for_line_blocks() {
            Some(keys) => Block::decode_lines(bytes, keys, pointer.first_key, end),
            None => Block::decode(bytes, self.info().kind, pointer.first_key, end),
        };
        block.ok_or_else(|| self.damaged(name, pointer, "its keys cannot be decoded"))
    }

    /// The bytes of a block, if its checksum holds.
    pub(super) fn read_checked(&self, name: &str, pointer: Pointer) -> Result<Cow<'_, [u8]>> {
        let bytes = self.read(name, pointer, MAX_BLOCK_LEN)?;
        self.check(name, pointer, &bytes).map(|()| bytes)
    }

    /// Reads, checks and decodes a block. `name` is what an error calls it.
    pub(super) fn read_block(&self, name: &str, pointer: Pointer, end: u64) -> Result<Block> {
        self.decode_checked(name, pointer, end, &self.read_checked(name, pointer)?)
    }

    /// The child of a page whose range holds the key. The page must not be the root.
    fn descend(&self, part: Part, key: u64) -> Result<Part> {
        let Part { pointer, end, .. } = part;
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
            None => self.source.read_at(pointer.offset, pointer.len).trying("read", &self.path)?,
        };
        let page = Page::new(&bytes).ok_or_else(|| self.damaged(PAGE, pointer, "it changed after it was checked"))?;
        let (pointer, end) = page.get(page.find(key), end);
        Ok(Part { pointer, end, ..part })
    }

    /// The page or block, `depth` levels below the root, whose range holds the key.
    pub(super) fn part_holding(&self, key: u64, depth: u32) -> Result<Part> {
        let root = Page::new(&self.root).expect("the root was checked on opening");
        let (pointer, end) = root.get(root.find(key), self.keys.end());
        (1..depth).try_fold(Part { table: self.id, pointer, end }, |part, _| self.descend(part, key))
    }

    /// The block whose range holds the key.
    pub(super) fn find(&self, key: u64) -> Result<Found> {
        self.decoded(self.part_holding(key, self.header.levels)?)
    }

    /// As [`find`](Self::find), but gives `None` if the block's outline shows that it lacks the key.
    pub(super) fn find_if_it_may_hold(&self, key: u64) -> Result<Option<Found>> {
        let part = self.part_holding(key, self.header.levels)?;
        // A block from a host is always decoded, so that it is kept.
        if let Some(keys) = self.keys.for_line_blocks()
            && !self.source.is_remote()
            && !self.cache.blocks.contains_key(&part)
            && self.outline(BLOCK, part.pointer)?.is_some_and(|outline| !outline.may_hold(keys, key))
        {
            return Ok(None);
        }
        self.decoded(part).map(Some)
    }

    /// Reads and checks a block, and gives its outline if it has one.
    pub(super) fn outline(&self, name: &str, pointer: Pointer) -> Result<Option<Outline>> {
        let Some(_) = self.keys.for_line_blocks() else { return Ok(None) };
        let bytes = self.read_checked(name, pointer)?;
        Ok(Outline::read(&mut Fields(&bytes)).map(|(_, outline)| outline))
    }

    fn decoded(&self, part: Part) -> Result<Found> {
        let Part { pointer, end, .. } = part;
        if let Some(block) = self.cache.blocks.get(&part) {
            return Ok(Found { block, pointer, end });
        }
        let block = Arc::new(self.read_block(BLOCK, pointer, end)?);
        self.cache.blocks.insert(part, Arc::clone(&block));
        Ok(Found { block, pointer, end })
    }
}

/// What an error calls a block whose number is not known.
pub(super) const BLOCK: &str = "the block";
const PAGE: &str = "the index page";
const PAST_END: &str = "it runs past the end of the file";

fn check_page(bytes: &[u8], first: u64, end: u64) -> Result<(), String> {
    let ordered = Page::new(bytes).is_some_and(|page| page.is_ordered(first, end));
    if ordered { Ok(()) } else { Err("its pointers are missing or out of order".to_owned()) }
}
