//! How the processes of a run work together. A run on one machine has one process, and a cluster has several.

mod interface;
mod local;

pub use interface::{Coordinator, PackingLimits, StretchSink, Traffic, Usage};
pub use local::Local;
