//! A model of a disk that loses power.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::scratch;
use crate::solve::sys::disk::Operation;

/// What a disk is bound to keep when the power goes.
#[derive(Default)]
pub struct Durable {
    /// By inode, as of the file's last sync.
    contents: HashMap<u64, Vec<u8>>,
    /// By directory, as of its last sync. The files are held open so that no inode is used again.
    names: HashMap<PathBuf, Vec<(PathBuf, File)>>,
    synced: Vec<File>,
}

fn listing(dir: &Path) -> Vec<(PathBuf, File)> {
    // On a cluster, other processes rename and remove their files meanwhile.
    let paths = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter_map(|path| Some((path.clone(), File::open(path).ok()?))).collect()
}

pub fn copy(dir: &Path) -> TempDir {
    let copy = scratch();
    Durable::default().copy(dir, copy.path(), (true, true));
    copy
}

/// Every file under a directory with its bytes, and every directory with none.
pub fn contents(dir: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for (path, _) in listing(dir) {
        let name = Path::new(path.file_name().unwrap());
        all.extend(contents(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)));
        all.insert(name.into(), fs::read(&path).ok());
    }
    all
}

impl Durable {
    /// Notes a step that a run is taking.
    pub fn take(&mut self, step: Operation, path: &Path) -> io::Result<()> {
        match step {
            Operation::Sync => {
                self.contents.insert(path.metadata()?.ino(), fs::read(path)?);
                self.synced.push(File::open(path)?);
            }
            Operation::SyncDir => drop(self.names.insert(path.into(), listing(path))),
            Operation::Write | Operation::Lock | Operation::Rename | Operation::CreateUnnamed => {}
        }
        Ok(())
    }

    /// The ways that a crash could leave a directory now. The first keeps only what was synced.
    pub fn images(&self, dir: &Path) -> impl Iterator<Item = TempDir> {
        [(false, false), (false, true), (true, false), (true, true)].into_iter().map(|survivors| {
            let image = scratch();
            self.copy(dir, image.path(), survivors);
            image
        })
    }

    /// Copies a directory as a crash could leave it, with or without what was not synced.
    fn copy(&self, from: &Path, to: &Path, (new_names, new_bytes): (bool, bool)) {
        fs::create_dir_all(to).unwrap();
        let current = listing(from);
        for (path, file) in if new_names { &current[..] } else { self.names.get(from).map_or(&[][..], |names| names) } {
            let (metadata, copy) = (file.metadata().unwrap(), to.join(path.file_name().unwrap()));
            if metadata.is_dir() {
                self.copy(path, &copy, (new_names, new_bytes));
            } else if new_bytes {
                let mut bytes = vec![0; metadata.len() as usize];
                std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, 0).unwrap();
                fs::write(copy, bytes).unwrap();
            } else {
                fs::write(copy, self.contents.get(&metadata.ino()).map_or(&[][..], |bytes| bytes)).unwrap();
            }
        }
    }
}
