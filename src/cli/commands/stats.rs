//! `chomp stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::cli::exit::Failure;
use crate::cli::input::resources::ResourceArgs;
use crate::cli::input::tables::TableArgs;
use crate::cli::output::destination::FigureFile;
use crate::cli::output::progress::Meter;
use crate::cli::signals::stop_run_on_signals;
use crate::game::{Arena, Count, Position};
use crate::query;
use crate::report::figure;
use crate::solve::survey::{Census, census_job, take_census};
use crate::units::counted;

/// Count an arena's positions by winning bites, cells and plies, and find its record holders
///
/// This solves the arena again, and checks that against the table's digest.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp stats 12x12
  chomp stats 18x18.chomp --arena 3x18 --json
  chomp stats 16x16.chomp --svg stats.svg")]
pub struct Args {
    /// A table, a URL, or a small arena to solve
    #[arg(value_name = "TABLE")]
    path: Option<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// Count only the positions in this smaller box
    #[arg(long, value_name = "ROWSxCOLS")]
    arena: Option<Arena>,

    /// Draw the counts as a figure
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    resources: ResourceArgs,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print the counts as one line of JSON
    #[arg(long)]
    json: bool,
}

/// A chart has about this many lines at most, and bars of up to this many characters.
const CHART: (u32, usize) = (24, 48);

impl Args {
    pub fn run(mut self, out: &mut impl Write) -> Result<(), Failure> {
        // Mapped pages would count against --memory.
        self.tables.no_mmap = true;
        self.tables.solve_options = self.resources.solve_options();
        let (table, arena) = self.tables.one(self.path.as_slice(), self.arena).map_err(|failure| {
            self.resources.advise_for_both(failure, |solved, options| {
                census_job(self.arena.unwrap_or(solved), options.kind, Some(solved), options).ok()
            })
        })?;
        // A bad name should fail now, and not after the sweeps.
        let figure_file = self.svg.as_deref().map(FigureFile::claim).transpose()?;
        let (mut options, meter) = (self.resources.solve_options(), Meter::new(self.quiet));
        stop_run_on_signals(&mut options);
        meter.follow_survey("counting", &mut options);
        let census = take_census(&table, arena, &options);
        meter.clear();
        let census = census?;
        if let Some(file) = figure_file {
            file.save(&figure::census(&census))?;
        }
        Ok(if self.json { writeln!(out, "{}", to_json(&census)) } else { write_text(out, &census) }?)
    }
}

fn to_json(census: &Census) -> Value {
    let has_plies = !census.plies_by_cells.is_empty();
    let holders = |holders: &[(Position, u32)], name: &str| -> Value {
        holders
            .iter()
            .map(|(position, value)| json!({"position": position.rows(), "cells": position.cells(), name: value}))
            .collect()
    };
    json!({
        "rows": census.arena.rows(),
        "cols": census.arena.cols(),
        "positions": query::json::CountJson::from(census.arena.positions()),
        "p_positions": census.p_by_cells.values().sum::<u64>(),
        "by_winning_moves": census.by_winning_moves,
        "p_by_cells": census.p_by_cells,
        "complete_up_to_cells": census.complete_up_to_cells(),
        "by_plies": has_plies.then(|| census.by_plies()),
        "plies_by_cells": has_plies.then_some(&census.plies_by_cells),
        "longest": has_plies.then(|| holders(&census.longest, "plies")),
        "most_winning_moves": holders(&census.most_winning, "winning_moves"),
    })
}

/// Groups the values of neighbouring keys until there are few enough, and labels each group.
fn grouped<T>(values: &BTreeMap<u32, T>) -> Vec<(String, Vec<&T>)> {
    let (Some(&first), Some(&last)) = (values.keys().next(), values.keys().next_back()) else { return Vec::new() };
    // Odd and even counts differ a lot, so a group has as many of each.
    let step =
        Some((last - first + 1).div_ceil(CHART.0)).filter(|&step| step > 1).map_or(1, |step| step.next_multiple_of(2));
    let group = |start: u32| {
        let end = last.min(start + step - 1);
        let label = if start == end { start.to_string() } else { format!("{start}-{end}") };
        (label, values.range(start..=end).map(|(_, value)| value).collect())
    };
    (first..=last).step_by(step as usize).map(group).collect()
}

fn write_bars(out: &mut impl Write, title: &str, counts: &BTreeMap<u32, u64>) -> io::Result<()> {
    let sums: Vec<(String, u64)> =
        grouped(counts).into_iter().map(|(label, counts)| (label, counts.into_iter().sum())).collect();
    let most = sums.iter().map(|&(_, sum)| sum).max().unwrap_or(0);
    let width = Count::from(most).to_string().len();
    writeln!(out, "\n{title}")?;
    sums.iter().try_for_each(|(label, sum)| {
        let eighths = (*sum as f64 / most as f64 * 8.0 * CHART.1 as f64).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        writeln!(out, "{}", format!("{label:>9}  {:>width$}  {bar}", Count::from(*sum)).trim_end())
    })
}

fn write_ranges(out: &mut impl Write, census: &Census) -> io::Result<()> {
    let longest = census.longest.first().map_or(1, |&(_, plies)| plies as usize);
    writeln!(out, "\nPlies against cells\n    cells  least   mean   most")?;
    grouped(&census.plies_by_cells).into_iter().try_for_each(|(label, counts)| {
        let all = || counts.iter().copied().flatten();
        let (least, most) = all()
            .fold((usize::MAX, 0), |(least, most), (&plies, _)| (least.min(plies as usize), most.max(plies as usize)));
        let mean = Census::mean(all());
        let [from, to] = [least - 1, most].map(|plies| plies * CHART.1 / longest);
        writeln!(
            out,
            "{label:>9}{least:>7}{mean:>7.1}{most:>7}  {}{}",
            " ".repeat(from),
            "█".repeat((to - from).max(1))
        )
    })
}

fn write_holders(out: &mut impl Write, title: &str, noun: &str, holders: &[(Position, u32)]) -> io::Result<()> {
    if !holders.is_empty() {
        writeln!(out, "\n{title}")?;
    }
    holders.iter().try_for_each(|(position, value)| {
        writeln!(out, "{:>11}  {} ({})", counted(value, noun), position.compact(), counted(position.cells(), "cell"))
    })
}

fn write_text(out: &mut impl Write, census: &Census) -> io::Result<()> {
    let (arena, lost) = (census.arena, Count::from(census.p_by_cells.values().sum::<u64>()));
    writeln!(out, "{arena} has {}, and {lost} are P.", counted(arena.positions(), "position"))?;
    write_bars(out, "Positions by winning bites", &census.by_winning_moves)?;
    let complete = counted(census.complete_up_to_cells(), "cell");
    write_bars(
        out,
        &format!("P-positions by cells ({arena} holds every shape of up to {complete})"),
        &census.p_by_cells,
    )?;
    if census.plies_by_cells.is_empty() {
        writeln!(out, "\nGame lengths need plies, which this table lacks; solve {arena} without --no-plies.")?;
    } else {
        write_bars(out, "Positions by plies", &census.by_plies())?;
        write_ranges(out, census)?;
    }
    write_holders(out, "The longest games", "ply", &census.longest)?;
    write_holders(out, "The most winning bites", "bite", &census.most_winning)
}
