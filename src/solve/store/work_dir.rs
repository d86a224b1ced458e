//! The work directory: its lock, its files, and their removal.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::solve::Job;
use crate::solve::disk::{Disk, DiskFile, parent};
use crate::table::{Info, Table};

// The prefix keeps them apart from whatever else the user has in the directory.
const CHECKPOINT: &str = "chomp-store.checkpoint";
const NEW_CHECKPOINT: &str = "chomp-store.checkpoint.new";
const LOSSES: &str = "chomp-store.losses";
const MAXIMA: &str = "chomp-store.maxima";
/// Locked by the run. Just before the table gets its name, the table's digest is written here.
const LOCK: &str = "chomp-store.lock";

/// All that a run makes, in the order of removal: a crash midway leaves nothing that misleads.
const FILES: [&str; 5] = [CHECKPOINT, NEW_CHECKPOINT, LOSSES, MAXIMA, LOCK];

/// A work directory that this run has to itself. If it is dropped with no checkpoint, it is removed.
pub struct WorkDir {
    disk: Disk,
    pub dir: PathBuf,
    lock: DiskFile,
    pub losses: DiskFile,
    pub maxima: DiskFile,
    finished: bool,
}

impl WorkDir {
    pub fn claim(disk: &Disk, dir: &Path) -> Result<Self> {
        std::fs::create_dir_all(dir).trying("create", dir)?;
        let lock = disk.lock(&dir.join(LOCK), dir)?;
        let (losses, maxima) = (disk.open(&dir.join(LOSSES))?, disk.open(&dir.join(MAXIMA))?);
        Ok(Self { disk: disk.clone(), dir: dir.into(), lock, losses, maxima, finished: false })
    }

    /// The disk that the files of an earlier run take.
    pub fn space(dir: &Path) -> u64 {
        FILES.iter().filter_map(|name| dir.join(name).metadata().ok()).map(|metadata| metadata.blocks() * 512).sum()
    }

    fn has_checkpoint(&self) -> bool {
        self.dir.join(CHECKPOINT).try_exists().unwrap_or(true)
    }

    pub fn read_checkpoint(&self) -> Result<Option<Vec<u8>>> {
        let path = self.dir.join(CHECKPOINT);
        match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // Its run may have been killed before its name was synced, and the one before is about to be lost.
            read => read.trying("read", &path).and_then(|bytes| self.disk.sync_dir(&self.dir).map(|()| Some(bytes))),
        }
    }

    /// Syncs the store, and then replaces the checkpoint in one step.
    pub fn commit(&self, checkpoint: &[u8]) -> Result<()> {
        self.losses.sync()?;
        self.maxima.sync()?;
        if !self.has_checkpoint() {
            self.disk.sync_dir(&self.dir)?;
            self.disk.sync_dir(parent(&self.dir))?;
        }
        let new = self.disk.open(&self.dir.join(NEW_CHECKPOINT))?;
        new.truncate(0)?;
        new.write_at(0, checkpoint)?;
        new.sync()?;
        self.disk.rename(&new.path, &self.dir.join(CHECKPOINT))
    }

    /// Notes which table is about to get its name, so that a crash just after that can be recognised.
    pub fn note_publishing(&self, info: &Info) -> Result<()> {
        self.lock.write_at(0, info.digest.to_string().as_bytes())?;
        if self.has_checkpoint() { self.lock.sync() } else { Ok(()) }
    }

    /// If a run of this job got as far as naming its table, removes what it left and gives the table's header.
    pub fn tidy_if_published(disk: &Disk, dir: &Path, output: &Path, job: &Job) -> Result<Option<Info>> {
        let Ok(noted) = std::fs::read_to_string(dir.join(LOCK)) else { return Ok(None) };
        let is_it = |table: &Table| {
            let info = table.info();
            (info.arena, info.kind, info.cut) == (job.arena, job.kind, job.cut.limit())
                && info.digest.to_string() == noted
        };
        // An older table, which the run was to replace, can have the same header and be damaged.
        let table = Table::open_with(output, &crate::OpenOptions { mmap: false, cache_bytes: 0 });
        let Some(table) = table.ok().filter(|table| is_it(table) && table.verify(|_| {}).is_ok()) else {
            return Ok(None);
        };
        let mut work = Self::claim(disk, dir)?;
        disk.sync_dir(parent(output))?;
        work.remove();
        Ok(Some(table.info().clone()))
    }

    /// Has everything go when this is dropped.
    pub fn remove(&mut self) {
        self.finished = true;
    }
}

impl Drop for WorkDir {
    fn drop(&mut self) {
        if self.finished || !self.has_checkpoint() {
            for name in FILES {
                let _ = std::fs::remove_file(self.dir.join(name));
            }
            // This fails, as it should, if the user keeps anything else there.
            let _ = std::fs::remove_dir(&self.dir);
        }
    }
}
