//! Checking a line of a Chocoholic book against a table.

use crate::error::Result;
use crate::game::{Bite, BookLine, Outcome};
use crate::table::Table;

impl BookLine {
    /// What is wrong with the line, by a table with plies. Any bite that is as good as the best is right.
    pub fn difference(&self, table: &Table) -> Result<Option<String>> {
        table.require_plies("checking a book")?;
        let (position, arena) = (&self.position, table.info().arena);
        if position.cells() == 0 || !arena.covers(position) {
            return Ok(Some(format!("it is no position of {arena}")));
        }
        let (outcome, plies, winning) = match table.stored(position)? {
            // A P-position is not analysed, since that would look up every reply to every bite.
            Some(plies) => (Outcome::P, plies, 0),
            None => {
                table.analyse(position).map(|found| (found.outcome, found.plies, found.winning_moves.len() as u32))?
            }
        };
        let plies = i64::from(plies.unwrap_or(0));
        let signed = if outcome == Outcome::P { -plies } else { plies };
        if (self.plies, self.winning_moves) != (signed, winning) {
            return Ok(Some(format!("the table has {signed} for the plies, and {winning} for the winning bites")));
        }
        let Some(best @ Bite { row, col }) = self.best else { return Ok(None) };
        let Some(left) = position.after(best) else {
            return Ok(Some(format!("column {col}, row {row} is not a cell")));
        };
        let after = match table.stored(&left)? {
            Some(plies) => plies,
            None => table.analyse(&left)?.plies,
        };
        let after = i64::from(after.unwrap_or(0)) + 1;
        let verb = if after % 2 == 0 { "wins" } else { "loses" };
        Ok((after != plies).then(|| {
            format!("the bite at column {col}, row {row} {verb} in {after} plies, and the best takes {plies}")
        }))
    }
}
