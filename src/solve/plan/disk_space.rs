//! Refusing a run that will not fit the disk.

use std::path::Path;

use crate::error::{Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::sys::disk::FileSystem;
use crate::units::Bytes;

/// Bytes that a run will write at a path.
#[derive(Clone, Copy)]
pub struct DiskNeed<'a> {
    pub path: &'a Path,
    pub bytes: f64,
}

/// Fails unless there is room for the working store and, if the run writes one, for the table.
pub fn check_disk(arena: Arena, store: DiskNeed, table: Option<DiskNeed>) -> Result<()> {
    let file_system = |need: DiskNeed| FileSystem::of(need.path).map(|found| found.id);
    let beside_store = table.filter(|&table| file_system(table) == file_system(store)).map_or(0.0, |table| table.bytes);
    for DiskNeed { path, bytes } in [DiskNeed { bytes: store.bytes + beside_store, ..store }].into_iter().chain(table) {
        if let Some(free) = FileSystem::of(path).map(|found| found.free_bytes as f64).filter(|&free| bytes > free) {
            let remedy = Some(Remedy::Disk { bytes: bytes as u64, has_output: table.is_some() });
            let (needed, path, free) = (Bytes(bytes), path.display(), Bytes(free));
            let problem = format!("needs about {needed} of disk at {path}, where {free} is free");
            return Err(Error::DoesNotFit { arena, problem, remedy });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_and_a_table_on_one_disk_add_up_and_the_remedy_fits_the_run() {
        let (arena, dir) = (Arena::new(5, 5).unwrap(), tempfile::tempdir().unwrap());
        let free = FileSystem::of(dir.path()).unwrap().free_bytes as f64;
        let need = |share: f64| DiskNeed { path: dir.path(), bytes: share * free };
        check_disk(arena, need(0.7), None).unwrap();
        let refusal = |store, table| check_disk(arena, store, table).unwrap_err().remedy();
        let bytes = (1.4 * free) as u64;
        assert_eq!(refusal(need(0.7), Some(need(0.7))), Some(Remedy::Disk { bytes, has_output: true }));
        assert_eq!(refusal(need(1.4), None), Some(Remedy::Disk { bytes, has_output: false }));
    }
}
