//! Sweep 1 inside a chunk: which tails are P, once the bites in the head have left their marks.

use std::convert::Infallible;

use super::cpu::vectorised;
use super::geometry::Geometry;
use super::leaves::LEAF_VECTORS;
use super::vector::{LANES, Vector};
use super::walk::{TailBox, TailKernel, walk};
use crate::game::Bite;

pub struct FindLosses<'a> {
    /// The ranks of the P-positions are added here, in order.
    pub losses: &'a mut Vec<u32>,
}

impl TailKernel for FindLosses<'_> {
    type Value = u8;
    type Error = Infallible;

    fn in_box(
        &mut self,
        geometry: &Geometry,
        values: &mut [u8],
        tails: TailBox,
        scratch: &mut [u8],
    ) -> Result<(), Infallible> {
        vectorised!(geometry.cpu, |vector| walk(self, vector, geometry, values, tails, scratch))
    }

    /// The first unmarked tail is P, and marks its parents. That is repeated until no tail is left.
    #[inline(always)]
    fn in_leaf(
        &mut self,
        vector: impl Vector,
        geometry: &Geometry,
        values: &mut [u8],
        tails: TailBox,
    ) -> Result<(), Infallible> {
        let (leaf, len) = geometry.leaf(tails.rows, tails.width);
        let mut unmarked = [0; LEAF_VECTORS];
        let values = values[tails.start..][..len.next_multiple_of(LANES)].as_chunks().0;
        for (bits, values) in unmarked.iter_mut().zip(values) {
            *bits = vector.unmarked(values);
        }
        loop {
            let word = vector.first_nonzero(&unmarked);
            let rank = word * LANES + unmarked[word % LEAF_VECTORS].trailing_zeros() as usize;
            if rank >= len {
                return Ok(());
            }
            self.losses.push((tails.start + rank) as u32);
            for (bits, parents) in unmarked.iter_mut().zip(&leaf.parents[rank].0) {
                *bits &= !parents;
            }
        }
    }

    #[inline(always)]
    fn passed(&self) -> &[u32] {
        self.losses
    }

    #[inline(always)]
    fn win(&self, _bite: Bite, _index: usize) -> u8 {
        0
    }
}
