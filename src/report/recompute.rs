//! Solving a table's arena again, another way.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::error::Result;
use crate::families::{self, ThreeRowFamilies};
use crate::game::Arena;
use crate::index::{Keys, Staircase, StripKeys, StripRows};
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::Means;
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::strip::StripJob;
use crate::solve::sys::memory;
use crate::solve::{Event, Kernel, Point, Progress, SolveOptions, StripPlan, held_bytes, solve_for_digest};
use crate::table::{Digest, Engine, Info, Kind, StripTotals, Table};

/// The sweeps take a minute or two for this many positions of a strip, on one thread.
const AFFORDABLE_POSITIONS: f64 = 2e11;

/// How a table was solved again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Sweeps {
        cut: u32,
    },
    Strip,
    /// The strip engine again, with its portable kernel.
    PortableStrip,
    Families,
}

impl Method {
    pub fn cut(self) -> u32 {
        if let Self::Sweeps { cut } = self { cut } else { 0 }
    }
}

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

/// Solves the table's arena again in another way, and fails unless the digests agree. Gives the cut of that solve, or
/// 0 if it had none.
///
/// The outcomes of an arena with up to eight rows can be found by the sweeps or line by line. Where that is
/// affordable, this uses the way that the table was not solved in. Otherwise the sweeps use another cut, which moves
/// bites between their code for heads and their code for tails.
///
/// No table is written. A large arena works in a directory with the table's name and `.recompute.work`, beside the
/// table or inside the options' work directory. Their kind is ignored, and if they have a cut, the sweeps use it. Their
/// memory leaves no room for a [mapped](crate::OpenOptions::with_mmap) table.
pub fn recompute(table: &Table, options: &SolveOptions) -> Result<u32> {
    recompute_somehow(table, table.info(), options).map(Method::cut)
}

/// As [`recompute`], for the arena and the digest in `info`. They may be those of a smaller box of the table.
pub(crate) fn recompute_somehow(table: &Table, info: &Info, options: &SolveOptions) -> Result<Method> {
    let dir = work_dir_for(table, info.arena, options);
    let recomputed = recompute_in(&dir, table, info, options);
    if let Some(shared) = &options.work_dir {
        // This fails, as it should, if anything is left there.
        let _ = std::fs::remove_dir(shared);
    }
    recomputed
}

/// A directory of the check's own, so that it never meets the checkpoint of a solve.
fn work_dir_for(table: &Table, arena: Arena, options: &SolveOptions) -> PathBuf {
    let path = table.path();
    let mut name = path.file_name().unwrap_or(path.as_os_str()).to_owned();
    if arena != table.info().arena {
        name.push(format!(".{arena}"));
    }
    name.push(".recompute.work");
    // A URL is no place for a directory.
    let beside = path.parent().filter(|_| path.exists());
    options.work_dir.as_deref().or(beside).unwrap_or(Path::new("")).join(name)
}

fn recompute_in(dir: &Path, table: &Table, info: &Info, options: &SolveOptions) -> Result<Method> {
    let held_bytes = held_bytes(table);
    let by_lines =
        |options: &SolveOptions| StripPlan::new(info.arena, options, held_bytes)?.solve_for_digest(dir, options);
    let (method, digest) = match choose(info, options, held_bytes, dir)? {
        None => {
            let old_cut = Some(info.cut).filter(|_| info.engine() != Engine::Strip);
            let job = recompute_job(info.arena, info.kind, old_cut, held_bytes, options)?;
            (Method::Sweeps { cut: job.staircase.chunk_limit() }, solve_for_digest(&job, dir, options)?)
        }
        Some(Method::Families) => (Method::Families, digest_of_families(info.arena, options)?),
        Some(Method::Strip) => (Method::Strip, by_lines(options)?),
        Some(method) => (method, by_lines(&SolveOptions { kernel: Some(Kernel::Portable), ..options.clone() })?),
    };
    if digest != info.digest {
        let (arena, stated) = (info.arena, info.digest);
        return Err(table.wrong(format!("its digest of {arena} is {stated}, but solving that again gives {digest}")));
    }
    Ok(method)
}

/// The method that has least in common with the table's and is affordable, or `None` for the sweeps.
fn choose(info: &Info, options: &SolveOptions, held_bytes: f64, dir: &Path) -> Result<Option<Method>> {
    let (arena, can_sweep) = (info.arena, Keys::can_index(info.arena));
    if can_sweep && (options.cut.is_some() || !StripJob::can_solve(arena, info.kind) || StripPlan::is_swept_in(dir)) {
        return Ok(None);
    }
    let has_room_for_lines = StripPlan::new(arena, options, held_bytes)?.threads.is_ok();
    if info.engine() != Engine::Strip {
        return Ok(has_room_for_lines.then_some(Method::Strip));
    }
    let for_families = families::memory_bytes(3, longest_third(arena)) + held_bytes + memory::code_bytes() as f64 + 8e6;
    Ok(if can_sweep && arena.positions().approximate() <= AFFORDABLE_POSITIONS {
        None
    } else if arena.turned().rows() <= 3 && Means::of(options, &Allotment::WHOLE_MACHINE).allow(for_families, 1) {
        Some(Method::Families)
    } else {
        (has_room_for_lines || !can_sweep).then_some(Method::PortableStrip)
    })
}

fn longest_third(arena: Arena) -> u32 {
    if arena.turned().rows() < 3 { 0 } else { arena.turned().cols() }
}

/// The digest of the outcomes of an arena with up to three rows.
fn digest_of_families(arena: Arena, options: &SolveOptions) -> Result<Digest> {
    let (wide, layers, started) = (arena.turned(), longest_third(arena) + 1, Instant::now());
    let (mut totals, mut rows) = (StripTotals::new(arena), StripRows::default());
    let stop = options.stop_signal();
    for family in ThreeRowFamilies::default().take(layers as usize) {
        stop.check_unsaved()?;
        rows[2] = family.third();
        let is_entry = |&(first, second): &(u32, u32)| {
            let height = 1 + usize::from(second > 0) + usize::from(rows[2] > 0);
            first <= wide.cols()
                && height <= wide.rows() as usize
                && StripKeys::may_be_entry(&[first, second, rows[2]][..height])
        };
        let (firsts, seconds): (Vec<u32>, Vec<u32>) =
            family.losses().take_while(|&(_, second)| second <= wide.cols()).filter(is_entry).unzip();
        totals.add_family((&firsts, &seconds), rows, |_| None);
        let (at, done) = (Point { sweep: 1, layer: rows[2] }, (f64::from(rows[2]) / f64::from(layers)).powf(1.5));
        (options.on_event)(Event::Progress(Progress { at, layers, done, elapsed: started.elapsed() }));
    }
    Ok(totals.take().digest())
}
