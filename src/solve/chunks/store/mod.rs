//! The working store: what sweep 1 finds in each chunk, and in sweep 2 the longest defence so far of each P-position.
//!
//! Three types divide the job. The `ChunkCache` has decoded chunks in memory, the `SpillFiles` have them on the
//! disk, and `Checkpoints` make what is on the disk survive a crash. A `Store` moves chunks between the first two,
//! and on a cluster between processes.

mod cache;
pub(crate) mod checkpoint_format;
mod checkpoints;
pub(crate) mod coding;
mod eviction;
mod layout;
mod read_ahead;
#[cfg(any(test, feature = "cluster"))]
mod sharing;
mod slab;
mod slot;
mod space;
mod spill;
mod view;
mod working;

pub use cache::{CacheSize, ChunkCache, Findings, Needs};
pub use checkpoints::Checkpoints;
#[cfg(any(test, feature = "cluster"))]
pub use sharing::{Coded, RecordId};
pub use slab::Buffer;
pub use spill::SpillFiles;
pub use view::{LossesView, PliesView};
pub use working::{Peers, Store};
