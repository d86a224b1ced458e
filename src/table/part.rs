//! From the entries of one arena to the positions, the entries or the totals of another that it covers.
//!
//! A box's entries are one of each transposed pair. Any other shape's are all its positions, when it is turned.

use super::{Kind, Totals};
use crate::game::Arena;
use crate::index::{GrundyKeys, Shape, ShapeKeys, is_stored};

/// Picks those positions, out of what an entry stands for, that lie in an arena.
#[derive(Clone, Copy, Debug)]
pub struct Selector {
    arena: Arena,
    takes_given: bool,
    takes_transpose: bool,
    /// Whether to leave out what the arena, which is a box, would store only as its transpose.
    only_entries: bool,
}

impl Selector {
    /// Picks every position that fits `arena` the way round that it is, from the entries of `source`.
    pub fn of_positions(source: Arena, arena: Arena) -> Self {
        let takes_given = source.is_box() || source.turned().fits(&arena.full_bar());
        Self { arena, takes_given, takes_transpose: source.is_box() || !takes_given, only_entries: false }
    }

    /// Picks the entries that a table of `arena` would have, from those of `source`.
    pub fn of_entries(source: Arena, arena: Arena) -> Self {
        Self { only_entries: arena.is_box(), ..Self::of_positions(source, arena.turned()) }
    }

    /// Picks the entries of an arena from all its positions, the way round that it is.
    pub fn of_swept(arena: Arena) -> Self {
        let is_turned = arena == arena.turned();
        Self {
            arena: arena.turned(),
            takes_given: is_turned,
            takes_transpose: !is_turned,
            only_entries: arena.is_box(),
        }
    }

    /// Calls `visit` with each position that it picks for an entry. No row may be empty.
    #[inline]
    pub fn each(&self, entry: &[u32], mut visit: impl FnMut(&[u32])) {
        let is_wanted = |rows: &[u32]| self.arena.fits_rows(rows) && (!self.only_entries || is_stored(rows));
        if self.takes_given && is_wanted(entry) {
            visit(entry);
        }
        if self.takes_transpose && entry[0] <= self.arena.rows() && entry.len() <= self.arena.cols() as usize {
            let (width, mut short, mut long) = (entry[0] as usize, [0; 40], Vec::new());
            let heights = short.get_mut(..width).unwrap_or_else(|| {
                long.resize(width, 0);
                &mut long
            });
            // Each row gives the height of its last column, and no column is lower than the next.
            (1..).zip(entry).for_each(|(height, &length)| heights[length as usize - 1] = height);
            let mut next = 0;
            for height in heights.iter_mut().rev() {
                next = next.max(*height);
                *height = next;
            }
            if is_wanted(heights) && !(self.takes_given && heights == entry) {
                visit(heights);
            }
        }
    }
}

/// Adds an arena's entries to its digest, from their rows and in any order.
pub enum Adder {
    Box,
    GrundyBox(GrundyKeys),
    Shape(ShapeKeys),
}

impl Adder {
    /// The adder for an arena that is a shape, or is inside one, or can be swept.
    pub fn new(arena: Arena, kind: Kind) -> Self {
        match GrundyKeys::new(arena) {
            _ if !arena.is_box() => Self::Shape(ShapeKeys::new(arena)),
            Some(keys) if kind.has_grundy() => Self::GrundyBox(keys),
            _ => Self::Box,
        }
    }

    /// Adds an entry with its plies, or its Grundy value if the totals are of those.
    pub fn add(&self, totals: &mut Totals, entry: &[u32], value: u32) {
        match self {
            Self::Box => totals.add(&Shape::new(entry), value),
            Self::GrundyBox(keys) => totals.add_to_digest(keys.count_before(entry), value),
            Self::Shape(keys) => {
                let key = keys.of(entry).expect("no entry is empty");
                if totals.kind.has_grundy() { totals.add_to_digest(key, value) } else { totals.add_key(key, value) }
            }
        }
    }
}
