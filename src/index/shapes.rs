//! Counting and ranking the shapes in a box.
//!
//! Shapes are ordered by their first row, then their second, and so on. So the shapes of a narrower
//! box come first, with the same ranks, and shapes that share their top rows are consecutive.

/// How many shapes fit in each box up to some size.
#[derive(Clone, Debug)]
pub struct Shapes {
    /// By rows, and then by width plus one: `binomial(rows + width, rows)`, after a 0.
    counts: Vec<u64>,
    stride: usize,
    rows: u32,
}

impl Shapes {
    /// Counts that pass `u64::MAX` stay there.
    pub fn new(rows: u32, cols: u32) -> Self {
        let stride = cols as usize + 2;
        let mut counts = vec![1u64; (rows as usize + 1) * stride];
        for at in 0..counts.len() {
            if at % stride == 0 {
                counts[at] = 0;
            } else if at > stride {
                counts[at] = counts[at - 1].saturating_add(counts[at - stride]);
            }
        }
        Self { counts, stride, rows }
    }

    #[inline(always)]
    pub fn rows(&self) -> u32 {
        self.rows
    }

    pub fn cols(&self) -> u32 {
        self.stride as u32 - 2
    }

    /// For each length, and one more, how many shapes of up to `rows` rows have a shorter first row.
    #[inline(always)]
    pub fn narrower(&self, rows: u32) -> &[u64] {
        &self.counts[rows as usize * self.stride..][..self.stride]
    }

    /// How many shapes fit in the box, the empty one included.
    #[inline(always)]
    pub fn count(&self, rows: u32, width: u32) -> u64 {
        self.counts[rows as usize * self.stride + width as usize + 1]
    }

    /// For each row, and one more, the widest that the box from that row down can be with at most `limit` shapes.
    pub fn steps(&self, limit: u64) -> Vec<u32> {
        let step = |rows| self.narrower(rows)[2..].partition_point(|&count| count <= limit) as u32;
        (0..=self.rows).rev().map(step).collect()
    }

    /// The rank of these row lengths among the shapes of up to `rows` rows.
    #[inline]
    pub fn rank(&self, rows: u32, lengths: impl IntoIterator<Item = u32>) -> u64 {
        let (mut rank, mut row_start) = (0, rows as usize * self.stride);
        for length in lengths.into_iter().take(rows as usize) {
            rank += self.counts[row_start + length as usize];
            row_start -= self.stride;
        }
        rank
    }

    /// Shows `visit` each bite of the shape with this rank, as its row, its column and the rank that it leaves.
    /// The lengths include the empty rows.
    #[inline]
    pub fn each_child(&self, lengths: &[u32], rank: u64, mut visit: impl FnMut(u32, u32, u64)) {
        let mut height = lengths.len();
        for col in 0..lengths.first().copied().unwrap_or(0) {
            while lengths[height - 1] <= col {
                height -= 1;
            }
            let mut child = rank;
            for row in (0..height).rev() {
                let narrower = self.narrower((lengths.len() - row) as u32);
                child -= narrower[lengths[row] as usize] - narrower[col as usize];
                visit(row as u32, col, child);
            }
        }
    }

    /// The row lengths with this rank, empty rows included.
    pub fn unrank(&self, rows: u32, mut rank: u64) -> impl Iterator<Item = u32> {
        (1..=rows).rev().map(move |rows| {
            let narrower = self.narrower(rows);
            let length = narrower.partition_point(|&count| count <= rank) - 1;
            rank -= narrower[length];
            length as u32
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_list_every_shape_once_in_order() {
        for (rows, cols, count) in [(1, 1, 2), (1, 9, 10), (4, 4, 70), (3, 8, 165), (6, 5, 462)] {
            let shapes = Shapes::new(rows, cols);
            assert_eq!(shapes.count(rows, cols), count);
            let all: Vec<Vec<u32>> = (0..count).map(|rank| shapes.unrank(rows, rank).collect()).collect();
            assert!(all.is_sorted_by(|a, b| a < b));
            for (rank, lengths) in (0..).zip(&all) {
                assert!(lengths.is_sorted_by(|a, b| a >= b) && lengths[0] <= cols);
                assert_eq!(shapes.rank(rows, lengths.iter().copied()), rank);
            }
        }
    }
}
