//! The table's file, which has another name until it is whole.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::disk::{Disk, DiskFile, parent};
use crate::error::{Context, Error, Result};
use crate::table::Sink;

pub struct Output {
    disk: Disk,
    path: PathBuf,
    overwrite: bool,
    /// Locked, so that two runs never write one table.
    partial: DiskFile,
    published: bool,
}

fn check_vacant(path: &Path, overwrite: bool) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) || path.to_string_lossy().ends_with('/') {
        Err(Error::BadOption(format!("{} is not a regular file; give the table's own name with -o", path.display())))
    } else if !overwrite && path.symlink_metadata().is_ok() {
        Err(Error::Exists { path: path.into() })
    } else {
        Ok(())
    }
}

impl Output {
    /// Fails now, and not after the night's work, if the table could not be written.
    pub fn claim(disk: &Disk, path: &Path, overwrite: bool) -> Result<Self> {
        check_vacant(path, overwrite)?;
        parent(path).metadata().trying("write in", parent(path))?;
        let mut name = OsString::from(".");
        name.extend([path.file_name().unwrap_or_default(), ".chomp-partial".as_ref()]);
        let partial = disk.lock(&parent(path).join(name), path)?;
        partial.truncate(0)?;
        Ok(Self { disk: disk.clone(), path: path.into(), overwrite, partial, published: false })
    }

    pub fn sync(&self) -> Result<()> {
        self.partial.sync()
    }

    /// Gives the synced file its name.
    pub fn publish(&mut self) -> Result<()> {
        check_vacant(&self.path, self.overwrite)?;
        self.disk.rename(&self.partial.path, &self.path)?;
        self.published = true;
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
        if !self.published {
            let _ = std::fs::remove_file(&self.partial.path);
        }
    }
}
