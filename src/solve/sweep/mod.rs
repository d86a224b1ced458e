//! Solving chunks: the batches that a layer is split into, and the workers that solve them.

pub mod batch;
pub mod measure;
pub mod worker;
