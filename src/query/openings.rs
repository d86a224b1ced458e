//! The winning first bites of every rectangle that a set of tables holds.

use super::Resolver;
use crate::error::Result;
use crate::game::Arena;
use crate::table::Opening;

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
        let full_bar = bar.turned().full_bar();
        let table = self.tables().covering(&full_bar)?;
        let mut opening =
            self.scanned_bars.opening(&table, bar, progress).inspect_err(|_| self.tables().reopen(&table))?;
        if let Some(table) = self.tables().with_grundy(&full_bar)? {
            opening.grundy = Some(table.grundy(&full_bar).inspect_err(|_| self.tables().reopen(&table))?);
        }
        Ok(opening)
    }
}
