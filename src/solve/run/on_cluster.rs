//! A solve or an estimate on a cluster, from one rank's side. Every rank makes the same calls.

use std::path::Path;
use std::time::Duration;

use super::estimate::Estimate;
use super::{Run, summary_of_nothing};
use crate::error::Result;
use crate::game::Arena;
use crate::solve::cluster::{Cluster, Traffic};
use crate::solve::options::{Seat, SolveOptions, Summary};
use crate::solve::plan::budget::{Budget, check_disk};
use crate::solve::plan::job::Job;
use crate::solve::store::WorkDir;
use crate::solve::sys::disk::Disk;
use crate::solve::sys::output::Output;
use crate::solve::sys::{memory, threads};
use crate::table::Kind;

/// What one rank took.
pub struct RankSummary {
    pub host: String,
    pub threads: usize,
    pub peak_memory: Option<u64>,
    /// Of its working store.
    pub peak_disk: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub traffic: Traffic,
}

/// The options with this rank's seat, so that ranks on one machine divide it.
fn seated(cluster: &Cluster, options: &SolveOptions) -> Result<SolveOptions> {
    let (rank, ranks, cores) = (cluster.rank(), cluster.ranks(), cluster.all_text(&threads::core_list())?);
    let neighbours = (0..ranks).filter(|&other| cluster.host(other) == cluster.host(rank));
    let on_cores = neighbours.clone().filter(|&other| cores[other] == cores[rank]).count();
    Ok(SolveOptions { seat: Some(Seat { rank, ranks, on_machine: neighbours.count(), on_cores }), ..options.clone() })
}

/// Fails unless all ranks were given the same job.
fn check_same(cluster: &Cluster, job: &Job) -> Result<()> {
    let plies = if job.kind == Kind::Plies { "" } else { " --no-plies" };
    let order = if cfg!(target_endian = "big") { ", big-endian" } else { "" };
    let (arena, cut, version) = (job.arena, job.staircase.chunk_limit(), env!("CARGO_PKG_VERSION"));
    let all = cluster.all_text(&format!("`solve {arena}{plies} --cut {cut}` with chomp {version}{order}"))?;
    all.iter().position(|job| *job != all[0]).map_or(Ok(()), |rank| {
        Err(cluster.blame(rank, format!("it runs {}, but rank 0 runs {}; give all the same", all[rank], all[0])))
    })
}

/// Solves an arena with the other ranks. Rank 0 writes the table, and alone gets the summary.
pub fn solve(
    cluster: &Cluster,
    arena: Arena,
    path: &Path,
    options: &SolveOptions,
) -> Result<Option<(Summary, Vec<RankSummary>)>> {
    let dir = options.work_dir_for(path);
    let solved = cluster.together(|| solve_in(cluster, arena, (path, &dir), &seated(cluster, options)?));
    // This succeeds for the last rank to leave it empty.
    let _ = std::fs::remove_dir(dir);
    solved
}

fn solve_in(
    cluster: &Cluster,
    arena: Arena,
    (path, dir): (&Path, &Path),
    options: &SolveOptions,
) -> Result<Option<(Summary, Vec<RankSummary>)>> {
    let job = Job::new(arena, options)?;
    check_same(cluster, &job)?;
    let (budget, disk) = (Budget::new(&job, options)?, options.disk());
    let is_first = cluster.rank() == 0;
    let published = is_first.then(|| WorkDir::published(&disk, &WorkDir::of_rank(dir, 0), path, &job));
    let mut summary = published.transpose()?.flatten().map(|info| summary_of_nothing(info, &job, &budget, &disk));
    let is_done = cluster.any(summary.is_some())?;
    let mut output = (is_first && !is_done).then(|| Output::claim(&disk, path, options.overwrite)).transpose()?;
    let mut work = WorkDir::claim_part(&disk, dir, cluster.rank())?;
    if !is_done {
        check_disk(&job, &budget, options, path)?;
        summary = budget.pool()?.install(|| {
            let mut run = Run::on_cluster(&job, &budget, options, &work, cluster)?;
            match &mut output {
                Some(output) => run.solve(output).map(|info| Some(run.summary(info, &disk))),
                None => run.assist().map(|()| None),
            }
        })?;
    }
    if let (Some(output), Some(summary)) = (&mut output, &summary) {
        output.sync()?;
        work.note_publishing(&summary.info)?;
        output.publish()?;
    }
    // No rank gets past this unless the table has its name.
    let ranks = rank_summaries(cluster, &budget, &disk, &work)?;
    // Rank 0's directory goes last, since after a crash it is what tells the others that theirs can go.
    if is_first {
        cluster.meet()?;
        work.remove();
    } else {
        work.remove();
        drop(work);
        cluster.meet()?;
    }
    Ok(summary.map(|summary| (summary, ranks)))
}

fn rank_summaries(cluster: &Cluster, budget: &Budget, disk: &Disk, work: &WorkDir) -> Result<Vec<RankSummary>> {
    let Traffic { bytes, waiting, exchanging } = cluster.traffic();
    let all = cluster.all_numbers([
        budget.threads as u64,
        memory::peak_memory().unwrap_or(0),
        WorkDir::space(&work.dir),
        disk.bytes_read(),
        disk.bytes_written(),
        bytes,
        waiting.as_micros() as u64,
        exchanging.as_micros() as u64,
    ])?;
    let summary = |(rank, numbers): (usize, [u64; 8])| {
        let [threads, memory, peak_disk, bytes_read, bytes_written, bytes, waiting, exchanging] = numbers;
        let [waiting, exchanging] = [waiting, exchanging].map(Duration::from_micros);
        RankSummary {
            host: cluster.host(rank).to_owned(),
            threads: threads as usize,
            peak_memory: (memory > 0).then_some(memory),
            peak_disk,
            bytes_read,
            bytes_written,
            traffic: Traffic { bytes, waiting, exchanging },
        }
    };
    Ok(all.into_iter().enumerate().map(summary).collect())
}

/// This rank's estimate, with the refusal of any rank.
pub fn estimate(cluster: &Cluster, arena: Arena, path: &Path, options: &SolveOptions) -> Result<Estimate> {
    cluster.together(|| {
        let mut estimate = super::estimate::estimate(arena, path, &seated(cluster, options)?)?;
        let refusals = cluster.all_text(&estimate.refusal.as_ref().map(ToString::to_string).unwrap_or_default())?;
        let refused = refusals.into_iter().enumerate().find(|(_, refusal)| !refusal.is_empty());
        estimate.refusal = estimate.refusal.or(refused.map(|(rank, refusal)| cluster.blame(rank, refusal)));
        Ok(estimate)
    })
}
