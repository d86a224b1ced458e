//! What `chomp stats` prints.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::game::{Count, Position};
use crate::query::json::{CountJson, write_line};
use crate::solve::survey::{Census, PliesByCells, Spread};
use crate::units::counted;

/// About the most lines that a chart has.
const CHART_LINES: u32 = 24;

/// The most characters in a chart's bar.
const BAR_LENGTH: usize = 48;

#[derive(Serialize)]
struct CensusJson<'a> {
    rows: u32,
    cols: u32,
    positions: CountJson,
    p_positions: u64,
    by_winning_moves: &'a BTreeMap<u32, u64>,
    p_by_cells: &'a BTreeMap<u32, u64>,
    complete_up_to_cells: u32,
    by_plies: Option<BTreeMap<u32, u64>>,
    plies_by_cells: Option<PliesByCellsJson<'a>>,
    longest: Option<Vec<HolderJson<'a>>>,
    most_winning_moves: Vec<HolderJson<'a>>,
}

/// It is written a number of cells at a time, since all of it as maps would not fit the memory budget.
struct PliesByCellsJson<'a>(&'a PliesByCells);

impl Serialize for PliesByCellsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.cells().map(|cells| (cells, self.0.counts(cells).collect::<BTreeMap<_, _>>())))
    }
}

#[derive(Serialize)]
struct HolderJson<'a> {
    position: &'a [u32],
    cells: u64,
    #[serde(flatten)]
    record: RecordJson,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RecordJson {
    Plies(u32),
    WinningMoves(u32),
}

fn holders_json(holders: &[(Position, u32)], record: fn(u32) -> RecordJson) -> Vec<HolderJson<'_>> {
    holders
        .iter()
        .map(|(position, value)| HolderJson {
            position: position.rows(),
            cells: position.cells(),
            record: record(*value),
        })
        .collect()
}

pub fn write_json(out: &mut impl Write, census: &Census) -> io::Result<()> {
    let plies_by_cells = census.plies_by_cells.as_ref();
    let json = CensusJson {
        rows: census.arena.rows(),
        cols: census.arena.cols(),
        positions: census.arena.positions().into(),
        p_positions: census.p_by_cells.values().sum(),
        by_winning_moves: &census.by_winning_moves,
        p_by_cells: &census.p_by_cells,
        complete_up_to_cells: census.complete_up_to_cells(),
        by_plies: plies_by_cells.map(PliesByCells::by_plies),
        plies_by_cells: plies_by_cells.map(PliesByCellsJson),
        longest: plies_by_cells.map(|_| holders_json(&census.longest, RecordJson::Plies)),
        most_winning_moves: holders_json(&census.most_winning, RecordJson::WinningMoves),
    };
    write_line(out, &json)
}

/// Groups the values of neighbouring keys until there are few enough, and labels each group.
fn grouped<T>(values: &BTreeMap<u32, T>) -> Vec<(String, Vec<&T>)> {
    let (Some(&first), Some(&last)) = (values.keys().next(), values.keys().next_back()) else { return Vec::new() };
    // Odd and even counts differ a lot, so a group has as many of each.
    let step = Some((last - first + 1).div_ceil(CHART_LINES))
        .filter(|&step| step > 1)
        .map_or(1, |step| step.next_multiple_of(2));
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
    let digits = Count::from(most).to_string().len();
    writeln!(out, "\n{title}")?;
    sums.iter().try_for_each(|(label, sum)| {
        let eighths = (*sum as f64 / most as f64 * 8.0 * BAR_LENGTH as f64).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        writeln!(out, "{}", format!("{label:>9}  {:>digits$}  {bar}", Count::from(*sum)).trim_end())
    })
}

fn write_spreads(out: &mut impl Write, spreads: &BTreeMap<u32, Spread>) -> io::Result<()> {
    let longest = spreads.values().map(|spread| spread.most).max().unwrap_or(1) as usize;
    writeln!(out, "\nPlies against cells\n    cells  least   mean   most")?;
    grouped(spreads).into_iter().try_for_each(|(label, spreads)| {
        let spread = spreads.into_iter().copied().reduce(Spread::join).expect("every number of cells has a position");
        let (least, mean, most) = (spread.least, spread.mean(), spread.most);
        let [from, to] = [least - 1, most].map(|plies| plies as usize * BAR_LENGTH / longest);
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

pub fn write_text(out: &mut impl Write, census: &Census) -> io::Result<()> {
    let (arena, lost) = (census.arena, Count::from(census.p_by_cells.values().sum::<u64>()));
    writeln!(out, "{arena} has {}, and {lost} are P.", counted(arena.positions(), "position"))?;
    write_bars(out, "Positions by winning bites", &census.by_winning_moves)?;
    let complete = counted(census.complete_up_to_cells(), "cell");
    write_bars(
        out,
        &format!("P-positions by cells ({arena} holds every shape of up to {complete})"),
        &census.p_by_cells,
    )?;
    if let Some(plies_by_cells) = &census.plies_by_cells {
        write_bars(out, "Positions by plies", &plies_by_cells.by_plies())?;
        write_spreads(out, &plies_by_cells.spreads())?;
    } else {
        writeln!(out, "\nGame lengths need plies, which this table lacks; solve {arena} without --no-plies.")?;
    }
    write_holders(out, "The longest games", "ply", &census.longest)?;
    write_holders(out, "The most winning bites", "bite", &census.most_winning)
}
