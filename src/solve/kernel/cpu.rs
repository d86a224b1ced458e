//! Choosing an instruction set at run time, and the steps that differ between them.

use bytemuck::Pod;

use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::x86::{Avx2, Avx512};

/// The instruction set of the solver's inner loops. It changes the time and never the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// Plain Rust, for any processor.
    Portable,
    /// AVX2 with BMI2.
    Avx2,
    /// AVX-512 (F, BW and VL).
    Avx512,
}

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        [Self::Avx512, Self::Avx2, Self::Portable].into_iter().filter(|&kernel| Cpu::new(kernel).is_some()).collect()
    }

    /// `"portable"`, `"avx2"` or `"avx512"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

/// A kernel, with the proof that this processor can run it.
#[derive(Clone, Copy)]
pub enum Cpu {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Cpu {
    pub fn new(kernel: Kernel) -> Option<Self> {
        match kernel {
            Kernel::Portable => Some(Self::Portable(Portable)),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => Avx512::detect().map(Self::Avx512),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }
}

/// Runs the body as a function compiled for the instruction set, with `$vector` as its [`Vector`].
///
/// Whatever is not inlined into it loses that set, so kernels use `for` and not `for_each`.
macro_rules! vectorised {
    ($cpu:expr, |$vector:ident| $body:expr) => {{
        use $crate::solve::kernel::cpu::{Cpu, Vector};
        match $cpu {
            Cpu::Portable($vector) => $vector.enter(
                #[inline(always)]
                move || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Cpu::Avx2($vector) => $vector.enter(
                #[inline(always)]
                move || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Cpu::Avx512($vector) => $vector.enter(
                #[inline(always)]
                move || $body,
            ),
        }
    }};
}
pub(super) use vectorised;

/// Cells are handled this many at a time, with one bit of a `u64` to choose each.
pub const LANES: usize = 64;

/// The steps that differ between instruction sets.
pub trait Vector: Copy {
    /// Calls `body`, which must be `#[inline(always)]`, with the instruction set enabled.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    /// The smaller number, without a branch: which one it is cannot be predicted.
    fn min(self, a: u32, b: u32) -> u32;

    /// One bit for each cell that is still unmarked.
    fn unmarked(self, cells: &[u8; LANES]) -> u64;

    /// The place of the first word that is not zero, or their number.
    fn first_nonzero(self, words: &[u64; 16]) -> usize;

    /// Lowers the chosen cells to at most `value`.
    fn lower_chosen(self, cells: &mut [[u8; LANES]], chosen: &[u64], value: u8);

    /// Takes one from each of the chosen cells.
    fn count_chosen(self, cells: &mut [[u8; LANES]], chosen: &[u64]);

    /// The largest of the chosen cells, or 0.
    fn largest_chosen(self, cells: &[[u8; LANES]], chosen: &[u64]) -> u8;
}

/// Plies divided by two. The parity is known: P-positions have odd plies, N-positions even.
///
/// Bytes have vector steps of their own. Wider cells, for very long games or to hold a bite too, take the portable ones.
pub trait Half: Pod + Ord + Into<u32> + Send + Sync {
    /// No winning bite is known.
    const UNMARKED: Self;

    fn truncated(value: u32) -> Self;

    #[inline(always)]
    fn lower_chosen(_vector: impl Vector, cells: &mut [[Self; LANES]], chosen: &[u64], value: Self) {
        super::portable::lower_chosen(cells, chosen, value);
    }

    #[inline(always)]
    fn largest_chosen(_vector: impl Vector, cells: &[[Self; LANES]], chosen: &[u64]) -> Self {
        super::portable::largest_chosen(cells, chosen)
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

/// Starts loading the cache line that is this many bytes into a list, or past its end.
#[inline(always)]
pub fn prefetch_at<T>(list: &[T], offset: usize) {
    #[cfg(target_arch = "x86_64")]
    super::x86::prefetch(list.as_ptr().cast::<u8>().wrapping_add(offset));
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (list, offset);
}
