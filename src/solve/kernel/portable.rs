//! The vector steps in plain Rust, for any processor and any type of value.

use bytemuck::Pod;

use super::vector::{LANES, Vector};

#[derive(Clone, Copy)]
pub struct Portable;

#[inline(always)]
pub fn each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

#[inline(always)]
pub fn lower_chosen<V: Pod + Ord>(values: &mut [[V; LANES]], chosen: &[u64], bound: V) {
    for (values, &chosen) in values.iter_mut().zip(chosen) {
        each_bit(chosen, |lane| values[lane] = values[lane].min(bound));
    }
}

#[inline(always)]
pub fn largest_chosen<V: Pod + Ord>(values: &[[V; LANES]], chosen: &[u64]) -> V {
    let mut largest = V::zeroed();
    for (values, &chosen) in values.iter().zip(chosen) {
        each_bit(chosen, |lane| largest = largest.max(values[lane]));
    }
    largest
}

#[inline(always)]
pub fn have_room<const N: usize>(everywhere: u64, words: &[u64; 8], more: [&[u64; 8]; N]) -> u8 {
    let union = |at: usize| more.iter().fold(everywhere | words[at], |union, words| union | words[at]);
    (0..8).fold(0, |bits, at| bits | u8::from(union(at) != u64::MAX) << at)
}

impl Vector for Portable {
    #[inline(always)]
    fn min(self, a: u32, b: u32) -> u32 {
        a.min(b)
    }

    #[inline(always)]
    fn unmarked(self, values: &[u8; LANES]) -> u64 {
        const LOW_BITS: u64 = 0x0101_0101_0101_0101;
        let eights = values.as_chunks::<8>().0.iter().map(|&eight| {
            let eight = u64::from_le_bytes(eight);
            // The top bit of a byte survives only if all its bits are set. The product gathers them.
            let full = ((eight & (0x7f * LOW_BITS)) + LOW_BITS) & eight;
            (full >> 7 & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56
        });
        eights.enumerate().fold(0, |bits, (i, eight)| bits | eight << (8 * i))
    }

    #[inline(always)]
    fn first_nonzero(self, words: &[u64; 16]) -> usize {
        words.iter().position(|&word| word != 0).unwrap_or(16)
    }

    #[inline(always)]
    fn lower_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64], bound: u8) {
        lower_chosen(values, chosen, bound);
    }

    #[inline(always)]
    fn count_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64]) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            each_bit(chosen, |lane| values[lane] = values[lane].wrapping_sub(1));
        }
    }

    #[inline(always)]
    fn largest_chosen(self, values: &[[u8; LANES]], chosen: &[u64]) -> u8 {
        largest_chosen(values, chosen)
    }
}
