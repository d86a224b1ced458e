//! What a dense grid holds for each position.

use bytemuck::Pod;

use super::portable;
use super::vector::{LANES, Vector};

/// The types that implement [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// `u8`, which is enough for a game of up to 507 plies.
    Narrow,
    /// `u16`, for longer games.
    Wide,
    /// `u32`, which holds the best bite too. Only exports use it.
    WithBite,
}

impl ValueType {
    pub fn bytes(self) -> usize {
        match self {
            Self::Narrow => size_of::<u8>(),
            Self::Wide => size_of::<u16>(),
            Self::WithBite => size_of::<u32>(),
        }
    }
}

/// A position's entry in a grid. In sweep 2 it is half the plies, rounded down, which loses nothing: P-positions
/// have odd plies, and N-positions even.
///
/// One and two bytes have vector steps of their own, and four take the portable ones.
pub trait Value: Pod + Ord + Into<u32> + Send + Sync {
    const TYPE: ValueType;
    const ZERO: Self;

    /// No winning bite is known.
    const UNMARKED: Self;

    /// The low bits of a number.
    fn truncated(value: u32) -> Self;

    #[inline(always)]
    fn lower_chosen(_vector: impl Vector, values: &mut [[Self; LANES]], chosen: &[u64], bound: Self) {
        portable::lower_chosen(values, chosen, bound);
    }

    #[inline(always)]
    fn largest_chosen(_vector: impl Vector, values: &[[Self; LANES]], chosen: &[u64]) -> Self {
        portable::largest_chosen(values, chosen)
    }
}

impl Value for u8 {
    const TYPE: ValueType = ValueType::Narrow;
    const ZERO: Self = 0;
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value as Self
    }

    #[inline(always)]
    fn lower_chosen(vector: impl Vector, values: &mut [[Self; LANES]], chosen: &[u64], bound: Self) {
        vector.lower_chosen(values, chosen, bound);
    }

    #[inline(always)]
    fn largest_chosen(vector: impl Vector, values: &[[Self; LANES]], chosen: &[u64]) -> Self {
        vector.largest_chosen(values, chosen)
    }
}

impl Value for u16 {
    const TYPE: ValueType = ValueType::Wide;
    const ZERO: Self = 0;
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn lower_chosen(vector: impl Vector, values: &mut [[Self; LANES]], chosen: &[u64], bound: Self) {
        vector.lower_chosen_wide(values, chosen, bound);
    }

    #[inline(always)]
    fn largest_chosen(vector: impl Vector, values: &[[Self; LANES]], chosen: &[u64]) -> Self {
        vector.largest_chosen_wide(values, chosen)
    }

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value as Self
    }
}

impl Value for u32 {
    const TYPE: ValueType = ValueType::WithBite;
    const ZERO: Self = 0;
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value
    }
}
