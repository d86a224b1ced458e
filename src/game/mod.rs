//! The game itself: positions, bites, arenas, matches and how they are written.

mod arena;
pub(crate) mod book;
#[cfg(feature = "commands")]
mod family;
mod matches;
mod notation;
pub(crate) mod picture;
mod position;
#[cfg(feature = "commands")]
mod style;

pub use arena::{Arena, Count};
#[cfg(feature = "commands")]
pub(crate) use family::Family;
pub use matches::{Match, Player};
#[cfg(feature = "commands")]
pub(crate) use notation::check_not_grouped;
pub(crate) use notation::excerpt;
pub use notation::{Notation, ParseError};
pub(crate) use position::MAX_SIDE;
pub use position::{Bite, Outcome, Position};
#[cfg(feature = "commands")]
pub(crate) use style::Style;
