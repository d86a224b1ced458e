//! What a run is to do, checked: the arena, the box that the sweeps cover, and its cut.

use super::sizes::{self, swept};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::index::{Keys, MAX_LONG_SIDE, Staircase};
use crate::solve::kernel::ScratchSizes;
use crate::solve::kernel::{Cpu, Kernel};
use crate::solve::options::SolveOptions;
use crate::table::Kind;

/// Ranks within a chunk must fit a signed 32-bit number, with room to spare.
const MAX_CUT: u32 = 1 << 30;

pub struct Job {
    /// As it was asked for.
    pub arena: Arena,
    pub kind: Kind,
    pub keys: Keys,
    pub staircase: Staircase,
    pub kernel: Kernel,
    pub cpu: Cpu,
    /// The shares of the time that sweep 1, sweep 2 and what follows them take, roughly.
    pub shares: [f64; 3],
    /// The bytes that sweep 2 is expected to keep for a P-position.
    pub value_bytes: f64,
    /// The memory that each thread takes besides the sweeps'.
    pub spare_bytes: f64,
    /// Whether it is one rank's part of a cluster run.
    pub on_cluster: bool,
}

/// The most positions in a chunk, by default.
fn default_cut(swept: Arena) -> u32 {
    let positions = swept.positions().approximate();
    // Each cell of a head costs a lookup, which a chunk must be large enough to pay for.
    let worthwhile = 1024.0 * f64::from(swept.rows() * swept.cols());
    // Layers need many chunks to share among threads. Past 4 MB a chunk gains nothing but a longer read,
    // until there would be too many to keep track of.
    let shareable = (positions / 2f64.powi(14)).min(2f64.powi(22)).max(positions / 2f64.powi(22));
    worthwhile.max(shareable).min(MAX_CUT.into()) as u32
}

impl Job {
    pub fn new(arena: Arena, options: &SolveOptions) -> Result<Self> {
        let keys = Keys::new(arena).ok_or_else(|| {
            let limit = match arena.turned().cols() {
                ..=MAX_LONG_SIDE => "the limit is 2^64 positions".to_owned(),
                _ => format!("a side may be at most {MAX_LONG_SIDE}"),
            };
            Error::TooLarge { arena, problem: format!("{limit}, and {}", sizes::table_in_words(arena, options.kind)) }
        })?;
        let swept = swept(arena);
        let limit = options.cut.unwrap_or_else(|| default_cut(swept));
        if !(1..=MAX_CUT).contains(&limit) {
            return Err(Error::BadOption(format!("the cut is {limit}, but must be from 1 to {MAX_CUT}")));
        }
        let available = Kernel::available();
        let kernel = options.kernel.unwrap_or(available[0]);
        let cpu = Cpu::new(kernel).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|kernel| kernel.name()).collect();
            Error::BadOption(format!(
                "this processor cannot run the {} kernel; choose from {}",
                kernel.name(),
                names.join(", ")
            ))
        })?;
        let (kind, staircase) = (options.kind, Staircase::new(swept.rows(), swept.cols(), limit));
        let shares = [0.28, if kind == Kind::Plies { 0.62 } else { 0.0 }, 0.10];
        Ok(Self {
            arena,
            kind,
            keys,
            staircase,
            kernel,
            cpu,
            shares,
            value_bytes: sizes::value_bytes(arena, kind),
            spare_bytes: 0.0,
            on_cluster: options.seat.is_some(),
        })
    }

    /// A job that sweeps all of a box, the way round that it is, and counts winning bites too.
    pub fn survey(arena: Arena, kind: Kind, options: &SolveOptions) -> Result<Self> {
        let mut job = Self::new(arena, &SolveOptions { kind, ..options.clone() })?;
        let usual = job.staircase.chunk_limit();
        job.staircase = Staircase::new(arena.rows(), arena.cols(), usual);
        // A worker has a grid for each row of a tail, and a tall box has many.
        while options.cut.is_none()
            && ScratchSizes::of(&job.staircase).total() as u64 > 8 * u64::from(usual).max(1 << 16)
            && job.staircase.chunk_limit() > 1
        {
            job.staircase = Staircase::new(arena.rows(), arena.cols(), job.staircase.chunk_limit() / 2);
        }
        job.spare_bytes = ScratchSizes::of(&job.staircase).total() as f64;
        Ok(job)
    }

    pub fn sweeps(&self) -> u32 {
        if self.kind == Kind::Plies { 2 } else { 1 }
    }
}
