//! Classifying the families of three and four rows, with proofs. `docs/families.md` has the argument.
//!
//! A family is all the positions with the same rows below the second. This shares no code with the strip engine, so
//! each can check the other.

mod columns;
mod family;
mod listing;
mod prove;
mod taken;

pub use family::{NarrowFamily, ProvedFamily, Tail};
pub use listing::{Families, families};

use self::columns::Columns;
use self::prove::{Smaller, prove};

/// The families of three rows, by their third row from 0.
#[derive(Default)]
pub struct ThreeRowFamilies {
    smaller: Smaller,
    third: u32,
}

impl Iterator for ThreeRowFamilies {
    type Item = ProvedFamily;

    fn next(&mut self) -> Option<ProvedFamily> {
        let family = prove(vec![self.third], &mut self.smaller, None);
        self.smaller.add(&family);
        self.third += 1;
        Some(family)
    }
}

/// The families of four rows, by their third row from 0 and then by their fourth.
#[derive(Default)]
pub struct FourRowFamilies {
    /// By fourth row, the families that a bite in the third row leads to.
    smaller: Vec<Smaller>,
    /// Those that a bite in the fourth row leads to.
    same_third: Columns,
    third: u32,
    fourth: u32,
}

impl Iterator for FourRowFamilies {
    type Item = ProvedFamily;

    fn next(&mut self) -> Option<ProvedFamily> {
        let Self { smaller, same_third, third, fourth } = self;
        if *fourth == 0 {
            // From a fourth row as long as the third, such a bite has so far left the two equal.
            smaller.push(smaller.last().cloned().unwrap_or_default());
            *same_third = Columns::from(*third);
        }
        let family = prove(vec![*third, *fourth], &mut smaller[*fourth as usize], Some(same_third));
        smaller[*fourth as usize].add(&family);
        same_third.add(&family);
        (*third, *fourth) = if fourth == third { (*third + 1, 0) } else { (*third, *fourth + 1) };
        Some(family)
    }
}

/// About the most memory for the families of three or four rows, up to this third row. Both are fits to real runs.
pub fn memory_bytes(rows: u32, third: u32) -> f64 {
    let third = f64::from(third);
    if rows == 3 { 0.045 * third.powi(2) } else { 0.02 * third.powi(5) }
}

#[cfg(test)]
mod tests;
