//! The work directory: its lock, its files, and their removal.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::solve::plan::job::Job;
use crate::solve::sys::disk::{Disk, DiskFile, IfExists, parent};
use crate::table::{Info, OpenOptions, Table};

// The prefix keeps them apart from whatever else the user has in the directory.
const CHECKPOINT: &str = "chomp-store.checkpoint";
const NEW_CHECKPOINT: &str = "chomp-store.checkpoint.new";
const LOSSES: &str = "chomp-store.losses";
const MAXIMA: &str = "chomp-store.maxima";
/// Locked by the run. Just before the table gets its name, the table's digest is written here.
const LOCK: &str = "chomp-store.lock";

/// All that a run makes, in the order of removal: a crash midway leaves nothing that misleads.
const FILES: [&str; 5] = [CHECKPOINT, NEW_CHECKPOINT, LOSSES, MAXIMA, LOCK];

/// The ranks of a cluster run have a directory each inside the work directory, named by this and their number.
const PART: &str = "rank-";

/// The refusal of a checkpoint that may be of use to another run.
pub fn foreign(dir: &Path, difference: &str) -> Error {
    let problem = format!(
        "its checkpoint {difference}; finish that run, delete the directory, or choose another with --work-dir"
    );
    Error::Checkpoint { path: dir.into(), problem }
}

/// A rank's directory inside this one that holds a checkpoint.
fn some_part(dir: &Path) -> Option<PathBuf> {
    let parts = dir.read_dir().ok()?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(PART));
    parts.map(|entry| entry.path()).filter(|part| part.join(CHECKPOINT).exists()).min()
}

/// A work directory that this run has to itself. If it is dropped with no checkpoint, it is removed.
pub struct WorkDir {
    disk: Disk,
    pub dir: PathBuf,
    lock: DiskFile,
    pub losses: DiskFile,
    pub maxima: DiskFile,
    /// Whether it is one rank's.
    is_part: bool,
    finished: bool,
}

impl WorkDir {
    pub fn claim(disk: &Disk, dir: &Path) -> Result<Self> {
        match some_part(dir) {
            Some(_) => Err(foreign(dir, "is of a run with --cluster")),
            None => Self::open(disk, dir, false),
        }
    }

    pub fn of_rank(dir: &Path, rank: usize) -> PathBuf {
        dir.join(format!("{PART}{rank}"))
    }

    /// Claims a rank's directory inside this one.
    pub fn claim_part(disk: &Disk, dir: &Path, rank: usize) -> Result<Self> {
        if dir.join(CHECKPOINT).exists() {
            let problem = format!(
                "its checkpoint is of a run without --cluster; to continue that here, move its files into {}",
                Self::of_rank(dir, 0).display()
            );
            return Err(Error::Checkpoint { path: dir.into(), problem });
        }
        Self::open(disk, &Self::of_rank(dir, rank), true)
    }

    fn open(disk: &Disk, dir: &Path, is_part: bool) -> Result<Self> {
        std::fs::create_dir_all(dir).trying("create", dir)?;
        let lock = disk.lock(&dir.join(LOCK), dir)?;
        let (losses, maxima) = (disk.open(&dir.join(LOSSES))?, disk.open(&dir.join(MAXIMA))?);
        Ok(Self { disk: disk.clone(), dir: dir.into(), lock, losses, maxima, is_part, finished: false })
    }

    /// Another rank's directory beside this one that holds a checkpoint, if this one holds none.
    pub fn other_part(&self) -> Option<PathBuf> {
        some_part(parent(&self.dir)).filter(|_| !self.has(CHECKPOINT))
    }

    /// The disk that the files of an earlier run take.
    pub fn space(dir: &Path) -> u64 {
        FILES.iter().filter_map(|name| dir.join(name).metadata().ok()).map(|metadata| metadata.blocks() * 512).sum()
    }

    fn has(&self, name: &str) -> bool {
        self.dir.join(name).try_exists().unwrap_or(true)
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.dir.join(name);
        match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // Its run may have been killed before its name was synced, and the one before is about to be lost.
            read => read.trying("read", &path).and_then(|bytes| self.disk.sync_dir(&self.dir).map(|()| Some(bytes))),
        }
    }

    pub fn read_confirmed(&self) -> Result<Option<Vec<u8>>> {
        self.read(CHECKPOINT)
    }

    pub fn read_proposed(&self) -> Result<Option<Vec<u8>>> {
        self.read(NEW_CHECKPOINT)
    }

    /// Syncs the store, and then a new checkpoint beside the old one.
    pub fn propose(&self, checkpoint: &[u8]) -> Result<()> {
        self.losses.sync()?;
        self.maxima.sync()?;
        if !self.has(CHECKPOINT) {
            let dirs = std::iter::successors(Some(self.dir.as_path()), |&dir| Some(parent(dir)));
            dirs.take(2 + usize::from(self.is_part)).try_for_each(|dir| self.disk.sync_dir(dir))?;
        }
        let new = self.disk.open(&self.dir.join(NEW_CHECKPOINT))?;
        new.truncate(0)?;
        new.write_at(0, checkpoint)?;
        new.sync()?;
        // Other ranks are about to give up their old parts on the strength of this one.
        if self.is_part { self.disk.sync_dir(&self.dir) } else { Ok(()) }
    }

    /// Has the new checkpoint replace the old in one step.
    pub fn confirm(&self) -> Result<()> {
        self.disk.rename(&self.dir.join(NEW_CHECKPOINT), &self.dir.join(CHECKPOINT), IfExists::Replace)
    }

    /// Notes which table is about to get its name, so that a crash just after that can be recognised.
    pub fn note_publishing(&self, info: &Info) -> Result<()> {
        self.lock.write_at(0, info.digest.to_string().as_bytes())?;
        if self.has(CHECKPOINT) { self.lock.sync() } else { Ok(()) }
    }

    /// If a run of this job got as far as naming its table, makes that last and gives the table's header.
    pub fn published(disk: &Disk, dir: &Path, output: &Path, job: &Job) -> Result<Option<Info>> {
        let Ok(noted) = std::fs::read_to_string(dir.join(LOCK)) else { return Ok(None) };
        let is_it = |table: &Table| {
            let info = table.info();
            (info.arena, info.kind, info.cut) == (job.arena, job.kind, job.staircase.chunk_limit())
                && info.digest.to_string() == noted
        };
        // An older table, which the run was to replace, can have the same header and be damaged.
        let table = Table::open_with(output, &OpenOptions { mmap: false, cache_bytes: 0 });
        let Some(table) = table.ok().filter(|table| is_it(table) && table.verify(|_| {}).is_ok()) else {
            return Ok(None);
        };
        disk.sync_dir(parent(output))?;
        Ok(Some(table.info().clone()))
    }

    /// Has everything go when this is dropped.
    pub fn remove(&mut self) {
        self.finished = true;
    }
}

impl Drop for WorkDir {
    fn drop(&mut self) {
        if self.finished || !(self.has(CHECKPOINT) || self.is_part && self.has(NEW_CHECKPOINT)) {
            for name in FILES {
                let _ = std::fs::remove_file(self.dir.join(name));
            }
            // This fails, as it should, if the user keeps anything else there.
            let _ = std::fs::remove_dir(&self.dir);
        }
    }
}
