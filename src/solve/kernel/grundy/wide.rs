//! Sets of values of any size, as many words each as their positions' cells can need.
//!
//! The same word of every set lies in one plane, since neighbours often have near values.

use super::{GrundyValues, HeadBite, Sets, Tails};
use crate::solve::kernel::cpu::{Cpu, vectorised};

/// The words in a set for positions of up to this many cells.
pub fn words_for(cells: u32) -> usize {
    cells as usize / 64 + 1
}

pub struct Wide<'a> {
    cpu: Cpu,
    words: &'a mut [u64],
    plane_len: usize,
    /// The values so far in a row that is being solved.
    seen: Vec<u64>,
    /// By rank.
    values: &'a mut [u16],
}

impl<'a> Wide<'a> {
    pub fn new(cpu: Cpu, space: &'a mut [u64], sets: usize, cells: u32, values: &'a mut [u16]) -> Self {
        let words = words_for(cells);
        Self { cpu, words: &mut space[..sets * words], plane_len: sets, seen: vec![0; words], values }
    }
}

/// Adds a value to each set from `at` on. A value past the last plane is that of a full set, and joins none.
#[inline(always)]
fn add_each(words: &mut [u64], plane_len: usize, at: usize, values: &[impl Copy + Into<usize>]) {
    for (at, &value) in (at..).zip(values) {
        if let Some(word) = words.get_mut(value.into() / 64 * plane_len + at) {
            *word |= 1 << (value.into() % 64);
        }
    }
}

impl Sets for Wide<'_> {
    fn reset(&mut self, at: usize, is_full: bool) {
        self.words.chunks_mut(self.plane_len).for_each(|plane| plane[at] = if is_full { u64::MAX } else { 0 });
    }

    fn copy(&mut self, from: usize, to: usize, len: usize) {
        self.words.chunks_mut(self.plane_len).for_each(|plane| plane.copy_within(from..from + len, to));
    }

    fn unite(&mut self, from: usize, to: usize, len: usize) {
        let planes = self.words.chunks_mut(self.plane_len);
        vectorised!(self.cpu, |_vector| for plane in planes {
            let (words, others) = plane.split_at_mut(from);
            for (word, other) in words[to..][..len].iter_mut().zip(others) {
                *word |= *other;
            }
        });
    }

    fn add_solved(&mut self, from: usize, to: usize, len: usize) {
        add_each(self.words, self.plane_len, to, &self.values[from..][..len]);
    }

    fn add_bites(&mut self, len: usize, bites: &[HeadBite]) {
        vectorised!(self.cpu, |_vector| for bite in bites {
            match bite.left {
                GrundyValues::Narrow(values) => add_each(self.words, self.plane_len, 0, &values[..len]),
                GrundyValues::Wide(values) => add_each(self.words, self.plane_len, 0, &values[..len]),
            }
        });
    }

    /// In one row, each shape is a child of all that follow it.
    fn solve_leaf(&mut self, at: usize, tails: Tails) -> bool {
        if tails.rows > 1 && tails.width > 0 {
            return false;
        }
        self.seen.fill(0);
        for (at, value) in (at..).zip(&mut self.values[at..][..=(tails.rows * tails.width) as usize]) {
            let words = self.words[at..].iter().step_by(self.plane_len).zip(&self.seen).map(|(own, seen)| own | seen);
            let open = words.enumerate().find(|&(_, word)| word != u64::MAX);
            *value = open.map_or(u16::MAX, |(index, word)| (64 * index + word.trailing_ones() as usize) as u16);
            if let Some(word) = self.seen.get_mut(usize::from(*value) / 64) {
                *word |= 1 << (*value % 64);
            }
        }
        true
    }
}
