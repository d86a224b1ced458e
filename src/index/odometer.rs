//! Stepping through shapes in rank order.

/// A shape that can step on to the next rank.
pub struct Odometer {
    /// With the empty rows.
    lengths: Vec<u32>,
    height: usize,
    cells: u32,
}

impl Odometer {
    /// Starts at these row lengths, which are as many as the box has rows.
    pub fn new(lengths: Vec<u32>) -> Self {
        Self { height: lengths.partition_point(|&length| length > 0), cells: lengths.iter().sum(), lengths }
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
        while row > 0 && self.lengths[row] == self.lengths[row - 1] {
            self.cells -= std::mem::take(&mut self.lengths[row]);
            row -= 1;
        }
        self.lengths[row] += 1;
        (self.height, self.cells) = (row + 1, self.cells + 1);
    }
}
