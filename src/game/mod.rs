//! The game itself: positions, bites, arenas, matches and how they are written.

mod arena;
pub(crate) mod book;
mod family;
mod notation;
mod parse_error;
pub(crate) mod picture;
mod position;
mod record;
mod style;

pub use arena::{Arena, Count};
pub(crate) use family::Family;
pub(crate) use notation::Notation;
pub use parse_error::ParseError;
pub(crate) use parse_error::excerpt;
pub(crate) use position::MAX_SIDE;
pub use position::{Bite, Outcome, Position};
pub(crate) use record::{Match, Player};
pub(crate) use style::Style;
