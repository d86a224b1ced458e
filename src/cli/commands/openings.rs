//! `chomp openings`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::cli::exit::{Failure, Status};
use crate::cli::input::tables::TableArgs;
use crate::cli::output::describe::either;
use crate::cli::output::destination::save_figure;
use crate::cli::output::progress::Meter;
use crate::game::{Bite, Style};
use crate::query::Opening;
use crate::query::json::{self, OpeningJson};
use crate::report::figure;
use crate::units::in_plies;

/// List the winning first bites and the game length of every rectangle
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp openings 7x11
  chomp openings tables/ --multiple --one-based
  chomp openings 16x16.chomp --svg openings.svg")]
pub struct Args {
    /// Tables, directories of tables, URLs, or a small arena to solve
    #[arg(value_name = "TABLE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// List only the rectangles with more than one winning first bite
    #[arg(long)]
    multiple: bool,

    /// Draw the grid of all rectangles as a figure
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print one line of JSON for each rectangle
    #[arg(long)]
    json: bool,
}

/// A grid with longer lines is split into panels, one below another.
const CHARS_PER_LINE: usize = 100;

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style, status: &mut Status) -> Result<(), Failure> {
        self.tables.each(&self.paths)?;
        let (resolver, meter) = (self.tables.resolver(&self.paths)?, Meter::new(self.quiet));
        resolver.tables().faults().for_each(|fault| status.report(&fault.into()));
        let bars = resolver.rectangles();
        let openings = bars.iter().enumerate().map(|(done, &bar)| {
            meter.show(done as f64 / bars.len() as f64, || bar.to_string());
            resolver.opening(bar, |done| meter.show(done, || "reading the table".to_owned()))
        });
        let openings: crate::error::Result<Vec<Opening>> = openings.collect();
        meter.clear();
        let mut openings = openings?;
        if let Some(path) = &self.svg {
            save_figure(path, &figure::openings(&openings, style))?;
        }
        openings.retain(|opening| !self.multiple || opening.bites.len() > 1);
        match (self.json, self.multiple) {
            (true, _) => openings.iter().try_for_each(|opening| json::write_line(out, &OpeningJson::from(opening)))?,
            (false, true) => write_list(out, &openings, style)?,
            (false, false) => write_grid(out, &openings, style)?,
        }
        Ok(())
    }
}

fn write_list(out: &mut impl Write, openings: &[Opening], style: Style) -> io::Result<()> {
    if openings.is_empty() {
        return writeln!(out, "No rectangle here has more than one winning first bite.");
    }
    writeln!(out, "Rectangles with more than one winning first bite, as {}:", style.legend())?;
    openings.iter().try_for_each(|Opening { bar, plies, bites }| {
        writeln!(out, "{:>9}  {}; won{}", bar.to_string(), either(bites.iter().copied(), style), in_plies(*plies))
    })
}

fn write_grid(out: &mut impl Write, openings: &[Opening], style: Style) -> io::Result<()> {
    let cell = |Opening { plies, bites, .. }: &Opening| {
        let star = if bites.len() > 1 { "*" } else { "" };
        let shown = bites.iter().map(|&bite| style.shown(bite)).map(|Bite { row, col }| format!("{star}{row},{col}"));
        let none = bites.is_empty().then(|| "none".to_owned());
        plies.map(|plies| format!("[{plies}]")).into_iter().chain(shown).chain(none).collect::<Vec<String>>()
    };
    let rows = openings.chunk_by(|a, b| a.bar.rows() == b.bar.rows());
    let rows: Vec<Vec<Vec<String>>> = rows.map(|row| row.iter().map(cell).collect()).collect();
    let pad = rows.iter().flatten().flatten().map(String::len).max().unwrap_or(0) + 1;
    let (cols, cols_per_panel) = (rows.first().map_or(0, Vec::len), (CHARS_PER_LINE - 4) / pad);
    let label_pad = rows.len().to_string().len().max(4);
    let plies = if openings.iter().any(|opening| opening.plies.is_some()) { "the [plies] and " } else { "" };
    writeln!(out, "Each rectangle, rows down and columns across, with {plies}the winning first bites.")?;
    writeln!(out, "Bites are {}, and have a * where there are several.", style.legend())?;
    for first in (0..cols).step_by(cols_per_panel) {
        writeln!(
            out,
            "\n{:label_pad$}{}",
            "",
            (first + 1..=cols.min(first + cols_per_panel)).map(|cols| format!("{cols:>pad$}")).collect::<String>()
        )?;
        for (number, row) in (1..).zip(&rows).filter(|(_, row)| row.len() > first) {
            let cells = &row[first..row.len().min(first + cols_per_panel)];
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let texts = cells.iter().map(|cell| format!("{:>pad$}", cell.get(line).map_or("", String::as_str)));
                let label = if line == 0 { format!("{number:>label_pad$}") } else { " ".repeat(label_pad) };
                writeln!(out, "{label}{}", texts.collect::<String>().trim_end())?;
            }
        }
    }
    Ok(())
}
