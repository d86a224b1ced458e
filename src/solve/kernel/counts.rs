//! Counting inside a chunk: each tail's winning bites, and how many tails have each value.

use super::cpu::{Cpu, vectorised};
use super::grid::{Grid, grid_space};
use super::half::Half;
use super::leaves::Leaves;
use super::lists::Tally;
use super::vector::{LANES, Vector};
use crate::index::Shapes;

/// A P-position that counts as one winning bite. Cells count down, so that an unmarked one is none.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Counted;

impl Tally for Counted {
    type Cell = u8;

    fn of_words(_words: &[u32]) -> &[Self] {
        &[Self; u32::MAX as usize]
    }

    #[inline(always)]
    fn credit(self, _vector: impl Vector, parent: &mut u8) {
        *parent = parent.wrapping_sub(1);
    }
}

/// The number of winning bites that a cell has counted.
#[inline(always)]
pub fn counted(cell: u8) -> u32 {
    (!cell).into()
}

pub struct CountWins<'a> {
    pub cpu: Cpu,
    pub shapes: &'a Shapes,
    pub leaves: &'a Leaves,
    pub cells: &'a mut [u8],
    /// The P-positions that are still to come.
    pub losses: &'a [u32],
}

impl CountWins<'_> {
    /// Adds the bites in the box of tails that starts at rank `start`, one length of its top row at a time.
    pub fn in_box(&mut self, start: usize, rows: u32, width: u32, space: &mut [u8]) {
        vectorised!(self.cpu, |vector| {
            let (shapes, leaf_width) = (self.shapes, self.leaves.with_rows(rows).width);
            let mut unmarked = self.losses;
            self.in_leaf(vector, start, rows, width.min(leaf_width));
            if width <= leaf_width {
                return;
            }
            let (own, space) = space.split_at_mut(grid_space(shapes.count(rows - 1, width)));
            let mut wins = Grid::new(own, rows - 1, u8::UNMARKED);
            let starts = |length: u32| start + shapes.narrower(rows)[length as usize] as usize;
            for length in 1..=width {
                let (shorter, block) = (starts(length - 1), starts(length));
                while let Some((&rank, rest)) = unmarked.split_first().filter(|&(&rank, _)| (rank as usize) < block) {
                    Counted.credit(vector, &mut wins.cells_mut()[rank as usize - shorter]);
                    unmarked = rest;
                }
                wins.widen(shapes);
                if length > leaf_width {
                    wins.lay_over(shapes, &mut self.cells[block..], |a, b| a.wrapping_add(b).wrapping_add(1));
                    if length <= self.leaves.with_rows(rows - 1).width {
                        self.in_leaf(vector, block, rows - 1, length);
                    } else {
                        self.in_box(block, rows - 1, length, space);
                    }
                }
            }
        })
    }

    #[inline(always)]
    fn in_leaf(&mut self, vector: impl Vector, start: usize, rows: u32, width: u32) {
        let (leaf, len) = (self.leaves.with_rows(rows), self.shapes.count(rows, width) as usize);
        // The last vector can reach into the next block.
        let after: [u8; LANES] = *self.cells[start + len..].first_chunk().expect("the grid is padded");
        let cells = self.cells[start..][..len.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0;
        let inside = self.losses.iter().take_while(|&&rank| (rank as usize) < start + len).count();
        for &rank in &self.losses[..inside] {
            let rank = rank as usize - start;
            vector.count_chosen(&mut cells[rank / LANES..], &leaf.parents[rank].0[rank / LANES..]);
        }
        self.cells[start + len..][..LANES].copy_from_slice(&after);
        // Each is among its own parents.
        for &rank in &self.losses[..inside] {
            self.cells[rank as usize] = u8::UNMARKED;
        }
        self.losses = &self.losses[inside..];
    }
}

/// Adds to `totals[n]` the cells that have counted `n`, and gives the largest count.
pub fn tally_counts(cpu: Cpu, cells: &[u8], totals: &mut [u64; 256]) -> u32 {
    vectorised!(cpu, |vector| {
        let ((vectors, last), mut most) = (cells.as_chunks::<LANES>(), 0);
        // Counts are small, so a pass for each is faster than a step for each cell.
        for vectors in vectors.chunks(64) {
            let (mut left, mut count) = (vectors.len() * LANES, 0u8);
            while left > 0 {
                let mut found = 0;
                for cells in vectors {
                    found += vector.unmarked(&cells.map(|cell| cell.wrapping_add(count))).count_ones() as usize;
                }
                totals[usize::from(count)] += found as u64;
                (left, most, count) = (left - found, most.max(count.into()), count.wrapping_add(1));
            }
        }
        for &cell in last {
            totals[counted(cell) as usize] += 1;
            most = most.max(counted(cell));
        }
        most
    })
}

/// How many tails have each number of cells and each value.
pub struct TallyValues<'a, H> {
    pub shapes: &'a Shapes,
    pub leaves: &'a Leaves,
    pub values: &'a [H],
    /// By cells, and then by value, which must be less than `stride`.
    pub totals: &'a mut [u64],
    pub stride: usize,
}

impl<H: Half> TallyValues<'_, H> {
    /// Adds the box of tails that starts at rank `start`, under rows that have this many cells.
    pub fn in_box(&mut self, start: usize, rows: u32, width: u32, above: u32) {
        let leaf = self.leaves.with_rows(rows);
        let len = self.shapes.count(rows, width.min(leaf.width)) as usize;
        let totals = &mut self.totals[above as usize * self.stride..];
        for (&value, &cells) in self.values[start..][..len].iter().zip(&leaf.cells) {
            totals[usize::from(cells) * self.stride + value.into() as usize] += 1;
        }
        for length in leaf.width + 1..=width {
            let block = start + self.shapes.narrower(rows)[length as usize] as usize;
            self.in_box(block, rows - 1, length, above + length);
        }
    }
}

/// The largest value, or 0.
pub fn largest<H: Half>(cpu: Cpu, values: &[H]) -> u32 {
    vectorised!(cpu, |_vector| {
        let mut largest = H::zeroed();
        for &value in values {
            largest = largest.max(value);
        }
        largest.into()
    })
}
