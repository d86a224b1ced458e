//! The copies that widen each small grid, worked out once.
//!
//! Most widenings are of a few vectors, and finding their copies would take far longer than making them.

use super::vector::LANES;
use crate::index::Shapes;

/// Grids with more values than this are widened by whole groups.
const MOST_VALUES: u64 = 4096;

/// A copy of one vector, between two ranks.
#[derive(Clone, Copy)]
pub struct VectorCopy {
    pub from: u16,
    pub to: u16,
}

/// By rows, and then by the width before.
pub struct Widenings(Vec<Vec<Vec<VectorCopy>>>);

/// In order, the groups that a new column adds: where each is copied from, where to, and its length.
///
/// The shapes with one row in the new column take the values of those with at least one row in the column before, and
/// likewise for two rows, three and so on, as far as the rows reach that column. Each of those groups ends the old grid.
#[inline(always)]
pub fn groups(shapes: &Shapes, rows: u32, width: u32) -> impl Iterator<Item = (usize, usize, usize)> {
    let old_end = shapes.count(rows, width) as usize;
    let mut end = old_end;
    (shapes.short_rows(width)..rows).rev().map(move |free| {
        let len = shapes.count(free, width) as usize;
        end += len;
        (old_end - len, end - len, len)
    })
}

impl Widenings {
    pub fn new(shapes: &Shapes) -> Self {
        // What a copy writes past its group is overwritten by the next.
        let copies = |rows, width| {
            let vectors = |(from, to, len)| (0..len).step_by(LANES).map(move |at: usize| (from + at, to + at));
            let copies = groups(shapes, rows, width).flat_map(vectors);
            copies.map(|(from, to)| VectorCopy { from: from as u16, to: to as u16 }).collect()
        };
        let by_width = |rows: u32| {
            // A tall box is never swept for speed, and its copies would fill a small budget.
            let is_small = |&width: &u32| rows as usize <= LANES && shapes.count(rows, width + 1) <= MOST_VALUES;
            (0..shapes.longest(rows)).take_while(is_small).map(|width| copies(rows, width)).collect()
        };
        Self((0..=shapes.rows()).map(by_width).collect())
    }

    /// By the width before, for as long as the grid is small.
    #[inline(always)]
    pub fn with_rows(&self, rows: u32) -> &[Vec<VectorCopy>] {
        &self.0[rows as usize]
    }
}
