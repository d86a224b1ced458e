//! The machine's cores, and starting threads in a way that can fail without a panic.

use std::io;

use crate::error::{Error, Result};

/// Each thread's stack. It is fixed, because the memory budget counts it against `ulimit -v`.
pub const STACK_BYTES: usize = 2 << 20;

/// The threads that a run has besides its pool: one reads ahead, and one writes.
pub const HELPER_THREADS: usize = 2;

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn builder() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(STACK_BYTES)
}

/// All of the library's parallel work runs in one of these. The global pool's threads would not survive a `fork`.
pub fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| refused(io::Error::other(error)))
}

/// The error for a thread that the system would not start.
pub fn refused(source: io::Error) -> Error {
    Error::Exhausted { resource: "threads", source }
}
