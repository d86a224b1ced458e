//! What each instruction set must provide.

use super::portable;

/// Values are handled this many at a time, with one bit of a `u64` to choose each.
pub const LANES: usize = 64;

/// A bit for each of 128 consecutive Grundy values.
pub type Set = u128;

/// Values are added to this many sets at a time, which stay in registers.
pub const SETS_PER_GROUP: usize = 16;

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

    /// Adds to each set its value in each list. A set's first bit stands for `base`, and other values are left out.
    #[inline(always)]
    fn add_values<'a>(
        self,
        sets: &mut [Set; SETS_PER_GROUP],
        lists: impl Iterator<Item = &'a [u8; SETS_PER_GROUP]>,
        base: u8,
    ) {
        for values in lists {
            for (set, value) in sets.iter_mut().zip(values) {
                *set |= Set::from(1u8).unbounded_shl(value.wrapping_sub(base).into());
            }
        }
    }

    /// The least value that all five sets lack, as a set that is empty if there is none. Also the four with it added.
    #[inline(always)]
    fn take_least_missing(self, set: &Set, others: [Set; 4]) -> (Set, [Set; 4]) {
        let all = set | others[0] | others[1] | others[2] | others[3];
        let least = !all & all.wrapping_add(1);
        (least, others.map(|other| other | least))
    }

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
