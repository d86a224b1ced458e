//! What all workers share, and never change.

use super::kernel::{Cpu, Leaves};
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
