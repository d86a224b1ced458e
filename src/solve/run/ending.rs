//! How a run of either engine ends: what becomes of its table, and its summary.

use crate::error::Result;
use crate::solve::events::{History, Summary};
use crate::solve::kernel::Kernel;
use crate::solve::store::WorkDir;
use crate::solve::sys::disk::Disk;
use crate::solve::sys::memory;
use crate::solve::sys::output::Output;
use crate::table::{Info, OpenOptions, Sink, Table};

/// Takes the bytes of a table that is not wanted.
pub(super) struct Discard;

impl Sink for Discard {
    fn write_at(&mut self, _offset: u64, _bytes: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Reads a table back, and gives it its name if it is whole.
pub(super) fn publish(mut output: Output, work_dir: &WorkDir, info: &Info) -> Result<()> {
    output.sync()?;
    let written = output.written()?;
    let table = Table::from_reader(&written.path, written.handle()?, &OpenOptions::default().with_cache_bytes(0))?;
    table.check_blocks(|_| Ok(()))?;
    work_dir.note_publishing(info)?;
    output.publish()
}

pub(super) fn summarise(
    info: Info,
    history: History,
    threads: usize,
    kernel: Kernel,
    disk: &Disk,
    work_dir: &WorkDir,
) -> Summary {
    Summary {
        elapsed: history.elapsed,
        threads,
        kernel,
        resumed_from: history.resumed_from,
        chunks_solved: history.chunks_solved,
        peak_memory: memory::peak_memory(),
        peak_disk: work_dir.files.peak_space().max(info.bytes + work_dir.files.space()),
        bytes_read: disk.bytes_read(),
        bytes_written: disk.bytes_written(),
        openings: history.openings,
        info,
    }
}
