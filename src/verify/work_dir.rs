//! Where a check keeps its unfinished work.

use std::path::{Path, PathBuf};

use crate::game::Arena;
use crate::solve::SolveOptions;
use crate::table::Table;

/// A directory of the check's own, so that it never meets the checkpoint of a solve. Its name has the table's, any
/// smaller arena's, and the check's.
pub fn work_dir_for(table: &Table, arena: Arena, check: &str, options: &SolveOptions) -> PathBuf {
    let path = table.path();
    let mut name = path.file_name().unwrap_or(path.as_os_str()).to_owned();
    if arena != table.info().arena {
        name.push(format!(".{}", arena.short_name()));
    }
    name.push(format!("{check}.work"));
    // A URL is no place for a directory.
    let beside = path.parent().filter(|_| path.exists());
    options.work_dir.as_deref().or(beside).unwrap_or(Path::new("")).join(name)
}
