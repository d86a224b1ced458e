//! Mapping files into memory, to read.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapOptions};

/// Maps part of a file, which must exist.
pub fn map_range(file: &File, range: Range<u64>) -> io::Result<Mmap> {
    let len = usize::try_from(range.end - range.start).map_err(|_| io::ErrorKind::OutOfMemory)?;
    // SAFETY: the mapped bytes must not change. A table is written under another name and renamed, so
    // even replacing one leaves them alone, and the working store is locked and never written where it
    // is being read. Another program could still change or truncate the file: `OpenOptions::mmap`
    // tells the user so, and is the way out.
    unsafe { MmapOptions::new().offset(range.start).len(len).map(file) }
}
