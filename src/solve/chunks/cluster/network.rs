//! The little that a cluster run asks of MPI.

/// The processes of a job, seen from one of them. Apart from `send` and `receive`, all call each step together.
///
/// No call moves more than [`message_bytes`](Self::message_bytes) from one process to another.
pub trait Network: Send + Sync {
    /// This process's number, which MPI calls its rank.
    fn process(&self) -> usize;

    fn processes(&self) -> usize;

    fn host(&self) -> String;

    /// MPI counts in 32 bits, and its buffers for a message are outside the memory budget.
    fn message_bytes(&self) -> usize {
        1 << 20
    }

    /// Fills `all` with every process's bytes, in order. These are their lengths.
    fn gather(&self, mine: &[u8], lens: &[usize], all: &mut [u8]);

    /// Gives each process in order its piece of `mine`, and fills `theirs` with the pieces that they give this one.
    fn swap(&self, mine: &[u8], lens: &[usize], theirs: &mut [u8], their_lens: &[usize]);

    fn send(&self, to: usize, bytes: &[u8]);

    fn receive(&self, from: usize, bytes: &mut [u8]);
}
