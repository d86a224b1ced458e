//! The one loop over sweeps and layers, the ways into it, and the choice between it and the strip engine.

mod driver;
mod ending;
mod estimate;
mod saved;
mod solve;
mod strip;
mod sweeps;
mod table;
mod timer;
mod transient;
#[cfg(feature = "commands")]
mod widest;

pub use estimate::{Estimate, estimate};
pub use solve::{solve, solve_for_digest, solve_in_memory};
pub use strip::StripPlan;
pub use transient::{held_bytes, solve_on_the_spot, without_checkpoints};
#[cfg(feature = "commands")]
pub use {
    driver::Run,
    estimate::estimate_with,
    saved::Saved,
    solve::{Solved, solve_with},
    transient::refusal_of_both,
    widest::{Allowance, Fitting, Limit, widest_arenas},
};
