//! What the solver asks of the operating system: files, memory, threads and clocks.

pub mod disk;
pub mod memory;
pub mod output;
pub mod pipeline;
pub mod stop;
pub mod threads;
pub mod trace;
