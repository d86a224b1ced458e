//! Runs that keep no checkpoint: surveys, and solves of small arenas that were named in place of a table.

use std::path::Path;

use super::engine::Sweeps;
use super::payload;
use super::plan::budget::Budget;
use super::plan::footprint::Footprint;
use super::plan::job::Job;
use super::sweeper::{Setup, Sweeper};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::options::SolveOptions;
use crate::solve::run::{
    Allotment, Alone, DiskNeed, Purpose, Request, Run, ScratchFiles, check_disk, outputs, threads_asked,
};
use crate::solve::sizes::table_bytes;
use crate::solve::sys::memory::MappingLimit;
use crate::table::{Kind, OpenOptions, Table};

/// Gives `body` the sweeps of a job on this machine. Its store has files only if it may not fit the cache.
pub fn without_checkpoints<T: Send>(
    job: &Job,
    budget: &Budget,
    options: &SolveOptions,
    body: impl FnOnce(&mut Sweeper) -> Result<T> + Send,
) -> Result<T> {
    let make_files = || {
        let dir = options.work_dir.as_deref().unwrap_or(Path::new("."));
        check_disk(job.arena(), DiskNeed { path: dir, bytes: job.spec.stored_bytes() }, None, 0.0)?;
        ScratchFiles::inside(&options.disk(), dir)
    };
    let scratch = (budget.sure_room(job) < 0.0).then(make_files).transpose()?;
    let (run, files) = (&Run::new(options, &Alone), scratch.as_ref().map(|scratch| &scratch.files));
    run.on_threads(budget.threads, budget.threads, || {
        Setup { run, job, findings: payload::of(job.kind()), budget, coordinator: &Alone, files }.sweep(body)
    })
}

/// The memory for a table that was solved on the spot. Making it can leave twice its size allocated.
fn solved_table_bytes(arena: Arena, kind: Kind) -> f64 {
    2.0 * table_bytes(arena, kind)
}

fn on_the_spot_job(arena: Arena, options: &SolveOptions) -> Result<Job> {
    payload::table_job(arena, solved_table_bytes(arena, options.kind), options)
}

/// Solves a small arena into memory. Only under a budget that the user chose may it use the disk.
pub fn solve_on_the_spot(arena: Arena, options: &SolveOptions) -> Result<Table> {
    if options.memory.is_some() {
        let job = on_the_spot_job(arena, options)?;
        let budget = Budget::new(&job, options, &Allotment::WHOLE_MACHINE)?;
        let mut bytes = Vec::new();
        without_checkpoints(&job, &budget, options, |sweeper| sweeper.solve_into(&mut bytes))?;
        return Table::solved_here(arena, bytes);
    }
    outputs::in_memory(&Sweeps::ALONE, Request::new(arena, options, Purpose::Memory)).map_err(|error| match error {
        // The usual remedy is a larger budget, which only some callers take.
        Error::DoesNotFit { arena, .. } => {
            let problem = "cannot be solved on the spot in the memory that is left".to_owned();
            let (problem, remedy) = match MappingLimit::tightest() {
                Some(limit) => (format!("{problem}; raise `ulimit {}`", limit.flag), None),
                None => (problem, Some(Remedy::Solve { arena, kind: options.kind })),
            };
            Error::DoesNotFit { arena, problem, remedy }
        }
        other => other,
    })
}

/// The part of a memory budget that an open table takes, if it is not mapped.
pub fn held_bytes(table: &Table) -> f64 {
    let info = table.info();
    // An export looks each position's Grundy value up, which fills the table's cache.
    let cached = if info.kind == Kind::Grundy {
        (2.0 * info.entries as f64).min(OpenOptions::default().cache_bytes as f64)
    } else {
        0.0
    };
    cached
        + if table.is_solved_here() { solved_table_bytes(info.arena, info.kind) } else { table.buffer_bytes() as f64 }
}

/// If the job that was to follow a refused solve on the spot needs more memory still, gives that job's refusal instead.
///
/// The budget that a refusal names is then enough for both. `next_job` is given the memory that the table
/// would take.
pub fn refusal_of_both(error: Error, options: &SolveOptions, next_job: impl FnOnce(f64) -> Option<Job>) -> Error {
    let (&Error::DoesNotFit { arena, .. }, Some(_)) = (&error, options.memory) else { return error };
    let threads = threads_asked(options).ok().flatten().unwrap_or(1);
    let least = |job: &Job| Footprint::new(job, &Allotment::WHOLE_MACHINE).least_memory(threads);
    let larger = on_the_spot_job(arena, options)
        .ok()
        .zip(next_job(solved_table_bytes(arena, options.kind)))
        .filter(|(first, next)| least(next) > least(first));
    larger.and_then(|(_, next)| Budget::new(&next, options, &Allotment::WHOLE_MACHINE).err()).unwrap_or(error)
}
