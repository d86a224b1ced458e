//! The winning first bites of every rectangle that a table holds.
//!
//! Looking up every bite of every bar takes the square of a strip's width, with few lookups in the same block. So a
//! wide table is read through once, for the P-positions that one bite of a full bar leaves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{Info, Table};
use crate::error::Result;
use crate::game::{Arena, Bite};

/// A lookup of a bar's bite takes about as long as reading this many entries in order.
const ENTRIES_PER_LOOKUP: f64 = 100.0;

/// The bars of a narrower table are looked up in moments.
const LEAST_SCANNED_WIDTH: u32 = 128;

/// How the first player wins a full bar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Opening {
    /// The rectangle.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub bar: Arena,
    /// The length of the game, if the table has plies.
    pub plies: Option<u32>,
    /// The winning first bites, row by row. Only 1x1 has none.
    #[cfg_attr(feature = "serde", serde(rename = "moves"))]
    pub bites: Vec<Bite>,
    /// The bar's [Grundy value](Table::grundy), if the table has it.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub grundy: Option<u32>,
}

fn is_faster_to_scan(info: &Info) -> bool {
    let lookups = (f64::from(info.arena.rows()) * f64::from(info.arena.cols())).powi(2) / 4.0;
    info.arena.is_box()
        && info.arena.turned().cols() >= LEAST_SCANNED_WIDTH
        && (info.entries as f64) < ENTRIES_PER_LOOKUP * lookups
}

/// A winning first bite of a bar.
#[derive(Clone, Copy)]
struct BarBite {
    bite: Bite,
    /// The plies of what it leaves, or 0 in a table without plies.
    plies_left: u32,
}

/// By bar, turned to be at least as wide as tall.
type BitesByBar = HashMap<Arena, Vec<BarBite>>;

/// The winning first bites of every bar with two rows or more. `progress` is given the share that is done.
fn scan(table: &Table, mut progress: impl FnMut(f64)) -> Result<BitesByBar> {
    let (arena, mut by_bar) = (table.info().arena.turned(), BitesByBar::new());
    let mut add = |rows: &[u32], plies_left| {
        let bar = Arena::new(rows.len() as u32, rows[0]).expect("a stored position fits an arena");
        let bite = Bite { row: rows.partition_point(|&length| length == rows[0]) as u32, col: rows[rows.len() - 1] };
        by_bar.entry(bar).or_default().push(BarBite { bite, plies_left });
    };
    table.walk(arena, &mut progress, &mut |name, node| {
        let bytes = table.read_checked(name, node)?;
        table.in_block(name, node, table.format.bitten_bars(&bytes, node.keys(), arena, &mut add))
    })?;
    Ok(by_bar)
}

/// Remembers the scan of each table, by its header.
#[derive(Default)]
pub struct ScannedBars(Mutex<Vec<(Info, Arc<BitesByBar>)>>);

impl ScannedBars {
    fn of(&self, table: &Table, progress: impl FnMut(f64)) -> Result<Arc<BitesByBar>> {
        let mut scanned = self.0.lock().expect("no thread panicked");
        if let Some((_, bites)) = scanned.iter().find(|(info, _)| info == table.info()) {
            return Ok(Arc::clone(bites));
        }
        let by_bar = Arc::new(scan(table, progress)?);
        scanned.push((table.info().clone(), Arc::clone(&by_bar)));
        Ok(by_bar)
    }

    /// The opening of a bar that the table covers. `progress` follows any pass through the table.
    pub fn opening(&self, table: &Table, bar: Arena, progress: impl FnMut(f64)) -> Result<Opening> {
        let wide = bar.turned();
        if !is_faster_to_scan(table.info()) || wide.cols() == 1 || !bar.is_box() {
            return table.opening(bar);
        }
        let scanned = self.of(table, progress)?;
        let leaving_poison = [BarBite { bite: Bite { row: 0, col: 1 }, plies_left: 1 }];
        let found = if wide.rows() == 1 { Some(&leaving_poison[..]) } else { scanned.get(&wide).map(Vec::as_slice) };
        let found = found.ok_or_else(|| table.wrong(format!("it has no winning bite for {bar}")))?;
        let mut bites: Vec<Bite> = found.iter().map(|found| found.bite.turned_if(bar != wide)).collect();
        bites.sort();
        let plies = found.iter().map(|found| found.plies_left + 1).min().filter(|_| table.info().kind.has_plies());
        let grundy = table.info().kind.has_grundy().then(|| table.grundy(&wide.full_bar())).transpose()?;
        Ok(Opening { bar, plies, bites, grundy })
    }
}

impl Table {
    /// The opening of one rectangle that the table covers, or of any other such shape.
    pub fn opening(&self, bar: Arena) -> Result<Opening> {
        let analysis = self.analyse(&bar.full_bar())?;
        let bites = analysis.winning_moves.iter().map(|m| m.bite).collect();
        Ok(Opening { bar, plies: analysis.plies, bites, grundy: analysis.grundy })
    }

    /// The opening of every rectangle in the arena, by rows and then columns. A long strip's table is read through once.
    ///
    /// ```
    /// # #[cfg(feature = "solve")] {
    /// let table = chompbase::solve_in_memory("8x10".parse()?, &Default::default())?;
    /// let doubles: Vec<_> = table.openings()?.into_iter().filter(|opening| opening.bites.len() > 1).collect();
    /// assert_eq!(doubles[0].bar.to_string(), "8x10");
    /// # }
    /// # Ok::<(), chompbase::Error>(())
    /// ```
    pub fn openings(&self) -> Result<Vec<Opening>> {
        let scanned = ScannedBars::default();
        self.info().arena.rectangles().map(|bar| scanned.opening(self, bar, |_| {})).collect()
    }
}
