//! Choosing an instruction set at run time.

#[cfg(target_arch = "aarch64")]
use super::neon::Neon;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::x86::{Avx2, Avx512};
use crate::names::named;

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
    /// NEON, on 64-bit ARM.
    Neon,
}

// Of the kernels that one processor can run, the fastest comes first.
named!(Kernel, "kernel", Avx512 = "avx512", Avx2 = "avx2", Neon = "neon", Portable = "portable");

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        Self::ALL.into_iter().filter(|&kernel| Cpu::new(kernel).is_some()).collect()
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
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

impl Cpu {
    pub fn new(kernel: Kernel) -> Option<Self> {
        match kernel {
            Kernel::Portable => Some(Self::Portable(Portable)),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            Kernel::Neon => Neon::detect().map(Self::Neon),
            _ => None,
        }
    }
}

/// Runs the body in a function that is compiled for the instruction set, with `$vector` as its `Vector`.
///
/// That function is declared inside the caller, so a profile shows both names, as in `mark::avx2`. Whatever is not
/// inlined into it loses the instruction set, so kernels use `for` and not `for_each`.
macro_rules! vectorised {
    ($cpu:expr, |$vector:ident| $body:expr) => {{
        use $crate::solve::kernel::cpu::{Cpu, call_out_of_line};
        match $cpu {
            Cpu::Portable($vector) => call_out_of_line!(portable, $body),
            #[cfg(target_arch = "x86_64")]
            Cpu::Avx2($vector) => $crate::solve::kernel::x86::call_with!(avx2, $vector, $body),
            #[cfg(target_arch = "x86_64")]
            Cpu::Avx512($vector) => $crate::solve::kernel::x86::call_with!(avx512, $vector, $body),
            // Every target for 64-bit ARM that has an operating system is compiled with NEON.
            #[cfg(target_arch = "aarch64")]
            Cpu::Neon($vector) => call_out_of_line!(neon, $body),
        }
    }};
}

/// Runs the body in a function with this name.
macro_rules! call_out_of_line {
    ($name:ident, $body:expr) => {{
        #[inline(never)]
        fn $name<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        $name(
            #[inline(always)]
            move || $body,
        )
    }};
}
pub(super) use call_out_of_line;
pub(super) use vectorised;

/// Starts loading the cache line that is this many bytes into a list, or past its end.
#[inline(always)]
pub fn prefetch_at<T>(list: &[T], offset: usize) {
    #[cfg(target_arch = "x86_64")]
    super::x86::prefetch(list.as_ptr().cast::<u8>().wrapping_add(offset));
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (list, offset);
}
