//! The winning first bites of every rectangle that a set of tables holds.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::Resolver;
use crate::error::Result;
use crate::game::{Arena, Bite};
use crate::table::{BarBite, Info, Kind, Table};

/// A lookup of a bar's bite takes about as long as reading this many entries in order.
const ENTRIES_PER_LOOKUP: f64 = 100.0;

/// The bars of a narrower table are looked up in moments.
const LEAST_SCANNED_WIDTH: u32 = 128;

pub struct Opening {
    pub bar: Arena,
    pub plies: Option<u32>,
    /// The winning first bites, row by row. Only 1x1 has none.
    pub bites: Vec<Bite>,
}

/// By bar, turned to be at least as wide as tall.
type BitesByBar = HashMap<Arena, Vec<BarBite>>;

/// The tables whose bars have been found in one pass, by their headers.
#[derive(Default)]
pub(super) struct ScannedBars(Mutex<Vec<(Info, Arc<BitesByBar>)>>);

impl ScannedBars {
    fn of(&self, table: &Table, progress: impl FnMut(f64)) -> Result<Arc<BitesByBar>> {
        let mut scanned = self.0.lock().expect("no thread panicked");
        if let Some((_, bites)) = scanned.iter().find(|(info, _)| info == table.info()) {
            return Ok(Arc::clone(bites));
        }
        let mut by_bar = BitesByBar::new();
        table.bar_bites(progress)?.into_iter().for_each(|found| by_bar.entry(found.bar).or_default().push(found));
        let by_bar = Arc::new(by_bar);
        scanned.push((table.info().clone(), Arc::clone(&by_bar)));
        Ok(by_bar)
    }
}

fn is_faster_to_scan(info: &Info) -> bool {
    let lookups = (f64::from(info.arena.rows()) * f64::from(info.arena.cols())).powi(2) / 4.0;
    info.arena.turned().cols() >= LEAST_SCANNED_WIDTH && (info.entries as f64) < ENTRIES_PER_LOOKUP * lookups
}

impl Resolver {
    /// Every rectangle that fits in some table's arena without being transposed, by rows and then columns.
    pub fn rectangles(&self) -> Vec<Arena> {
        let arenas: Vec<Arena> = self.tables().listed().map(|(_, info)| info.arena).collect();
        let widest = |rows| arenas.iter().filter(|arena| arena.rows() >= rows).map(|arena| arena.cols()).max();
        let by_rows = (1..).map_while(|rows| Some((1..=widest(rows)?).flat_map(move |cols| Arena::new(rows, cols))));
        by_rows.flatten().collect()
    }

    /// One of the [`rectangles`](Self::rectangles). The first from a strip's table reads through that, and then
    /// `progress` is given the share that is done.
    pub fn opening(&self, bar: Arena, progress: impl FnMut(f64)) -> Result<Opening> {
        let (wide, table) = (bar.turned(), self.tables().covering(&bar.turned().full_bar())?);
        if !is_faster_to_scan(table.info()) || wide.cols() == 1 {
            let analysis = self.analyse(&bar.full_bar())?;
            let bites = analysis.winning_moves.iter().map(|m| m.bite).collect();
            return Ok(Opening { bar, plies: analysis.plies, bites });
        }
        let scanned = self.scanned_bars.of(&table, progress).inspect_err(|_| self.tables().reopen(&table))?;
        let leaving_poison = [BarBite { bar: wide, bite: Bite { row: 0, col: 1 }, plies_left: 1 }];
        let found = if wide.rows() == 1 { Some(&leaving_poison[..]) } else { scanned.get(&wide).map(Vec::as_slice) };
        let found = found.ok_or_else(|| table.wrong(format!("it has no winning bite for {bar}")))?;
        let mut bites: Vec<Bite> = found.iter().map(|found| found.bite.turned_if(bar != wide)).collect();
        bites.sort();
        let plies = found.iter().map(|found| found.plies_left + 1).min().filter(|_| table.info().kind == Kind::Plies);
        Ok(Opening { bar, plies, bites })
    }
}
