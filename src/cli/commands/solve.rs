//! `chomp solve`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::cli::exit::Failure;
use crate::cli::input::resources::ResourceArgs;
use crate::cli::output::estimate::Plan;
use crate::cli::output::progress::Meter;
use crate::cli::output::summary::Report;
use crate::cli::signals::stop_run_on_signals;
use crate::game::{Arena, Style};
use crate::solve::cluster;
use crate::solve::coordinator::{Coordinator, Local};
use crate::solve::{Kernel, SolveOptions, Solved, estimate, estimate_with, solve, solve_with};
use crate::table::{Kind, OpenOptions, Table};

/// Solve every position of an arena, and write its table
///
/// If the run is stopped, or the machine goes down, the same command continues from the last checkpoint.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp solve 16x16                       write 16x16.chomp
  chomp solve 10x42 --no-plies -o thin.chomp
  chomp solve 22x22 --dry-run             say what it would take
  chomp solve 22x22 --memory 12G --work-dir /mnt/ssd/chomp
  mpirun -n 8 --bind-to none chomp solve 24x24 --cluster")]
pub struct Args {
    /// The box whose positions to solve, such as 12x12
    #[arg(value_name = "ROWSxCOLS")]
    arena: String,

    /// The table to write [default: ROWSxCOLS.chomp]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Replace the table if it exists; the old one stays until the new one is whole
    #[arg(short, long)]
    force: bool,

    /// Find only who wins, and not how long each game lasts; this is faster, and the table is smaller
    #[arg(long)]
    no_plies: bool,

    #[command(flatten)]
    resources: ResourceArgs,

    /// The time between checkpoints; 0 adds one after every layer [default: 60 to 480, by their cost]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    checkpoint_every: Option<Duration>,

    /// Share the work among the processes of an MPI job; --threads and --memory are then for each process
    #[arg(long)]
    cluster: bool,

    /// Solve nothing; say what the run would take
    #[arg(long)]
    dry_run: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,

    /// The inner loops to use: avx512, avx2, neon or portable [default: the fastest available]
    #[arg(long, value_name = "NAME", value_parser = kernel, help_heading = "For measuring and checking")]
    kernel: Option<Kernel>,

    /// The most positions that are solved as one piece [default: chosen from the arena]
    #[arg(long, value_name = "POSITIONS", help_heading = "For measuring and checking")]
    cut: Option<u32>,

    /// Drop the working store from the system's file cache after each use
    #[arg(long, help_heading = "For measuring and checking")]
    drop_page_cache: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("write a number of seconds, such as 300")
}

fn kernel(text: &str) -> Result<Kernel, &'static str> {
    Kernel::ALL
        .into_iter()
        .find(|kernel| kernel.name().eq_ignore_ascii_case(text))
        .ok_or("choose avx512, avx2, neon or portable")
}

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let coordinator: Box<dyn Coordinator> = if self.cluster { Box::new(cluster::join()?) } else { Box::new(Local) };
        let ran = self.run_with(&*coordinator, out, style);
        // The leader reports any process's failure. If another exited with one, the launcher might kill it first.
        if coordinator.is_leader() { ran } else { Ok(()) }
    }

    fn solve_options(&self) -> SolveOptions {
        SolveOptions {
            kind: if self.no_plies { Kind::Outcomes } else { Kind::Plies },
            overwrite: self.force,
            checkpoint_every: self.checkpoint_every,
            kernel: self.kernel,
            cut: self.cut,
            drop_page_cache: self.drop_page_cache,
            ..self.resources.solve_options()
        }
    }

    fn run_with(&self, coordinator: &dyn Coordinator, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let arena: Arena = coordinator.together(|| Ok(self.arena.parse()?))?;
        let path = &self.output.clone().unwrap_or_else(|| format!("{arena}.chomp").into());
        let mut options = self.solve_options();
        if self.dry_run {
            let estimate = match self.cluster {
                true => estimate_with(coordinator, arena, path, &options),
                false => estimate(arena, path, &options),
            }?;
            let plan = Plan { arena, estimate, cluster_processes: self.cluster.then(|| coordinator.processes()) };
            return match (coordinator.is_leader(), self.json) {
                (false, _) => Ok(()),
                (true, true) => Ok(plan.write_json(out)?),
                (true, false) => Ok(plan.write_text(out)?),
            };
        }

        stop_run_on_signals(&mut options);
        let meter = Meter::new(self.quiet || !coordinator.is_leader());
        meter.follow_solve(arena, &mut options);
        let solved = match self.cluster {
            true => solve_with(coordinator, arena, path, &options),
            false => solve(arena, path, &options).map(|summary| Some(Solved { summary, usage: Vec::new() })),
        };
        meter.clear();
        let Some(Solved { summary, usage }) = solved? else { return Ok(()) };
        let openings = match summary.openings.clone() {
            Some(bites) => bites,
            None => {
                // The memory budget still holds.
                let table = Table::open_with(path, &OpenOptions { mmap: false, cache_bytes: 0 })?;
                table.analyse(&arena.full_bar())?.winning_moves.iter().map(|winning| winning.bite).collect()
            }
        };
        let report = Report { path, summary, cluster: self.cluster.then_some(usage), openings };
        Ok(if self.json { report.write_json(out) } else { report.write_text(out, style) }?)
    }
}
