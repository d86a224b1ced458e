//! Stepping through shapes in rank order.

use super::Shapes;

/// A shape that can step on to the next rank.
pub struct Odometer<'a> {
    shapes: &'a Shapes,
    /// With the empty rows.
    lengths: Vec<u32>,
    height: usize,
    cells: u32,
}

impl<'a> Odometer<'a> {
    pub fn new(shapes: &'a Shapes, rank: u64) -> Self {
        let lengths = Vec::from_iter(shapes.unrank(shapes.rows(), rank));
        Self { shapes, height: lengths.partition_point(|&length| length > 0), cells: lengths.iter().sum(), lengths }
    }

    /// The row lengths, with no empty row.
    #[inline]
    pub fn rows(&self) -> &[u32] {
        &self.lengths[..self.height]
    }

    #[inline]
    pub fn cells(&self) -> u32 {
        self.cells
    }

    #[inline]
    pub fn step(&mut self) {
        let mut row = self.height.min(self.lengths.len() - 1);
        while row > 0 && self.lengths[row] == self.lengths[row - 1].min(self.shapes.row_length(row as u32)) {
            self.cells -= std::mem::take(&mut self.lengths[row]);
            row -= 1;
        }
        self.lengths[row] += 1;
        (self.height, self.cells) = (row + 1, self.cells + 1);
    }
}
