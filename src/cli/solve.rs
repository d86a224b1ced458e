//! `chomp solve`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Arena, Estimate, Kernel, Kind, Move, OpenOptions, Summary, Table};
use serde_json::json;

use super::args::{ResourceArgs, stop_on_signals};
use super::describe::either;
use super::exit::Failure;
use super::info::{self, fact};
use super::progress::{Meter, duration};
use crate::game::Style;
use crate::query::json;
use crate::units::{Bytes, counted};

/// Solve every position of an arena, and write its table
///
/// If the run is stopped, or the machine goes down, the same command continues from the last checkpoint.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp solve 16x16                       write 16x16.chomp
  chomp solve 10x42 --no-plies -o thin.chomp
  chomp solve 22x22 --dry-run             say what it would take
  chomp solve 22x22 --memory 12G --work-dir /mnt/ssd/chomp")]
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

    /// Solve nothing; say what the run would take
    #[arg(long)]
    dry_run: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,

    /// The inner loops to use: avx512, avx2 or portable [default: the fastest available]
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
    let all = [Kernel::Avx512, Kernel::Avx2, Kernel::Portable];
    all.into_iter().find(|kernel| kernel.name().eq_ignore_ascii_case(text)).ok_or("choose avx512, avx2 or portable")
}

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let arena: Arena = self.arena.parse()?;
        let path = self.output.unwrap_or_else(|| format!("{arena}.chomp").into());
        let mut options = self.resources.solve_options();
        options.kind = if self.no_plies { Kind::Outcomes } else { Kind::Plies };
        options.overwrite = self.force;
        options.checkpoint_every = self.checkpoint_every;
        (options.kernel, options.cut, options.drop_page_cache) = (self.kernel, self.cut, self.drop_page_cache);
        if self.dry_run {
            return Ok(write_estimate(out, arena, &crate::estimate(arena, &path, &options)?, self.json)?);
        }
        options.stop = stop_on_signals();
        let meter = Meter::new(self.quiet);
        meter.follow(arena, &mut options);
        let summary = crate::solve(arena, &path, &options);
        meter.clear();
        let summary = summary?;
        // The memory budget still holds.
        let mut frugal = OpenOptions::default();
        (frugal.mmap, frugal.cache_bytes) = (false, 0);
        let openings = Table::open_with(&path, &frugal)?.analyse(&arena.full_bar())?.winning_moves;
        match self.json {
            true => Ok(write_summary_json(out, &path, &summary, &openings)?),
            false => Ok(write_summary(out, &path, &summary, &openings, style)?),
        }
    }
}

fn write_summary_json(out: &mut impl Write, path: &Path, summary: &Summary, openings: &[Move]) -> io::Result<()> {
    let mut line = json::info(path, &summary.info);
    let run = json!({
        "openings": openings.iter().map(|m| json::bite(m.bite)).collect::<Vec<_>>(),
        "seconds": (summary.elapsed.as_secs_f64() * 1e3).round() / 1e3,
        "threads": summary.threads,
        "kernel": summary.kernel.name(),
        "resumed_from": summary.resumed_from.map(|at| json!({"sweep": at.sweep, "layer": at.layer})),
        "chunks_solved": summary.chunks_solved,
        "peak_memory": summary.peak_memory,
        "peak_disk": summary.peak_disk,
        "bytes_read": summary.bytes_read,
        "bytes_written": summary.bytes_written,
    });
    run.as_object().into_iter().flatten().for_each(|(name, value)| line[name] = value.clone());
    writeln!(out, "{line}")
}

fn write_summary(
    out: &mut impl Write,
    path: &Path,
    summary: &Summary,
    openings: &[Move],
    style: Style,
) -> io::Result<()> {
    info::write_text(out, path, &summary.info)?;
    let resumed = summary.resumed_from.map(|at| format!(", resumed from sweep {}, layer {}", at.sweep, at.layer));
    let (time, kernel) = (duration(summary.elapsed.as_secs_f64()), summary.kernel.name());
    fact(
        out,
        "time",
        format_args!("{time} on {} ({kernel}){}", counted(summary.threads, "thread"), resumed.unwrap_or_default()),
    )?;
    if let Some(peak) = summary.peak_memory {
        fact(out, "memory", format_args!("{} at the peak", Bytes(peak as f64)))?;
    }
    let [peak, read, written] =
        [summary.peak_disk, summary.bytes_read, summary.bytes_written].map(|bytes| Bytes(bytes as f64));
    fact(out, "disk", format_args!("{peak} at the peak, {read} read, {written} written"))?;
    let bites = either(openings.iter().map(|m| m.bite), style);
    match openings {
        [] => fact(out, "full bar", "the first player loses"),
        _ => fact(out, "full bar", format_args!("the first player wins by biting {bites}, as {}", style.legend())),
    }
}

fn write_estimate(out: &mut impl Write, arena: Arena, estimate: &Estimate, json: bool) -> io::Result<()> {
    if json {
        let bytes = |size: f64| if size < 1e19 { json!(size as u64) } else { json!(size) };
        let line = json!({
            "rows": arena.rows(),
            "cols": arena.cols(),
            "positions": json::count(estimate.positions),
            "table_bytes": bytes(estimate.table_bytes),
            "disk_bytes": bytes(estimate.disk_bytes),
            "memory_bytes": bytes(estimate.memory_bytes),
            "least_memory_bytes": estimate.least_memory_bytes.map(bytes),
            "threads": estimate.threads,
            "seconds": estimate.seconds,
            "fits": estimate.refusal.is_none(),
            "refusal": estimate.refusal.as_ref().map(ToString::to_string),
        });
        return writeln!(out, "{line}");
    }
    fact(out, "arena", format_args!("{arena}, {}", counted(estimate.positions, "position")))?;
    fact(out, "table", format_args!("about {}", Bytes(estimate.table_bytes)))?;
    fact(out, "disk", format_args!("about {}, the table included", Bytes(estimate.disk_bytes)))?;
    let least = estimate.least_memory_bytes.map(|least| format!("; --memory {}M is the least", least as u64 >> 20));
    fact(out, "memory", format_args!("about {}{}", Bytes(estimate.memory_bytes), least.unwrap_or_default()))?;
    fact(out, "time", format_args!("about {} on {}", duration(estimate.seconds), counted(estimate.threads, "thread")))?;
    estimate.refusal.as_ref().map_or(Ok(()), |refusal| fact(out, "refused", refusal))
}
