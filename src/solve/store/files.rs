//! The two open files behind a store.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Context, Result};
use crate::solve::sys::disk::{Disk, DiskFile};

/// What each of the files holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Losses,
    Maxima,
}

pub struct StoreFiles {
    losses: DiskFile,
    maxima: DiskFile,
    /// Both files, opened again for reading ahead. A failed sync is reported once for each opening, so the thread that
    /// reads ahead must not share the run's.
    pub(super) reopened: Arc<[File; 2]>,
}

impl StoreFiles {
    pub(super) fn open(disk: &Disk, losses: &Path, maxima: &Path) -> Result<Self> {
        let reopen = |path: &Path| File::open(path).trying("open", path);
        Ok(Self {
            losses: disk.open(losses)?,
            maxima: disk.open(maxima)?,
            reopened: Arc::new([reopen(losses)?, reopen(maxima)?]),
        })
    }

    pub(super) fn get(&self, content: Content) -> &DiskFile {
        match content {
            Content::Losses => &self.losses,
            Content::Maxima => &self.maxima,
        }
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.losses.sync()?;
        self.maxima.sync()
    }

    /// The disk space that the files take.
    pub fn space(&self) -> u64 {
        self.losses.space() + self.maxima.space()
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
