//! The winning first bites of every rectangle that a set of tables holds.

use super::Resolver;
use crate::error::Result;
use crate::game::{Arena, Bite};

pub struct Opening {
    pub bar: Arena,
    pub plies: Option<u32>,
    /// Row by row. Only 1x1 has none.
    pub bites: Vec<Bite>,
}

impl Resolver {
    /// Every rectangle that fits in some table's arena, the way round that it was solved, by rows and then columns.
    pub fn rectangles(&self) -> Vec<Arena> {
        let arenas: Vec<Arena> = self.tables().listed().map(|(_, info)| info.arena).collect();
        let widest = |rows| arenas.iter().filter(|arena| arena.rows() >= rows).map(|arena| arena.cols()).max();
        let by_rows = (1..).map_while(|rows| Some((1..=widest(rows)?).flat_map(move |cols| Arena::new(rows, cols))));
        by_rows.flatten().collect()
    }

    pub fn opening(&self, bar: Arena) -> Result<Opening> {
        // Lookups are quicker with few rows.
        let analysis = self.analyse(&bar.turned().full_bar())?;
        let mut bites: Vec<Bite> =
            analysis.winning_moves.iter().map(|m| m.bite.turned_if(bar != bar.turned())).collect();
        bites.sort_unstable();
        Ok(Opening { bar, plies: analysis.plies, bites })
    }
}
