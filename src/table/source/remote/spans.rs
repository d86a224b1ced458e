//! Long stretches of a remote file, kept so that the reads within them need no request.

use std::collections::VecDeque;
use std::ops::Range;

/// The most bytes that are kept of one file.
pub const MAX_KEPT_BYTES: u64 = 16 << 20;

/// Some consecutive bytes of a file.
pub struct Span {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl Span {
    /// The bytes in this range of the file, if the span has them all.
    pub fn get(&self, range: &Range<u64>) -> Option<&[u8]> {
        let index = |offset: u64| usize::try_from(offset.checked_sub(self.offset)?).ok();
        self.bytes.get(index(range.start)?..index(range.end)?)
    }
}

/// The spans, the most recently used first.
#[derive(Default)]
pub struct RecentSpans(VecDeque<Span>);

impl RecentSpans {
    pub fn get(&mut self, range: &Range<u64>) -> Option<&[u8]> {
        let index = self.0.iter().position(|span| span.get(range).is_some())?;
        let span = self.0.remove(index)?;
        self.0.push_front(span);
        self.0[0].get(range)
    }

    /// Adds a span, and drops those used longest ago to make room.
    pub fn insert(&mut self, span: Span) {
        self.0.push_front(span);
        let mut total = 0;
        self.0.retain(|span| {
            total += span.bytes.len() as u64;
            total <= MAX_KEPT_BYTES
        });
    }
}
