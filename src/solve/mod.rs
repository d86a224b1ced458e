//! The solver. `run/` has what every run needs, and each engine has a folder: `chunks/` sweeps any arena, and `strip/`
//! solves the outcomes of a long strip line by line. `engines.rs` chooses between them.

#[cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "parts of it serve only the cluster"))]
pub(crate) mod chunks;
mod domain;
pub(crate) mod engines;
mod entry;
mod events;
pub(crate) mod kernel;
mod options;
#[cfg_attr(not(feature = "cluster"), allow(dead_code, reason = "parts of it serve only the cluster"))]
pub(crate) mod run;
pub(crate) mod sizes;
mod status;
pub(crate) mod strip;
pub(crate) mod sys;
mod widest;

pub use chunks::survey::{PliesByCells, Spread, Statistics, statistics};
pub(crate) use chunks::{held_bytes, refusal_of_both, solve_on_the_spot};
pub use entry::{Processes, estimate, solve, solve_in_memory};
pub use events::{Event, Point, Progress, Summary, Traffic, Usage};
pub use kernel::Kernel;
pub use options::SolveOptions;
pub use run::Estimate;
pub use status::{SavedRun, SolveFiles};
pub(crate) use widest::widest_with;
pub use widest::{Allowance, Fitting, Limit, widest_arenas};

#[cfg(test)]
mod tests;
