//! A mark for each position of a stretch of ranks, and a way for many threads to set them.
//!
//! A mark says that some bite leads to a listed P-position, and holds the fewest plies of any such.

use std::ops::Range;
use std::sync::Mutex;

use memmap2::MmapMut;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// A stretch is locked in up to this many pages.
const PAGES: usize = 1024;

/// A thread sets this many marks of a page together, which shares out the cost of its lock and of the cache's misses.
const MARKS_PER_VISIT: usize = 128;

/// The memory in which one thread collects marks.
pub const MARKER_BYTES: usize = PAGES * MARKS_PER_VISIT * size_of::<Mark>();

/// The room for one mark. Zero is no mark, and otherwise fewer plies make a larger number.
#[derive(Clone, Copy, Debug)]
pub enum Width {
    Bit = 1,
    Byte = 8,
    TwoBytes = 16,
}

impl Width {
    /// The narrowest that holds these plies, or none for `None`.
    pub fn holding(plies: Option<u32>) -> Self {
        plies.map_or(Self::Bit, |plies| if Self::Byte.holds(plies) { Self::Byte } else { Self::TwoBytes })
    }

    pub fn holds(self, plies: u32) -> bool {
        plies / 2 < self.largest()
    }

    fn largest(self) -> u32 {
        (1 << self as u32) - 1
    }

    /// The bytes for this many marks.
    pub fn bytes(self, marks: u64) -> u64 {
        marks.div_ceil(8).saturating_mul(self as u64)
    }

    #[inline(always)]
    fn read(self, bytes: &[u8], index: usize) -> u32 {
        match self {
            Self::Bit => (bytes[index / 8] >> (index % 8) & 1).into(),
            Self::Byte => bytes[index].into(),
            Self::TwoBytes => u16::from_ne_bytes(bytes.as_chunks().0[index]).into(),
        }
    }

    #[inline(always)]
    fn raise(self, bytes: &mut [u8], index: usize, value: u32) {
        let value = value.max(self.read(bytes, index));
        match self {
            Self::Bit => bytes[index / 8] |= 1 << (index % 8),
            Self::Byte => bytes[index] = value as u8,
            Self::TwoBytes => bytes.as_chunks_mut().0[index] = (value as u16).to_ne_bytes(),
        }
    }
}

pub struct Marks {
    pub ranks: Range<u64>,
    width: Width,
    bytes: MmapMut,
}

impl Marks {
    /// A stretch with nothing marked.
    pub fn new(ranks: Range<u64>, width: Width) -> Result<Self> {
        let bytes = MmapMut::map_anon(width.bytes(ranks.end - ranks.start) as usize)
            .map_err(|source| Error::Exhausted { resource: "memory", source })?;
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        Ok(Self { ranks, width, bytes })
    }

    /// The plies in the mark of a position of the stretch, if it has one. A bit counts as one ply.
    #[inline(always)]
    pub fn get(&self, rank: u64) -> Option<u32> {
        let value = self.width.read(&self.bytes, (rank - self.ranks.start) as usize);
        (value > 0).then_some(2 * (self.width.largest() - value) + 1)
    }

    /// The number of positions that have no mark.
    pub fn count_unmarked(&self) -> u64 {
        let marked = |bytes: &[u8]| -> u32 {
            match self.width {
                Width::Bit => bytes.iter().map(|byte| byte.count_ones()).sum(),
                Width::Byte => bytes.iter().map(|&byte| u32::from(byte != 0)).sum(),
                Width::TwoBytes => bytes.as_chunks().0.iter().map(|&pair| u32::from(pair != [0, 0])).sum(),
            }
        };
        self.ranks.end - self.ranks.start - self.bytes.par_chunks(1 << 20).map(marked).map(u64::from).sum::<u64>()
    }

    /// Opens the stretch to markers.
    pub fn pages(&mut self) -> Pages<'_> {
        let marks = (self.ranks.end - self.ranks.start).div_ceil(PAGES as u64).next_power_of_two().max(8);
        let pages = self.bytes.chunks_mut(self.width.bytes(marks) as usize).map(Mutex::new).collect();
        Pages { ranks: self.ranks.clone(), width: self.width, shift: marks.ilog2(), pages }
    }
}

pub struct Pages<'a> {
    pub ranks: Range<u64>,
    width: Width,
    /// A page has two to the power of this many marks.
    shift: u32,
    pages: Vec<Mutex<&'a mut [u8]>>,
}

impl Pages<'_> {
    /// The ranks of each page.
    pub fn ranges(&self) -> impl ParallelIterator<Item = Range<u64>> {
        let start =
            |page: usize| self.ranks.start + (self.ranks.end - self.ranks.start).min((page as u64) << self.shift);
        (0..self.pages.len()).into_par_iter().with_max_len(1).map(move |page| start(page)..start(page + 1))
    }
}

/// A mark that is yet to be set: its index in its page, and in the low 16 bits its value.
type Mark = u64;

/// One thread's way to set marks. They are all set once it is dropped.
pub struct Marker<'p, 'a> {
    pages: &'p Pages<'a>,
    waiting: Vec<Vec<Mark>>,
}

impl<'p, 'a> Marker<'p, 'a> {
    pub fn new(pages: &'p Pages<'a>) -> Self {
        Self { pages, waiting: vec![Vec::new(); pages.pages.len()] }
    }

    /// Marks a position of the stretch as a parent of a P-position with these plies, which the marks must hold.
    #[inline(always)]
    pub fn mark(&mut self, rank: u64, plies: u32) {
        let Pages { ranks, width, shift, .. } = self.pages;
        let (page, index) = (((rank - ranks.start) >> shift) as usize, (rank - ranks.start) & ((1 << shift) - 1));
        self.waiting[page].push(index << 16 | u64::from(width.largest() - plies / 2));
        if self.waiting[page].len() == MARKS_PER_VISIT {
            self.visit(page);
        }
    }

    #[inline(never)]
    fn visit(&mut self, page: usize) {
        let (width, bytes) = (self.pages.width, &mut **self.pages.pages[page].lock().expect("no thread panicked"));
        for mark in self.waiting[page].drain(..) {
            width.raise(bytes, (mark >> 16) as usize, (mark as u16).into());
        }
    }
}

impl Drop for Marker<'_, '_> {
    fn drop(&mut self) {
        (0..self.waiting.len()).for_each(|page| self.visit(page));
    }
}
