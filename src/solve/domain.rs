//! The box that the sweeps cover, and how a table's entries follow from it.
//!
//! A table stores only positions that are at least as wide as tall, so an arena is turned to be wide, and a square
//! can be swept without its last row. That halves it. A position of the square's full height is either the
//! transpose of one that was swept, or as wide as tall. One as wide as tall is P only if it is an L with equal
//! arms, since otherwise the bite (1,1) leaves such an L. The Ls need no sweep, so the table gets them from here.
//!
//! A shape that is no box is swept whole, and its table has all that the sweeps find.

use crate::game::{Arena, Position};
use crate::index::{Keys, Shape};

#[derive(Clone, Copy)]
pub struct Domain {
    /// The arena as it was asked for.
    pub arena: Arena,
    /// What the sweeps cover.
    pub swept: Arena,
}

/// A P-position that a table gets without a sweep.
pub struct KnownLoss {
    pub key: u64,
    pub shape: Shape,
    pub plies: u32,
}

impl Domain {
    /// The least that must be swept to write an arena's table.
    pub fn for_table(arena: Arena) -> Self {
        let wide = arena.turned();
        Self { arena, swept: if wide.is_box() { wide.clipped(wide.cols() - 1, wide.cols()) } else { wide } }
    }

    /// All of an arena, the way round that it is, for a run that must see every position.
    pub fn whole(arena: Arena) -> Self {
        Self { arena, swept: arena }
    }

    /// The Ls with equal arms, in the order of their keys, which come before all others.
    ///
    /// The only winning reply to a bite in one arm is its mirror image, so the loser can make every cell last a ply.
    pub fn known_losses(self, keys: &Keys) -> impl Iterator<Item = KnownLoss> {
        (0..self.arena.turned().rows()).map(|arm| {
            let shape = Shape::even_l(arm);
            let key = keys.of(&Position::from_sorted(shape.lengths().collect())).expect("every such L has a key");
            KnownLoss { key, plies: shape.cells, shape }
        })
    }

    /// Whether a swept P-position needs an entry. The table has the others as their transposes, or as Ls.
    #[inline(always)]
    pub fn has_key(shape: &Shape) -> bool {
        shape.width() as usize > shape.height
    }

    /// Roughly the share of the swept P-positions that have a key.
    pub fn share_with_keys(self) -> f64 {
        if !self.arena.is_box() {
            return 1.0;
        }
        // Tall positions fit in the largest square of the box, and are a little under half of its P-positions.
        let square = Arena::new(self.swept.rows(), self.swept.rows()).unwrap_or(self.swept);
        1.0 - 0.42 * (square.positions().approximate() / self.swept.positions().approximate()).min(1.0)
    }
}
