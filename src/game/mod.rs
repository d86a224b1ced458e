//! The game itself: positions, bites, arenas, matches and how they are written.

mod arena;
pub(crate) mod book;
mod family;
mod notation;
pub(crate) mod picture;
mod position;
mod record;
mod style;

pub use arena::{Arena, Count};
pub(crate) use family::Family;
pub use notation::ParseError;
pub(crate) use notation::{Notation, excerpt};
pub use position::{Bite, Outcome, Position};
pub(crate) use record::{Match, Player};
pub(crate) use style::Style;

/// The most rows or columns that a position or an arena may have.
pub(crate) const MAX_SIDE: u32 = 1_000_000;
