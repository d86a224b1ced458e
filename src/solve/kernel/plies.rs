//! Sweep 2 inside a chunk: every tail's plies, once bites in the head have been taken into account.

use super::cpu::{Cpu, vectorised};
use super::grid::{Grid, grid_space};
use super::half::Half;
use super::leaves::Leaves;
use super::lists::raise_few;
use super::vector::{LANES, Vector};
use crate::index::Shapes;

/// Why a chunk's P-positions could not be given their plies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmeasured {
    /// A game is longer than the limit.
    TooLong,
    /// A P-position has a winning bite, or an N-position has none: sweep 1's results are damaged.
    Contradiction,
}

pub struct MeasureLosses<'a, H> {
    pub cpu: Cpu,
    pub shapes: &'a Shapes,
    pub leaves: &'a Leaves,
    /// Each N-position's fastest win so far. What a P-position's cell ends with is never read.
    pub cells: &'a mut [H],
    pub losses: &'a [u32],
    /// Each P-position's longest defence so far.
    pub maxima: &'a mut [H],
    /// How many of them are final.
    pub measured: usize,
    /// No value may reach this, which is less than `H::UNMARKED`.
    pub limit: H,
}

impl<H: Half> MeasureLosses<'_, H> {
    /// Settles the box of tails that starts at rank `start`, one length of its top row at a time.
    pub fn in_box(&mut self, start: usize, rows: u32, width: u32, space: &mut [H]) -> Result<(), Unmeasured> {
        vectorised!(self.cpu, |vector| {
            let (shapes, leaf_width) = (self.shapes, self.leaves.with_rows(rows).width);
            let mut marked = self.measured;
            self.in_leaf(vector, start, rows, width.min(leaf_width))?;
            if width <= leaf_width {
                return Ok(());
            }
            // For each shape below the top row, the fastest win and the longest defence by a bite in that row.
            let each = grid_space(shapes.count(rows - 1, width));
            let (own, space) = space.split_at_mut(2 * each);
            let (wins, defences) = own.split_at_mut(each);
            let (mut wins, mut defences) =
                (Grid::new(wins, rows - 1, H::UNMARKED), Grid::new(defences, rows - 1, H::zeroed()));
            let starts = |length: u32| start + shapes.narrower(rows)[length as usize] as usize;
            for length in 1..=width {
                let (shorter, block) = (starts(length - 1), starts(length));
                // A bite in the row can lead to at most one P-position, since it would lead from one to another.
                while marked < self.measured && (self.losses[marked] as usize) < block {
                    wins.cells_mut()[self.losses[marked] as usize - shorter] =
                        H::truncated(self.maxima[marked].into() + 1);
                    marked += 1;
                }
                defences.raise(shapes, &self.cells[shorter..], |win| win);
                wins.widen(shapes);
                defences.widen(shapes);
                if length > leaf_width {
                    wins.lay_over(shapes, &mut self.cells[block..], H::min);
                    let ahead = &self.losses[self.measured..];
                    let inside = ahead.iter().take_while(|&&rank| (rank as usize) < starts(length + 1)).count();
                    let maxima = &mut self.maxima[self.measured..][..inside];
                    raise_few(vector, defences.cells(), &ahead[..inside], block as u32, maxima);
                    if length <= self.leaves.with_rows(rows - 1).width {
                        self.in_leaf(vector, block, rows - 1, length)?;
                    } else {
                        self.in_box(block, rows - 1, length, space)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Each P-position takes in its children, which makes its value final, and credits its parents.
    #[inline(always)]
    fn in_leaf(&mut self, vector: impl Vector, start: usize, rows: u32, width: u32) -> Result<(), Unmeasured> {
        let (leaf, len) = (self.leaves.with_rows(rows), self.shapes.count(rows, width) as usize);
        // The last vector can reach into the next block.
        let after: [H; LANES] = *self.cells[start + len..].first_chunk().expect("the grid is padded");
        let cells = self.cells[start..][..len.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0;
        for (&rank, longest) in self.losses[self.measured..].iter().zip(&mut self.maxima[self.measured..]) {
            let rank = rank as usize - start;
            if rank >= len {
                break;
            }
            let (children, parents) = (&leaf.children[rank].0[..=rank / LANES], &leaf.parents[rank].0[rank / LANES..]);
            let best = H::largest_chosen(vector, cells, children).max(*longest);
            if best == H::UNMARKED || cells[rank / LANES][rank % LANES] != H::UNMARKED {
                return Err(Unmeasured::Contradiction);
            } else if best >= self.limit {
                return Err(Unmeasured::TooLong);
            }
            *longest = best;
            H::lower_chosen(vector, &mut cells[rank / LANES..], parents, H::truncated(best.into() + 1));
            self.measured += 1;
        }
        self.cells[start + len..][..LANES].copy_from_slice(&after);
        Ok(())
    }
}
