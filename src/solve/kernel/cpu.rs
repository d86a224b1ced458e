//! Choosing an instruction set at run time.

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

/// Runs the body as a function compiled for the instruction set, with `$vector` as its `Vector`.
///
/// Whatever is not inlined into it loses that set, so kernels use `for` and not `for_each`.
macro_rules! vectorised {
    ($cpu:expr, |$vector:ident| $body:expr) => {{
        use $crate::solve::kernel::cpu::Cpu;
        use $crate::solve::kernel::vector::Vector;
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

/// Starts loading the cache line that is this many bytes into a list, or past its end.
#[inline(always)]
pub fn prefetch_at<T>(list: &[T], offset: usize) {
    #[cfg(target_arch = "x86_64")]
    super::x86::prefetch(list.as_ptr().cast::<u8>().wrapping_add(offset));
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (list, offset);
}
