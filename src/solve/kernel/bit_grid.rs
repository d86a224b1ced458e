//! Sweep 1's grid, with a bit for each tail that says whether a bite in the head wins.

use super::bits::{Bits, LEAF_VECTORS};
use super::cpu::{Cpu, vectorised};
use super::lists::{Run, Targets, WINDOW, each_offset, each_run};
use super::vector::LANES;
use super::widenings::groups;
use crate::index::Shapes;

/// A bit for each shape of up to `rows` rows and `width` columns, in rank order. The bits after those mean nothing.
pub struct BitGrid<'a> {
    words: &'a mut [u64],
    rows: u32,
    width: u32,
}

/// The words that a grid of this many bits takes.
pub fn bit_grid_space(bits: u64) -> usize {
    (bits as usize + WINDOW) / LANES + 2 * LEAF_VECTORS
}

impl<'a> BitGrid<'a> {
    /// The grid of a box with no width, whose one shape is empty and unmarked.
    pub fn new(words: &'a mut [u64], rows: u32) -> Self {
        words[0] = 0;
        Self { words, rows, width: 0 }
    }

    pub fn words(&self) -> &[u64] {
        self.words
    }

    #[inline(always)]
    pub fn set(&mut self, bit: usize) {
        self.words[bit / LANES] |= 1 << (bit % LANES);
    }

    /// Copies bits to a later place, and may overwrite what follows it.
    #[inline(always)]
    fn copy(&mut self, from: usize, to: usize, len: usize) {
        let (word, kept) = (to / LANES, to % LANES);
        let first = Bits::read(self.words, from).0[0];
        self.words[word] = self.words[word] & !(u64::MAX << kept) | first << kept;
        for (step, done) in (LANES - kept..len).step_by(LEAF_VECTORS * LANES).enumerate() {
            let bits = Bits::read(self.words, from + done);
            self.words[word + 1 + step * LEAF_VECTORS..][..LEAF_VECTORS].copy_from_slice(&bits.0);
        }
    }

    /// Adds columns as [`Grid::widen_to`](super::Grid::widen_to) does.
    pub fn widen_to(&mut self, cpu: Cpu, shapes: &Shapes, width: u32) {
        vectorised!(cpu, |_vector| {
            while self.width < width {
                for (from, to, len) in groups(shapes, self.rows, self.width) {
                    self.copy(from, to, len);
                }
                self.width += 1;
            }
        })
    }

    /// Marks each tail that leads to a target.
    pub fn mark(&mut self, cpu: Cpu, bites: &[Targets<()>]) {
        vectorised!(cpu, |_vector| each_run(
            bites,
            #[inline(always)]
            |Run { base, offsets, .. }| {
                let window = self.words.get_mut(base / LANES..).filter(|_| base.is_multiple_of(LANES));
                let Some(window) = window.and_then(<[_]>::first_chunk_mut::<{ WINDOW / LANES }>) else {
                    return each_offset(offsets, |offset| self.set(base.wrapping_add(offset)));
                };
                each_offset(offsets, |offset| window[offset / LANES] |= 1 << (offset % LANES));
            }
        ))
    }
}
