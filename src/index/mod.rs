//! The combinatorial index: ranks of shapes, the keys of a table, and the staircase that splits an arena into chunks.

mod cursor;
mod grundy_keys;
mod keys;
#[cfg(feature = "solve")]
mod links;
mod odometer;
mod shapes;
#[cfg(feature = "solve")]
mod staircase;
mod strip_keys;

pub use cursor::{Cursor, LastRows, ROOM, Shape};
#[cfg(feature = "solve")]
pub use grundy_keys::ways_round;
pub use grundy_keys::{GrundyKeys, is_stored};
pub use keys::Keys;
#[cfg(feature = "solve")]
pub use keys::MAX_CELLS;
#[cfg(feature = "solve")]
pub use links::{Child, ParentFamily, Parents, Reach};
pub use odometer::Odometer;
pub use shapes::Shapes;
#[cfg(feature = "solve")]
pub use staircase::{ChunkId, Head, Staircase};
pub use strip_keys::{MAX_STRIP_ROWS, Reached, StripKeys, StripRows};
