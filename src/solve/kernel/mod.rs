//! The inner loops of both sweeps. `docs/solver.md` explains each.
//!
//! A kernel is written once, over the few steps of `Vector`, and compiled for each instruction set.

mod best;
mod counts;
mod cpu;
pub mod geometry;
mod grid;
mod half;
mod leaves;
mod lists;
mod losses;
mod plies;
mod portable;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use best::{FindBest, Preference};
pub use counts::{CountWins, Counted, TallyValues, counted, largest, tally_counts};
pub use cpu::{Cpu, Kernel};
pub use grid::{Grid, Space, grid_space};
pub use half::Half;
pub use leaves::Leaves;
pub use lists::{Tally, mark, offer, prefetch};
pub use losses::FindLosses;
pub use plies::{MeasureLosses, Unmeasured};

#[cfg(test)]
mod tests;
