//! Which pages of a spill file are in use, and where the next records go.
//!
//! Writes are whole pages, so that none has to read first, and none touches a page that a checkpoint relies on.

use std::ops::Range;

pub const PAGE: u64 = 4096;

/// Gaps are filled only while one page in this many is free. They are then long enough for large writes.
const PAGES_PER_FREE_PAGE: usize = 12;

#[derive(Clone, Copy, Default)]
struct Page {
    /// The current records that lie on it.
    records: u16,
    /// Whether a checkpoint relies on it.
    is_held: bool,
}

impl Page {
    fn is_free(&self) -> bool {
        self.records == 0 && !self.is_held
    }
}

#[derive(Default)]
pub struct Space {
    pages: Vec<Page>,
    free: usize,
    /// Where the search for a gap goes on from.
    cursor: usize,
}

fn pages_of(bytes: &Range<u64>) -> Range<usize> {
    if bytes.is_empty() { 0..0 } else { (bytes.start / PAGE) as usize..bytes.end.div_ceil(PAGE) as usize }
}

impl Space {
    /// As many pages, all free.
    pub fn emptied(&self) -> Self {
        Self { pages: vec![Page::default(); self.pages.len()], free: self.pages.len(), cursor: 0 }
    }

    /// Finds free pages for at least `least` bytes, and for as many as it can up to `most`.
    pub fn find(&mut self, least: u64, most: u64) -> Range<u64> {
        let [least, most] = [least, most].map(|bytes| bytes.div_ceil(PAGE) as usize);
        let gap = (self.free * PAGES_PER_FREE_PAGE > self.pages.len()).then(|| self.next_gap(least, most)).flatten();
        let pages = gap.unwrap_or(self.pages.len()..self.pages.len() + most);
        pages.start as u64 * PAGE..pages.end as u64 * PAGE
    }

    fn next_gap(&mut self, least: usize, most: usize) -> Option<Range<usize>> {
        let mut searched = 0;
        while searched < self.pages.len() {
            let start = self.cursor % self.pages.len();
            let len = self.pages[start..].iter().take(most).take_while(|page| page.is_free()).count();
            if len >= least {
                self.cursor = start;
                return Some(start..start + len);
            }
            (self.cursor, searched) = (start + len + 1, searched + len + 1);
        }
        None
    }

    /// Notes that a record lies on these bytes.
    pub fn take(&mut self, bytes: Range<u64>) {
        let pages = pages_of(&bytes);
        if pages.end > self.pages.len() {
            self.free += pages.end - self.pages.len();
            self.pages.resize(pages.end, Page::default());
        }
        for page in &mut self.pages[pages] {
            self.free -= usize::from(page.is_free());
            page.records = page.records.saturating_add(1);
        }
    }

    /// Notes that the record on these bytes is no longer current.
    pub fn release(&mut self, bytes: Range<u64>) {
        for page in &mut self.pages[pages_of(&bytes)] {
            page.records = page.records.saturating_sub(1);
            self.free += usize::from(page.is_free());
        }
    }

    /// Holds the pages of all current records. Those that were held before stay so only if `keeps_earlier`.
    pub fn hold(&mut self, keeps_earlier: bool) {
        for page in &mut self.pages {
            page.is_held = page.records > 0 || page.is_held && keeps_earlier;
        }
        self.free = self.pages.iter().filter(|page| page.is_free()).count();
    }

    /// The runs of free pages, in bytes.
    pub fn gaps(&self) -> impl Iterator<Item = Range<u64>> {
        let mut end = 0;
        self.pages.chunk_by(|a, b| a.is_free() == b.is_free()).filter_map(move |run| {
            let start = end;
            end += run.len() as u64 * PAGE;
            run[0].is_free().then_some(start..end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn space_is_used_again_but_never_under_a_current_or_held_record() {
        let (mut space, mut random) = (Space::default(), fastrand::Rng::with_seed(6));
        let (mut current, mut held): (Vec<Range<u64>>, Vec<Range<u64>>) = Default::default();
        for step in 0..5000 {
            let len = random.u64(1..5 * PAGE);
            let found = space.find(len, 3 * len);
            assert!(found.end - found.start >= len && found.start.is_multiple_of(PAGE));
            assert!(current.iter().chain(&held).all(|other| other.end <= found.start || found.end <= other.start));
            current.push(found.start..found.start + len);
            space.take(found.start..found.start + len);
            if current.len() > 50 {
                space.release(current.swap_remove(random.usize(..50)));
            }
            if step % 300 == 0 {
                space.hold(false);
                held = current.clone();
            }
        }
        assert!(space.pages.len() < 600, "100 records of 3 pages took {}", space.pages.len());
        assert_eq!(space.gaps().map(|gap| gap.end - gap.start).sum::<u64>(), space.free as u64 * PAGE);
    }
}
