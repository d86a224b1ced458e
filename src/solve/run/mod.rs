//! The one loop over sweeps and layers, the ways into it, and the choice between it and the strip engine.

mod driver;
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

pub use driver::Run;
pub use estimate::{Estimate, estimate, estimate_with};
pub use saved::Saved;
pub use solve::{Solved, solve, solve_for_digest, solve_in_memory, solve_with};
pub use strip::StripPlan;
pub use transient::{held_bytes, refusal_of_both, solve_on_the_spot, without_checkpoints};
#[cfg(feature = "commands")]
pub use widest::{Allowance, Fitting, Limit, widest_arenas};
