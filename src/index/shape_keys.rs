//! The keys of a table whose arena is no box. Each position inside the turned arena has one, which is its rank less 1.

use std::sync::OnceLock;

use super::{Shapes, SmallBoxes, TallCursor};
use crate::game::{Arena, Position};

#[derive(Debug)]
pub struct ShapeKeys {
    arena: Arena,
    pub shapes: Shapes,
    /// Only cursors need this, so it is made for the first of them.
    small: OnceLock<SmallBoxes>,
}

impl ShapeKeys {
    pub fn can_index(arena: Arena) -> bool {
        !arena.is_box() && arena.has_64_bit_ranks()
    }

    /// The keys of a shape that can be indexed, or of a box inside one.
    pub fn new(arena: Arena) -> Self {
        let arena = arena.turned();
        Self { arena, shapes: Shapes::of(arena), small: OnceLock::new() }
    }

    /// The arena, turned.
    pub fn arena(&self) -> Arena {
        self.arena
    }

    /// One more than the last key.
    pub fn end(&self) -> u64 {
        self.shapes.count(self.arena.rows(), self.arena.cols()) - 1
    }

    /// The key of a position that the arena covers, or `None` for the empty one.
    pub fn of(&self, rows: &[u32]) -> Option<u64> {
        let rank = match self.arena.fits_rows(rows) {
            true => self.shapes.rank(self.arena.rows(), rows.iter().copied()),
            false => self.shapes.rank_transposed(rows),
        };
        rank.checked_sub(1)
    }

    /// The position with this key, which must be less than [`end`](Self::end).
    pub fn position(&self, key: u64) -> Position {
        Position::from_sorted(self.shapes.unrank(self.arena.rows(), key + 1).collect())
    }

    /// A cursor over the ranks.
    pub fn cursor(&self) -> TallCursor<'_> {
        TallCursor::new(&self.shapes, self.small.get_or_init(|| SmallBoxes::new(&self.shapes)))
    }
}
