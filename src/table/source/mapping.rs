//! Mapping files into memory for reading.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use memmap2::{Mmap, MmapOptions};

use super::read_at::Source;
use crate::cancellation::Cancellation;

/// Maps a range of a file. The range must lie within the file.
pub fn map_range(file: &File, range: Range<u64>) -> io::Result<Mmap> {
    let len = usize::try_from(range.end - range.start).map_err(|_| io::ErrorKind::OutOfMemory)?;
    // SAFETY: the mapped bytes must not change. A table is written under another name and renamed, so
    // even replacing one leaves them alone, and the working store is locked and never written where it
    // is being read. Another program could still change or truncate the file: `OpenOptions::with_mmap`
    // says so, and a table is mapped only on request.
    unsafe { MmapOptions::new().offset(range.start).len(len).map(file) }
}

/// The addresses and the path of each table file that is mapped now.
static MAPPED: RwLock<Vec<(Range<usize>, PathBuf)>> = RwLock::new(Vec::new());

/// A whole file of a table, mapped, and listed so that a bus error can be traced to it.
pub struct MappedFile(Mmap);

impl MappedFile {
    pub fn new(file: &File, len: u64, path: &Path) -> io::Result<Self> {
        let map = map_range(file, 0..len)?;
        let addresses = map.as_ptr().addr()..map.as_ptr().addr() + map.len();
        MAPPED.write().unwrap_or_else(PoisonError::into_inner).push((addresses, path.into()));
        Ok(Self(map))
    }
}

impl Source for MappedFile {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, range: Range<u64>, _: &Cancellation) -> io::Result<Cow<'_, [u8]>> {
        Ok(self.0[range.start as usize..range.end as usize].into())
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        let mut mapped = MAPPED.write().unwrap_or_else(PoisonError::into_inner);
        mapped.retain(|(addresses, _)| addresses.start != self.0.as_ptr().addr());
    }
}

/// Calls `visit` with the path of the table file that is mapped at this address, if one is.
///
/// A handler of `SIGBUS` may call this. It does not allocate, and it gives up on the lock after about a second, in
/// case the signal interrupted the thread that holds it.
pub fn with_file_mapped_at(address: usize, visit: impl FnOnce(&Path)) {
    for _ in 0..1000 {
        if let Ok(mapped) = MAPPED.try_read() {
            return mapped
                .iter()
                .find(|(addresses, _)| addresses.contains(&address))
                .map_or((), |(_, path)| visit(path));
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
