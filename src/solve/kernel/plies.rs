//! Sweep 2 inside a piece: every tail's plies, once the bites in the head have been taken into account.

use super::cpu::vectorised;
use super::geometry::Geometry;
use super::value::Value;
use super::vector::{LANES, Vector};
use super::walk::{TailBox, TailKernel, walk};
use crate::game::Bite;

/// Why a piece's P-positions could not be given their plies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PliesError {
    /// A game is too long for the type of the values.
    Overflow,
    /// A P-position has a winning bite, or an N-position has none: sweep 1's results are damaged.
    Contradiction,
}

/// Turns each N-position's value into its fastest win. The value that a P-position ends with is never read.
pub struct FindPlies<'a, V> {
    /// The ranks of the piece's P-positions.
    pub losses: &'a [u32],
    /// Each P-position's longest defence so far.
    pub maxima: &'a mut [V],
    /// Is given each P-position's number of cells.
    pub cells: &'a mut [u16],
    /// How many of the maxima are final.
    pub finished: usize,
    /// No value may reach this, which is less than `V::UNMARKED`.
    pub limit: V,
}

impl<V: Value> TailKernel for FindPlies<'_, V> {
    type Value = V;
    type Error = PliesError;
    const FINDS_DEFENCES: bool = true;

    fn in_box(
        &mut self,
        geometry: &Geometry,
        values: &mut [V],
        tails: TailBox,
        scratch: &mut [V],
    ) -> Result<(), PliesError> {
        vectorised!(geometry.cpu, |vector| walk(self, vector, geometry, values, tails, scratch))
    }

    /// Each P-position takes in its children, which makes its value final, and then marks its parents.
    #[inline(always)]
    fn in_leaf(
        &mut self,
        vector: impl Vector,
        geometry: &Geometry,
        values: &mut [V],
        tails: TailBox,
    ) -> Result<(), PliesError> {
        let ((leaf, len), start) = (geometry.leaf(tails.rows, tails.width), tails.start);
        // The last vector can reach into the next block, which is put back afterwards.
        let after: [V; LANES] = *values[start + len..].first_chunk().expect("the grid is padded");
        let vectors = values[start..][..len.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0;
        for (&rank, longest) in self.losses[self.finished..].iter().zip(&mut self.maxima[self.finished..]) {
            let rank = rank as usize - start;
            if rank >= len {
                break;
            }
            let (children, parents) = (&leaf.children[rank].0[..=rank / LANES], &leaf.parents[rank].0[rank / LANES..]);
            let best = V::largest_chosen(vector, vectors, children).max(*longest);
            if best == V::UNMARKED || vectors[rank / LANES][rank % LANES] != V::UNMARKED {
                return Err(PliesError::Contradiction);
            } else if best >= self.limit {
                return Err(PliesError::Overflow);
            }
            *longest = best;
            V::lower_chosen(vector, &mut vectors[rank / LANES..], parents, V::truncated(best.into() + 1));
            self.cells[self.finished] = tails.cells as u16 + leaf.cells[rank];
            self.finished += 1;
        }
        values[start + len..][..LANES].copy_from_slice(&after);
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
    fn win(&self, _bite: Bite, index: usize) -> V {
        V::truncated(self.maxima[index].into() + 1)
    }

    #[inline(always)]
    fn upcoming(&mut self) -> (&[u32], &mut [V]) {
        (&self.losses[self.finished..], &mut self.maxima[self.finished..])
    }
}
