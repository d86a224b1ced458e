//! How much of its machine a process can count on, and what it must set aside for working with other processes.

use crate::solve::sys::threads;

/// The memory for MPI's own buffers.
const MPI_BYTES: f64 = 12e6;

/// The share of the memory for chunks that a cluster's messages take.
const MESSAGE_SHARE: f64 = 0.06;

/// How many stretches of the table each thread packs before they are sent to the leader.
const STRETCHES_PER_PARCEL: usize = 16;

/// The process with the largest part of the store has about this many times an equal share.
const LARGEST_SHARE: f64 = 1.15;

#[derive(Clone, Copy)]
pub struct Allotment {
    /// All the run's processes.
    pub processes: usize,
    /// Those that share this one's memory and disk, itself included.
    pub processes_on_machine: usize,
    /// Those of them that also share its cores.
    pub processes_on_cores: usize,
    /// The memory for messages: a fixed part, and a share of what the budget leaves for chunks.
    pub message_bytes: f64,
    pub message_share: f64,
    /// How many packed stretches of the table each thread's part of the messages can hold.
    pub buffered_stretches: usize,
    /// Whether even a short run must have the disk for its store.
    pub always_needs_disk: bool,
}

impl Allotment {
    pub const WHOLE_MACHINE: Self = Self {
        processes: 1,
        processes_on_machine: 1,
        processes_on_cores: 1,
        message_bytes: 0.0,
        message_share: 0.0,
        buffered_stretches: 0,
        always_needs_disk: false,
    };

    /// That of a process with a node to itself, in a cluster of this many.
    pub fn of_node(processes: usize) -> Self {
        Self {
            processes,
            message_bytes: MPI_BYTES,
            message_share: MESSAGE_SHARE,
            buffered_stretches: STRETCHES_PER_PARCEL,
            always_needs_disk: true,
            ..Self::WHOLE_MACHINE
        }
    }

    /// The cores that the process has to itself.
    pub fn cores(&self) -> usize {
        (threads::cores() / self.processes_on_cores).max(1)
    }

    /// The most of the store that the process is expected to keep.
    pub fn share_of_store(&self) -> f64 {
        (LARGEST_SHARE / self.processes as f64).min(1.0)
    }
}
