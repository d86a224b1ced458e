//! What the cache keeps about one chunk.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::slab::Buffer;
use crate::index::Reach;
use crate::solve::kernel::Losses;

/// A value for each P-position of a chunk. An empty buffer stands for all zeros.
#[derive(Default)]
pub struct Values {
    pub buffer: Buffer,
    /// Whether the chunk's values, final or not, have changed since they were last written to the disk.
    pub is_unsaved: bool,
}

/// A chunk that is in memory.
pub struct Resident {
    /// What sweep 1 has found in it, as its payload lays that out.
    pub findings: Buffer,
    /// The longest defences of its P-positions so far.
    maxima: Mutex<Values>,
    /// Where the maxima move once they are final, so that reading them takes no lock.
    finals: OnceLock<Buffer>,
}

impl Resident {
    pub fn new(findings: Buffer) -> Box<Self> {
        Box::new(Self { findings, maxima: Mutex::default(), finals: OnceLock::new() })
    }

    #[inline]
    pub fn losses(&self) -> Losses<'_> {
        Losses::in_words(self.findings.get())
    }

    #[inline]
    pub fn finals(&self) -> Option<&Buffer> {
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
        self.finals.get_or_init(|| std::mem::take(&mut maxima.buffer));
    }

    pub fn drop_values(&mut self) {
        (self.maxima, self.finals) = Default::default();
    }
}

pub struct Slot {
    pub resident: OnceLock<Box<Resident>>,
    /// The size of its findings, once sweep 1 has finished the chunk.
    pub units: u32,
    /// The cache's clock when a batch last needed the chunk, or 0 if it has never been counted as in memory.
    pub last_used: u32,
    /// The ordinal at which the sweep needs it next. It is out of date once the sweep has passed that.
    pub next_use: Option<NonZeroU32>,
    pub offers: Offers,
}

/// How far sweep 2 has come with a chunk.
#[derive(Clone, Copy)]
pub struct Offers {
    /// The parents that it offers its values to.
    pub made: Reach,
    /// Whether an earlier run made those offers. Its pieces may have been smaller, with more cells in their heads.
    pub are_earlier: bool,
    /// Whether its values on the disk are final.
    pub is_finished: bool,
}

impl Offers {
    pub const NONE_YET: Self = Self { made: Reach::ALL, are_earlier: false, is_finished: false };
}

impl Slot {
    pub fn empty() -> Self {
        Self { resident: OnceLock::new(), units: 0, last_used: 0, next_use: None, offers: Offers::NONE_YET }
    }

    #[inline]
    pub fn resident(&self) -> &Resident {
        self.resident.get().expect("the batch's plan named this chunk")
    }
}
