//! How the processes of a run work together. A run on one machine has one process, and a cluster has several.

#[cfg_attr(not(feature = "commands"), expect(dead_code, reason = "only the commands run on a cluster"))]
mod interface;
mod local;

#[cfg(feature = "commands")]
pub use interface::Traffic;
pub use interface::{Coordinator, PackingLimits, StretchSink, Usage};
pub use local::Local;
