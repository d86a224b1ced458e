//! Counting each tail's winning bites. A count goes down from `UNMARKED`, so that an unmarked tail has none.

use std::convert::Infallible;

use super::cpu::vectorised;
use super::geometry::Geometry;
use super::lists::Mark;
use super::value::Value;
use super::vector::{LANES, Vector};
use super::walk::{TailBox, TailKernel, walk};
use crate::game::Bite;

/// The mark of a P-position that counts as one winning bite for each of its parents.
#[derive(Clone, Copy)]
pub struct WinningBite;

impl WinningBite {
    /// Enough marks for the P-positions of any piece. They take no memory.
    pub const ALL: &[Self] = &[Self; u32::MAX as usize];
}

impl Mark for WinningBite {
    type Value = u8;

    #[inline(always)]
    fn apply(self, _vector: impl Vector, parent: &mut u8) {
        *parent = parent.wrapping_sub(1);
    }
}

/// The number of winning bites that a value has counted.
#[inline(always)]
pub fn winning_bites(value: u8) -> u32 {
    (!value).into()
}

pub struct CountWins<'a> {
    /// The ranks of the piece's P-positions.
    pub losses: &'a [u32],
    /// How many of them have been counted.
    pub finished: usize,
}

impl TailKernel for CountWins<'_> {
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

    #[inline(always)]
    fn in_leaf(
        &mut self,
        vector: impl Vector,
        geometry: &Geometry,
        values: &mut [u8],
        tails: TailBox,
    ) -> Result<(), Infallible> {
        let ((leaf, len), start) = (geometry.leaf(tails.rows, tails.width), tails.start);
        // The last vector can reach into the next block, which is put back afterwards.
        let after: [u8; LANES] = *values[start + len..].first_chunk().expect("the grid is padded");
        let vectors = values[start..][..len.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0;
        let upcoming = &self.losses[self.finished..];
        let inside = &upcoming[..upcoming.iter().take_while(|&&rank| (rank as usize) < start + len).count()];
        for &rank in inside {
            let rank = rank as usize - start;
            vector.count_chosen(&mut vectors[rank / LANES..], &leaf.parents[rank].0[rank / LANES..]);
        }
        values[start + len..][..LANES].copy_from_slice(&after);
        // A leaf lists each shape among its own parents, so every P-position has just counted itself.
        for &rank in inside {
            values[rank as usize] = u8::UNMARKED;
        }
        self.finished += inside.len();
        Ok(())
    }

    #[inline(always)]
    fn passed(&self) -> &[u32] {
        &self.losses[..self.finished]
    }

    #[inline(always)]
    fn next_loss(&self) -> Option<u32> {
        self.losses.get(self.finished).copied()
    }

    #[inline(always)]
    fn win(&self, _bite: Bite, _index: usize) -> u8 {
        u8::UNMARKED - 1
    }

    #[inline(always)]
    fn combine(own: u8, other: u8) -> u8 {
        own.wrapping_add(other).wrapping_add(1)
    }
}
