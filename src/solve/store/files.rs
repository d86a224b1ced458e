//! The two open files behind a store.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::ops::{Index, IndexMut, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Context, Result};
use crate::solve::sys::disk::{Disk, DiskFile};

/// What each of the files holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Losses,
    Maxima,
}

impl Content {
    pub const ALL: [Self; 2] = [Self::Losses, Self::Maxima];
}

/// Something for each of the files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByContent<T>(pub [T; 2]);

impl<T> ByContent<T> {
    pub fn new(make: impl FnMut(Content) -> T) -> Self {
        Self(Content::ALL.map(make))
    }
}

impl<T> Index<Content> for ByContent<T> {
    type Output = T;

    fn index(&self, content: Content) -> &T {
        &self.0[content as usize]
    }
}

impl<T> IndexMut<Content> for ByContent<T> {
    fn index_mut(&mut self, content: Content) -> &mut T {
        &mut self.0[content as usize]
    }
}

pub struct StoreFiles {
    files: ByContent<DiskFile>,
    /// Both files, opened again for reading ahead. A failed write is reported once for each opening, so the thread that
    /// reads ahead must not share the run's.
    pub(super) reopened: Arc<ByContent<File>>,
    /// The space that they took before any was given back.
    earlier_space: AtomicU64,
}

impl StoreFiles {
    pub(super) fn open(disk: &Disk, losses: &Path, maxima: &Path) -> Result<Self> {
        let reopen = |path: &Path| File::open(path).trying("open", path);
        Ok(Self {
            files: ByContent([disk.open(losses)?, disk.open(maxima)?]),
            reopened: Arc::new(ByContent([reopen(losses)?, reopen(maxima)?])),
            earlier_space: AtomicU64::new(0),
        })
    }

    pub(super) fn get(&self, content: Content) -> &DiskFile {
        &self.files[content]
    }

    /// The strip engine keeps its blocks where the sweeps keep their P-positions.
    pub fn journal(&self) -> &DiskFile {
        &self.files[Content::Losses]
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.files.0.iter().try_for_each(DiskFile::sync)
    }

    /// Lets the file system have these parts of a file, if it can take them.
    pub(super) fn give_back(&self, content: Content, parts: impl Iterator<Item = Range<u64>>) {
        self.earlier_space.fetch_max(self.space(), Relaxed);
        parts.for_each(|part| self.files[content].punch_hole(part));
    }

    /// The disk space that the files take.
    pub fn space(&self) -> u64 {
        self.files.0.iter().map(DiskFile::space).sum()
    }

    /// The most that they have taken.
    pub fn peak_space(&self) -> u64 {
        self.space().max(self.earlier_space.load(Relaxed))
    }
}

/// The files of a run that keeps no checkpoint. They have no names, so the system frees them however the run ends.
pub struct ScratchFiles {
    pub files: StoreFiles,
    _made: Option<MadeDir>,
}

/// A directory that did not exist before. Dropping this removes it, if it is empty.
struct MadeDir(PathBuf);

impl Drop for MadeDir {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0);
    }
}

impl ScratchFiles {
    pub fn inside(disk: &Disk, dir: &Path) -> Result<Self> {
        let made = (!dir.exists()).then(|| MadeDir(dir.into()));
        std::fs::create_dir_all(dir).trying("create", dir)?;
        let unique = RandomState::new().hash_one(std::process::id());
        let paths = ["losses", "maxima"].map(|content| dir.join(format!("chomp-scratch-{unique:016x}.{content}")));
        let files = StoreFiles::open(disk, &paths[0], &paths[1]);
        for path in paths {
            let _ = std::fs::remove_file(path);
        }
        Ok(Self { files: files?, _made: made })
    }
}
