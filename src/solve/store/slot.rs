//! What the cache keeps about one chunk.

use std::sync::{Mutex, MutexGuard, OnceLock};

use super::slab::Piece;
use crate::solve::kernel::Losses;

/// A value for each P-position of a chunk. An empty piece stands for all zeros.
#[derive(Default)]
pub struct Values {
    pub piece: Piece,
    /// Whether they have changed since they were last written to the disk.
    pub is_unsaved: bool,
}

#[derive(Default)]
pub struct Slot {
    /// The ranks of the chunk's P-positions, while it is in memory.
    pub losses: OnceLock<Piece>,
    /// Their longest defences so far.
    pub maxima: Mutex<Values>,
    /// Where the maxima move once they are final, so that reading them takes no lock.
    pub finals: Option<Values>,
    /// The number of P-positions, once sweep 1 has finished the chunk.
    pub count: u32,
    /// The cache's clock when a batch last needed the chunk.
    pub last_used: u32,
}

impl Slot {
    #[inline]
    pub fn losses(&self) -> Losses<'_> {
        Losses::in_words(self.losses.get().expect("the batch's plan named this chunk").get())
    }

    pub fn lock_maxima(&self) -> MutexGuard<'_, Values> {
        self.maxima.lock().expect("no thread panicked")
    }

    /// The chunk's values, whether they are final or not.
    pub fn values_mut(&mut self) -> &mut Values {
        self.finals.as_mut().unwrap_or(self.maxima.get_mut().expect("no thread panicked"))
    }
}
