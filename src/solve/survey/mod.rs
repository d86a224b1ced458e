//! Sweeping a table's arena again, for what the table implies about every position but does not store.
//!
//! Looking up each bite of each position would cost a hundred times as much. A sweep's P-positions
//! must have the table's digest, so what it reports is what the table says.

mod census;
mod listing;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

pub use census::{Census, take_census};
pub use listing::{Facts, Listing, list};

use crate::error::{AfterStop, Context, Error, Result};
use crate::game::Position;
use crate::index::{ChunkId, Shape};
use crate::solve::kernel::Geometry;
use crate::solve::options::SolveOptions;
use crate::solve::plan::budget::{Budget, check_work_disk};
use crate::solve::plan::job::Job;
use crate::solve::run::Run;
use crate::solve::store::{LossesView, WorkDir};
use crate::solve::sweep::observer::{Observer, SolvedChunk};
use crate::solve::sweep::valuation::Valuation;
use crate::solve::sys::disk::Disk;
use crate::table::{Kind, Table, Totals};

/// A directory of one survey's own, so that it never meets a solve's checkpoint.
struct Scratch {
    /// In the order of removal.
    work: WorkDir,
    _dir: tempfile::TempDir,
    _made: Made,
}

/// A directory that did not exist before, and goes again if it is empty.
struct Made(Option<PathBuf>);

impl Drop for Made {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(std::fs::remove_dir);
    }
}

impl Scratch {
    fn inside(parent: &Path) -> Result<Self> {
        let made = Made((!parent.exists()).then(|| parent.into()));
        std::fs::create_dir_all(parent).trying("create", parent)?;
        let dir = tempfile::Builder::new().prefix("chomp-survey-").tempdir_in(parent).trying("write in", parent)?;
        Ok(Self { work: WorkDir::claim(&Disk::new(None, drop), dir.path())?, _dir: dir, _made: made })
    }
}

/// Gives `body` a run of the job, on the job's threads. Its store goes to the disk only if it must.
fn with_run<T: Send>(
    job: &Job,
    options: &SolveOptions,
    body: impl FnOnce(&mut Run, &Geometry) -> Result<T> + Send,
) -> Result<T> {
    let options = SolveOptions { checkpoint_every: Some(Duration::MAX), ..options.clone() };
    let (budget, parent) = (Budget::new(job, &options)?, options.work_dir.as_deref().unwrap_or(Path::new(".")));
    let spills = || check_work_disk(job, parent).and_then(|()| Scratch::inside(parent));
    let scratch = (!budget.surely_holds(job)).then(spills).transpose()?;
    let surveyed = budget.pool()?.install(|| {
        let mut run = Run::new(job, &budget, &options, scratch.as_ref().map(|scratch| &scratch.work))?;
        body(&mut run, &Geometry::new(&job.staircase, job.cpu))
    });
    surveyed.map_err(|error| {
        if matches!(error, Error::Stopped { .. }) { Error::stopped(AfterStop::StartsAgain) } else { error }
    })
}

/// Adds up the digest of a sweep's P-positions.
struct Digesting<'a> {
    job: &'a Job,
    totals: Mutex<Totals>,
}

impl<'a> Digesting<'a> {
    fn new(job: &'a Job) -> Self {
        Self { job, totals: Totals::new(job.kind, job.arena).into() }
    }

    /// Adds a chunk's P-positions, given their plies by place, and shows `visit` each place with its cells.
    fn add(&self, chunk: ChunkId, losses: &[u32], plies: impl Fn(usize) -> u32, mut visit: impl FnMut(usize, u32)) {
        let Job { staircase, keys, kind, arena, .. } = self.job;
        let (start, mut totals) = (staircase.first_rank(&staircase.head(chunk)), Totals::new(*kind, *arena));
        let mut cursor = (staircase.rows() <= staircase.cols()).then(|| keys.shape_cursor(staircase.rows()));
        for (place, rank) in losses.iter().map(|&rank| start + u64::from(rank)).enumerate() {
            let turned;
            let shape = match &mut cursor {
                Some(cursor) => cursor.seek(rank),
                None => {
                    let tall = Position::from_sorted(staircase.shapes.unrank(staircase.rows(), rank).collect());
                    turned = Shape::new(tall.transposed().rows());
                    &turned
                }
            };
            if shape.width() as usize >= shape.height {
                totals.add(shape, plies(place));
            }
            visit(place, shape.cells);
        }
        self.totals.lock().expect("no thread panicked").merge(&totals);
    }

    /// Fails unless the table has the same digest for the job's box.
    fn check(&self, table: &Table) -> Result<()> {
        let (info, arena) = (table.info(), self.job.arena);
        let stated =
            if arena.turned() == info.arena.turned() { info.digest } else { table.digest_of(arena, |_| {})? };
        match self.totals.lock().expect("no thread panicked").digest() {
            swept if swept == stated => Ok(()),
            swept => Err(table.wrong(format!("its digest for {arena} is {stated}, but solving that gives {swept}"))),
        }
    }
}

impl Observer for Digesting<'_> {
    fn found_losses(&self, _geometry: &Geometry, view: LossesView, chunk: ChunkId) {
        if self.job.kind == Kind::Outcomes {
            self.add(chunk, view.losses(chunk), |_| 0, |_, _| {});
        }
    }

    fn found_plies<M: Valuation>(&self, _geometry: &Geometry, view: LossesView, chunk: SolvedChunk<M::Value>) {
        self.add(chunk.id, view.losses(chunk.id), |index| 2 * M::half_plies(chunk.maxima[index]) + 1, |_, _| {});
    }

    fn restarted(&self) {
        *self.totals.lock().expect("no thread panicked") = Totals::new(self.job.kind, self.job.arena);
    }
}

#[cfg(test)]
mod tests;
