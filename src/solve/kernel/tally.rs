//! Totals over a dense piece, for statistics.

use super::counts::winning_bites;
use super::cpu::{Cpu, vectorised};
use super::geometry::Geometry;
use super::value::Value;
use super::vector::{LANES, Vector};
use super::walk::TailBox;

/// Adds to `totals[n]` the tails that have `n` winning bites, and gives the largest such `n`.
pub fn tally_winning_bites(cpu: Cpu, values: &[u8], totals: &mut [u64; 256]) -> u32 {
    vectorised!(cpu, |vector| {
        let ((vectors, last), mut most) = (values.as_chunks::<LANES>(), 0);
        // Counts are small, so a pass for each count is faster than a step for each tail.
        for vectors in vectors.chunks(64) {
            let (mut left, mut count) = (vectors.len() * LANES, 0u8);
            while left > 0 {
                let mut found = 0;
                for values in vectors {
                    found += vector.unmarked(&values.map(|value| value.wrapping_add(count))).count_ones() as usize;
                }
                totals[usize::from(count)] += found as u64;
                (left, most, count) = (left - found, most.max(count.into()), count.wrapping_add(1));
            }
        }
        for &value in last {
            totals[winning_bites(value) as usize] += 1;
            most = most.max(winning_bites(value));
        }
        most
    })
}

/// Counts a piece's positions by their number of cells and their value.
pub struct TallyValues<'a, V> {
    pub geometry: &'a Geometry<'a>,
    pub values: &'a [V],
    /// By cells, and then by value, which must be less than `stride`.
    pub totals: &'a mut [u64],
    pub stride: usize,
}

impl<V: Value> TallyValues<'_, V> {
    /// Adds a box of tails.
    pub fn add(&mut self, tails @ TailBox { start, rows, width, cells: cells_above }: TailBox) {
        let (leaf, len) = self.geometry.leaf(rows, width.min(self.geometry.leaves.with_rows(rows).width));
        let totals = &mut self.totals[cells_above as usize * self.stride..];
        for (&value, &cells) in self.values[start..][..len].iter().zip(&leaf.cells) {
            totals[usize::from(cells) * self.stride + value.into() as usize] += 1;
        }
        for length in leaf.width + 1..=width {
            self.add(tails.block(&self.geometry.pieces.shapes, length));
        }
    }
}

/// The largest value, or 0.
pub fn largest<V: Value>(cpu: Cpu, values: &[V]) -> u32 {
    vectorised!(cpu, |_vector| {
        let mut largest = V::ZERO;
        for &value in values {
            largest = largest.max(value);
        }
        largest.into()
    })
}
