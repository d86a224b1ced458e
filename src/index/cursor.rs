//! Unranking increasing ranks, which mostly differ only in their last rows.

use super::Shapes;

/// The last rows come from a table while they have at most this many shapes.
const TABLED: u64 = 4096;

/// A row is copied from the table with this many others, which keeps the copy's length fixed.
const COPIED: usize = 8;

/// The row lengths of the first shapes with each number of rows up to [`COPIED`].
#[derive(Clone, Debug)]
pub struct LastRows(Vec<Vec<[u16; COPIED]>>);

impl LastRows {
    pub fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        let mut tables = vec![vec![[0; COPIED]]];
        for rows in 1..=rows.min(COPIED as u32) {
            let (shorter, mut table) = (&tables[rows as usize - 1], Vec::new());
            for top in (0..=cols).take_while(|&top| shapes.count(rows, top) <= TABLED) {
                let below = &shorter[..shapes.count(rows - 1, top) as usize];
                table.extend(
                    below.iter().map(|below| std::array::from_fn(|i| if i == 0 { top as u16 } else { below[i - 1] })),
                );
            }
            tables.push(table);
        }
        Self(tables)
    }
}

/// The row lengths of one shape after another.
pub struct Cursor<'a> {
    shapes: &'a Shapes,
    last_rows: &'a LastRows,
    lengths: Vec<u32>,
    rows: usize,
    /// For each of the top rows that are settled, the ranks of the shapes that share it and those above.
    settled: Vec<(u64, u64)>,
}

impl<'a> Cursor<'a> {
    /// A cursor over the shapes with up to `rows` rows.
    pub fn new(shapes: &'a Shapes, last_rows: &'a LastRows, rows: u32) -> Self {
        Self { shapes, last_rows, lengths: vec![0; rows as usize + COPIED], rows: rows as usize, settled: Vec::new() }
    }

    /// The shape's row lengths, without the empty ones. It is fast if `rank` is near the one before.
    #[inline]
    pub fn seek(&mut self, rank: u64) -> &[u32] {
        while self.settled.pop_if(|&mut (start, end)| rank < start || rank >= end).is_some() {}
        loop {
            let (row, start) = (self.settled.len(), self.settled.last().map_or(0, |ranks| ranks.0));
            let left = self.rows - row;
            if let Some(last) = self.last_rows.0.get(left).and_then(|table| table.get((rank - start) as usize)) {
                self.lengths[row..][..COPIED].copy_from_slice(&last.map(u32::from));
                let height = match last.iter().filter(|&&length| length > 0).count() {
                    0 => self.lengths[..row].partition_point(|&length| length > 0),
                    filled => row + filled,
                };
                return &self.lengths[..height];
            }
            let narrower = self.shapes.narrower(left as u32);
            let length = narrower.partition_point(|&count| count <= rank - start) - 1;
            self.lengths[row] = length as u32;
            self.settled.push((start + narrower[length], start + narrower[length + 1]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_agrees_with_unranking_in_any_order() {
        let mut random = fastrand::Rng::with_seed(2);
        for (rows, cols) in [(1, 5), (3, 200), (14, 14), (20, 3)] {
            let shapes = Shapes::new(rows, cols);
            let last_rows = LastRows::new(&shapes, rows, cols);
            let (mut cursor, count) = (Cursor::new(&shapes, &last_rows, rows), shapes.count(rows, cols));
            let mut rank = 0;
            for _ in 0..5000 {
                let expected: Vec<u32> = shapes.unrank(rows, rank).filter(|&length| length > 0).collect();
                assert_eq!(cursor.seek(rank), expected);
                rank = (rank + random.u64(..if rank % 50 == 0 { count } else { 300 })) % count;
            }
        }
    }
}
