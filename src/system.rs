//! What the solver knows of the machine, and its way of writing files, for front ends that plan or report.

use std::io::Write;
use std::path::Path;

use crate::error::Result;
use crate::solve::sys::disk::{Disk, FileSystem};
pub use crate::solve::sys::memory::resident_memory;
use crate::solve::sys::output::Output;
pub use crate::solve::sys::output::hidden_beside;
pub use crate::solve::sys::threads::cores;
pub use crate::table::with_file_mapped_at;

/// The memory that a run takes if it is given no budget, in bytes.
pub fn default_memory() -> u64 {
    crate::solve::run::default_budget() as u64
}

/// The bytes that are free on the disk that holds a path, or that would hold it.
pub fn free_disk(path: &Path) -> Option<u64> {
    FileSystem::of(path).map(|found| found.free_bytes)
}

/// A file that gets its name only once it is whole and synced, as a table does. If it is dropped sooner, it is removed.
pub struct OutputFile {
    output: Output,
    file: std::fs::File,
}

impl std::fmt::Debug for OutputFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OutputFile").finish_non_exhaustive()
    }
}

impl OutputFile {
    /// Reserves the name against other runs. `on_notice` is told if the file system cannot sync or lock.
    pub fn claim(path: &Path, overwrite: bool, on_notice: fn(&str)) -> Result<Self> {
        let output = Output::claim(&Disk::new(None, move |notice| on_notice(&notice)), path, overwrite)?;
        Ok(Self { file: output.written()?.handle()?, output })
    }

    /// Syncs the file, and gives it its name.
    pub fn finish(mut self) -> Result<()> {
        self.output.sync()?;
        self.output.publish()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}
