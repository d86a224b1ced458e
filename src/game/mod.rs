//! The game itself: positions, bites, arenas and how they are written.

mod arena;
mod notation;
mod position;

pub use arena::{Arena, Count};
pub use notation::ParseError;
pub(crate) use notation::excerpt;
pub use position::{Bite, Outcome, Position};

/// The most rows or columns that a position or an arena may have.
pub(crate) const MAX_SIDE: u32 = u16::MAX as u32;
