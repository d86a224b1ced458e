//! The file of `--log`: a line of JSON for each thing that happens in a solve.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use chompbase::{Error, Result};
use serde::Serialize;

use super::snapshot::Snapshot;
use crate::exit::{Context, say};
use crate::output::progress::timestamp;

/// How every line starts.
const LINE_START: &[u8] = br#"{"time":""#;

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
    /// Opens a log to add to it, so that a resumed run goes on in the same file. Any other file is refused.
    pub fn open(path: &Path) -> Result<Self> {
        // `/dev/stderr` is whatever the shell has made it.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream));
        if path.is_file() && !is_stream {
            let mut start = Vec::new();
            File::open(path)
                .and_then(|file| file.take(LINE_START.len() as u64).read_to_end(&mut start))
                .trying("read", path)?;
            if !LINE_START.starts_with(&start) {
                return Err(Error::BadOption(format!(
                    "{} exists and is not a log; give --log another name",
                    path.display()
                )));
            }
        }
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
