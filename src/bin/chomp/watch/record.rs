//! The file beside an output through which a run tells `chomp status` how it is doing.
//!
//! The run keeps a second, empty file locked, so it counts as running only while its process lives. The lock cannot be
//! on the record itself, since on SMB it would keep others from reading. No run depends on these files, so a failure to
//! write them is no failure of the run.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chompbase::SolveFiles;
use chompbase::system::hidden_beside;
use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;

const SUFFIX: &str = ".chomp-status";
const LOCK_SUFFIX: &str = ".chomp-running";

/// The text is padded to at least this length, so that one write replaces all of the text before.
const PADDED_LEN: usize = 1024;

/// Progress is recorded no more often than this.
const TIME_BETWEEN_RECORDS: Duration = Duration::from_millis(200);

/// A reader that meets a write in progress tries again, up to this many times in all.
const READS: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub pid: u32,
    pub work_dir: PathBuf,
    /// Whether the run has said that it is ending, for file systems that have no locks.
    has_ended: bool,
    #[serde(flatten)]
    pub snapshot: Snapshot,
}

/// What a reader finds.
pub struct Found {
    pub record: Record,
    pub is_running: bool,
    /// The seconds since it was written.
    pub age: f64,
}

impl Record {
    pub fn read(output: &Path) -> Option<Found> {
        let path = hidden_beside(output, SUFFIX);
        let record: Self = (0..READS).find_map(|_| serde_json::from_slice(&std::fs::read(&path).ok()?).ok())?;
        let is_free = |lock: File| lock.try_lock_shared().is_ok();
        let is_running = !record.has_ended && !File::open(hidden_beside(output, LOCK_SUFFIX)).map_or(true, is_free);
        let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default().as_secs_f64();
        Some(Found { record, is_running, age })
    }

    /// The name of the output that a file with this name is the record of.
    pub fn output_name(name: &str) -> Option<&str> {
        name.strip_prefix('.')?.strip_suffix(SUFFIX)
    }

    pub fn remove(output: &Path) {
        for suffix in [SUFFIX, LOCK_SUFFIX] {
            let _ = std::fs::remove_file(hidden_beside(output, suffix));
        }
    }
}

/// The run's end of a record.
pub struct RecordFile {
    file: File,
    _lock: File,
    work_dir: PathBuf,
    len: usize,
    written: Instant,
}

impl RecordFile {
    /// Replaces any earlier run's record. The caller must hold the output's lock.
    pub fn create(files: &SolveFiles) -> Option<Self> {
        let (output, work_dir) = (files.output(), files.work_dir());
        Record::remove(output);
        let lock = File::create_new(hidden_beside(output, LOCK_SUFFIX)).ok()?;
        // A reader tries the lock only once there is a record, so it is free.
        let _ = lock.try_lock();
        let file = File::create_new(hidden_beside(output, SUFFIX)).ok()?;
        let work_dir = std::path::absolute(work_dir).ok()?.to_string_lossy().into_owned().into();
        Some(Self { file, _lock: lock, work_dir, len: PADDED_LEN, written: Instant::now() })
    }

    /// Whether it is time to record progress again.
    pub fn is_due(&self) -> bool {
        self.written.elapsed() >= TIME_BETWEEN_RECORDS
    }

    pub fn write(&mut self, snapshot: Snapshot, has_ended: bool) {
        let record = Record { pid: std::process::id(), work_dir: self.work_dir.clone(), has_ended, snapshot };
        let mut text = serde_json::to_vec(&record).expect("its path is text");
        self.len = self.len.max(text.len());
        text.resize(self.len, b' ');
        let _ = self.file.write_all_at(&text, 0);
        self.written = Instant::now();
    }
}
