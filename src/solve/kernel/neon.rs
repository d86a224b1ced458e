//! The vector steps in NEON, for 64-bit ARM.
//!
//! A `Neon` exists only if `detect` found those instructions on this processor. That is the safety argument for
//! every instruction here; each use gives the one for its memory.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::vector::{LANES, Vector};

/// In each group of eight lanes, the bit of a mask that stands for each lane.
const LANE_BITS: u64 = 0x8040_2010_0804_0201;

#[derive(Clone, Copy)]
pub struct Neon(());

impl Neon {
    /// The steps rely on lanes and the bits of a mask running the same way, as they do in little-endian order.
    pub fn detect() -> Option<Self> {
        (cfg!(target_endian = "little") && std::arch::is_aarch64_feature_detected!("neon")).then_some(Self(()))
    }

    #[inline(always)]
    fn load(self, values: &[u8; LANES]) -> [uint8x16_t; 4] {
        // SAFETY: `self` proves NEON, and the load covers the array's 64 bytes.
        let uint8x16x4_t(a, b, c, d) = unsafe { vld1q_u8_x4(values.as_ptr()) };
        [a, b, c, d]
    }

    #[inline(always)]
    fn store(self, values: &mut [u8; LANES], [a, b, c, d]: [uint8x16_t; 4]) {
        // SAFETY: `self` proves NEON, and the store covers the array's 64 bytes.
        unsafe { vst1q_u8_x4(values.as_mut_ptr(), uint8x16x4_t(a, b, c, d)) }
    }

    /// For one quarter of the lanes, a byte of ones for each bit of `chosen` that is set.
    #[inline(always)]
    fn spread(self, chosen: u64, quarter: usize) -> uint8x16_t {
        // SAFETY: `self` proves NEON.
        unsafe {
            let byte_of_lane = vcombine_u8(vdup_n_u8(2 * quarter as u8), vdup_n_u8(2 * quarter as u8 + 1));
            let bytes = vqtbl1q_u8(vreinterpretq_u8_u64(vdupq_n_u64(chosen)), byte_of_lane);
            vtstq_u8(bytes, vreinterpretq_u8_u64(vdupq_n_u64(LANE_BITS)))
        }
    }
}

impl Vector for Neon {
    #[inline(always)]
    fn min(self, a: u32, b: u32) -> u32 {
        a.min(b)
    }

    #[inline(always)]
    fn unmarked(self, values: &[u8; LANES]) -> u64 {
        let mut bits = self.load(values);
        // SAFETY: `self` proves NEON.
        unsafe {
            for quarter in &mut bits {
                *quarter =
                    vandq_u8(vceqq_u8(*quarter, vdupq_n_u8(u8::MAX)), vreinterpretq_u8_u64(vdupq_n_u64(LANE_BITS)));
            }
            // NEON cannot gather a bit from each lane, but three rounds of pairwise sums join each eight.
            let fours = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
        }
    }

    #[inline(always)]
    fn first_nonzero(self, words: &[u64; 16]) -> usize {
        // Bit `i` is set if word `i` is not zero, so that no branch depends on the words.
        let mut nonzero = 0u16;
        for (index, &word) in words.iter().enumerate() {
            nonzero |= u16::from(word != 0) << index;
        }
        nonzero.trailing_zeros() as usize
    }

    #[inline(always)]
    fn have_room<const N: usize>(self, everywhere: u64, words: &[u64; 8], more: [&[u64; 8]; N]) -> u8 {
        let mut unions = self.load(bytemuck::cast_ref(words));
        // SAFETY: `self` proves NEON.
        unsafe {
            for words in more {
                for (union, quarter) in unions.iter_mut().zip(self.load(bytemuck::cast_ref(words))) {
                    *union = vorrq_u8(*union, quarter);
                }
            }
            let mut full = vdupq_n_u64(0);
            for (index, union) in unions.into_iter().enumerate() {
                let union = vorrq_u64(vreinterpretq_u64_u8(union), vdupq_n_u64(everywhere));
                let bits = vcombine_u64(vdup_n_u64(1 << (2 * index)), vdup_n_u64(2 << (2 * index)));
                full = vorrq_u64(full, vandq_u64(vceqq_u64(union, vdupq_n_u64(u64::MAX)), bits));
            }
            !vaddvq_u64(full) as u8
        }
    }

    #[inline(always)]
    fn lower_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64], bound: u8) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let mut quarters = self.load(values);
            for (index, quarter) in quarters.iter_mut().enumerate() {
                // SAFETY: `self` proves NEON.
                *quarter = unsafe { vminq_u8(*quarter, vornq_u8(vdupq_n_u8(bound), self.spread(chosen, index))) };
            }
            self.store(values, quarters);
        }
    }

    #[inline(always)]
    fn count_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64]) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let mut quarters = self.load(values);
            for (index, quarter) in quarters.iter_mut().enumerate() {
                // SAFETY: `self` proves NEON.
                *quarter = unsafe { vaddq_u8(*quarter, self.spread(chosen, index)) };
            }
            self.store(values, quarters);
        }
    }

    #[inline(always)]
    fn largest_chosen(self, values: &[[u8; LANES]], chosen: &[u64]) -> u8 {
        // SAFETY: `self` proves NEON.
        unsafe {
            let mut largest = vdupq_n_u8(0);
            for (values, &chosen) in values.iter().zip(chosen) {
                for (index, quarter) in self.load(values).into_iter().enumerate() {
                    largest = vmaxq_u8(largest, vandq_u8(quarter, self.spread(chosen, index)));
                }
            }
            vmaxvq_u8(largest)
        }
    }
}
