//! The full bar's winning bites, noted as they are found. Looking them up later would read most of the table's blocks.

use crate::game::{Arena, Bite};
use crate::index::{MAX_STRIP_ROWS, StripRows};
use crate::solve::kernel::FamilyLines;

/// By row of the wide arena, one more than the column of its winning bite, or 0. No row has two.
#[derive(Clone, Copy, Default)]
pub struct Openings(pub [u32; MAX_STRIP_ROWS]);

impl Openings {
    /// Notes any P-position of a family that one bite of the full bar leaves. The arena is at least as wide as tall.
    #[inline(always)]
    pub fn note(&mut self, arena: Arena, rows: &StripRows, lines: &FamilyLines) {
        // Below the second row, such a position is as wide as the bar or as narrow as its last row.
        if rows[2] != arena.cols() && rows[2] != rows[arena.rows().max(3) as usize - 1] {
            return;
        }
        // So is its second row, unless that is its last.
        let step = if arena.rows() == 2 { 1 } else { (arena.cols() - rows[2]).max(1) };
        for second in (rows[2]..=arena.cols()).step_by(step as usize) {
            let Some(first) = lines.first_with(second) else { continue };
            let mut left = *rows;
            (left[0], left[1]) = (first, second);
            let left = &left[..arena.rows() as usize];
            let row = left.partition_point(|&length| length == arena.cols());
            if let Some(&col) = left.get(row).filter(|&&col| left[row..].iter().all(|&length| length == col)) {
                self.0[row] = col + 1;
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.0 = std::array::from_fn(|row| self.0[row].max(other.0[row]));
    }

    /// The bites, row by row, in the arena as it was asked for.
    pub fn bites(self, arena: Arena) -> Vec<Bite> {
        let wide = (0..).zip(self.0).filter_map(|(row, col)| Some(Bite { row, col: col.checked_sub(1)? }));
        let mut bites: Vec<Bite> = wide.map(|bite| bite.turned_if(arena != arena.turned())).collect();
        bites.sort();
        bites
    }
}
