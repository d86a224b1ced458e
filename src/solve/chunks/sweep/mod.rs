//! Solving chunks: the batches that a sweep is split into, and the workers that solve them.

pub mod batch;
pub mod counting;
pub mod dense;
mod head_bites;
pub mod observer;
pub mod outcomes;
pub mod plies;
pub mod reach;
pub mod runner;
pub mod tasks;
pub mod valuation;
