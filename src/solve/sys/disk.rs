//! Every write, sync and rename of a run: counted, named in errors, and open to a test's faults.

use std::fs::{File, TryLockError};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Context, Error, Result};
use crate::table::map_range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Write,
    Sync,
    SyncDir,
    Rename,
}

/// Sees each step before it is taken, and can make it fail.
pub type Watch = Arc<dyn Fn(Step, &Path) -> io::Result<()> + Send + Sync>;

#[derive(Clone)]
pub struct Disk {
    watch: Option<Watch>,
    read: Arc<AtomicU64>,
    written: Arc<AtomicU64>,
}

/// The directory that holds a path.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

impl Disk {
    pub fn new(watch: Option<Watch>) -> Self {
        Self { watch, read: Arc::default(), written: Arc::default() }
    }

    pub fn bytes_read(&self) -> u64 {
        self.read.load(Relaxed)
    }

    pub fn bytes_written(&self) -> u64 {
        self.written.load(Relaxed)
    }

    fn step(&self, step: Step, path: &Path, take: impl FnOnce() -> io::Result<()>) -> Result<()> {
        let action = match step {
            Step::Write => "write",
            Step::Sync | Step::SyncDir => "sync",
            Step::Rename => "rename a file to",
        };
        self.watch.as_ref().map_or(Ok(()), |watch| watch(step, path)).and_then(|()| take()).trying(action, path)
    }

    /// Opens a file to read and write, and makes it if it is missing.
    pub fn open(&self, path: &Path) -> Result<DiskFile> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path).trying("create", path)?;
        Ok(DiskFile { disk: self.clone(), path: path.into(), file })
    }

    /// The same, and locks it until it is closed. `guarded` is what an error says is in use.
    pub fn lock(&self, path: &Path, guarded: &Path) -> Result<DiskFile> {
        let opened = self.open(path)?;
        let busy = || Error::Busy { path: guarded.into() };
        match opened.file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(busy()),
            Err(TryLockError::Error(error)) => return Err(error).trying("lock", path),
            Ok(()) => {}
        }
        // Its last holder may have removed or renamed it between the opening and the locking.
        let inode = |metadata: io::Result<std::fs::Metadata>| metadata.ok().map(|metadata| metadata.ino());
        if inode(path.metadata()) == inode(opened.file.metadata()) { Ok(opened) } else { Err(busy()) }
    }

    pub fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.step(Step::SyncDir, dir, || File::open(dir)?.sync_all())
    }

    /// Renames a file within its directory, and makes that last.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.step(Step::Rename, to, || std::fs::rename(from, to))?;
        self.sync_dir(parent(to))
    }
}

pub struct DiskFile {
    disk: Disk,
    pub path: PathBuf,
    file: File,
}

impl DiskFile {
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.disk.written.fetch_add(bytes.len() as u64, Relaxed);
        self.disk.step(Step::Write, &self.path, || self.file.write_all_at(bytes, offset))
    }

    /// The same, and the disk starts on it now, so that the next sync has little left.
    pub fn stream_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.write_at(offset, bytes)?;
        advise(&self.file, offset..offset + bytes.len() as u64, Advice::DontNeed);
        Ok(())
    }

    pub fn truncate(&self, len: u64) -> Result<()> {
        if self.len()? <= len { Ok(()) } else { self.disk.step(Step::Write, &self.path, || self.file.set_len(len)) }
    }

    pub fn sync(&self) -> Result<()> {
        self.disk.step(Step::Sync, &self.path, || self.file.sync_data())
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.file.metadata().trying("read", &self.path)?.len())
    }

    /// The space that it takes, which is less than its length if it has holes.
    pub fn space(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.blocks() * 512)
    }

    /// Maps part of the file, or gives `None` if the file is too short. Only that part can become
    /// resident, which is what lets the memory budget count mapped pages.
    pub fn map(&self, range: Range<u64>) -> Result<Option<memmap2::Mmap>> {
        if range.end > self.len()? {
            return Ok(None);
        }
        self.disk.read.fetch_add(range.end - range.start, Relaxed);
        let map = map_range(&self.file, range).trying("read", &self.path)?;
        // One call instead of a fault a page, and a failing disk gives an error instead of SIGBUS.
        #[cfg(target_os = "linux")]
        match map.advise(memmap2::Advice::PopulateRead) {
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {} // before Linux 5.14
            populated => populated.trying("read", &self.path)?,
        }
        Ok(Some(map))
    }
}

/// What a run will do with part of a file.
#[derive(Clone, Copy)]
pub enum Advice {
    /// Start reading it.
    WillNeed,
    /// Start writing it if it has changed, and otherwise drop it from the system's cache.
    DontNeed,
}

/// Tells the system, where it listens. An empty range is the rest of the file.
pub fn advise(file: &File, range: Range<u64>, advice: Advice) {
    #[cfg(target_os = "linux")]
    {
        let advice = match advice {
            Advice::WillNeed => rustix::fs::Advice::WillNeed,
            Advice::DontNeed => rustix::fs::Advice::DontNeed,
        };
        let _ = rustix::fs::fadvise(file, range.start, std::num::NonZeroU64::new(range.end - range.start), advice);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (file, range, advice);
}
