//! `chomp families`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use chompbase::{Count, ProvedFamily, Tail, families};

use crate::exit::Failure;
use crate::figure;
use crate::output::destination::FigureFile;
use crate::output::json::write_line;
use crate::output::progress::Meter;

/// Prove which families of positions end, and which become periodic
///
/// A family is all the positions with the same rows below the second. Either finitely many of them are P, or from some
/// second row on, the first row's excess over the second repeats.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp families --rows 3 --up-to 10000
  chomp families --rows 4 --up-to 20 --json
  chomp families --up-to 300 --svg losses.svg
  chomp families --third 120 --svg sheet.svg      one family, and its sheet of instant wins")]
pub struct Args {
    /// The rows of a position: 3 or 4
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(3..=4))]
    rows: u32,

    /// The longest third row [default: 1000 for three rows, and 20 for four]
    #[arg(long, value_name = "N")]
    up_to: Option<u32>,

    /// Only the families with this third row
    #[arg(long, value_name = "N", conflicts_with = "up_to")]
    third: Option<u32>,

    /// Draw the P-positions of three rows or, with --third, the positions that a bite wins by shortening that row
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Replace the figure's file if it exists
    #[arg(short, long, requires = "svg")]
    force: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print one line of JSON for each family
    #[arg(long)]
    json: bool,
}

/// A figure of P-positions shows no more families than this.
const MOST_DRAWN: u32 = 400;

/// A sheet has a cell for each position, so a longer third row would make a file of many megabytes.
const LONGEST_SHEET: u32 = 2000;

const CHARS_PER_LINE: usize = 100;

impl Args {
    /// The longest third row, unless the figure cannot show it.
    fn longest(&self) -> Result<u32, Failure> {
        let longest = self.third.or(self.up_to).unwrap_or(if self.rows == 3 { 1000 } else { 20 });
        match (&self.svg, self.rows) {
            (Some(_), 4) => Err(Failure::Usage("--svg draws three rows; leave out --rows 4".to_owned())),
            (Some(_), _) if self.third > Some(LONGEST_SHEET) => {
                Err(Failure::Usage(format!("--svg draws the sheet of a third row of up to {LONGEST_SHEET}")))
            }
            _ => Ok(longest),
        }
    }

    pub fn run(self, out: &mut impl Write) -> Result<(), Failure> {
        let (longest, meter) = (self.longest()?, Meter::new(self.quiet));
        let families = families(self.rows, longest)?;
        let file = FigureFile::claim(self.svg.as_deref(), self.force)?;
        let growth = if self.rows == 3 { 2 } else { 5 };
        let every = if self.third.is_some() { 1 } else { longest.div_ceil(MOST_DRAWN).max(1) };
        let (mut summary, mut drawn) = (Summary::default(), Vec::new());
        for family in families {
            let third = family.third();
            meter.show((f64::from(third) / f64::from(longest.max(1))).powi(growth), || format!("third row {third}"));
            match (self.third, self.json) {
                (Some(only), _) if only != third => {}
                (_, true) => write_line(out, &family)?,
                (Some(_), false) => writeln!(out, "{}", in_words(&family))?,
                (None, false) => summary.add(&family),
            }
            drawn.extend((file.is_some() && third % every == 0).then_some(family));
        }
        meter.clear();
        if let Some(file) = file {
            file.save(&match self.third {
                Some(_) => figure::instant_wins(&drawn),
                None => figure::three_row_losses(&drawn, every, longest),
            })?;
        }
        if !self.json && self.third.is_none() {
            summary.write(out, self.rows, longest)?;
        }
        Ok(())
    }
}

fn joined(numbers: &[u32], between: &str) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(between)
}

fn in_words(family: &ProvedFamily) -> String {
    let what = match (family.tail(), family.last()) {
        (Some(Tail { start, excesses, .. }), _) => format!(
            "period {}; from b = {start} on, the P-positions have a - b = {}",
            excesses.len(),
            joined(excesses, ", ") + if excesses.len() > 1 { " in turn" } else { "" }
        ),
        (None, Some(last)) => format!("finite; the last P-position is {last}"),
        (None, None) => "finite; it has no P-position".to_owned(),
    };
    format!("a,b,{}: {what}", joined(family.lower(), ","))
}

#[derive(Default)]
struct Summary {
    finite: u64,
    constant: u64,
    /// By period above 1, the lower rows of its families.
    by_period: BTreeMap<usize, Vec<String>>,
}

impl Summary {
    fn add(&mut self, family: &ProvedFamily) {
        match family.tail().map(|tail| tail.excesses.len()) {
            None => self.finite += 1,
            Some(1) => self.constant += 1,
            Some(period) => self.by_period.entry(period).or_default().push(joined(family.lower(), ",")),
        }
    }

    fn write(&self, out: &mut impl Write, rows: u32, longest: u32) -> io::Result<()> {
        let longer = self.by_period.values().map(|families| families.len() as u64).sum::<u64>();
        let [all, finite, constant, longer] =
            [self.finite + self.constant + longer, self.finite, self.constant, longer].map(Count::from);
        let (name, lower) = if rows == 3 { ("three", "third row") } else { ("four", "third and fourth rows") };
        writeln!(out, "The families of {name} rows with a third row of 0 to {longest}, each one proved:")?;
        writeln!(
            out,
            "{finite:>9}  finite\n{constant:>9}  with period 1\n{longer:>9}  with a longer period\n{all:>9}  in all"
        )?;
        for (period, families) in &self.by_period {
            writeln!(out, "\nPeriod {period}, by {lower} ({}):", Count::from(families.len() as u64))?;
            let pad = families.iter().map(String::len).max().unwrap_or(0) + 2;
            for line in families.chunks(CHARS_PER_LINE / pad) {
                writeln!(out, "{}", line.iter().map(|lower| format!("{lower:>pad$}")).collect::<String>())?;
            }
        }
        Ok(())
    }
}
