//! What all workers share, and never change.

use super::{Cpu, Leaves, grid_space};
use crate::index::Staircase;

pub struct Geometry<'a> {
    pub staircase: &'a Staircase,
    pub cpu: Cpu,
    pub leaves: Leaves,
}

impl<'a> Geometry<'a> {
    pub fn new(staircase: &'a Staircase, cpu: Cpu) -> Self {
        Self { staircase, cpu, leaves: Leaves::new(&staircase.shapes, staircase.rows(), staircase.cols()) }
    }
}

/// The space for the largest chunk, and for one grid at each of its rows.
pub fn spaces(staircase: &Staircase) -> (usize, usize) {
    (0..=staircase.rows()).fold((0, 0), |(chunk, rows), depth| {
        let space = |rows| grid_space(staircase.shapes.count(rows, staircase.step(depth)));
        (space(staircase.rows() - depth).max(chunk), (0..staircase.rows() - depth).map(space).sum::<usize>().max(rows))
    })
}

/// The most cells that a worker holds.
pub fn scratch_cells(staircase: &Staircase) -> u64 {
    let (chunk, rows) = spaces(staircase);
    (chunk + chunk.max(2 * rows)) as u64
}
