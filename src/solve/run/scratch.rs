//! The files of a run that keeps no checkpoint.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::files::{ByContent, Content, StoreFiles};
use super::work_dir::Emptied;
use crate::error::{Context, Result};
use crate::solve::sys::disk::{Disk, DiskFile};

const PREFIX: &str = ".chomp-scratch-";

/// Files that go with the run. Where they must have names, those that a killed run left go with the next run.
pub struct ScratchFiles {
    pub files: StoreFiles,
    // These come after the files, which are therefore closed first.
    _names: Names,
    _made_dir: Emptied,
}

/// Files that are removed when this is dropped.
struct Names(Vec<PathBuf>);

impl Drop for Names {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }
}

impl Names {
    /// Makes a file, and keeps it locked to show that its run is alive.
    fn create(&mut self, disk: &Disk, dir: &Path) -> Result<DiskFile> {
        let path = dir.join(format!("{PREFIX}{:016x}", RandomState::new().hash_one(std::process::id())));
        self.0.push(path.clone());
        disk.lock(&path, &path)
    }
}

/// Removes the scratch files that no run has locked. An empty one may be about to be locked.
fn remove_abandoned(dir: &Path) {
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let is_abandoned = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
            && std::fs::File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok());
        if is_abandoned {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

impl ScratchFiles {
    pub fn inside(disk: &Disk, dir: &Path) -> Result<Self> {
        let (made_dir, mut names) = (Emptied((!dir.exists()).then(|| dir.into())), Names(Vec::new()));
        std::fs::create_dir_all(dir).trying("create", dir)?;
        remove_abandoned(dir);
        let [findings, maxima] =
            Content::ALL.map(|_| disk.create_unnamed(dir).map_or_else(|| names.create(disk, dir), Ok));
        Ok(Self { files: StoreFiles::unsynced(ByContent([findings?, maxima?]))?, _names: names, _made_dir: made_dir })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::solve::sys::disk::Operation;

    #[test]
    fn files_that_need_names_keep_them_while_open_and_abandoned_ones_go_with_the_next_run() {
        let refuse = |operation, _: &Path| match operation {
            Operation::CreateUnnamed => Err(rustix::io::Errno::OPNOTSUPP.into()),
            _ => Ok(()),
        };
        let (root, disk) = (tempfile::tempdir().unwrap(), Disk::new(Some(Arc::new(refuse)), drop));
        let dir = root.path().join("new");
        let alive = ScratchFiles::inside(&disk, &dir).unwrap();
        alive.files.get(Content::Findings).write_at(0, b"in use").unwrap();
        let abandoned = dir.join(format!("{PREFIX}0"));
        std::fs::write(&abandoned, "left by a killed run").unwrap();
        drop(ScratchFiles::inside(&disk, &dir).unwrap());
        assert!(!abandoned.exists() && Content::ALL.iter().all(|&content| alive.files.get(content).path.is_file()));
        drop(alive);
        assert!(!dir.exists());
    }
}
