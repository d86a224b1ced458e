//! The solver: two sweeps over an arena's layers, and then the table. `docs/solver.md` explains it.

mod batch;
mod budget;
pub(crate) mod cluster;
mod disk;
mod estimate;
mod geometry;
mod job;
pub(crate) mod kernel;
mod machine;
mod measure;
pub(crate) mod on_cluster;
mod on_machine;
mod options;
mod output;
mod packer;
mod pipeline;
mod run;
pub(crate) mod schedule;
mod sizes;
pub(crate) mod store;
#[cfg(feature = "commands")]
pub(crate) mod survey;
pub(crate) mod trace;
pub(crate) mod worker;

#[cfg(feature = "commands")]
pub(crate) use disk::parent;
pub use estimate::{Estimate, estimate};
pub(crate) use job::Job;
pub use kernel::Kernel;
pub use on_machine::{solve, solve_in_memory};
pub(crate) use on_machine::{solve_for_digest, solve_in_memory as solve_on_the_spot};
pub use options::{Event, Point, Progress, SolveOptions, Summary};

#[cfg(test)]
mod tests;
