//! Answers for three-row positions of any width, from their families.

use super::{Answer, Detail, Source};
use crate::families::{NarrowFamily, ThreeRowFamilies};
use crate::game::{Bite, Outcome, Position};
use crate::table::{Analysis, Move};

/// The families up to this third row are classified in about a second, and take 170 MB.
const MAX_THIRD: u32 = 20_000;

/// The families that have been needed so far.
#[derive(Default)]
pub struct ThreeRows {
    known: Vec<NarrowFamily>,
    rest: ThreeRowFamilies,
}

/// The position's rows or else its columns, if they are three and the last is short enough.
fn lengths(position: &Position) -> Option<[u32; 3]> {
    let lengths = if position.height() == 3 {
        position.rows().try_into().ok()
    } else {
        (position.width() == 3).then(|| position.transposed().rows().try_into().ok())?
    };
    lengths.filter(|&[.., third]: &[u32; 3]| third <= MAX_THIRD)
}

impl ThreeRows {
    pub fn covers(position: &Position) -> bool {
        lengths(position).is_some()
    }

    fn classify_up_to(&mut self, third: u32) {
        let missing = (third as usize + 1).saturating_sub(self.known.len());
        self.known.extend(self.rest.by_ref().take(missing).map(NarrowFamily::new));
    }

    fn is_lost(&self, [first, second, third]: [u32; 3]) -> bool {
        self.known[third as usize].first_with(second) == Some(first)
    }

    /// The answer for a covered position. It has no plies.
    pub fn answer(&mut self, position: Position, detail: Detail) -> Answer {
        let lengths = lengths(&position).expect("it is covered");
        self.classify_up_to(lengths[2]);
        let outcome = if self.is_lost(lengths) { Outcome::P } else { Outcome::N };
        let wants_analysis = detail >= Detail::Analysis;
        let winning = if wants_analysis { self.winning_bites(&position, lengths) } else { Vec::new() };
        let judged = |bite| Move::new(bite, winning.contains(&bite), None);
        let winning_moves = winning.iter().copied().map(judged).collect();
        let analysis =
            wants_analysis.then_some(Analysis { outcome, plies: None, winning_moves, best: None, grundy: None });
        let moves = (detail == Detail::Moves).then(|| position.bites().map(judged).collect());
        Answer { position, source: Source::Family, outcome, analysis, moves, line: None }
    }

    /// The winning bites, row by row, of a position with these [`lengths`], whose family is known.
    fn winning_bites(&self, position: &Position, lengths: [u32; 3]) -> Vec<Bite> {
        let winning_in = |row: usize| {
            let left = |col: u32| std::array::from_fn(|at| if at < row { lengths[at] } else { lengths[at].min(col) });
            let col = (0..lengths[row]).find(|&col| self.is_lost(left(col)))?;
            Some(Bite { row: row as u32, col }.turned_if(position.height() != 3))
        };
        let mut bites: Vec<Bite> = (0..3).filter_map(winning_in).collect();
        bites.sort();
        bites
    }
}
