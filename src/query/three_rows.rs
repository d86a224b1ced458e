//! Answers for three-row positions of any width, from their families.

use crate::families::{NarrowFamily, ThreeRowFamilies};
use crate::game::{Bite, Position};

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

    /// Whether a covered position is P.
    pub fn is_p(&mut self, position: &Position) -> bool {
        let lengths = lengths(position).expect("it is covered");
        self.classify_up_to(lengths[2]);
        self.is_lost(lengths)
    }

    /// The winning bites of a covered position, row by row.
    pub fn winning_bites(&mut self, position: &Position) -> Vec<Bite> {
        let lengths = lengths(position).expect("it is covered");
        self.classify_up_to(lengths[2]);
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
