//! The engine of sweeps, which solves any arena a chunk at a time. `docs/solver.md` explains it.

#[cfg(any(test, feature = "cluster"))]
pub mod cluster;
pub mod coordinator;
mod engine;
mod estimate;
mod packed;
pub mod payload;
pub mod plan;
pub mod store;
pub mod survey;
mod sweep;
mod sweeper;
mod table;
mod transient;

pub use engine::Sweeps;
use sweeper::Sweeper;
use transient::without_checkpoints;
pub use transient::{held_bytes, refusal_of_both, solve_on_the_spot};
