//! The game itself: positions, bites, arenas, matches and how they are written.

mod arena;
pub(crate) mod book;
mod family;
mod matches;
mod notation;
pub(crate) mod picture;
mod position;

pub use arena::{Arena, Count};
pub use book::BookLine;
pub use family::Family;
pub use matches::{Match, Player};
pub use notation::{Notation, ParseError, check_not_grouped, excerpt};
pub(crate) use position::MAX_SIDE;
pub use position::{Bite, Outcome, Position};
