//! The pieces of a table that the worker has supplied, and those that were asked for in vain.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

/// An offset and a length. A question asks for the same pieces each time, so they are never cut or joined.
type Piece = (u64, u64);

#[derive(Default)]
struct Pieces {
    supplied: HashMap<Piece, Vec<u8>>,
    missing: BTreeSet<Piece>,
}

pub struct Fetched {
    len: u64,
    pieces: Mutex<Pieces>,
}

impl Fetched {
    pub fn new(len: u64) -> Self {
        Self { len, pieces: Mutex::default() }
    }

    fn pieces(&self) -> MutexGuard<'_, Pieces> {
        self.pieces.lock().expect("there is one thread")
    }

    pub fn supply(&self, offset: u64, bytes: Vec<u8>) {
        self.pieces().supplied.insert((offset, bytes.len() as u64), bytes);
    }

    pub fn take_missing(&self) -> BTreeSet<Piece> {
        std::mem::take(&mut self.pieces().missing)
    }

    pub fn clear(&self) {
        self.pieces().supplied.clear();
    }

    /// Fails unless all these pieces have been supplied.
    fn require(&self, wanted: impl Iterator<Item = Piece>) -> io::Result<()> {
        let Pieces { supplied, missing } = &mut *self.pieces();
        let mut lacking = wanted.filter(|piece| !supplied.contains_key(piece)).peekable();
        if lacking.peek().is_none() {
            return Ok(());
        }
        missing.extend(lacking);
        Err(io::ErrorKind::WouldBlock.into())
    }
}

impl chompbase::ReadAt for Fetched {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len)
    }

    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let piece = (offset, bytes.len() as u64);
        self.require([piece].into_iter())?;
        bytes.copy_from_slice(&self.pieces().supplied[&piece]);
        Ok(())
    }

    /// Even a dropped file is read only between two tries of a question.
    fn is_remote(&self) -> bool {
        true
    }

    fn prefetch(&self, ranges: &[Range<u64>]) -> io::Result<()> {
        self.require(ranges.iter().map(|range| (range.start, range.end - range.start)))
    }
}
