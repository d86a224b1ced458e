//! What the cache keeps about one chunk.

use std::sync::{Mutex, MutexGuard, OnceLock};

use super::slab::Piece;
use crate::index::Reach;
use crate::solve::chunks::plan::sweep::Findings;
use crate::solve::kernel::Losses;

/// A value for each P-position of a chunk. An empty piece stands for all zeros.
#[derive(Default)]
pub struct Values {
    pub piece: Piece,
    /// Whether the chunk's values, final or not, have changed since they were last written to the disk.
    pub is_unsaved: bool,
}

/// A chunk that is in memory.
pub struct Resident {
    /// Its list of P-positions, or the length of its Grundy values and then those.
    losses: Piece,
    /// The longest defences of its P-positions so far.
    maxima: Mutex<Values>,
    /// Where the maxima move once they are final, so that reading them takes no lock.
    finals: OnceLock<Piece>,
}

/// Makes a piece that of this many bytes of Grundy values, and gives their place.
pub fn grundy_space(piece: &mut Piece, len: usize) -> &mut [u8] {
    piece.get_mut()[0] = len as u32;
    &mut piece.get_mut()[size_of::<u32>()..][..len]
}

impl Resident {
    pub fn new(losses: Piece) -> Box<Self> {
        Box::new(Self { losses, maxima: Mutex::default(), finals: OnceLock::new() })
    }

    #[inline]
    pub fn losses(&self) -> Losses<'_> {
        Losses::in_words(self.losses_words())
    }

    #[inline]
    pub fn losses_words(&self) -> &[u32] {
        self.losses.get()
    }

    #[inline]
    pub fn grundy_bytes(&self) -> &[u8] {
        &self.losses.get()[size_of::<u32>()..][..self.losses_words()[0] as usize]
    }

    pub fn count(&self, findings: Findings) -> usize {
        match findings {
            Findings::Losses { .. } => self.losses().len(),
            Findings::Grundy { .. } => self.grundy_bytes().len(),
        }
    }

    #[inline]
    pub fn finals(&self) -> Option<&Piece> {
        self.finals.get()
    }

    pub fn lock_maxima(&self) -> MutexGuard<'_, Values> {
        self.maxima.lock().expect("no thread panicked")
    }

    pub fn try_lock_maxima(&self) -> Option<MutexGuard<'_, Values>> {
        self.maxima.try_lock().ok()
    }

    /// Declares the maxima final, given their lock.
    pub fn finish(&self, maxima: &mut Values) {
        self.finals.get_or_init(|| std::mem::take(&mut maxima.piece));
    }

    pub fn drop_values(&mut self) {
        (self.maxima, self.finals) = Default::default();
    }
}

pub struct Slot {
    pub resident: OnceLock<Box<Resident>>,
    /// The count of its findings, once sweep 1 has finished the chunk.
    pub count: u32,
    /// The cache's clock when a batch last needed the chunk, or 0 if it has never been counted as in memory.
    pub last_used: u32,
    pub offers: Offers,
}

/// How far sweep 2 has come with a chunk.
#[derive(Clone, Copy)]
pub struct Offers {
    /// The parents that it offers its values to.
    pub made: Reach,
    /// The children whose offers it has been given, even if their own reach was shorter.
    pub caught_up: Reach,
    /// Whether its values on the disk are final.
    pub is_finished: bool,
}

impl Offers {
    pub const NONE_YET: Self = Self { made: Reach::ALL, caught_up: Reach(0), is_finished: false };
}

impl Slot {
    pub fn empty() -> Self {
        Self { resident: OnceLock::new(), count: 0, last_used: 0, offers: Offers::NONE_YET }
    }

    #[inline]
    pub fn resident(&self) -> &Resident {
        self.resident.get().expect("the batch's plan named this chunk")
    }
}
