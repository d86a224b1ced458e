//! The inner loops of both sweeps. `docs/solver.md` explains each.
//!
//! A kernel is written once, over the few steps of `Vector`, and compiled for each instruction set.

mod best;
mod counts;
mod cpu;
mod geometry;
mod grid;
mod leaves;
mod lists;
mod losses;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plies;
mod portable;
mod tally;
mod value;
mod vector;
mod walk;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use best::{BiteOrder, FindBest};
pub use counts::{CountWins, WinningBite, winning_bites};
pub use cpu::{Cpu, Kernel};
pub use geometry::{Geometry, ScratchSizes};
pub use grid::{Grid, Scratch};
pub use lists::{Lost, Mark, mark, offer, prefetch};
pub use losses::FindLosses;
pub use plies::{FindPlies, PliesError};
pub use tally::{TallyValues, largest, tally_winning_bites};
pub use value::{Value, ValueType};
pub use walk::{TailBox, TailKernel};

#[cfg(test)]
mod tests;
