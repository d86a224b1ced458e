//! The network of a job that `mpirun` or `srun` started.

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::{Threading, Universe};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::network::Network;
use crate::error::{Error, Result};

pub struct Mpi(Universe);

impl Mpi {
    pub fn start() -> Result<Self> {
        // The run calls MPI from a thread of its pool, and never from two at once.
        match mpi::initialize_with_threading(Threading::Serialized) {
            Some((universe, granted)) if granted >= Threading::Serialized => Ok(Self(universe)),
            _ => Err(Error::BadOption("this MPI does not offer MPI_THREAD_SERIALIZED; use one that does".to_owned())),
        }
    }
}

impl Drop for Mpi {
    /// Ending MPI waits for the other processes, which would be waiting for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.world().abort(101);
        }
    }
}

fn count(number: usize) -> i32 {
    number.try_into().expect("messages are short, and MPI has numbered the processes")
}

impl Network for Mpi {
    fn process(&self) -> usize {
        self.0.world().rank() as usize
    }

    fn processes(&self) -> usize {
        self.0.world().size() as usize
    }

    fn host(&self) -> String {
        mpi::environment::processor_name().unwrap_or_default()
    }

    fn gather(&self, mine: &[u8], lens: &[usize], all: &mut [u8]) {
        let counts: Vec<i32> = lens.iter().copied().map(count).collect();
        let starts: Vec<i32> =
            lens.iter().scan(0, |end, len| Some(count(std::mem::replace(end, *end + len)))).collect();
        self.0.world().all_gather_varcount_into(mine, &mut PartitionMut::new(all, counts, starts));
    }

    fn narrow_maximum(&self, mine: &[i8], most: &mut [i8]) {
        self.0.world().all_reduce_into(mine, most, SystemOperation::max());
    }

    fn wide_maximum(&self, mine: &[i16], most: &mut [i16]) {
        self.0.world().all_reduce_into(mine, most, SystemOperation::max());
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        self.0.world().process_at_rank(count(to)).send(bytes);
    }

    fn receive(&self, from: usize, bytes: &mut [u8]) {
        self.0.world().process_at_rank(count(from)).receive_into(bytes);
    }
}
