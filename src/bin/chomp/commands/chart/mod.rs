//! `chomp chart`.

mod plane;

use std::io::{self, Write};

use chompbase::text::check_not_grouped;
use chompbase::{ProvedFamily, Tail};
use serde::Serialize;

use self::plane::{Chart, Plane, family_of, losing_heaps};
use crate::exit::Failure;
use crate::output::json;
use crate::style::Style;

/// Chart who wins a small family of games, computed on the spot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp chart take --take 1,3,4
  chomp chart piles
  chomp chart two-rows --size 20
  chomp chart three-rows --third 2
  chomp chart three-rows --third 120 --tail")]
pub struct Args {
    #[command(subcommand)]
    game: Game,

    /// The largest heap, pile or row, up to 200, or 1000 for three rows [default: 12, or 12 more than the third row]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    size: Option<u32>,

    /// Print the chart as one line of JSON
    #[arg(long, global = true)]
    json: bool,
}

const MAX_SIZE: u32 = 200;
const MAX_THREE_ROW_SIZE: u32 = 1000;

/// Classifying the families up to this third row takes about a second.
const MAX_THIRD: u32 = 20_000;

#[derive(clap::Subcommand)]
enum Game {
    /// Players take blocks from one heap, whose last block is poison
    Take {
        /// How many blocks a move may take
        #[arg(long, value_name = "N,N,...", default_value = "1,2", value_parser = takes)]
        take: ::std::vec::Vec<u32>,
    },
    /// Players take from either of two piles, which is Chomp on an L
    Piles,
    /// Chomp on two rows
    TwoRows,
    /// Chomp on three rows, of which the third is fixed
    ThreeRows {
        /// The third row's length
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=MAX_THIRD as i64))]
        third: u32,

        /// Show only where the P-positions become periodic, or where they end
        #[arg(long)]
        tail: bool,
    },
}

fn takes(text: &str) -> Result<Vec<u32>, String> {
    let fields = text.split(|c: char| ",;{}[]()".contains(c) || c.is_whitespace()).filter(|field| !field.is_empty());
    check_not_grouped(fields.clone())?;
    let takes: Option<std::collections::BTreeSet<u32>> =
        fields.map(|field| field.parse().ok().filter(|&take| take > 0)).collect();
    takes
        .filter(|takes| !takes.is_empty())
        .map(Vec::from_iter)
        .ok_or_else(|| "write numbers from 1 up, such as 1,3,4".to_owned())
}

#[derive(Serialize)]
struct HeapsJson<'a> {
    chart: &'static str,
    size: u32,
    take: &'a [u32],
    losing: &'a [u32],
}

#[derive(Serialize)]
struct PlaneJson<'a> {
    chart: &'static str,
    size: u32,
    losing: &'a [(u32, u32)],
    #[serde(skip_serializing_if = "Option::is_none")]
    third: Option<u32>,
    /// With `--tail`, the shortest first and second rows that are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<(u32, u32)>,
}

const LEGEND: &str = "P: the player to move loses. A dot: they win, by a move to a P.";

fn joined(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let (third, tail) = if let Game::ThreeRows { third, tail } = self.game { (third, tail) } else { (0, false) };
        if tail && self.size.is_some() {
            return Err(Failure::Usage("--tail chooses which rows to show; leave out --size".to_owned()));
        }
        let size = if tail { 0 } else { self.size(third)? };
        let (name, plane, title) = match &self.game {
            Game::Take { take } => return Ok(self.write_heaps(out, take, size)?),
            Game::Piles => {
                ("piles", Plane::Piles, "Two piles: the cells beside the poison across, and below it down.".to_owned())
            }
            Game::TwoRows => {
                ("two-rows", Plane::Rows { third }, "Two rows: the poison's across, and the other down.".to_owned())
            }
            Game::ThreeRows { .. } => (
                "three-rows",
                Plane::Rows { third },
                format!("Three rows: the poison's across, the second down, and a third of {third}."),
            ),
        };
        let family = family_of(third)?;
        let chart = match plane {
            Plane::Piles => Chart::of_piles(size)?,
            Plane::Rows { .. } if tail => Chart::of_tail(&family),
            Plane::Rows { .. } => Chart::of_rows(&family, third.max(1)..=size, third..=size),
        };
        if self.json {
            let third = matches!(self.game, Game::ThreeRows { .. }).then_some(third);
            let (size, from) = (*chart.across.end(), tail.then_some((*chart.across.start(), *chart.down.start())));
            return Ok(json::write_line(out, &PlaneJson { chart: name, size, losing: &chart.losing, third, from })?);
        }
        let title = if style.poison_at_bottom { title.replace("down", "up").replace("below", "above") } else { title };
        writeln!(out, "{title}\n\n{}\n\n{LEGEND}", lines(plane, &chart, style).join("\n"))?;
        if matches!(self.game, Game::ThreeRows { .. }) {
            writeln!(out, "{}", ending(&family, &chart))?;
        }
        Ok(())
    }

    fn size(&self, third: u32) -> Result<u32, Failure> {
        let most = if matches!(self.game, Game::ThreeRows { .. }) { MAX_THREE_ROW_SIZE } else { MAX_SIZE };
        let usual = (third + 12).min(if third <= MAX_SIZE { MAX_SIZE } else { most });
        let problem = match self.size.unwrap_or(usual) {
            _ if third > most => format!("a whole chart has rows of up to {most}; add --tail"),
            size if size > most => format!("--size can be at most {most} for this chart"),
            size if size < third => format!("no row is shorter than the third; give --size {third} or more"),
            size => return Ok(size),
        };
        Err(Failure::Usage(problem))
    }

    fn write_heaps(&self, out: &mut impl Write, takes: &[u32], size: u32) -> io::Result<()> {
        let losing = losing_heaps(takes, size);
        if self.json {
            return json::write_line(out, &HeapsJson { chart: "take", size, take: takes, losing: &losing });
        }
        writeln!(out, "A heap whose last block is poison. A move takes one of: {}.\n", joined(takes))?;
        for heaps in Vec::from_iter(1..=size).chunks(20) {
            let marks = heaps.iter().map(|heap| if losing.contains(heap) { "   P" } else { "   ." });
            writeln!(out, "heap{}", heaps.iter().map(|heap| format!("{heap:>4}")).collect::<String>())?;
            writeln!(out, "    {}\n", marks.collect::<String>())?;
        }
        writeln!(out, "{LEGEND}\nHeaps that lose: {}.", joined(&losing))
    }
}

/// Says how a family goes on for ever.
fn ending(family: &ProvedFamily, chart: &Chart) -> String {
    let is_shown = |second: u32| family.first_with(second).is_some_and(|first| chart.losing.contains(&(first, second)));
    let (words, second) = match (family.tail(), family.last()) {
        (Some(Tail { start, excesses, .. }), _) => {
            let in_turn = if excesses.len() > 1 { " in turn" } else { "" };
            (format!("From a second row of {start} on, the first is longer by {}{in_turn}.", joined(excesses)), start)
        }
        (None, last) => (format!("The last P is {}.", last.expect("a three-row family has one")), family.settled() - 1),
    };
    if is_shown(second) { words } else { words + " Add --tail to see that." }
}

fn lines(plane: Plane, chart: &Chart, style: Style) -> Vec<String> {
    let pad = chart.across.end().to_string().len() + 1;
    let label_pad = chart.down.end().to_string().len().max(3);
    let ruler = format!(
        "{:label_pad$} {}",
        "",
        chart.across.clone().map(|across| format!("{across:>pad$}")).collect::<String>()
    );
    let rows = chart.down.clone().map(|down| {
        let mark = |across| match plane.position(across, down) {
            Some(_) if chart.losing.binary_search(&(across, down)).is_ok() => 'P',
            Some(_) => '.',
            None => ' ',
        };
        format!(
            "{down:>label_pad$} {}",
            chart.across.clone().map(|across| format!("{:>pad$}", mark(across))).collect::<String>()
        )
    });
    style.top_down([ruler].into_iter().chain(rows))
}
