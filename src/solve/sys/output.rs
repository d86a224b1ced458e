//! The one way in which a table, an export or a figure appears: under its own name only once it is whole.
//!
//! Until then it is `.NAME.chomp-partial` in the same directory. That name is fixed, so whatever a killed run
//! leaves behind is taken over by the next run with the same output, which may continue it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::disk::{Disk, DiskFile, IfExists, parent};
use crate::error::{Context, Error, Result};
use crate::table::Sink;

/// The most bytes of the output's name that go into the partial file's. File systems allow 255 in all.
const MAX_STEM: usize = 240;

pub struct Output {
    disk: Disk,
    path: PathBuf,
    if_exists: IfExists,
    /// Locked, so that two runs never write one output.
    partial: DiskFile,
    /// Whether the partial file stays for a later run.
    is_kept: bool,
    is_published: bool,
}

fn check_vacant(path: &Path, if_exists: IfExists) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) || path.to_string_lossy().ends_with('/') {
        Err(Error::BadOption(format!("{} is not a regular file; give the name of a file to write", path.display())))
    } else if if_exists == IfExists::Refuse && path.symlink_metadata().is_ok() {
        Err(Error::Exists { path: path.into() })
    } else {
        Ok(())
    }
}

/// Where an output is written until it is whole.
fn partial_path(path: &Path) -> PathBuf {
    hidden_beside(path, ".chomp-partial")
}

/// The disk space that an unfinished output takes.
pub fn partial_space(path: &Path) -> u64 {
    partial_path(path).metadata().map_or(0, |metadata| metadata.blocks() * 512)
}

/// A hidden file in an output's directory, named after it.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default();
    let stem_len = match name.to_str() {
        Some(text) => (0..=MAX_STEM).rfind(|&len| text.is_char_boundary(len)).unwrap_or(0),
        None => name.len().min(MAX_STEM),
    };
    let mut hidden = OsString::from(".");
    hidden.extend([OsStr::from_bytes(&name.as_bytes()[..stem_len]), suffix.as_ref()]);
    parent(path).join(hidden)
}

impl Output {
    /// Fails as [`claim`](Self::claim) would for what is at the path, but writes nothing.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        check_vacant(path, if overwrite { IfExists::Replace } else { IfExists::Refuse })?;
        parent(path).metadata().map(drop).trying("write in", parent(path))
    }

    /// Reserves the name, and tries a sync there, so that any trouble shows now and not after the night's work.
    pub fn claim(disk: &Disk, path: &Path, overwrite: bool) -> Result<Self> {
        let mut output = Self::claim_as_found(disk, path, overwrite)?;
        output.start_at(0).map(|()| output)
    }

    /// As [`claim`](Self::claim), but whatever an earlier run has written stays until [`start_at`](Self::start_at).
    pub fn claim_as_found(disk: &Disk, path: &Path, overwrite: bool) -> Result<Self> {
        let if_exists = if overwrite { IfExists::Replace } else { IfExists::Refuse };
        check_vacant(path, if_exists)?;
        // A link stays, and its target is replaced.
        let path = path.canonicalize().ok().filter(|_| path.is_symlink()).unwrap_or_else(|| path.to_owned());
        parent(&path).metadata().trying("write in", parent(&path))?;
        let partial = disk.lock(&partial_path(&path), &path)?;
        let output =
            Self { disk: disk.clone(), path, if_exists, is_kept: partial.len()? > 0, partial, is_published: false };
        output.sync()?;
        disk.sync_dir(parent(&output.path))?;
        Ok(output)
    }

    /// Keeps only this many of the bytes that were found.
    pub fn start_at(&mut self, len: u64) -> Result<()> {
        self.is_kept = len > 0;
        self.partial.truncate(len)
    }

    /// Says whether the partial file is to stay for a later run, if it has not been published.
    pub fn keep_unfinished(&mut self, is_kept: bool) {
        self.is_kept = is_kept;
    }

    /// A handle for reading back what has been written.
    pub fn written(&self) -> Result<DiskFile> {
        self.partial.try_clone()
    }

    pub fn sync(&self) -> Result<()> {
        self.partial.sync()
    }

    /// Gives the synced file its name. A file that has appeared there meanwhile is treated like one that was there.
    pub fn publish(&mut self) -> Result<()> {
        check_vacant(&self.path, self.if_exists)?;
        self.disk.rename(&self.partial.path, &self.path, self.if_exists)?;
        self.is_published = true;
        Ok(())
    }
}

impl Sink for Output {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.partial.stream_at(offset, bytes)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if !self.is_published && !self.is_kept {
            let _ = std::fs::remove_file(&self.partial.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::Arc;

    use super::*;
    use crate::solve::sys::disk::Operation;

    fn write(disk: &Disk, path: &Path, overwrite: bool) -> Result<()> {
        let mut output = Output::claim(disk, path, overwrite)?;
        output.write_at(0, b"new")?;
        output.sync().and_then(|()| output.publish())
    }

    #[test]
    fn a_file_that_appears_just_before_the_renaming_is_kept() {
        let dir = tempfile::tempdir().unwrap();
        let intrude =
            |operation, path: &Path| if operation == Operation::Rename { fs::write(path, "theirs") } else { Ok(()) };
        let (disk, path) = (Disk::new(Some(Arc::new(intrude)), drop), dir.path().join("out"));
        assert_eq!(write(&disk, &path, false).unwrap_err().code(), "exists");
        assert_eq!((fs::read(&path).unwrap(), dir.path().read_dir().unwrap().count()), (b"theirs".into(), 1));
    }

    #[test]
    fn links_and_the_longest_names_can_be_outputs() {
        let (dir, disk) = (tempfile::tempdir().unwrap(), Disk::new(None, drop));
        let (link, target) = (dir.path().join("link"), dir.path().join(format!("a{}", "é".repeat(127))));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write(&disk, &link, true).unwrap();
        assert!(link.is_symlink() && fs::read(&target).unwrap() == b"new");
    }

    #[test]
    fn a_link_in_the_place_of_the_partial_file_is_not_followed() {
        let dir = tempfile::tempdir().unwrap();
        let (path, other) = (dir.path().join("out"), dir.path().join("other"));
        fs::write(&other, "keep").unwrap();
        std::os::unix::fs::symlink(&other, partial_path(&path)).unwrap();
        write(&Disk::new(None, drop), &path, false).unwrap_err();
        assert_eq!(fs::read(&other).unwrap(), b"keep");
    }
}
