//! The system's allocator, except that running out of memory ends the process with advice and not with an abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

pub struct ExitWhenExhausted;

const MESSAGE: &str =
    "chomp: the system has run out of memory; close other programs, or raise the limits that `ulimit -a` shows\n";

/// Passes an allocation on, or exits if it failed. Checkpoints survive that, as they do a crash.
#[inline]
fn or_exit(allocation: *mut u8) -> *mut u8 {
    if allocation.is_null() {
        // Neither call allocates.
        let _ = std::io::stderr().write_all(MESSAGE.as_bytes());
        signal_hook::low_level::exit(1);
    }
    allocation
}

// SAFETY: every method passes its arguments to `System`, and returns that result or does not return. None unwinds.
unsafe impl GlobalAlloc for ExitWhenExhausted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc`.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc_zeroed`.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, allocation: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `realloc`, and the allocation came from `System`.
        or_exit(unsafe { System.realloc(allocation, layout, new_size) })
    }

    unsafe fn dealloc(&self, allocation: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of `dealloc`, and the allocation came from `System`.
        unsafe { System.dealloc(allocation, layout) }
    }
}

/// Under `ulimit -v`, has all threads share one heap.
///
/// glibc reserves 64 MB of address space for each thread's heap. Where it cannot, every allocation becomes a system call.
pub fn share_one_heap_if_limited() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: this only sets a parameter of the allocator, and no other thread has started yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
