//! Answers about one position, as the tuples that the Python half unpacks.

use chompbase::{Analysis, Bite, Move, Outcome};

/// A bite's row and column.
pub type Pair = (u32, u32);

/// Whether the position is P, its plies, its winning bites, its best bite and its Grundy value.
pub type AnalysisTuple = (bool, Option<u32>, Vec<Pair>, Option<Pair>, Option<u32>);

/// A bite, whether it wins, its plies and the Grundy value that it leaves.
pub type MoveTuple = (Pair, bool, Option<u32>, Option<u32>);

fn pair(Bite { row, col }: Bite) -> Pair {
    (row, col)
}

pub fn analysis(found: Analysis) -> AnalysisTuple {
    let winning = found.winning_moves.iter().map(|winning| pair(winning.bite)).collect();
    (found.outcome == Outcome::P, found.plies, winning, found.best.map(pair), found.grundy)
}

pub fn moves(moves: Vec<Move>) -> Vec<MoveTuple> {
    moves.iter().map(|m| (pair(m.bite), m.wins, m.plies, m.grundy)).collect()
}

pub fn bites(bites: Vec<Bite>) -> Vec<Pair> {
    bites.into_iter().map(pair).collect()
}
