//! What the static explorer needs besides the public library. Not a stable interface.

use std::convert::Infallible;

use crate::query::{Rule, Subpositions};
use crate::{Analysis, Move, Position};

/// The most bites that are tried in a browser. They take about a second, and cover 12x12.
const MAX_TRIED_BITES: f64 = 4e8;

/// The length of the table that starts with these bytes, or `None` if they are not a header.
pub fn table_len(start: &[u8]) -> Option<u64> {
    crate::table::parts::whole_len(start)
}

/// The name in JSON of the known strategy that applies to a position.
pub fn rule_name(position: &Position) -> Option<&'static str> {
    Rule::of(position).map(Rule::name)
}

/// Answers with no table: from a rule, or by trying every bite of everything inside a position.
#[derive(Default)]
pub struct OnTheSpot {
    last_solved: Option<Subpositions>,
}

impl OnTheSpot {
    /// A position's analysis and, if they are wanted, all its bites. `None` if it is too large. What is left of a
    /// position that has an answer has one too.
    pub fn analyse(&mut self, position: &Position, with_moves: bool) -> Option<(Analysis, Option<Vec<Move>>)> {
        if let Some(rule) = Rule::of(position).filter(|rule| rule.knows_every_bite()) {
            let moves = with_moves.then(|| position.bites().map(|bite| rule.judge(bite)).collect());
            return Some((rule.analyse(position), moves));
        }
        if !self.last_solved.as_ref().is_some_and(|solved| solved.covers(position)) {
            if Subpositions::cost(position) > MAX_TRIED_BITES {
                return None;
            }
            let Ok(solved) = Subpositions::solve(position, |_, _| Ok::<_, Infallible>(()));
            self.last_solved = Some(solved);
        }
        let solved = self.last_solved.as_ref()?;
        Some((solved.analyse(position), with_moves.then(|| solved.moves(position))))
    }
}
