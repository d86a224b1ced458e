//! `chomp solve`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::cli::exit::Failure;
use crate::cli::input::resources::ResourceArgs;
use crate::cli::output::progress::Meter;
use crate::cli::output::summary::{self, Solved};
use crate::cli::signals::stop_run_on_signals;
use crate::game::{Arena, Style};
use crate::solve::cluster::{self, Cluster};
use crate::solve::{Kernel, estimate, on_cluster, solve};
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

    /// Find only who wins, and not in how many plies: faster, and a smaller table
    #[arg(long)]
    no_plies: bool,

    #[command(flatten)]
    resources: ResourceArgs,

    /// The time between checkpoints; 0 means after every layer [default: 60 to 480, by their cost]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    checkpoint_every: Option<Duration>,

    /// Share the work among the ranks of an MPI job; --threads and --memory are then each rank's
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

    /// The most positions in a chunk [default: chosen from the arena]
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
        if !self.cluster {
            return self.run_on(None, out, style);
        }
        let cluster = cluster::join()?;
        let ran = self.run_on(Some(&cluster), out, style);
        // Rank 0 reports any rank's failure. If another exited with one, the launcher might kill it first.
        if cluster.rank() == 0 { ran } else { Ok(()) }
    }

    fn run_on(self, cluster: Option<&Cluster>, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let parse = || Ok(self.arena.parse::<Arena>()?);
        let arena = cluster.map_or_else(parse, |cluster| cluster.together(parse))?;
        let path = &self.output.unwrap_or_else(|| format!("{arena}.chomp").into());
        let mut options = self.resources.solve_options();
        options.kind = if self.no_plies { Kind::Outcomes } else { Kind::Plies };
        options.overwrite = self.force;
        options.checkpoint_every = self.checkpoint_every;
        (options.kernel, options.cut, options.drop_page_cache) = (self.kernel, self.cut, self.drop_page_cache);
        let is_silent = cluster.is_some_and(|cluster| cluster.rank() > 0);
        if self.dry_run {
            let estimate = match cluster {
                Some(cluster) => on_cluster::estimate(cluster, arena, path, &options)?,
                None => estimate(arena, path, &options)?,
            };
            if !is_silent {
                summary::write_estimate(out, arena, &estimate, cluster.map(Cluster::ranks), self.json)?;
            }
            return Ok(());
        }
        stop_run_on_signals(&mut options);
        let meter = Meter::new(self.quiet || is_silent);
        meter.follow(arena, &mut options);
        let solved = match cluster {
            Some(cluster) => on_cluster::solve(cluster, arena, path, &options),
            None => solve(arena, path, &options).map(|summary| Some((summary, Vec::new()))),
        };
        meter.clear();
        let Some((summary, ranks)) = solved? else { return Ok(()) };
        // The memory budget still holds.
        let frugal = OpenOptions { mmap: false, cache_bytes: 0 };
        let openings = Table::open_with(path, &frugal)?.analyse(&arena.full_bar())?.winning_moves;
        let solved = Solved { path, summary, ranks, openings };
        Ok(if self.json { summary::write_json(out, &solved) } else { summary::write_text(out, &solved, style) }?)
    }
}
