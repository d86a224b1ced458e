//! The game itself: positions, bites, arenas, matches and how they are written.

mod arena;
pub(crate) mod book;
#[cfg(feature = "commands")]
mod family;
mod notation;
mod parse_error;
pub(crate) mod picture;
mod position;
mod record;
#[cfg(feature = "commands")]
mod style;

pub use arena::{Arena, Count};
#[cfg(feature = "commands")]
pub(crate) use family::Family;
pub use notation::Notation;
#[cfg(feature = "commands")]
pub(crate) use notation::check_not_grouped;
pub use parse_error::ParseError;
pub(crate) use parse_error::excerpt;
pub(crate) use position::MAX_SIDE;
pub use position::{Bite, Outcome, Position};
pub use record::{Match, Player};
#[cfg(feature = "commands")]
pub(crate) use style::Style;
