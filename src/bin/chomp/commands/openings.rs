//! `chomp openings`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use chompbase::{Arena, Bite, Error, Opening, Tables};

use crate::exit::{Failure, Status};
use crate::figure;
use crate::input::quantities::range;
use crate::input::tables::TableArgs;
use crate::output::describe::either;
use crate::output::destination::FigureFile;
use crate::output::progress::Meter;
use crate::output::{b_file, json};
use crate::style::Style;
use crate::words::{counted, in_plies};

/// List the winning first bites and the game length of every rectangle
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp openings 7x11
  chomp openings tables/ --multiple --one-based
  chomp openings tables/ --winning-moves 3.. --rows 7..18 --up-to-transpose --csv
  chomp openings 3x100 --b-file 3
  chomp openings 16x16.chomp --svg openings.svg")]
pub struct Args {
    /// Tables, directories of tables, URLs, or a small arena to solve
    #[arg(value_name = "TABLE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// List only the rectangles with more than one winning first bite
    #[arg(long, conflicts_with = "winning_moves")]
    multiple: bool,

    /// List only the rectangles with this many winning first bites; either end may be left out
    #[arg(long, value_name = "A[..B]", value_parser = range)]
    winning_moves: Option<RangeInclusive<u32>>,

    /// Only the rectangles with this many rows
    #[arg(long, value_name = "A[..B]", value_parser = range)]
    rows: Option<RangeInclusive<u32>>,

    /// Of a rectangle and its transpose, only the wider
    #[arg(long)]
    up_to_transpose: bool,

    /// Draw the grid of rectangles as a figure, whatever their numbers of winning bites
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Replace the figure's file if it exists
    #[arg(short, long, requires = "svg")]
    force: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print one line of JSON for each rectangle
    #[arg(long)]
    json: bool,

    /// Print CSV, with a line for each rectangle
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print the Grundy values of the squares, or of the rectangles with this many rows, as an OEIS b-file
    #[arg(long, value_name = "squares|ROWS", value_parser = sequence)]
    #[arg(conflicts_with_all = ["json", "csv", "svg", "multiple", "winning_moves", "rows", "up_to_transpose"])]
    b_file: Option<Sequence>,

    /// Require Grundy values: fail if a table lacks them, or solve a named arena for them
    #[arg(long)]
    grundy: bool,
}

#[derive(Clone, Copy)]
enum Sequence {
    Squares,
    Rows(u32),
}

fn sequence(text: &str) -> Result<Sequence, &'static str> {
    let rows = text.trim().parse().ok().filter(|&rows| Arena::new(rows, 1).is_ok()).map(Sequence::Rows);
    let squares = text.trim().eq_ignore_ascii_case("squares").then_some(Sequence::Squares);
    rows.or(squares).ok_or("write squares, or a number of rows such as 3")
}

/// Writes the sequence as far as the tables have it.
fn write_sequence(out: &mut impl Write, sequence: Sequence, tables: &Tables) -> Result<(), Failure> {
    let rows = if let Sequence::Rows(rows) = sequence { Some(rows) } else { None };
    let mut values = Vec::new();
    for cols in 1.. {
        let arena = Arena::new(rows.unwrap_or(cols), cols)?;
        match tables.with_grundy(&arena.full_bar())? {
            Some(table) => values.push(table.grundy(&arena.full_bar())?),
            None if values.is_empty() => return Err(Error::needs_grundy(arena).into()),
            None => break,
        }
    }
    Ok(b_file::write_grundy_of_bars(out, rows, &values)?)
}

/// A grid with longer lines is split into panels, one below another.
const CHARS_PER_LINE: usize = 100;

impl Args {
    pub fn run(mut self, out: &mut impl Write, style: Style, status: &mut Status) -> Result<(), Failure> {
        self.tables.needs_grundy = self.grundy || self.b_file.is_some();
        self.tables.mention_unfinished(&self.paths)?;
        self.tables.each(&self.paths)?;
        let (resolver, meter) = (self.tables.resolver(&self.paths)?, Meter::new(self.quiet));
        resolver.tables().faults().for_each(|fault| status.report(&fault.into()));
        if let Some(sequence) = self.b_file {
            return write_sequence(out, sequence, resolver.tables());
        }
        let bars = self.chosen(resolver.rectangles())?;
        let figure_file = FigureFile::claim(self.svg.as_deref(), self.force)?;
        let openings = bars.iter().enumerate().map(|(done, &bar)| {
            meter.show(done as f64 / bars.len() as f64, || bar.to_string());
            resolver.opening(bar, |done| meter.show(done, || "reading the table".to_owned()))
        });
        let openings: chompbase::Result<Vec<Opening>> = openings.collect();
        meter.clear();
        let mut openings = openings?;
        if let Some(lacking) = openings.iter().rfind(|opening| self.grundy && opening.grundy.is_none()) {
            return Err(Error::needs_grundy(lacking.bar).into());
        }
        if let Some(file) = figure_file {
            file.save(&figure::openings(&openings, style))?;
        }
        let counts = self.counts();
        openings.retain(|opening| counts.as_ref().is_none_or(|counts| counts.contains(&(opening.bites.len() as u32))));
        Ok(match counts {
            _ if self.json => openings.iter().try_for_each(|opening| json::write_line(out, opening)),
            _ if self.csv => write_csv(out, &openings, style),
            Some(counts) => write_list(out, &openings, &counts, style),
            None => write_grid(out, &openings, style),
        }?)
    }

    /// The numbers of winning bites that are asked for.
    fn counts(&self) -> Option<RangeInclusive<u32>> {
        self.winning_moves.clone().or(self.multiple.then_some(2..=u32::MAX))
    }

    /// The rectangles that `--rows` and `--up-to-transpose` keep. It fails if the filters can match none of them.
    fn chosen(&self, mut bars: Vec<Arena>) -> Result<Vec<Arena>, Failure> {
        let most_rows = bars.last().map(|bar| bar.rows());
        bars.retain(|bar| self.rows.as_ref().is_none_or(|rows| rows.contains(&bar.rows())));
        if let Some(most) = most_rows.filter(|_| bars.is_empty()) {
            return Err(Failure::Usage(format!("--rows leaves no rectangle; those here have from 1 to {most} rows")));
        }
        let shorter_side = bars.iter().map(|bar| bar.turned().rows()).max();
        if let Some((counts, most)) = self.counts().zip(shorter_side).filter(|(counts, most)| counts.start() > most) {
            return Err(Failure::Usage(format!(
                "nothing can be listed: a row or a column has one winning bite at most, so no rectangle here can have \
                 more than {most}; ask for fewer, or for rectangles with sides of {} or more",
                counts.start()
            )));
        }
        if self.up_to_transpose {
            let listed: HashSet<Arena> = bars.iter().copied().collect();
            bars.retain(|&bar| bar == bar.turned() || !listed.contains(&bar.turned()));
        }
        Ok(bars)
    }
}

/// A star for each winning bite after the first.
fn stars(bites: &[Bite]) -> String {
    "*".repeat(bites.len().saturating_sub(1))
}

fn write_list(
    out: &mut impl Write,
    openings: &[Opening],
    counts: &RangeInclusive<u32>,
    style: Style,
) -> io::Result<()> {
    let which = match (*counts.start(), *counts.end()) {
        (2, u32::MAX) => "more than one winning first bite".to_owned(),
        (least, u32::MAX) => format!("{least} or more winning first bites"),
        (least, most) if least == most => counted(most, "winning first bite"),
        (least, most) => format!("{least} to {most} winning first bites"),
    };
    if openings.is_empty() {
        return writeln!(out, "No rectangle here has {which}.");
    }
    writeln!(out, "Rectangles with {which}, as {}:", style.legend())?;
    openings.iter().try_for_each(|Opening { bar, plies, bites, grundy, .. }| {
        let (bar, listed) = (bar.to_string(), either(bites.iter().copied(), style));
        let ending = in_plies(*plies) + &grundy.map(|value| format!("; Grundy value {value}")).unwrap_or_default();
        match bites.len() {
            0 => writeln!(out, "{bar:>9}  none; lost{ending}"),
            1 | 2 => writeln!(out, "{bar:>9}  {listed}; won{ending}"),
            count => writeln!(out, "{bar:>9}  {listed}; won{ending}   <<< {count} bites"),
        }
    })
}

/// Each bite has two columns, so that every field is a number.
fn write_csv(out: &mut impl Write, openings: &[Opening], style: Style) -> io::Result<()> {
    let most = openings.iter().map(|opening| opening.bites.len()).max().unwrap_or(0).max(1);
    let bite_names: String = (1..=most).map(|number| format!(",bite_{number}_row,bite_{number}_col")).collect();
    let has_grundy = openings.iter().any(|opening| opening.grundy.is_some());
    writeln!(out, "rows,cols,plies,winning_moves{bite_names},counted_from{}", if has_grundy { ",grundy" } else { "" })?;
    openings.iter().try_for_each(|Opening { bar, plies, bites, grundy, .. }| {
        let plies = plies.map(|plies| plies.to_string()).unwrap_or_default();
        write!(out, "{},{},{plies},{}", bar.rows(), bar.cols(), bites.len())?;
        bites.iter().map(|&bite| style.shown(bite)).try_for_each(|Bite { row, col }| write!(out, ",{row},{col}"))?;
        let grundy = grundy.map(|value| value.to_string()).unwrap_or_default();
        let comma = if has_grundy { "," } else { "" };
        writeln!(out, "{},{}{comma}{grundy}", ",,".repeat(most - bites.len()), style.base())
    })
}

fn write_grid(out: &mut impl Write, openings: &[Opening], style: Style) -> io::Result<()> {
    let cell = |Opening { plies, bites, grundy, .. }: &Opening| {
        let stars = stars(bites);
        let shown = bites.iter().map(|&bite| style.shown(bite)).map(|Bite { row, col }| format!("{stars}{row},{col}"));
        let none = bites.is_empty().then(|| "none".to_owned());
        plies
            .map(|plies| format!("[{plies}]"))
            .into_iter()
            .chain(grundy.map(|value| format!("g={value}")))
            .chain(shown)
            .chain(none)
            .collect::<Vec<String>>()
    };
    let row = |openings: &[Opening]| {
        let mut cells = vec![Vec::new(); openings[openings.len() - 1].bar.cols() as usize];
        openings.iter().for_each(|opening| cells[opening.bar.cols() as usize - 1] = cell(opening));
        (openings[0].bar.rows(), cells)
    };
    let rows: Vec<(u32, Vec<Vec<String>>)> = openings.chunk_by(|a, b| a.bar.rows() == b.bar.rows()).map(row).collect();
    let pad = rows.iter().flat_map(|(_, cells)| cells).flatten().map(String::len).max().unwrap_or(0) + 1;
    let (cols, cols_per_panel) =
        (rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0), (CHARS_PER_LINE - 4) / pad);
    let label_pad = rows.last().map_or(0, |(number, _)| number.to_string().len()).max(4);
    let plies = if openings.iter().any(|opening| opening.plies.is_some()) { "the [plies] and " } else { "" };
    writeln!(out, "Each rectangle, rows down and columns across, with {plies}the winning first bites.")?;
    if openings.iter().any(|opening| opening.grundy.is_some()) {
        writeln!(out, "After g= comes its Grundy value.")?;
    }
    writeln!(out, "Bites are {}, and have a * where there are two, and ** where three.", style.legend())?;
    let first_col = openings.iter().map(|opening| opening.bar.cols() as usize - 1).min().unwrap_or(0);
    for first in (first_col..cols).step_by(cols_per_panel) {
        writeln!(
            out,
            "\n{:label_pad$}{}",
            "",
            (first + 1..=cols.min(first + cols_per_panel)).map(|cols| format!("{cols:>pad$}")).collect::<String>()
        )?;
        for (number, row) in rows.iter().filter(|(_, row)| row.len() > first) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_bites_stand_out_from_two_in_every_output() {
        for cols in [42, 420] {
            let outputs = |count: u32| {
                let mut opening = chompbase::solve_in_memory(Arena::new(1, 1).unwrap(), &Default::default())
                    .unwrap()
                    .openings()
                    .unwrap()
                    .remove(0);
                (opening.bar, opening.plies) = (Arena::new(10, cols).unwrap(), None);
                opening.bites = (4..4 + count).map(|row| Bite { row, col: 35 }).collect();
                let (openings, style) = ([opening], Style::default());
                let mut text = figure::openings(&openings, style).into_bytes();
                write_list(&mut text, &openings, &(2..=3), style).and(write_grid(&mut text, &openings, style)).unwrap();
                let text = String::from_utf8(text).unwrap();
                ["<<< 3 bites", "**4,35", if cols == 42 { "framed" } else { "Double boxes" }]
                    .map(|mark| text.contains(mark))
            };
            assert_eq!([outputs(2), outputs(3)], [[false; 3], [true; 3]]);
        }
    }
}
