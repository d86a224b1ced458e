//! Running any engine from start to end: into a file, into memory, or for a digest alone.

use std::path::Path;

use super::bookmark::Bookmark;
use super::driver::Run;
use super::engine::{Engine, Plan, Request};
use super::estimate::{Estimate, Timer};
use super::means::{DiskNeed, check_disk};
use super::team::{Alone, Team};
use super::work_dir::WorkDir;
use crate::error::Result;
use crate::solve::events::{Event, Progress, Summary, Usage};
use crate::solve::sys::memory;
use crate::solve::sys::output::{Output, partial_space};
use crate::table::{Digest, Info, OpenOptions, Sink, Table};

/// Takes the bytes of a table that is not wanted.
pub struct Discard;

impl Sink for Discard {
    fn write_at(&mut self, _offset: u64, _bytes: &[u8]) -> Result<()> {
        Ok(())
    }
}

fn solve(plan: &Plan, run: &Run, sink: &mut dyn Sink) -> Result<Option<Info>> {
    run.on_threads(plan.threads, plan.pool_threads, || (plan.solve)(run, sink))
}

/// Refuses a run that will not fit the disk. Processes on one machine are taken to share its disk.
fn check_room(plan: &Plan, team: &dyn Team, dir: &Path, table: Option<&Path>) -> Result<()> {
    // Once the table is begun, the store only shrinks.
    let to_write = if Bookmark::share_in(&team.own_dir(dir), &plan.identity).is_some() { 0.0 } else { plan.work_bytes };
    let left = (to_write - WorkDir::space(&team.own_dir(dir)) as f64).max(0.0);
    let work = DiskNeed { path: dir, bytes: left * team.allotment().processes_on_machine as f64 };
    let unwritten = |path| (plan.table_bytes - partial_space(path) as f64).max(0.0);
    let table = table.filter(|_| team.is_leader()).map(|path| DiskNeed { path, bytes: unwritten(path) });
    check_disk(plan.identity.arena, work, table, plan.shared_bytes)
}

/// Does one process's part in solving into a file. Only the leader writes the table, and gets the summary.
pub fn to_file(engine: &dyn Engine, team: &dyn Team, request: Request, path: &Path) -> Result<Option<Summary>> {
    let dir = request.options.work_dir_for(path);
    let solved = team.together(|| claim_and_solve(&engine.plan(request)?, team, request, path, &dir));
    if team.own_dir(&dir) != dir {
        // This succeeds for the last process to leave the directory empty.
        let _ = std::fs::remove_dir(dir);
    }
    solved
}

fn claim_and_solve(plan: &Plan, team: &dyn Team, request: Request, path: &Path, dir: &Path) -> Result<Option<Summary>> {
    let (options, disk, is_leader) = (request.options, request.options.disk(), team.is_leader());
    team.check_same(&plan.identity)?;
    // An earlier run may have crashed between naming its table and deleting its work directory.
    let mut info = if is_leader { WorkDir::published(&disk, &team.own_dir(dir), path, &plan.identity)? } else { None };
    let is_done = team.any(info.is_some())?;
    let output = (is_leader && !is_done).then(|| Output::claim_as_found(&disk, path, options.overwrite)).transpose()?;
    let work_dir = team.claim_own_dir(&disk, dir, plan.identity)?;
    let table = output.as_ref().map(Output::written).transpose()?;
    let run = Run::new(options, team).saving_in(&work_dir, table, plan.uses_disk)?;
    if is_done {
        run.history().resumed_from = Some(plan.end);
    } else {
        check_room(plan, team, dir, Some(path))?;
        if plan.uses_disk {
            work_dir.try_syncs()?;
        }
        (options.on_event)(Event::Started);
        info = match output {
            Some(mut output) => {
                output.start_at(run.bookmark.as_ref().map_or(0, |bookmark| bookmark.place.end))?;
                let published = solve_and_publish(plan, &run, &work_dir, &mut output);
                output.keep_unfinished(work_dir.keeps_bookmark());
                Some(published?)
            }
            None => solve(plan, &run, &mut Discard)?,
        };
    }

    let own = Usage {
        threads: plan.threads,
        peak_memory: memory::peak_memory(),
        peak_disk: work_dir.files.peak_space(),
        bytes_read: disk.bytes_read(),
        bytes_written: disk.bytes_written(),
        ..Usage::default()
    };
    let (elapsed, history) = (run.elapsed(), std::mem::take(&mut *run.history()));
    let summary = info.map(|info| Summary {
        elapsed,
        threads: own.threads,
        kernel: plan.kernel,
        resumed_from: history.resumed_from,
        chunks_solved: history.chunks_solved,
        peak_memory: own.peak_memory,
        peak_disk: work_dir.peak_space(info.bytes),
        bytes_read: own.bytes_read,
        bytes_written: own.bytes_written,
        openings: history.openings,
        usage: Vec::new(),
        info,
    });
    drop(run);
    let usage = team.finish(work_dir, own)?;
    Ok(summary.map(|summary| Summary { usage, ..summary }))
}

/// Solves, reads the table back, and gives it its name if it is whole.
fn solve_and_publish(plan: &Plan, run: &Run, work_dir: &WorkDir, output: &mut Output) -> Result<Info> {
    let info = solve(plan, run, output)?.expect("the process with the output is the leader");
    output.sync()?;
    let written = output.written()?;
    let table = Table::from_reader(&written.path, written.handle()?, &OpenOptions::default().with_cache_bytes(0));
    if run.history().has_doubtful_totals {
        table?.verify(|_| {}).map_err(|fault| work_dir.discard_checkpoint(fault))?;
    } else {
        table.and_then(|table| table.check_blocks(|_| {})).map_err(|fault| work_dir.discard_bookmark(fault))?;
    }
    work_dir.note_publishing(&info)?;
    output.publish().map(|()| info)
}

/// Solves without touching the disk.
pub fn in_memory(engine: &dyn Engine, request: Request) -> Result<Table> {
    let mut bytes = Vec::new();
    solve(&engine.plan(request)?, &Run::new(request.options, &Alone), &mut bytes)?;
    Table::solved_here(request.arena, bytes)
}

/// Solves for the digest alone. A long run works in `dir`, from where it can be resumed.
pub fn for_digest(engine: &dyn Engine, request: Request, dir: &Path) -> Result<Digest> {
    let (plan, run) = (engine.plan(request)?, Run::new(request.options, &Alone));
    let digest = |run: Run| Ok(solve(&plan, &run, &mut Discard)?.expect("a lone process is the leader").digest);
    if plan.is_brief && WorkDir::identity_in(dir).is_none() {
        return digest(run);
    }
    check_room(&plan, &Alone, dir, None)?;
    let mut work_dir = WorkDir::claim(&request.options.disk(), dir, plan.identity)?;
    work_dir.try_syncs()?;
    digest(run.saving_in(&work_dir, None, plan.uses_disk)?).inspect(|_| work_dir.delete_on_drop())
}

/// What [`to_file`] would take on this process, with the refusal of any process. It writes nothing.
pub fn estimate(engine: &dyn Engine, team: &dyn Team, request: Request, path: &Path) -> Result<Estimate> {
    team.together(|| {
        let mut estimate = engine.estimate(request, &mut Timer::new(request.options))?;
        if estimate.refusal.is_none() {
            match starting_point(engine, team, request, path) {
                Ok(saved) => estimate = estimate.after(saved),
                Err(refusal) => estimate.refusal = Some(refusal),
            }
        }
        let in_the_way = || Output::check(path, request.options.overwrite).err().filter(|_| team.is_leader());
        Ok(Estimate { refusal: team.any_refusal(estimate.refusal.or_else(in_the_way))?, ..estimate })
    })
}

/// How far the checkpoint goes that a run would take up. It fails as the run would for its disk or its work directory.
fn starting_point(engine: &dyn Engine, team: &dyn Team, request: Request, path: &Path) -> Result<Option<Progress>> {
    let (plan, dir) = (engine.plan(request)?, request.options.work_dir_for(path));
    check_room(&plan, team, &dir, Some(path))?;
    WorkDir::check_has_no_parts(&team.own_dir(&dir))?;
    Ok(WorkDir::checkpoint_for(&team.own_dir(&dir), &plan.identity)?.and_then(|file| engine.saved_progress(file)))
}
