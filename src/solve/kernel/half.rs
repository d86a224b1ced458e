//! The cells of a dense grid, in each of their widths.

use bytemuck::Pod;

use super::portable;
use super::vector::{LANES, Vector};

/// Plies divided by two. The parity is known: P-positions have odd plies, N-positions even.
///
/// Bytes have vector steps of their own. Wider cells, for very long games or to hold a bite too, take the portable ones.
pub trait Half: Pod + Ord + Into<u32> + Send + Sync {
    /// No winning bite is known.
    const UNMARKED: Self;

    fn truncated(value: u32) -> Self;

    #[inline(always)]
    fn lower_chosen(_vector: impl Vector, cells: &mut [[Self; LANES]], chosen: &[u64], value: Self) {
        portable::lower_chosen(cells, chosen, value);
    }

    #[inline(always)]
    fn largest_chosen(_vector: impl Vector, cells: &[[Self; LANES]], chosen: &[u64]) -> Self {
        portable::largest_chosen(cells, chosen)
    }
}

impl Half for u8 {
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value as Self
    }

    #[inline(always)]
    fn lower_chosen(vector: impl Vector, cells: &mut [[Self; LANES]], chosen: &[u64], value: Self) {
        vector.lower_chosen(cells, chosen, value);
    }

    #[inline(always)]
    fn largest_chosen(vector: impl Vector, cells: &[[Self; LANES]], chosen: &[u64]) -> Self {
        vector.largest_chosen(cells, chosen)
    }
}

impl Half for u16 {
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value as Self
    }
}

impl Half for u32 {
    const UNMARKED: Self = Self::MAX;

    #[inline(always)]
    fn truncated(value: u32) -> Self {
        value
    }
}
