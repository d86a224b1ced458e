//! What each instruction set must provide.

use super::portable;

/// Values are handled this many at a time, with one bit of a `u64` to choose each.
pub const LANES: usize = 64;

/// The steps that differ between instruction sets.
pub trait Vector: Copy {
    /// The smaller number, without a branch: which one it is cannot be predicted.
    fn min(self, a: u32, b: u32) -> u32;

    /// One bit for each value that is still unmarked.
    fn unmarked(self, values: &[u8; LANES]) -> u64;

    /// The index of the first word that is not zero, or 16.
    fn first_nonzero(self, words: &[u64; 16]) -> usize;

    /// One bit for each of eight places, set if `everywhere` and all the words at that place leave some bit clear.
    #[inline(always)]
    fn have_room<const N: usize>(self, everywhere: u64, words: &[u64; 8], more: [&[u64; 8]; N]) -> u8 {
        portable::have_room(everywhere, words, more)
    }

    /// Lowers the chosen values to at most `bound`.
    fn lower_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64], bound: u8);

    /// Takes one from each of the chosen values.
    fn count_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64]);

    /// The largest of the chosen values, or 0.
    fn largest_chosen(self, values: &[[u8; LANES]], chosen: &[u64]) -> u8;

    /// As `lower_chosen`, for two-byte values.
    #[inline(always)]
    fn lower_chosen_wide(self, values: &mut [[u16; LANES]], chosen: &[u64], bound: u16) {
        portable::lower_chosen(values, chosen, bound);
    }

    /// As `largest_chosen`, for two-byte values.
    #[inline(always)]
    fn largest_chosen_wide(self, values: &[[u16; LANES]], chosen: &[u64]) -> u16 {
        portable::largest_chosen(values, chosen)
    }
}
