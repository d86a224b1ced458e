//! Every write, sync, lock and rename of a run. They are counted, errors name their file, and tests can make them fail.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustix::fs::OFlags;
use rustix::io::Errno;

use crate::error::{Context, Error, Result};

/// Whether the system can take back parts of a file.
pub const CAN_PUNCH_HOLES: bool = cfg!(target_os = "linux");
use crate::table::map_range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Write,
    Sync,
    SyncDir,
    Lock,
    Rename,
    /// Making a file that has no name.
    CreateUnnamed,
}

impl Operation {
    fn verb(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Sync | Self::SyncDir => "sync",
            Self::Lock => "lock",
            Self::CreateUnnamed => "create a file in",
            Self::Rename => "rename a file to",
        }
    }

    /// If the error only means that the file system lacks this operation, says what going on without it risks.
    ///
    /// As in SQLite and PostgreSQL, a refused sync is no failure, but one that was tried and failed is.
    fn risk_of_skipping(self, error: &io::Error) -> Option<&'static str> {
        let is_one_of = |codes: &[Errno]| Errno::from_io_error(error).is_some_and(|code| codes.contains(&code));
        let (also_refusals, risk): (&[Errno], _) = match self {
            Self::Write | Self::Rename | Self::CreateUnnamed => return None,
            Self::Sync => (&[], "a power cut may damage what was last written there"),
            // A directory that cannot be listed cannot be opened either.
            Self::SyncDir => {
                (&[Errno::ACCESS, Errno::PERM, Errno::BADF], "a power cut may undo the last renaming there")
            }
            Self::Lock => (&[Errno::NOLCK], "make sure that no other run uses the same files"),
        };
        (is_unsupported(error) || is_one_of(also_refusals)).then_some(risk)
    }
}

/// Whether the error is one of the ways in which file systems say that they lack a feature.
fn is_unsupported(error: &io::Error) -> bool {
    let codes = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY];
    Errno::from_io_error(error).is_some_and(|code| codes.contains(&code))
}

/// On macOS the standard library asks for a full sync, which SMB shares refuse. They do take a plain one.
fn or_plain_sync(synced: io::Result<()>, file: &File) -> io::Result<()> {
    match synced {
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

/// Renames in one step that fails if the new name is taken, where the file system has such a step.
fn rename_without_replacing(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from) {
            Err(error) if is_unsupported(&error) => {}
            renamed => return renamed,
        }
    }
    if to.symlink_metadata().is_ok() { Err(io::ErrorKind::AlreadyExists.into()) } else { std::fs::rename(from, to) }
}

/// What to do if a file already has the name that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfExists {
    Replace,
    Refuse,
}

/// Sees each operation before it is done, and can make it fail.
pub type Watch = Arc<dyn Fn(Operation, &Path) -> io::Result<()> + Send + Sync>;

/// One run's access to the disk. Its clones share their counts.
#[derive(Clone)]
pub struct Disk(Arc<Shared>);

struct Shared {
    watch: Option<Watch>,
    notify: Box<dyn Fn(String) + Send + Sync>,
    /// The operations that a file system has refused, so that the user hears of each only once.
    refused: Mutex<Vec<Operation>>,
    bytes_read: AtomicU64,
    bytes_written: AtomicU64,
}

/// The directory that holds a path.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// Removes a directory if it is empty. FUSE and NFS keep a removed file under a hidden name until its closing has
/// reached them, so this waits a little for those to go.
pub fn remove_dir_if_empty(dir: &Path) {
    let is_leaving = |entry: io::Result<std::fs::DirEntry>| {
        entry.is_ok_and(|entry| {
            [".fuse_hidden", ".nfs"].iter().any(|start| entry.file_name().to_string_lossy().starts_with(start))
        })
    };
    for _ in 0..100 {
        match std::fs::remove_dir(dir) {
            Err(error)
                if error.kind() == io::ErrorKind::DirectoryNotEmpty
                    && dir.read_dir().is_ok_and(|mut entries| entries.all(is_leaving)) => {}
            _ => return,
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// The file system that holds a path, or that would hold it.
#[derive(Clone, Copy)]
pub struct FileSystem {
    pub id: u64,
    pub free_bytes: u64,
}

impl FileSystem {
    pub fn of(path: &Path) -> Option<Self> {
        let existing = path.ancestors().find(|dir| dir.is_dir()).unwrap_or(Path::new("."));
        // On macOS, `statvfs` counts blocks in 32 bits, so it wraps on a large disk.
        #[cfg(target_os = "macos")]
        let (blocks, block_len) =
            rustix::fs::statfs(existing).map(|stats| (stats.f_bavail, stats.f_bsize.into())).ok()?;
        #[cfg(not(target_os = "macos"))]
        let (blocks, block_len) = rustix::fs::statvfs(existing).map(|stats| (stats.f_bavail, stats.f_frsize)).ok()?;
        Some(Self { id: existing.metadata().ok()?.dev(), free_bytes: blocks.saturating_mul(block_len) })
    }
}

impl Disk {
    /// `notify` tells the user of a safeguard that the file system lacks.
    pub fn new(watch: Option<Watch>, notify: impl Fn(String) + Send + Sync + 'static) -> Self {
        let (refused, bytes_read, bytes_written) = Default::default();
        Self(Arc::new(Shared { watch, notify: Box::new(notify), refused, bytes_read, bytes_written }))
    }

    /// Tells the user something about the run's files.
    pub fn notify(&self, text: String) {
        (self.0.notify)(text);
    }

    pub fn bytes_read(&self) -> u64 {
        self.0.bytes_read.load(Relaxed)
    }

    pub fn bytes_written(&self) -> u64 {
        self.0.bytes_written.load(Relaxed)
    }

    fn perform(&self, operation: Operation, path: &Path, call: impl FnOnce() -> io::Result<()>) -> Result<()> {
        let watched = self.0.watch.as_ref().map_or(Ok(()), |watch| watch(operation, path));
        let Err(error) = watched.and_then(|()| call()) else { return Ok(()) };
        let Some(risk) = operation.risk_of_skipping(&error) else { return Err(error).trying(operation.verb(), path) };
        let mut refused = self.0.refused.lock().expect("no thread panicked");
        if !refused.contains(&operation) {
            refused.push(operation);
            let (verb, path) = (operation.verb(), path.display());
            self.notify(format!("cannot {verb} {path}: {error}; going on without that, so {risk}"));
        }
        Ok(())
    }

    /// Opens a file to read and write, and creates it if it is missing.
    pub fn open(&self, path: &Path) -> Result<DiskFile> {
        self.open_with(path, OFlags::empty())
    }

    /// Makes a file that never has a name, so that the system frees it however the run ends. Gives `None` where the
    /// file system cannot. Removing a named file while it is open is no substitute: WSL's `/mnt/c` then fails calls on it.
    pub fn create_unnamed(&self, dir: &Path) -> Option<DiskFile> {
        let mut file = None;
        let create = || {
            #[cfg(target_os = "linux")]
            {
                let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
                file = Some(rustix::fs::open(dir, flags, rustix::fs::Mode::from(0o600))?.into());
            }
            Ok(())
        };
        self.perform(Operation::CreateUnnamed, dir, create).ok()?;
        Some(DiskFile { disk: self.clone(), path: dir.into(), file: file.take()? })
    }

    fn open_with(&self, path: &Path, flags: OFlags) -> Result<DiskFile> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false).custom_flags(flags.bits() as i32);
        Ok(DiskFile { disk: self.clone(), path: path.into(), file: options.open(path).trying("create", path)? })
    }

    /// Opens or creates a file, and locks it until it is closed. If it is locked already, the error names `guarded`.
    pub fn lock(&self, path: &Path, guarded: &Path) -> Result<DiskFile> {
        // Its name can be guessed, so a link there could lead the run to overwrite some other file.
        let opened = self.open_with(path, OFlags::NOFOLLOW)?;
        let busy = || Error::Busy { path: guarded.into() };
        match self.perform(Operation::Lock, path, || Ok(opened.file.try_lock()?)) {
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::WouldBlock => return Err(busy()),
            locked => locked?,
        }
        // Its last holder may have removed or renamed it between the opening and the locking.
        let inode = |metadata: io::Result<std::fs::Metadata>| metadata.ok().map(|metadata| metadata.ino());
        if inode(path.metadata()) == inode(opened.file.metadata()) { Ok(opened) } else { Err(busy()) }
    }

    /// Makes the names in a directory survive a power cut.
    pub fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.perform(Operation::SyncDir, dir, || {
            let opened = File::open(dir)?;
            or_plain_sync(opened.sync_all(), &opened)
        })
    }

    /// Renames a file within its directory, and syncs that directory.
    pub fn rename(&self, from: &Path, to: &Path, if_exists: IfExists) -> Result<()> {
        let renamed = self.perform(Operation::Rename, to, || match if_exists {
            IfExists::Replace => std::fs::rename(from, to),
            IfExists::Refuse => rename_without_replacing(from, to),
        });
        match renamed {
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::Exists { path: to.into() })
            }
            renamed => renamed.and_then(|()| self.sync_dir(parent(to))),
        }
    }
}

pub struct DiskFile {
    disk: Disk,
    pub path: PathBuf,
    file: File,
}

impl DiskFile {
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.disk.0.bytes_written.fetch_add(bytes.len() as u64, Relaxed);
        self.disk.perform(Operation::Write, &self.path, || self.file.write_all_at(bytes, offset))
    }

    /// Writes a short note at the start of the file. It is no part of the run's data, so it is not counted.
    pub fn write_uncounted(&self, bytes: &[u8]) -> Result<()> {
        self.disk.perform(Operation::Write, &self.path, || self.file.write_all_at(bytes, 0))
    }

    /// Writes, and has the disk start on those bytes now, so that the next sync has little left to do.
    pub fn stream_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.write_at(offset, bytes)?;
        advise(&self.file, offset..offset + bytes.len() as u64, Advice::DontNeed);
        Ok(())
    }

    /// Reads the file from this offset on.
    pub fn reader(&self, offset: u64) -> impl io::Read {
        Reader { file: self, offset }
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { disk: self.disk.clone(), path: self.path.clone(), file: self.handle()? })
    }

    /// Shortens the file to at most this length.
    pub fn truncate(&self, len: u64) -> Result<()> {
        if self.len()? <= len {
            return Ok(());
        }
        self.disk.perform(Operation::Write, &self.path, || self.file.set_len(len))
    }

    pub fn sync(&self) -> Result<()> {
        self.disk.perform(Operation::Sync, &self.path, || or_plain_sync(self.file.sync_data(), &self.file))
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.file.metadata().trying("read", &self.path)?.len())
    }

    /// The space that the file takes, which is less than its length if it has holes.
    pub fn space(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.blocks() * 512)
    }

    /// Another handle to the same open file.
    pub fn handle(&self) -> Result<File> {
        self.file.try_clone().trying("open", &self.path)
    }

    /// Frees the space of part of the file, which then reads as zeros. Where that cannot be done, nothing changes.
    pub fn punch_hole(&self, range: Range<u64>) {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{FallocateFlags, fallocate};
            let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
            let _ = fallocate(&self.file, flags, range.start, range.end - range.start);
        }
        #[cfg(not(target_os = "linux"))]
        let _ = range;
    }

    /// Maps the file from the first of these parts to the last, or gives `None` if it is too short. No more than that
    /// can become resident, which is what lets the memory budget count mapped pages.
    pub fn map(&self, parts: &[Range<u64>]) -> Result<Option<memmap2::Mmap>> {
        let whole = parts[0].start..parts[parts.len() - 1].end;
        if whole.end > self.len()? {
            return Ok(None);
        }
        let map = map_range(&self.file, whole.clone()).trying("read", &self.path)?;
        for part in parts {
            self.disk.0.bytes_read.fetch_add(part.end - part.start, Relaxed);
            // One call instead of a fault a page, and a failing disk gives an error instead of SIGBUS.
            #[cfg(target_os = "linux")]
            {
                let (start, len) = ((part.start - whole.start) as usize, (part.end - part.start) as usize);
                match map.advise_range(memmap2::Advice::PopulateRead, start, len) {
                    Err(error) if error.kind() == io::ErrorKind::InvalidInput => {} // before Linux 5.14
                    populated => populated.trying("read", &self.path)?,
                }
            }
        }
        Ok(Some(map))
    }
}

struct Reader<'a> {
    file: &'a DiskFile,
    offset: u64,
}

impl io::Read for Reader<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.file.file.read_at(bytes, self.offset)?;
        self.file.disk.0.bytes_read.fetch_add(len as u64, Relaxed);
        self.offset += len as u64;
        Ok(len)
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

/// Advises the system on part of a file, on systems that take such advice. An empty range is the rest of the file.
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
