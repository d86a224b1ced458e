//! Turning a series of ranks into shapes of any height, or into just their numbers of cells.

use super::Shapes;

/// The most shapes that [`SmallBoxes`] holds for each number of rows.
const MAX_TABLED_SHAPES: u64 = 4096;

/// By rows and then by rank, the cells of the shapes in small boxes.
#[derive(Clone, Debug)]
pub struct SmallBoxes(Vec<Vec<u16>>);

impl SmallBoxes {
    pub fn new(shapes: &Shapes) -> Self {
        let mut tables = vec![vec![0]];
        for rows in 1..=shapes.rows() {
            let with_top = |top| {
                let below = &tables[rows as usize - 1][..shapes.count(rows - 1, top) as usize];
                below.iter().map(move |cells| cells + top as u16)
            };
            let tops = (0..=shapes.longest(rows)).take_while(|&top| shapes.count(rows, top) <= MAX_TABLED_SHAPES);
            tables.push(tops.flat_map(with_top).collect());
        }
        Self(tables)
    }
}

/// The shapes that start with some rows have the `len` ranks from `start` on.
#[derive(Clone, Copy)]
struct Prefix {
    start: u64,
    len: u64,
    cells: u32,
}

/// It keeps the top rows of each shape for the next, so it is fast if each rank is near the one before.
pub struct TallCursor<'a> {
    shapes: &'a Shapes,
    small: &'a SmallBoxes,
    /// The latest shape's prefixes of no rows, one row and so on, down to a small box.
    prefixes: Vec<Prefix>,
    lengths: Vec<u32>,
}

impl<'a> TallCursor<'a> {
    pub fn new(shapes: &'a Shapes, small: &'a SmallBoxes) -> Self {
        Self { shapes, small, prefixes: vec![Prefix { start: 0, len: u64::MAX, cells: 0 }], lengths: Vec::new() }
    }

    /// The cells of the shape with this rank.
    #[inline]
    pub fn cells(&mut self, rank: u64) -> u32 {
        while self.prefixes.pop_if(|top| rank.wrapping_sub(top.start) >= top.len).is_some() {}
        loop {
            let (depth, top) = (self.prefixes.len() - 1, self.prefixes[self.prefixes.len() - 1]);
            let (rows, rest) = (self.shapes.rows() - depth as u32, rank - top.start);
            if let Some(&cells) = usize::try_from(rest).ok().and_then(|rest| self.small.0[rows as usize].get(rest)) {
                return top.cells + u32::from(cells);
            }
            let narrower = &self.shapes.narrower(rows)[..self.shapes.longest(rows) as usize + 2];
            let length = narrower.partition_point(|&count| count <= rest) - 1;
            self.lengths.truncate(depth);
            self.lengths.push(length as u32);
            let (start, len) = (top.start + narrower[length], narrower[length + 1] - narrower[length]);
            self.prefixes.push(Prefix { start, len, cells: top.cells + length as u32 });
        }
    }

    /// The row lengths of the shape with this rank, with no empty row, and its cells.
    pub fn seek(&mut self, rank: u64) -> (&[u32], u32) {
        let (cells, depth) = (self.cells(rank), self.prefixes.len() - 1);
        let last = self.shapes.unrank(self.shapes.rows() - depth as u32, rank - self.prefixes[depth].start);
        self.lengths.truncate(depth);
        self.lengths.extend(last.take_while(|&length| length > 0));
        (&self.lengths, cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Odometer;

    #[test]
    fn a_cursor_and_an_odometer_agree_with_unranking() {
        let mut random = fastrand::Rng::with_seed(2);
        for arena in ["1x5", "300x3", "14x14", "150,150,2^148", "40,36,30,24,20,16,12,9,7,5,4,3,2,2,1^11"] {
            let shapes = Shapes::of(arena.parse().unwrap());
            let (small, count) = (SmallBoxes::new(&shapes), shapes.count(shapes.rows(), shapes.cols()));
            let (mut cursor, mut rank) = (TallCursor::new(&shapes, &small), 1);
            for _ in 0..2000 {
                let expected: Vec<u32> = shapes.unrank(shapes.rows(), rank).filter(|&length| length > 0).collect();
                let mut odometer = Odometer::new(&shapes, rank - 1);
                odometer.step();
                assert_eq!(cursor.seek(rank), (&expected[..], expected.iter().sum()));
                assert_eq!(cursor.seek(rank), (odometer.rows(), odometer.cells()));
                rank = 1 + (rank + random.u64(..if rank % 50 == 0 { count } else { 300 })) % (count - 1);
            }
        }
    }
}
