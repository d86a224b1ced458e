//! How large an arena's store and table will be, from a fit of the share of positions that are P.

use crate::game::Arena;
use crate::table::Kind;
use crate::units::Bytes;

/// The box that the sweeps cover.
///
/// A square needs all but its last row. A position of its full height is either the transpose of one
/// without that row, or as wide as tall; and then it is an L, which loses, or wins by biting (1,1).
pub fn swept(arena: Arena) -> Arena {
    let arena = arena.turned();
    Arena::new(arena.rows().min(arena.cols() - 1), arena.cols()).unwrap_or(arena)
}

/// The share of the swept positions that are P. It is a fit to arenas from 2x124 to 22x22, within a third.
pub fn density(arena: Arena) -> f64 {
    let (rows, cols) = (f64::from(swept(arena).rows()), f64::from(swept(arena).cols()));
    ((3.3 - 1.75 * rows / cols) / (rows * cols)).min(1.0)
}

/// The P-positions that the sweeps find.
pub fn losses(arena: Arena) -> f64 {
    density(arena) * swept(arena).positions().approximate()
}

pub fn table_bytes(arena: Arena, kind: Kind) -> f64 {
    // The tall P-positions are half of those in the largest square.
    let square = Arena::new(swept(arena).rows(), swept(arena).rows()).unwrap_or(arena);
    let tall_share = (square.positions().approximate() / swept(arena).positions().approximate()).min(1.0) * 0.42;
    let bits = (1.0 / density(arena)).log2() + 0.8 + if kind == Kind::Plies { 2.1 } else { 0.0 };
    400.0 + losses(arena) * (1.0 - tall_share) * bits / 8.0
}

pub fn table_in_words(arena: Arena, kind: Kind) -> String {
    format!("its table would take about {}", Bytes(table_bytes(arena, kind)))
}

/// The bytes for a P-position's plies, if the longest game is as long as usual for the arena.
pub fn value_bytes(arena: Arena, kind: Kind) -> f64 {
    let cells = f64::from(arena.rows()) * f64::from(arena.cols());
    match kind {
        Kind::Outcomes => 0.0,
        Kind::Plies if cells * if arena.turned().rows() <= 3 { 1.0 } else { 0.7 } < 500.0 => 1.0,
        Kind::Plies => 2.0,
    }
}

/// A store of this many P-positions, with values of this many bytes, when it is decoded.
pub fn decoded_bytes(losses: f64, value_bytes: f64) -> f64 {
    losses * (4.0 + value_bytes)
}

/// The same on the disk, where maxima have two places each and are padded to whole blocks.
pub fn stored_bytes(arena: Arena, losses: f64, value_bytes: f64) -> f64 {
    losses * (((1.0 / density(arena)).log2() + 1.0) / 8.0 + 2.4 * value_bytes)
}
