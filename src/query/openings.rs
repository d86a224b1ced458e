//! The winning first bites of every rectangle that a set of tables holds.

use super::Resolver;
use crate::error::Result;
use crate::game::{Arena, Bite};

pub struct Opening {
    pub bar: Arena,
    pub plies: Option<u32>,
    /// The winning first bites, row by row. Only 1x1 has none.
    pub bites: Vec<Bite>,
}

impl Resolver {
    /// Every rectangle that fits in some table's arena without being transposed, by rows and then columns.
    pub fn rectangles(&self) -> Vec<Arena> {
        let arenas: Vec<Arena> = self.tables().listed().map(|(_, info)| info.arena).collect();
        let widest = |rows| arenas.iter().filter(|arena| arena.rows() >= rows).map(|arena| arena.cols()).max();
        let by_rows = (1..).map_while(|rows| Some((1..=widest(rows)?).flat_map(move |cols| Arena::new(rows, cols))));
        by_rows.flatten().collect()
    }

    pub fn opening(&self, bar: Arena) -> Result<Opening> {
        let analysis = self.analyse(&bar.full_bar())?;
        let bites = analysis.winning_moves.iter().map(|m| m.bite).collect();
        Ok(Opening { bar, plies: analysis.plies, bites })
    }
}
