//! The work directory: its lock, its files, and their removal.

use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::checkpoint_format::MAGIC;
#[cfg(feature = "commands")]
use super::checkpoint_format::Stamp;
use super::files::StoreFiles;
use crate::error::{Context, Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::sys::disk::{Disk, DiskFile, IfExists, parent};
use crate::table::{Engine, Fields, Info, Kind, OpenOptions, Table};

// The prefix keeps them apart from whatever else the user has in the directory.
const CHECKPOINT: &str = "chomp-store.checkpoint";
const NEW_CHECKPOINT: &str = "chomp-store.checkpoint.new";
const LOSSES: &str = "chomp-store.losses";
const MAXIMA: &str = "chomp-store.maxima";
/// Locked by the run. Just before the table gets its name, the table's digest is written here.
const LOCK: &str = "chomp-store.lock";

/// All that a run makes, in the order of removal: a crash midway leaves nothing that misleads.
const FILES: [&str; 5] = [CHECKPOINT, NEW_CHECKPOINT, LOSSES, MAXIMA, LOCK];

/// Processes that work together have a part each: a directory inside the work directory, named by this and their number.
const PART_PREFIX: &str = "rank-";

/// The refusal of a checkpoint that may be of use to another run.
pub fn refusal(dir: &Path, difference: &str) -> Error {
    Error::Checkpoint {
        path: dir.into(),
        problem: format!("its checkpoint {difference}"),
        remedy: Some(Remedy::OtherWorkDir),
    }
}

/// The parts inside this directory.
fn parts_in(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PART_PREFIX)).map(|entry| entry.path())
}

/// A checkpoint in another part's directory.
#[cfg(feature = "commands")]
pub struct Sighting {
    pub dir: PathBuf,
    pub stamp: Stamp,
    pub is_confirmed: bool,
}

/// A work directory that this process has to itself. If it is dropped with no checkpoint, it is removed.
pub struct WorkDir {
    pub path: PathBuf,
    pub files: StoreFiles,
    disk: Disk,
    lock: DiskFile,
    /// Whether it is one process's part. Another process may then rely on a checkpoint that is only proposed here.
    is_part: bool,
    delete_on_drop: bool,
}

impl WorkDir {
    pub fn claim(disk: &Disk, dir: &Path) -> Result<Self> {
        match parts_in(dir).find(|part| part.join(CHECKPOINT).exists()) {
            Some(_) => Err(refusal(dir, "is of a run on a cluster")),
            None => Self::open(disk, dir, false),
        }
    }

    /// The path of one process's part of a work directory.
    #[cfg(feature = "commands")]
    pub fn part_path(dir: &Path, process: usize) -> PathBuf {
        dir.join(format!("{PART_PREFIX}{process}"))
    }

    #[cfg(feature = "commands")]
    pub fn claim_part(disk: &Disk, dir: &Path, process: usize) -> Result<Self> {
        if dir.join(CHECKPOINT).exists() {
            let problem = format!(
                "its checkpoint is of a run on one machine; to continue that here, move its files into {}",
                Self::part_path(dir, 0).display()
            );
            return Err(Error::Checkpoint { path: dir.into(), problem, remedy: None });
        }
        Self::open(disk, &Self::part_path(dir, process), true)
    }

    fn open(disk: &Disk, dir: &Path, is_part: bool) -> Result<Self> {
        std::fs::create_dir_all(dir).trying("create", dir)?;
        let lock = disk.lock(&dir.join(LOCK), dir)?;
        let files = StoreFiles::open(disk, &dir.join(LOSSES), &dir.join(MAXIMA))?;
        Ok(Self { path: dir.into(), files, disk: disk.clone(), lock, is_part, delete_on_drop: false })
    }

    /// The refusal of this directory's checkpoint, which differs from what the run needs in this way.
    pub fn refusal(&self, difference: &str) -> Error {
        refusal(&self.path, difference)
    }

    /// Tries every kind of sync that a checkpoint will need, so that any trouble shows at the start of a run.
    pub fn try_syncs(&self) -> Result<()> {
        self.lock.sync()?;
        self.sync_names()
    }

    /// Makes the names of the directory and its files survive a power cut.
    fn sync_names(&self) -> Result<()> {
        let outwards = std::iter::successors(Some(self.path.as_path()), |&dir| Some(parent(dir)));
        outwards.take(2 + usize::from(self.is_part)).try_for_each(|dir| self.disk.sync_dir(dir))
    }

    /// The undamaged checkpoints of the parts beside this one, which other processes may have claimed.
    #[cfg(feature = "commands")]
    pub fn sightings(&self) -> Vec<Sighting> {
        let in_dir = |dir: PathBuf| {
            [(CHECKPOINT, true), (NEW_CHECKPOINT, false)].map(|(name, is_confirmed)| {
                let stamp = Stamp::of(&std::fs::read(dir.join(name)).ok()?)?;
                Some(Sighting { dir: dir.clone(), stamp, is_confirmed })
            })
        };
        parts_in(parent(&self.path)).filter(|dir| *dir != self.path).flat_map(in_dir).flatten().collect()
    }

    /// Claims a part that no process of this run has for its own.
    #[cfg(feature = "commands")]
    pub fn claim_spare(&self, dir: &Path) -> Result<Self> {
        Self::open(&self.disk, dir, true)
    }

    /// The disk space that the files of an earlier run take.
    pub fn space(dir: &Path) -> u64 {
        FILES.iter().filter_map(|name| dir.join(name).metadata().ok()).map(|metadata| metadata.blocks() * 512).sum()
    }

    fn has(&self, name: &str) -> bool {
        self.path.join(name).try_exists().unwrap_or(true)
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path.join(name);
        match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // Its run may have been killed before its name was synced, and the one before is about to be lost.
            read => read.trying("read", &path).and_then(|bytes| self.disk.sync_dir(&self.path).map(|()| Some(bytes))),
        }
    }

    pub fn read_confirmed(&self) -> Result<Option<Vec<u8>>> {
        self.read(CHECKPOINT)
    }

    /// The confirmed checkpoint, for reading in pieces.
    pub fn open_confirmed(&self) -> Result<Option<DiskFile>> {
        let open = || self.disk.sync_dir(&self.path).and_then(|()| self.disk.open(&self.path.join(CHECKPOINT)));
        self.has(CHECKPOINT).then(open).transpose()
    }

    /// Where a directory has its checkpoint, if it has one.
    pub fn checkpoint_path(dir: &Path) -> PathBuf {
        dir.join(CHECKPOINT)
    }

    /// The format of the checkpoint in a directory, if it has one that says.
    pub fn checkpoint_version(dir: &Path) -> Option<u32> {
        let mut start = [0; 12];
        std::fs::File::open(dir.join(CHECKPOINT)).ok()?.read_exact(&mut start).ok()?;
        Fields(start.strip_prefix(MAGIC)?).u32()
    }

    #[cfg(feature = "commands")]
    pub fn read_proposed(&self) -> Result<Option<Vec<u8>>> {
        self.read(NEW_CHECKPOINT)
    }

    /// Syncs the store, and then a new checkpoint beside the old one.
    pub fn propose(&self, checkpoint: &[u8]) -> Result<()> {
        self.propose_with(|file| file.write_at(0, checkpoint))
    }

    /// As [`propose`](Self::propose), for a checkpoint that `write` puts in an empty file.
    pub fn propose_with(&self, write: impl FnOnce(&DiskFile) -> Result<()>) -> Result<()> {
        self.files.sync()?;
        if !self.has(CHECKPOINT) {
            self.sync_names()?;
        }
        let new = self.disk.open(&self.path.join(NEW_CHECKPOINT))?;
        new.truncate(0)?;
        write(&new)?;
        new.sync()?;
        // Other processes are about to give up their old parts on the strength of this one.
        if self.is_part { self.disk.sync_dir(&self.path) } else { Ok(()) }
    }

    /// Has the new checkpoint replace the old in one step.
    pub fn confirm(&self) -> Result<()> {
        self.disk.rename(&self.path.join(NEW_CHECKPOINT), &self.path.join(CHECKPOINT), IfExists::Replace)
    }

    /// Notes which table is about to get its name, so that a crash just after that can be recognised.
    pub fn note_publishing(&self, info: &Info) -> Result<()> {
        self.lock.write_uncounted(info.digest.to_string().as_bytes())?;
        if self.has(CHECKPOINT) { self.lock.sync() } else { Ok(()) }
    }

    /// Whether the directory's run came as far as naming this table.
    pub fn has_noted(dir: &Path, info: &Info) -> bool {
        std::fs::read_to_string(dir.join(LOCK)).is_ok_and(|noted| noted == info.digest.to_string())
    }

    /// If a run of this job got as far as naming its table, syncs that name and gives the table's header.
    pub fn published(disk: &Disk, dir: &Path, output: &Path, job: (Arena, Kind, Engine)) -> Result<Option<Info>> {
        if !dir.join(LOCK).exists() {
            return Ok(None);
        }
        let is_it = |table: &Table| {
            let info = table.info();
            (info.arena, info.kind, info.engine()) == job && Self::has_noted(dir, info)
        };
        // An older table, which the run was to replace, can have the same header and be damaged.
        let table = Table::open_with(output, &OpenOptions { mmap: false, cache_bytes: 0 });
        let Some(table) = table.ok().filter(|table| is_it(table) && table.verify(|_| {}).is_ok()) else {
            return Ok(None);
        };
        disk.sync_dir(parent(output))?;
        Ok(Some(table.info().clone()))
    }

    pub fn delete_on_drop(&mut self) {
        self.delete_on_drop = true;
    }
}

impl Drop for WorkDir {
    fn drop(&mut self) {
        if self.delete_on_drop || !(self.has(CHECKPOINT) || self.is_part && self.has(NEW_CHECKPOINT)) {
            for name in FILES {
                let _ = std::fs::remove_file(self.path.join(name));
            }
            // This fails, as it should, if the user keeps anything else there.
            let _ = std::fs::remove_dir(&self.path);
        }
    }
}
