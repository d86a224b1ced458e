//! Mapping files into memory for reading.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapOptions};

/// Maps a range of a file. The range must lie within the file.
pub fn map_range(file: &File, range: Range<u64>) -> io::Result<Mmap> {
    let len = usize::try_from(range.end - range.start).map_err(|_| io::ErrorKind::OutOfMemory)?;
    // SAFETY: the mapped bytes must not change. A table is written under another name and renamed, so
    // even replacing one leaves them alone, and the working store is locked and never written where it
    // is being read. Another program could still change or truncate the file: `OpenOptions::mmap`
    // tells the user so, and lets them do without the mapping.
    unsafe { MmapOptions::new().offset(range.start).len(len).map(file) }
}
