//! How much of its machine a process can count on, and what it must set aside for working with other processes.

use crate::solve::sys::threads;

#[derive(Clone, Copy)]
pub struct Allotment {
    /// The run's processes that share this one's memory and disk, itself included.
    pub processes_on_machine: usize,
    /// Those of them that also share its cores.
    pub processes_on_cores: usize,
    /// The memory for messages: a fixed part, and a share of what the budget leaves for chunks.
    pub message_bytes: f64,
    pub message_share: f64,
    /// How many packed stretches of the table each thread's part of the messages can hold.
    pub buffered_stretches: usize,
    /// Whether even a short run must have the disk for its whole store.
    pub always_needs_disk: bool,
    /// Whether the order of work must be whole layers, whatever the cache holds, so that rounds have many chunks.
    pub goes_by_layers: bool,
}

impl Allotment {
    pub const WHOLE_MACHINE: Self = Self {
        processes_on_machine: 1,
        processes_on_cores: 1,
        message_bytes: 0.0,
        message_share: 0.0,
        buffered_stretches: 0,
        always_needs_disk: false,
        goes_by_layers: false,
    };

    /// The cores that the process has to itself.
    pub fn cores(&self) -> usize {
        (threads::cores() / self.processes_on_cores).max(1)
    }
}
