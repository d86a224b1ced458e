//! The solver: two sweeps over an arena's layers, and then the table. `docs/solver.md` explains it.

pub(crate) mod cluster;
pub(crate) mod kernel;
mod options;
mod pack;
pub(crate) mod plan;
pub(crate) mod run;
pub(crate) mod store;
#[cfg(feature = "commands")]
pub(crate) mod survey;
mod sweep;
pub(crate) mod sys;

pub use kernel::Kernel;
pub use options::{Event, Point, Progress, SolveOptions, Summary};
pub(crate) use plan::job::Job;
pub use run::estimate::{Estimate, estimate};
pub(crate) use run::on_cluster;
pub use run::on_machine::{solve, solve_in_memory};
pub(crate) use run::on_machine::{solve_for_digest, solve_in_memory as solve_on_the_spot};

#[cfg(test)]
mod tests;
