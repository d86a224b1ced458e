//! The combinatorial index: ranks of shapes, the keys of a table, and the staircase that splits an arena into chunks.

mod cursor;
mod keys;
#[cfg(feature = "solve")]
mod links;
#[cfg(feature = "commands")]
mod odometer;
mod shapes;
#[cfg(feature = "solve")]
mod staircase;
mod strip_keys;

pub use cursor::{Cursor, LastRows, ROOM, Shape};
pub use keys::Keys;
#[cfg(feature = "solve")]
pub use keys::MAX_CELLS;
#[cfg(feature = "solve")]
pub use links::{Child, ParentFamily, Parents, Reach};
#[cfg(feature = "commands")]
pub use odometer::Odometer;
pub use shapes::Shapes;
#[cfg(feature = "solve")]
pub use staircase::{ChunkId, Head, Staircase};
pub use strip_keys::{MAX_STRIP_ROWS, Reached, StripKeys, StripRows};
