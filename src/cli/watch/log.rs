//! The file of `--log`: a line of JSON for each thing that happens in a solve.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;

use super::snapshot::Snapshot;
use crate::cli::exit::say;
use crate::cli::output::progress::timestamp;
use crate::error::{Context, Result};

pub struct Log {
    path: PathBuf,
    file: File,
    has_failed: AtomicBool,
}

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    event: &'a str,
    path: &'a str,
    #[serde(flatten)]
    snapshot: &'a Snapshot,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

impl Log {
    /// Opens a log to add to it, so that a resumed run goes on in the same file.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path).trying("write", path)?;
        Ok(Self { path: path.into(), file, has_failed: AtomicBool::new(false) })
    }

    /// Adds a line. A night's work is worth more than its log, so a failure is only told, and only once.
    pub fn add(&self, event: &str, output: &Path, snapshot: &Snapshot, message: Option<&str>) {
        let line = Line { time: timestamp(), event, path: &output.to_string_lossy(), snapshot, message };
        let mut text = serde_json::to_vec(&line).expect("it has only text and numbers");
        text.push(b'\n');
        if let Err(error) = (&self.file).write_all(&text)
            && !self.has_failed.swap(true, Relaxed)
        {
            say(format_args!(
                "chomp: cannot write {}: {error}; going on, but the log will lack lines",
                self.path.display()
            ));
        }
    }
}
