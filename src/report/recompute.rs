//! Solving a table's arena again, another way.

use crate::error::Result;
use crate::game::Arena;
use crate::index::Staircase;
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::{SolveOptions, held_bytes, solve_for_digest};
use crate::table::{Kind, Table};

/// The job of solving an arena with other chunks than `old_cut` gives, or than the usual ones if that is `None`.
///
/// The table that is checked takes `held_bytes` of memory.
pub(crate) fn recompute_job(
    arena: Arena,
    kind: Kind,
    old_cut: Option<u32>,
    held_bytes: f64,
    options: &SolveOptions,
) -> Result<Job> {
    let spec = JobSpec::table(arena, kind).holding(held_bytes);
    let usual = Job::new(spec, options)?.staircase;
    let chunks = |cut| Staircase::new(usual.rows(), usual.cols(), cut).chunks();
    let old_chunks = old_cut.map_or(usual.chunks(), chunks);
    let mut smaller = std::iter::successors(Some(usual.chunk_limit()), |&cut| (cut > 1).then(|| cut.div_ceil(2)));
    let other = smaller.find(|&cut| chunks(cut) != old_chunks).unwrap_or(1);
    Job::new(spec, &SolveOptions { cut: options.cut.or(Some(other)), ..options.clone() })
}

/// Solves the table's arena again with another cut, and fails unless the digests agree. Gives that cut.
///
/// Another cut moves bites between the solver's code for heads and its code for tails. No table is
/// written. A large arena uses the work directory, by default the table's name and `.recompute.work`.
/// `options.kind` is ignored, and `options.cut` is chosen unless it is set. `options.memory` leaves no
/// room for what has been read of a mapped table: see [`OpenOptions::mmap`](crate::OpenOptions::mmap).
pub fn recompute(table: &Table, options: &SolveOptions) -> Result<u32> {
    let info = table.info();
    let job = recompute_job(info.arena, info.kind, Some(info.cut), held_bytes(table), options)?;
    // A URL is no place for a directory.
    let path = table.path();
    let mut name = path.file_name().filter(|_| !path.exists()).unwrap_or(path.as_os_str()).to_owned();
    name.push(".recompute");
    let digest = solve_for_digest(&job, &options.work_dir_for(name.as_ref()), options)?;
    if digest != info.digest {
        return Err(table.wrong(format!("its digest is {}, but solving it again gives {digest}", info.digest)));
    }
    Ok(job.staircase.chunk_limit())
}
