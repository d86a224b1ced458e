//! The vector steps in AVX2 and AVX-512.
//!
//! A value of either type exists only if `detect` found its instructions on this processor. That is
//! the safety argument for every instruction here; each use gives the one for its memory.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use super::vector::{LANES, SETS_PER_GROUP, Set, Vector};

/// Runs the body in a function named `avx2` or `avx512`, with those instructions enabled. `$proof` must be an
/// [`Avx2`] or an [`Avx512`] to match, and the lists of features must be those that its `detect` looks for.
macro_rules! call_with {
    (avx2, $proof:ident, $body:expr) => {
        $crate::solve::kernel::x86::call_with!(avx2, Avx2, "avx2,bmi1,bmi2,lzcnt,popcnt", $proof, $body)
    };
    (avx512, $proof:ident, $body:expr) => {
        $crate::solve::kernel::x86::call_with!(
            avx512,
            Avx512,
            "avx512f,avx512bw,avx512vl,avx2,bmi1,bmi2,lzcnt,popcnt",
            $proof,
            $body
        )
    };
    ($name:ident, $Proof:ident, $features:literal, $proof:ident, $body:expr) => {{
        #[target_feature(enable = $features)]
        fn $name<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        #[inline(always)]
        #[allow(unsafe_code)]
        fn enter<R>(_proof: $crate::solve::kernel::x86::$Proof, body: impl FnOnce() -> R) -> R {
            // SAFETY: the first argument proves these features.
            unsafe { $name(body) }
        }
        enter(
            $proof,
            #[inline(always)]
            move || $body,
        )
    }};
}
pub(super) use call_with;

/// Left to itself, the compiler turns a minimum that is stored to memory into a branch.
#[inline(always)]
fn min_by_cmov(mut a: u32, b: u32) -> u32 {
    // SAFETY: every x86-64 processor has both instructions, and they touch only registers and flags.
    unsafe {
        asm!("cmp {a:e}, {b:e}", "cmovae {a:e}, {b:e}", a = inout(reg) a, b = in(reg) b, options(pure, nomem, nostack));
    }
    a
}

/// Asks for the cache line at this address, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[inline(always)]
fn halves(words: &[u64; 8]) -> [__m256i; 2] {
    bytemuck::cast(*words)
}

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    #[inline(always)]
    fn load(self, values: &[u8; LANES]) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2, and the two loads cover the array's 64 bytes.
        unsafe { [_mm256_loadu_si256(values.as_ptr().cast()), _mm256_loadu_si256(values[32..].as_ptr().cast())] }
    }

    /// A byte of ones for each bit that is not set.
    #[inline(always)]
    fn unchosen(self, chosen: u64) -> [__m256i; 2] {
        const EACH: i64 = 0x0101_0101_0101_0101;
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (all, bit) = (_mm256_set1_epi64x(chosen as i64), _mm256_set1_epi64x(0x8040_2010_0804_0201u64 as i64));
            let low = _mm256_shuffle_epi8(all, _mm256_setr_epi64x(0, EACH, 2 * EACH, 3 * EACH));
            let high = _mm256_shuffle_epi8(all, _mm256_setr_epi64x(4 * EACH, 5 * EACH, 6 * EACH, 7 * EACH));
            let zero = _mm256_setzero_si256();
            [_mm256_cmpeq_epi8(_mm256_and_si256(low, bit), zero), _mm256_cmpeq_epi8(_mm256_and_si256(high, bit), zero)]
        }
    }

    /// For the lowest 16 bits, two bytes of ones for each that is not set.
    #[inline(always)]
    fn unchosen_wide(self, chosen: u64) -> __m256i {
        let bit: __m256i = bytemuck::cast(std::array::from_fn::<u16, 16, _>(|lane| 1 << lane));
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_cmpeq_epi16(_mm256_and_si256(_mm256_set1_epi16(chosen as i16), bit), _mm256_setzero_si256()) }
    }

    #[inline(always)]
    fn largest_wide(self, values: __m256i) -> u16 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let half = _mm_max_epu16(_mm256_castsi256_si128(values), _mm256_extracti128_si256::<1>(values));
            !(_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_xor_si128(half, _mm_set1_epi8(-1)))) as u16)
        }
    }

    #[inline(always)]
    fn largest(self, bytes: __m256i) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let half = _mm_max_epu8(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256::<1>(bytes));
            // There is an instruction only for the least of eight 16-bit numbers.
            let flipped = _mm_xor_si128(half, _mm_set1_epi8(-1));
            !(_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu8(flipped, _mm_srli_epi16::<8>(flipped)))) as u8)
        }
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn min(self, a: u32, b: u32) -> u32 {
        min_by_cmov(a, b)
    }

    #[inline(always)]
    fn unmarked(self, values: &[u8; LANES]) -> u64 {
        let [low, high] = self.load(values);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, _mm256_set1_epi8(-1)));
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, _mm256_set1_epi8(-1)));
            u64::from(low as u32) | u64::from(high as u32) << 32
        }
    }

    #[inline(always)]
    fn add_values<'a>(
        self,
        sets: &mut [Set; SETS_PER_GROUP],
        lists: impl Iterator<Item = &'a [u8; SETS_PER_GROUP]>,
        base: u8,
    ) {
        // SAFETY: `self` proves AVX2, and each load covers eight bytes of a list.
        unsafe {
            // For each eight sets, a vector for each quarter of a set. A shift by 32 or more leaves no bit.
            let (mut quarters, one) = ([[_mm256_setzero_si256(); 4]; 2], _mm256_set1_epi32(1));
            for values in lists {
                for (quarters, eight) in quarters.iter_mut().zip(values.as_chunks::<8>().0) {
                    let eight = _mm256_cvtepu8_epi32(_mm_loadl_epi64(eight.as_ptr().cast()));
                    for (quarter, first) in quarters.iter_mut().zip([0, 32, 64, 96]) {
                        let places = _mm256_sub_epi32(eight, _mm256_set1_epi32(i32::from(base) + first));
                        *quarter = _mm256_or_si256(*quarter, _mm256_sllv_epi32(one, places));
                    }
                }
            }
            for ([a, b, c, d], sets) in quarters.into_iter().zip(sets.as_chunks_mut::<8>().0) {
                let (ab, cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
                let (first, second) = (_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
                let (ab, cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
                let (third, fourth) = (_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
                let pairs = [
                    _mm256_permute2x128_si256::<0x20>(first, second),
                    _mm256_permute2x128_si256::<0x20>(third, fourth),
                    _mm256_permute2x128_si256::<0x31>(first, second),
                    _mm256_permute2x128_si256::<0x31>(third, fourth),
                ];
                for (sets, pair) in sets.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
                    *sets = bytemuck::cast(_mm256_or_si256(bytemuck::cast(*sets), pair));
                }
            }
        }
    }

    #[inline(always)]
    fn take_least_missing(self, set: &Set, others: [Set; 4]) -> (Set, [Set; 4]) {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let [first, second]: [__m256i; 2] = bytemuck::cast(others);
            let both = _mm256_or_si256(first, second);
            let all = _mm_or_si128(_mm256_castsi256_si128(both), bytemuck::cast(*set));
            let (all, ones) = (_mm_or_si128(all, _mm256_extracti128_si256::<1>(both)), _mm_set1_epi8(-1));
            // One is added to the low half, and to the high half if that carries.
            let carries = _mm_unpacklo_epi64(ones, _mm_cmpeq_epi64(all, ones));
            let least = _mm_andnot_si128(all, _mm_sub_epi64(all, carries));
            let twice = _mm256_broadcastsi128_si256(least);
            (bytemuck::cast(least), bytemuck::cast([_mm256_or_si256(first, twice), _mm256_or_si256(second, twice)]))
        }
    }

    #[inline(always)]
    fn first_nonzero(self, words: &[u64; 16]) -> usize {
        let mut zeros = 0;
        for (i, four) in words.as_chunks::<4>().0.iter().enumerate() {
            // SAFETY: `self` proves AVX2, and the load covers the four words.
            unsafe {
                let zero = _mm256_cmpeq_epi64(_mm256_loadu_si256(four.as_ptr().cast()), _mm256_setzero_si256());
                zeros |= _mm256_movemask_pd(_mm256_castsi256_pd(zero)) << (4 * i);
            }
        }
        zeros.trailing_ones() as usize
    }

    #[inline(always)]
    fn have_room<const N: usize>(self, everywhere: u64, words: &[u64; 8], more: [&[u64; 8]; N]) -> u8 {
        let mut full = 0;
        for half in 0..2 {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let mut union = _mm256_or_si256(_mm256_set1_epi64x(everywhere as i64), halves(words)[half]);
                for words in more {
                    union = _mm256_or_si256(union, halves(words)[half]);
                }
                let is_full = _mm256_cmpeq_epi64(union, _mm256_set1_epi64x(-1));
                full |= _mm256_movemask_pd(_mm256_castsi256_pd(is_full)) << (4 * half);
            }
        }
        !full as u8
    }

    #[inline(always)]
    fn lower_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64], bound: u8) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let (old, unchosen) = (self.load(values), self.unchosen(chosen));
            for half in 0..2 {
                // SAFETY: `self` proves AVX2, and the store covers half of the array's 64 bytes.
                unsafe {
                    let bound = _mm256_or_si256(_mm256_set1_epi8(bound as i8), unchosen[half]);
                    _mm256_storeu_si256(values[32 * half..].as_mut_ptr().cast(), _mm256_min_epu8(old[half], bound));
                }
            }
        }
    }

    #[inline(always)]
    fn count_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64]) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let (old, minus_one) = (self.load(values), self.unchosen(!chosen));
            for half in 0..2 {
                // SAFETY: `self` proves AVX2, and the store covers half of the array's 64 bytes.
                unsafe {
                    _mm256_storeu_si256(
                        values[32 * half..].as_mut_ptr().cast(),
                        _mm256_add_epi8(old[half], minus_one[half]),
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn largest_chosen(self, values: &[[u8; LANES]], chosen: &[u64]) -> u8 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let mut largest = _mm256_setzero_si256();
            for (values, &chosen) in values.iter().zip(chosen) {
                let ([low, high], unchosen) = (self.load(values), self.unchosen(chosen));
                let (low, high) = (_mm256_andnot_si256(unchosen[0], low), _mm256_andnot_si256(unchosen[1], high));
                largest = _mm256_max_epu8(largest, _mm256_max_epu8(low, high));
            }
            self.largest(largest)
        }
    }

    #[inline(always)]
    fn lower_chosen_wide(self, values: &mut [[u16; LANES]], chosen: &[u64], bound: u16) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            for (quarter, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let unchosen = self.unchosen_wide(chosen >> (16 * quarter));
                // SAFETY: `self` proves AVX2.
                *values = bytemuck::cast(unsafe {
                    _mm256_min_epu16(
                        bytemuck::cast(*values),
                        _mm256_or_si256(_mm256_set1_epi16(bound as i16), unchosen),
                    )
                });
            }
        }
    }

    #[inline(always)]
    fn largest_chosen_wide(self, values: &[[u16; LANES]], chosen: &[u64]) -> u16 {
        let mut largest = bytemuck::Zeroable::zeroed();
        for (values, &chosen) in values.iter().zip(chosen) {
            for (quarter, &values) in values.as_chunks::<16>().0.iter().enumerate() {
                let unchosen = self.unchosen_wide(chosen >> (16 * quarter));
                // SAFETY: `self` proves AVX2.
                largest = unsafe { _mm256_max_epu16(largest, _mm256_andnot_si256(unchosen, bytemuck::cast(values))) };
            }
        }
        self.largest_wide(largest)
    }
}

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl");
        Avx2::detect().filter(|_| found).map(Self)
    }

    #[inline(always)]
    fn load(self, values: &[u8; LANES]) -> __m512i {
        // SAFETY: `self` proves AVX-512, and the load covers the array's 64 bytes.
        unsafe { _mm512_loadu_si512(values.as_ptr().cast()) }
    }
}

impl Vector for Avx512 {
    #[inline(always)]
    fn min(self, a: u32, b: u32) -> u32 {
        min_by_cmov(a, b)
    }

    #[inline(always)]
    fn unmarked(self, values: &[u8; LANES]) -> u64 {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cmpeq_epi8_mask(self.load(values), _mm512_set1_epi8(-1)) }
    }

    #[inline(always)]
    fn add_values<'a>(
        self,
        sets: &mut [Set; SETS_PER_GROUP],
        mut lists: impl Iterator<Item = &'a [u8; SETS_PER_GROUP]>,
        base: u8,
    ) {
        /// The truth table of `a | b | c`.
        const ANY: i32 = 0xfe;
        // SAFETY: `self` proves AVX-512.
        unsafe {
            // A vector for each quarter of a set. A shift by 32 or more leaves no bit.
            let (mut quarters, one) = ([_mm512_setzero_si512(); 4], _mm512_set1_epi32(1));
            while let Some(values) = lists.next() {
                let other = _mm512_cvtepu8_epi32(bytemuck::cast(*lists.next().unwrap_or(values)));
                let values = _mm512_cvtepu8_epi32(bytemuck::cast(*values));
                for (quarter, first) in quarters.iter_mut().zip([0, 32, 64, 96]) {
                    let first = _mm512_set1_epi32(i32::from(base) + first);
                    let bits = _mm512_sllv_epi32(one, _mm512_sub_epi32(values, first));
                    let other_bits = _mm512_sllv_epi32(one, _mm512_sub_epi32(other, first));
                    *quarter = _mm512_ternarylogic_epi32::<ANY>(*quarter, bits, other_bits);
                }
            }
            let [a, b, c, d] = quarters;
            for (sets, from) in sets.as_chunks_mut::<8>().0.iter_mut().zip([0, 8]) {
                let in_turn =
                    bytemuck::cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23].map(|at: u32| at + from));
                let (low, high) = (_mm512_permutex2var_epi32(a, in_turn, b), _mm512_permutex2var_epi32(c, in_turn, d));
                for (sets, from) in sets.as_chunks_mut::<4>().0.iter_mut().zip([0, 4]) {
                    let in_turn = bytemuck::cast([0, 8, 1, 9, 2, 10, 3, 11].map(|at: u64| at + from));
                    let four = _mm512_permutex2var_epi64(low, in_turn, high);
                    *sets = bytemuck::cast(_mm512_or_si512(bytemuck::cast(*sets), four));
                }
            }
        }
    }

    #[inline(always)]
    fn take_least_missing(self, set: &Set, others: [Set; 4]) -> (Set, [Set; 4]) {
        self.0.take_least_missing(set, others)
    }

    #[inline(always)]
    fn first_nonzero(self, words: &[u64; 16]) -> usize {
        // SAFETY: `self` proves AVX-512, and the two loads cover the sixteen words.
        unsafe {
            let (low, high) =
                (_mm512_loadu_si512(words.as_ptr().cast()), _mm512_loadu_si512(words[8..].as_ptr().cast()));
            u16::from_le_bytes([_mm512_test_epi64_mask(low, low), _mm512_test_epi64_mask(high, high)]).trailing_zeros()
                as usize
        }
    }

    #[inline(always)]
    fn have_room<const N: usize>(self, everywhere: u64, words: &[u64; 8], more: [&[u64; 8]; N]) -> u8 {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let mut union = _mm512_or_si512(_mm512_set1_epi64(everywhere as i64), self.load(bytemuck::cast_ref(words)));
            for words in more {
                union = _mm512_or_si512(union, self.load(bytemuck::cast_ref(words)));
            }
            _mm512_cmpneq_epi64_mask(union, _mm512_set1_epi64(-1))
        }
    }

    #[inline(always)]
    fn lower_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64], bound: u8) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let old = self.load(values);
            // SAFETY: `self` proves AVX-512, and the store covers the array's 64 bytes.
            unsafe {
                let lowered = _mm512_mask_min_epu8(old, chosen, old, _mm512_set1_epi8(bound as i8));
                _mm512_storeu_si512(values.as_mut_ptr().cast(), lowered);
            }
        }
    }

    #[inline(always)]
    fn count_chosen(self, values: &mut [[u8; LANES]], chosen: &[u64]) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            let old = self.load(values);
            // SAFETY: `self` proves AVX-512, and the store covers the array's 64 bytes.
            unsafe {
                _mm512_storeu_si512(
                    values.as_mut_ptr().cast(),
                    _mm512_mask_sub_epi8(old, chosen, old, _mm512_set1_epi8(1)),
                );
            }
        }
    }

    #[inline(always)]
    fn largest_chosen(self, values: &[[u8; LANES]], chosen: &[u64]) -> u8 {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let mut largest = _mm512_setzero_si512();
            for (values, &chosen) in values.iter().zip(chosen) {
                largest = _mm512_mask_max_epu8(largest, chosen, largest, self.load(values));
            }
            self.0.largest(_mm256_max_epu8(_mm512_castsi512_si256(largest), _mm512_extracti64x4_epi64::<1>(largest)))
        }
    }

    #[inline(always)]
    fn lower_chosen_wide(self, values: &mut [[u16; LANES]], chosen: &[u64], bound: u16) {
        for (values, &chosen) in values.iter_mut().zip(chosen) {
            for (half, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
                // SAFETY: `self` proves AVX-512, and the load and the store cover the array's 64 bytes.
                unsafe {
                    let (old, chosen) = (_mm512_loadu_si512(values.as_ptr().cast()), (chosen >> (32 * half)) as u32);
                    let lowered = _mm512_mask_min_epu16(old, chosen, old, _mm512_set1_epi16(bound as i16));
                    _mm512_storeu_si512(values.as_mut_ptr().cast(), lowered);
                }
            }
        }
    }

    #[inline(always)]
    fn largest_chosen_wide(self, values: &[[u16; LANES]], chosen: &[u64]) -> u16 {
        // SAFETY: `self` proves AVX-512, and each load covers an array's 64 bytes.
        unsafe {
            let mut largest = _mm512_setzero_si512();
            for (values, &chosen) in values.iter().zip(chosen) {
                for (half, values) in values.as_chunks::<32>().0.iter().enumerate() {
                    let values = _mm512_loadu_si512(values.as_ptr().cast());
                    largest = _mm512_mask_max_epu16(largest, (chosen >> (32 * half)) as u32, largest, values);
                }
            }
            let halves = _mm256_max_epu16(_mm512_castsi512_si256(largest), _mm512_extracti64x4_epi64::<1>(largest));
            self.0.largest_wide(halves)
        }
    }
}
