//! Solving a table's arena again, another way.

use crate::error::Result;
use crate::index::Staircase;
use crate::solve::{Job, SolveOptions, solve_for_digest};
use crate::table::Table;

/// Solves the table's arena again with another cut, and fails unless the digests agree. Gives that cut.
///
/// Another cut moves bites between the solver's code for heads and its code for tails. No table is
/// written. A large arena uses the work directory, by default the table's name and `.recompute.work`.
/// `options.kind` is ignored, and `options.cut` is chosen unless it is set. `options.memory` leaves no
/// room for what has been read of a mapped table: see [`OpenOptions::mmap`](crate::OpenOptions::mmap).
pub fn recompute(table: &Table, options: &SolveOptions) -> Result<u32> {
    let info = table.info();
    let mut options = SolveOptions { kind: info.kind, ..options.clone() };
    let usual = Job::new(info.arena, &options)?.staircase;
    let chunks = |limit| Staircase::new(usual.rows(), usual.cols(), limit).chunks();
    let mut smaller = std::iter::successors(Some(usual.chunk_limit()), |&limit| (limit > 1).then(|| limit.div_ceil(2)));
    let other = smaller.find(|&limit| chunks(limit) != chunks(info.cut)).unwrap_or(1);
    let cut = *options.cut.get_or_insert(other);
    // A URL is no place for a directory.
    let path = table.path();
    let mut name = path.file_name().filter(|_| !path.exists()).unwrap_or(path.as_os_str()).to_owned();
    name.push(".recompute");
    let digest = solve_for_digest(info.arena, &options.work_dir_for(name.as_ref()), &options)?;
    if digest != info.digest {
        return Err(table.wrong(format!("its digest is {}, but solving it again gives {digest}", info.digest)));
    }
    Ok(cut)
}
