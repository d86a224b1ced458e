//! What all workers share, and never change.

use super::{Cpu, Leaves, grid_space};
use crate::index::Cut;

pub struct Geometry<'a> {
    pub cut: &'a Cut,
    pub cpu: Cpu,
    pub leaves: Leaves,
}

impl<'a> Geometry<'a> {
    pub fn new(cut: &'a Cut, cpu: Cpu) -> Self {
        Self { cut, cpu, leaves: Leaves::new(&cut.shapes, cut.rows(), cut.cols()) }
    }
}

/// The space for the largest chunk, and for one grid at each of its rows.
pub fn spaces(cut: &Cut) -> (usize, usize) {
    (0..=cut.rows()).fold((0, 0), |(chunk, rows), depth| {
        let space = |rows| grid_space(cut.shapes.count(rows, cut.step(depth)));
        (space(cut.rows() - depth).max(chunk), (0..cut.rows() - depth).map(space).sum::<usize>().max(rows))
    })
}

/// The most cells that a worker holds.
pub fn scratch_cells(cut: &Cut) -> u64 {
    let (chunk, rows) = spaces(cut);
    (chunk + chunk.max(2 * rows)) as u64
}
