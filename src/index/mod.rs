//! The combinatorial index: ranks of shapes, the keys of a table, and the cut into chunks.

mod cursor;
#[cfg(feature = "solve")]
mod cut;
mod keys;
#[cfg(feature = "solve")]
mod links;
#[cfg(feature = "solve")]
mod odometer;
mod shapes;

pub use cursor::{Cursor, LastRows, ROOM, Shape};
#[cfg(feature = "solve")]
pub use cut::{ChunkId, Cut, Head};
pub use keys::Keys;
#[cfg(feature = "solve")]
pub use keys::MAX_LONG_SIDE;
#[cfg(feature = "solve")]
pub use links::{Child, ParentFamily, Parents};
#[cfg(feature = "solve")]
pub use odometer::Odometer;
pub use shapes::Shapes;
