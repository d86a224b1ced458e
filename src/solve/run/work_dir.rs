//! The work directory: its lock, its files, and their removal.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::files::StoreFiles;
use super::identity::{Heading, Identity};
use crate::error::{Context, Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::sys::disk::{Disk, DiskFile, IfExists, parent, remove_dir_if_empty};
use crate::table::{Info, Kind, OpenOptions, Table, checked_body};

// The prefix keeps them apart from whatever else the user has in the directory.
const CHECKPOINT: &str = "chomp-store.checkpoint";
const NEW_CHECKPOINT: &str = "chomp-store.checkpoint.new";
const BOOKMARK: &str = "chomp-store.bookmark";
const NEW_BOOKMARK: &str = "chomp-store.bookmark.new";
/// It exists if a run has read a damaged record, and none has checked them all since.
const DAMAGED: &str = "chomp-store.damaged";
/// What an engine could work out again from its checkpoint, but only slowly.
const NOTES: &str = "chomp-store.notes";
const FINDINGS: &str = "chomp-store.losses";
const MAXIMA: &str = "chomp-store.maxima";
/// Locked by the run. Just before the table gets its name, the table's digest is written here.
const LOCK: &str = "chomp-store.lock";

/// All that a run makes, in the order of removal: a crash midway leaves nothing that misleads.
const FILES: [&str; 9] = [CHECKPOINT, NEW_CHECKPOINT, BOOKMARK, NEW_BOOKMARK, DAMAGED, NOTES, FINDINGS, MAXIMA, LOCK];

/// Processes that work together have a part each: a directory inside the work directory, named by this and their number.
const PART_PREFIX: &str = "rank-";

/// The refusal of a checkpoint that may be of use to another run.
fn refusal(dir: &Path, difference: &str) -> Error {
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

/// A checkpoint file whose heading is whole. It reads on from the start of the engine's state.
pub struct CheckpointFile {
    pub heading: Heading,
    pub path: PathBuf,
    pub state: File,
}

impl CheckpointFile {
    /// Gives `None` for a file that is missing or damaged. One from a later release is refused.
    fn open(dir: &Path, name: &str) -> Result<Option<Self>> {
        let path = dir.join(name);
        let mut state = match File::open(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            opened => opened.trying("read", &path)?,
        };
        match Heading::read(&state).trying("read", &path)? {
            Ok(heading) => {
                state.seek(SeekFrom::Start(heading.len)).trying("read", &path)?;
                Ok(Some(Self { heading, path, state }))
            }
            Err(unreadable) => unreadable.difference().map_or(Ok(None), |difference| Err(refusal(dir, &difference))),
        }
    }

    pub fn read_state(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.state.read_to_end(&mut bytes).trying("read", &self.path).map(|_| bytes)
    }
}

/// A directory that is removed when this is dropped, unless the user keeps anything else there.
pub struct Emptied(pub Option<PathBuf>);

impl Drop for Emptied {
    fn drop(&mut self) {
        self.0.iter().for_each(|dir| remove_dir_if_empty(dir));
    }
}

/// A work directory that this process has to itself. If it is dropped with no checkpoint, it is removed.
pub struct WorkDir {
    pub path: PathBuf,
    pub files: StoreFiles,
    pub(super) identity: Identity,
    disk: Disk,
    lock: DiskFile,
    /// Whether it is one process's part. Another process may then rely on a checkpoint that is only proposed here.
    is_part: bool,
    delete_on_drop: bool,
    /// It comes last, so that the files above are closed first.
    emptied: Emptied,
}

impl WorkDir {
    /// Takes a directory for a job, unless it has another job's checkpoint.
    pub fn claim(disk: &Disk, dir: &Path, identity: Identity) -> Result<Self> {
        Self::check_has_no_parts(dir)?;
        Self::open(disk, dir, identity, false)
    }

    /// Fails if the directory has the checkpoint of a cluster.
    pub fn check_has_no_parts(dir: &Path) -> Result<()> {
        match parts_in(dir).any(|part| part.join(CHECKPOINT).exists()) {
            true => Err(refusal(dir, "is of a run on a cluster")),
            false => Ok(()),
        }
    }

    /// The checkpoint in a directory, read with no lock and without disturbing its run.
    pub fn checkpoint_in(dir: &Path) -> Result<Option<CheckpointFile>> {
        CheckpointFile::open(dir, CHECKPOINT)
    }

    /// As [`checkpoint_in`](Self::checkpoint_in), but another job's checkpoint is refused.
    pub fn checkpoint_for(dir: &Path, identity: &Identity) -> Result<Option<CheckpointFile>> {
        let found = Self::checkpoint_in(dir)?;
        let difference = found.as_ref().and_then(|found| found.heading.difference_from(identity));
        difference.map_or(Ok(found), |difference| Err(refusal(dir, &difference)))
    }

    /// Which job the checkpoint in a directory is of, if it has one that can be read.
    pub fn identity_in(dir: &Path) -> Option<Identity> {
        Some(Self::checkpoint_in(dir).ok()??.heading.identity)
    }

    /// The cut of the checkpoint in a directory, if the sweeps made one of this arena and kind there.
    pub fn cut_in(dir: &Path, arena: Arena, kind: Kind) -> Option<u32> {
        let saved =
            Self::identity_in(dir).filter(|saved| (saved.arena.turned(), saved.kind) == (arena.turned(), kind))?;
        Some(saved.engine.cut()).filter(|&cut| cut > 0)
    }

    /// The path of one process's part of a work directory.
    pub fn part_path(dir: &Path, process: usize) -> PathBuf {
        dir.join(format!("{PART_PREFIX}{process}"))
    }

    pub fn claim_part(disk: &Disk, dir: &Path, process: usize, identity: Identity) -> Result<Self> {
        if dir.join(CHECKPOINT).exists() {
            let problem = format!(
                "its checkpoint is of a run on one machine; to continue that here, move its files into {}",
                Self::part_path(dir, 0).display()
            );
            return Err(Error::Checkpoint { path: dir.into(), problem, remedy: None });
        }
        Self::open(disk, &Self::part_path(dir, process), identity, true)
    }

    fn open(disk: &Disk, dir: &Path, identity: Identity, is_part: bool) -> Result<Self> {
        std::fs::create_dir_all(dir).trying("create", dir)?;
        let lock = disk.lock(&dir.join(LOCK), dir)?;
        let files = StoreFiles::open(disk, &dir.join(FINDINGS), &dir.join(MAXIMA))?;
        let claimed = Self {
            path: dir.into(),
            files,
            identity,
            disk: disk.clone(),
            lock,
            is_part,
            delete_on_drop: false,
            emptied: Emptied(None),
        };
        Self::checkpoint_for(dir, &identity).map(|_| claimed)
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

    /// The readable checkpoints of the parts beside this one, which other processes may have claimed. Each comes with
    /// its directory, and with whether it is confirmed.
    pub fn checkpoints_beside(&self) -> impl Iterator<Item = (PathBuf, CheckpointFile, bool)> {
        let in_dir = |dir: PathBuf| {
            [(CHECKPOINT, true), (NEW_CHECKPOINT, false)]
                .map(|(name, is_confirmed)| Some((dir.clone(), CheckpointFile::open(&dir, name).ok()??, is_confirmed)))
        };
        parts_in(parent(&self.path)).filter(|dir| *dir != self.path).flat_map(in_dir).flatten()
    }

    /// Claims a part that no process of this run has for its own.
    pub fn claim_spare(&self, dir: &Path) -> Result<Self> {
        Self::open(&self.disk, dir, self.identity, true)
    }

    /// The disk space that the files of an earlier run take.
    pub fn space(dir: &Path) -> u64 {
        FILES.iter().filter_map(|name| dir.join(name).metadata().ok()).map(|metadata| metadata.blocks() * 512).sum()
    }

    /// The most disk that the files have taken, given that a table of this size is now beside them.
    pub fn peak_space(&self, table_bytes: u64) -> u64 {
        let checkpoint = self.path.join(CHECKPOINT).metadata().map_or(0, |metadata| metadata.blocks() * 512);
        self.files.peak_space().max(table_bytes + self.files.space() + checkpoint)
    }

    fn has(&self, name: &str) -> bool {
        self.path.join(name).try_exists().unwrap_or(true)
    }

    fn open_checkpoint(&self, name: &str) -> Result<Option<CheckpointFile>> {
        let found = CheckpointFile::open(&self.path, name)?;
        // Its run may have been killed before its name was synced, and the one before is about to be lost.
        found.map(|found| self.disk.sync_dir(&self.path).map(|()| found)).transpose()
    }

    /// Has `load` read the confirmed checkpoint, if there is one. The user is told if that finds it damaged.
    pub fn load_confirmed<T>(&self, load: impl FnOnce(CheckpointFile) -> Result<Option<T>>) -> Result<Option<T>> {
        let loaded = self.open_checkpoint(CHECKPOINT)?.map(load).transpose()?.flatten();
        if loaded.is_none() && self.has(CHECKPOINT) {
            let dir = self.path.display();
            self.disk.notify(format!("the checkpoint in {dir} is damaged or incomplete, so it is not used"));
        }
        Ok(loaded)
    }

    /// Where a directory has its checkpoint, if it has one.
    pub fn checkpoint_path(dir: &Path) -> PathBuf {
        dir.join(CHECKPOINT)
    }

    pub fn read_proposed(&self) -> Result<Option<Vec<u8>>> {
        self.open_checkpoint(NEW_CHECKPOINT)?.map(CheckpointFile::read_state).transpose()
    }

    /// Syncs the store, and then a new checkpoint beside the old one. `write_state` is given the file, and where in it
    /// the engine's state starts.
    pub fn propose(&self, write_state: impl FnOnce(&DiskFile, u64) -> Result<()>) -> Result<()> {
        self.files.sync()?;
        if !self.has(CHECKPOINT) {
            self.sync_names()?;
        }
        let new = self.disk.open(&self.path.join(NEW_CHECKPOINT))?;
        new.truncate(0)?;
        let heading = self.identity.encode();
        new.write_at(0, &heading)?;
        write_state(&new, heading.len() as u64)?;
        new.sync()?;
        // Other processes are about to give up their old parts on the strength of this one.
        if self.is_part { self.disk.sync_dir(&self.path) } else { Ok(()) }
    }

    /// Has the new checkpoint replace the old in one step.
    pub fn confirm(&self) -> Result<()> {
        self.disk.rename(&self.path.join(NEW_CHECKPOINT), &self.path.join(CHECKPOINT), IfExists::Replace)
    }

    /// Deletes any checkpoint for good, so that its files can be used afresh.
    pub fn remove_checkpoint(&self) -> Result<()> {
        let path = self.path.join(CHECKPOINT);
        match self.has(CHECKPOINT) {
            true => std::fs::remove_file(&path).trying("delete", &path).and_then(|()| self.disk.sync_dir(&self.path)),
            false => Ok(()),
        }
    }

    /// Has the next run check all the records, however short its time.
    pub(super) fn note_damage(&self) {
        let _ = self.disk.open(&self.path.join(DAMAGED));
    }

    pub fn is_known_damaged(&self) -> bool {
        self.has(DAMAGED)
    }

    pub fn forget_damage(&self) {
        let _ = std::fs::remove_file(self.path.join(DAMAGED));
    }

    /// Replaces the notes. They are not synced, since a run can do without them.
    pub fn write_notes(&self, notes: &[u8]) -> Result<()> {
        let mut bytes = [&self.identity.encode(), notes].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let file = self.disk.open(&self.path.join(NOTES))?;
        file.truncate(0)?;
        file.write_at(0, &bytes)
    }

    /// The notes, if they are whole and of this job.
    pub fn read_notes(&self) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.path.join(NOTES)).ok()?;
        Some(checked_body(&bytes)?.strip_prefix(&self.identity.encode()[..])?.to_vec())
    }

    pub(super) fn bookmark_path(dir: &Path) -> PathBuf {
        dir.join(BOOKMARK)
    }

    /// Has a new bookmark replace any old one in one step.
    pub(super) fn replace_bookmark(&self, bytes: &[u8]) -> Result<()> {
        let new = self.disk.open(&self.path.join(NEW_BOOKMARK))?;
        new.truncate(0)?;
        new.write_at(0, bytes)?;
        new.sync()?;
        self.disk.rename(&new.path, &Self::bookmark_path(&self.path), IfExists::Replace)
    }

    /// Whether a bookmark will outlive this run.
    pub(super) fn keeps_bookmark(&self) -> bool {
        self.has(BOOKMARK) && self.has(CHECKPOINT)
    }

    pub(super) fn remove_bookmark(&self) {
        let _ = std::fs::remove_file(Self::bookmark_path(&self.path));
    }

    /// Deletes a bookmark that has led to a table with this fault, and gives the error to report.
    pub(super) fn discard_bookmark(&self, fault: Error) -> Error {
        let (Error::Damaged { problem, .. }, true) = (&fault, self.keeps_bookmark()) else { return fault };
        self.remove_bookmark();
        let problem = format!("its unfinished table was damaged ({problem}), and has been deleted");
        Error::Checkpoint { path: self.path.clone(), problem, remedy: Some(Remedy::Continue { from: None }) }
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
    pub fn published(disk: &Disk, dir: &Path, output: &Path, job: &Identity) -> Result<Option<Info>> {
        if !dir.join(LOCK).exists() {
            return Ok(None);
        }
        let is_it = |table: &Table| {
            let info = table.info();
            (info.arena, info.kind, info.engine()) == (job.arena, job.kind, job.engine) && Self::has_noted(dir, info)
        };
        // An older table, which the run was to replace, can have the same header and be damaged.
        let table = Table::open_with(output, &OpenOptions::default().with_cache_bytes(0));
        let Some(table) = table.ok().filter(|table| is_it(table) && table.verify(|_| {}).is_ok()) else {
            return Ok(None);
        };
        disk.sync_dir(parent(output))?;
        Ok(Some(table.info().clone()))
    }

    /// Deletes a checkpoint that has led to a table with this fault, and gives the error to report.
    pub fn discard_checkpoint(&self, fault: Error) -> Error {
        let Error::Damaged { problem, .. } = fault else { return fault };
        let _ = std::fs::remove_file(self.path.join(CHECKPOINT));
        let problem = format!("its checkpoint gave a wrong table ({problem}), and has been deleted");
        Error::Checkpoint { path: self.path.clone(), problem, remedy: Some(Remedy::StartAgain) }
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
            self.emptied.0 = Some(self.path.clone());
        }
    }
}
