//! Which sweep a run is in, and how much of it is done.

use crate::solve::kernel::ValueType;
use crate::solve::sys::trace::Phase;

/// One pass over all of an arena's chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// Sweep 1, which finds the P-positions, or else every position's Grundy value.
    First,
    /// Sweep 2, which finds their plies, and keeps a value of this type for each.
    Plies(ValueType),
}

impl Sweep {
    /// The number by which users and checkpoints know it.
    pub fn number(self) -> u32 {
        match self {
            Self::First => 1,
            Self::Plies(_) => 2,
        }
    }

    pub fn phase(self) -> Phase {
        match self {
            Self::First => Phase::Outcomes,
            Self::Plies(_) => Phase::Plies,
        }
    }

    /// The bytes that it keeps for each P-position, besides the rank.
    pub fn bytes_per_value(self) -> usize {
        match self {
            Self::First => 0,
            Self::Plies(value_type) => value_type.bytes(),
        }
    }
}

/// The work that is done: every earlier sweep, and the first chunks of this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completed {
    pub sweep: Sweep,
    /// How many chunks, in the order of work, are solved. In sweep 2 they have made all their offers too.
    pub chunks: usize,
}

impl Completed {
    pub const NOTHING: Self = Self::in_first_sweep(0);

    pub const fn in_first_sweep(chunks: usize) -> Self {
        Self { sweep: Sweep::First, chunks }
    }

    /// How many chunks, in the order of work, have their findings, in an arena of `all` chunks.
    pub fn with_findings(self, all: usize) -> usize {
        match self.sweep {
            Sweep::First => self.chunks,
            Sweep::Plies(_) => all,
        }
    }

    /// How many chunks, in the order of work, have the final plies of their P-positions.
    pub fn with_plies(self) -> usize {
        match self.sweep {
            Sweep::First => 0,
            Sweep::Plies(_) => self.chunks,
        }
    }
}
