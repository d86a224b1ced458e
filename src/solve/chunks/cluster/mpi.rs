//! The network of a job that `mpirun` or `srun` started.

use mpi::datatype::{Partition, PartitionMut};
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

/// The counts and the starts of consecutive pieces with these lengths.
fn pieces(lens: &[usize]) -> (Vec<i32>, Vec<i32>) {
    lens.iter().scan(0, |end, &len| Some((count(len), count(std::mem::replace(end, *end + len))))).unzip()
}

/// The address of an empty slice can be 1, which Open MPI takes for `MPI_IN_PLACE`.
fn with_address<'a>(bytes: &'a [u8], spare: &'a [u8; 1]) -> &'a [u8] {
    if bytes.is_empty() { &spare[..0] } else { bytes }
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
        let (counts, starts) = pieces(lens);
        self.0.world().all_gather_varcount_into(with_address(mine, &[0]), &mut PartitionMut::new(all, counts, starts));
    }

    fn swap(&self, mine: &[u8], lens: &[usize], theirs: &mut [u8], their_lens: &[usize]) {
        let ((counts, starts), (their_counts, their_starts), spare) = (pieces(lens), pieces(their_lens), &mut [0]);
        let theirs = if theirs.is_empty() { &mut spare[..] } else { theirs };
        self.0.world().all_to_all_varcount_into(
            &Partition::new(with_address(mine, &[0]), counts, starts),
            &mut PartitionMut::new(theirs, their_counts, their_starts),
        );
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        self.0.world().process_at_rank(count(to)).send(bytes);
    }

    fn receive(&self, from: usize, bytes: &mut [u8]) {
        self.0.world().process_at_rank(count(from)).receive_into(bytes);
    }
}
