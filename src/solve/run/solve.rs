//! Solving an arena: to a file, to memory, or for its digest alone.

use std::path::Path;

use super::driver::{Backing, Setup};
use super::ending::{Discard, publish, summarise};
use super::strip::StripPlan;
use crate::error::Result;
use crate::game::Arena;
use crate::solve::coordinator::{Coordinator, Local, Usage};
use crate::solve::events::{Event, History, Point, Summary};
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::Budget;
use crate::solve::plan::disk_space::{DiskNeed, check_disk};
use crate::solve::plan::job::Job;
use crate::solve::plan::sizes::{strip_table_bytes, table_bytes};
use crate::solve::store::{Goal, WorkDir};
use crate::solve::sys::memory;
use crate::solve::sys::output::Output;
use crate::table::{Digest, Info, Table};

/// A solve for a digest that sweeps this many positions takes long enough to be worth resuming.
const WORTH_CHECKPOINTS: u64 = 1 << 34;

/// What the leader of a finished run learns.
pub struct Solved {
    pub summary: Summary,
    /// By process.
    #[cfg_attr(not(feature = "commands"), expect(dead_code, reason = "only the commands run on a cluster"))]
    pub usage: Vec<Usage>,
}

/// Solves an arena, and writes its table to `output`.
///
/// If an earlier run with the same output or work directory left a checkpoint, this one continues
/// from it. The table appears under its name only when it is complete and synced.
pub fn solve(arena: Arena, output: impl AsRef<Path>, options: &SolveOptions) -> Result<Summary> {
    let path = output.as_ref();
    match StripPlan::if_chosen(arena, options, Some(&options.work_dir_for(path)), 0.0)? {
        Some(plan) => plan.solve_to_file(path, options),
        None => Ok(solve_with(&Local, arena, path, options)?.expect("a lone process is the leader").summary),
    }
}

/// Does one process's part in sweeping an arena into a file. Only the leader writes the table, and gets the result.
pub fn solve_with(
    coordinator: &dyn Coordinator,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Option<Solved>> {
    let solved = coordinator.together(|| solve_to_file(coordinator, arena, path, options));
    let dir = options.work_dir_for(path);
    if coordinator.own_dir(&dir) != dir {
        // This succeeds for the last process to leave the directory empty.
        let _ = std::fs::remove_dir(dir);
    }
    solved
}

fn solve_to_file(
    coordinator: &dyn Coordinator,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Option<Solved>> {
    let job = Job::table(arena, options)?;
    coordinator.check_same(&job)?;
    let budget = Budget::new(&job, options, &coordinator.allotment())?;
    let (disk, dir, is_leader) = (options.disk(), options.work_dir_for(path), coordinator.is_leader());

    // An earlier run may have crashed between naming its table and deleting its work directory.
    let identity = job.identity(Goal::Table);
    let published =
        if is_leader { WorkDir::published(&disk, &coordinator.own_dir(&dir), path, &identity)? } else { None };
    let is_done = coordinator.any(published.is_some())?;
    let output = (is_leader && !is_done).then(|| Output::claim(&disk, path, options.overwrite)).transpose()?;
    let work_dir = coordinator.claim_own_dir(&disk, &dir, identity)?;
    let (info, history) = if is_done {
        let end = Point { sweep: 1 + u32::from(job.has_plies()), layer: job.staircase.layers() };
        (published, History { resumed_from: Some(end), ..History::default() })
    } else {
        check_disk_for_table(coordinator, &job, &budget, options, path)?;
        if budget.needs_disk {
            work_dir.try_syncs()?;
        }
        (options.on_event)(Event::Started);
        let setup = Setup { job: &job, budget: &budget, options, coordinator, backing: Backing::Durable(&work_dir) };
        solve_and_publish(setup, &work_dir, output)?
    };

    let own = Usage {
        threads: budget.threads,
        peak_memory: memory::peak_memory(),
        peak_disk: work_dir.files.peak_space(),
        bytes_read: disk.bytes_read(),
        bytes_written: disk.bytes_written(),
        ..Usage::default()
    };
    let summary = info.map(|info| summarise(info, history, budget.threads, job.kernel, &disk, &work_dir));
    let usage = coordinator.finish(work_dir, own)?;
    Ok(summary.map(|summary| Solved { summary, usage }))
}

/// Runs the sweeps, and on the process that has the output, gives the table its name.
fn solve_and_publish(setup: Setup, work_dir: &WorkDir, output: Option<Output>) -> Result<(Option<Info>, History)> {
    let Some(mut output) = output else { return setup.run(|run| run.assist().map(|()| None)) };
    let (info, history) = setup.run(|run| run.solve_into(&mut output))?;
    publish(output, work_dir, &info).map(|()| (Some(info), history))
}

/// What a process still has to write of its store. Processes on one machine are taken to share its disk.
fn store_need<'a>(coordinator: &dyn Coordinator, job: &Job, budget: &Budget, dir: &'a Path) -> DiskNeed<'a> {
    let whole = budget.store_bytes(job, &coordinator.allotment());
    let left = (whole - WorkDir::space(&coordinator.own_dir(dir)) as f64).max(0.0);
    DiskNeed { path: dir, bytes: left * coordinator.allotment().processes_on_machine as f64 }
}

/// Refuses a solve to a file that will not fit the disk.
pub(super) fn check_disk_for_table(
    coordinator: &dyn Coordinator,
    job: &Job,
    budget: &Budget,
    options: &SolveOptions,
    path: &Path,
) -> Result<()> {
    let table = coordinator.is_leader().then(|| DiskNeed { path, bytes: table_bytes(job.arena(), job.kind()) });
    check_disk(job.arena(), store_need(coordinator, job, budget, &options.work_dir_for(path)), table)
}

/// Solves an arena without touching the disk. It is refused if it does not fit the memory budget.
///
/// ```
/// let table = chompbase::solve_in_memory("3x4".parse()?, &Default::default())?;
/// assert_eq!(table.info().p_positions, 7);
/// # Ok::<(), chompbase::Error>(())
/// ```
pub fn solve_in_memory(arena: Arena, options: &SolveOptions) -> Result<Table> {
    // A growing list can take twice its length.
    match StripPlan::if_chosen(arena, options, None, 2.0 * strip_table_bytes(arena))? {
        Some(plan) => plan.solve_in_memory(options),
        None => sweep_in_memory(arena, options),
    }
}

pub(super) fn sweep_in_memory(arena: Arena, options: &SolveOptions) -> Result<Table> {
    let job = Job::table(arena, options)?;
    let budget = Budget::new(&job, options, &Local.allotment())?;
    budget.check_holds_table(&job)?;
    let setup = Setup { job: &job, budget: &budget, options, coordinator: &Local, backing: Backing::Memory };
    setup.run(|run| run.solve_into_memory()).map(|(table, _)| table)
}

/// Solves a job for its digest alone. A large one works in `dir`, from where it can be resumed.
pub fn solve_for_digest(job: &Job, dir: &Path, options: &SolveOptions) -> Result<Digest> {
    let budget = Budget::new(job, options, &Local.allotment())?;
    let digest_with = |backing| {
        let setup = Setup { job, budget: &budget, options, coordinator: &Local, backing };
        setup.run(|run| run.solve_into(&mut Discard)).map(|(info, _)| info.digest)
    };
    if budget.check_holds_table(job).is_ok() && job.staircase.positions() < WORTH_CHECKPOINTS {
        return digest_with(Backing::Memory);
    }
    check_disk(job.arena(), store_need(&Local, job, &budget, dir), None)?;
    let mut work_dir = WorkDir::claim(&options.disk(), dir, job.identity(Goal::Digest))?;
    work_dir.try_syncs()?;
    let digest = digest_with(Backing::Durable(&work_dir))?;
    work_dir.delete_on_drop();
    Ok(digest)
}
