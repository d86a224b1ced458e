//! The solver: two sweeps over an arena's layers, and then the table. `docs/solver.md` explains it. The outcomes of
//! a long strip have an engine of their own.

#[cfg(feature = "commands")]
pub(crate) mod cluster;
pub(crate) mod coordinator;
mod events;
pub(crate) mod kernel;
mod options;
mod pack;
pub(crate) mod plan;
mod run;
pub(crate) mod store;
pub(crate) mod strip;
pub(crate) mod survey;
mod sweep;
pub(crate) mod sys;

pub use events::{Event, Point, Progress, Summary};
pub use kernel::Kernel;
pub use options::SolveOptions;
#[cfg(feature = "commands")]
pub(crate) use run::{
    Allowance, Fitting, Limit, Saved, Solved, estimate_with, refusal_of_both, solve_with, widest_arenas,
};
pub use run::{Estimate, estimate, solve, solve_in_memory};
pub(crate) use run::{StripPlan, held_bytes, solve_for_digest, solve_on_the_spot};
pub use survey::{PliesByCells, Statistics, statistics};

#[cfg(test)]
mod tests;
