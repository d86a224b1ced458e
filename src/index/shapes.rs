//! Counting and ranking the shapes inside an arena.
//!
//! Shapes are ordered by their first row, then their second, and so on. So the narrower shapes come first, with the
//! ranks that they have on their own, and shapes that share their top rows are consecutive.
//!
//! A **box** of some rows and some width is here the arena's last so many rows, cut off at that width.

use crate::game::Arena;

/// How many shapes fit in each box of an arena.
#[derive(Clone, Debug)]
pub struct Shapes {
    /// By rows, and then by width plus one, after a 0. In a rectangle, it is `binomial(rows + width, rows)`.
    counts: Vec<u64>,
    stride: usize,
    rows: u32,
    /// By rows, the length of the top one of that many last rows. With none, it is the arena's width.
    longest: Vec<u32>,
    /// By width, how many rows are no longer than that.
    short_rows: Vec<u32>,
}

impl Shapes {
    pub fn of(arena: Arena) -> Self {
        Self::inside(arena.cols(), arena.row_lengths().collect())
    }

    /// The shapes of a rectangle, which may have no rows.
    #[cfg(test)]
    pub fn new(rows: u32, cols: u32) -> Self {
        Self::inside(cols, vec![cols; rows as usize])
    }

    /// Counts that pass `u64::MAX` stay there.
    fn inside(cols: u32, mut longest: Vec<u32>) -> Self {
        let (rows, stride) = (longest.len() as u32, cols as usize + 2);
        longest.push(cols);
        longest.reverse();
        let mut counts = vec![1u64; longest.len() * stride];
        for at in 0..counts.len() {
            if at % stride == 0 {
                counts[at] = 0;
            } else if at > stride {
                let is_inside = at % stride <= longest[at / stride] as usize + 1;
                counts[at] = counts[at - 1].saturating_add(if is_inside { counts[at - stride] } else { 0 });
            }
        }
        let short_rows =
            (0..=cols).map(|width| longest[1..].partition_point(|&length| length <= width) as u32).collect();
        Self { counts, stride, rows, longest, short_rows }
    }

    /// The length of the top one of the arena's last `rows` rows. No box of that many rows is wider.
    #[inline(always)]
    pub fn longest(&self, rows: u32) -> u32 {
        self.longest[rows as usize]
    }

    /// The length of a row, counted from the top. Past the last, it is the arena's width.
    #[inline(always)]
    pub fn row_length(&self, row: u32) -> u32 {
        self.longest(self.rows - row)
    }

    /// How many of the last rows end at or before this width.
    #[inline(always)]
    pub fn short_rows(&self, width: u32) -> u32 {
        self.short_rows[width as usize]
    }

    /// The cells of a box.
    pub fn cells_in(&self, rows: u32, width: u32) -> u32 {
        self.longest[1..=rows as usize].iter().map(|&length| length.min(width)).sum()
    }

    /// The cells of the whole arena.
    pub fn cells(&self) -> u32 {
        self.cells_in(self.rows, self.cols())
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
    /// They never decrease, so one can be more than its row's length.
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

    /// The rank of the transpose of a shape, which must fit the arena.
    pub fn rank_transposed(&self, lengths: &[u32]) -> u64 {
        let mut height = lengths.len();
        let heights = (0..lengths.first().copied().unwrap_or(0)).map(|col| {
            while lengths[height - 1] <= col {
                height -= 1;
            }
            height as u32
        });
        self.rank(self.rows, heights)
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
        for (arena, count) in
            [("1x1", 2), ("1x9", 10), ("4x4", 70), ("3x8", 165), ("6x5", 462), ("4,3,2,1", 42), ("9,1^5", 55)]
        {
            let arena: Arena = arena.parse().unwrap();
            let (shapes, rows) = (Shapes::of(arena), arena.rows());
            assert_eq!(shapes.count(rows, arena.cols()), count);
            let all: Vec<Vec<u32>> = (0..count).map(|rank| shapes.unrank(rows, rank).collect()).collect();
            assert!(all.is_sorted_by(|a, b| a < b));
            for (rank, lengths) in (0..).zip(&all) {
                assert!(
                    lengths.is_sorted_by(|a, b| a >= b)
                        && arena.row_lengths().zip(lengths).all(|(most, &own)| own <= most)
                );
                assert_eq!(shapes.rank(rows, lengths.iter().copied()), rank);
            }
        }
    }
}
