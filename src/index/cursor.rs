//! Turning a series of ranks into shapes quickly. Shapes with near ranks differ only in their last rows.

use bytemuck::{Pod, Zeroable};

use super::Shapes;

/// The most shapes that [`LastRows`] holds for each number of rows.
const MAX_TABLED_SHAPES: u64 = 4096;

/// The most rows in a shape of [`LastRows`]. This many are always copied, since a fixed length copies fastest.
const TABLED_ROWS: usize = 8;

/// The length of a [`Shape`]'s array. An arena that can be indexed has at most 33 rows, and a copy may run past them.
pub const ROOM: usize = 48;

/// A shape in an array of fixed length, so that work on it has no loop to mispredict.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    /// Its plies are put here to be hashed, since the digest has them before the rows.
    pub plies: u32,
    /// The row lengths, with the empty ones of its box. Any after those mean nothing.
    pub rows: [u16; ROOM],
    pub cells: u32,
    pub height: usize,
}

impl Shape {
    pub fn new(lengths: &[u32]) -> Self {
        let rows = std::array::from_fn(|row| lengths.get(row).map_or(0, |&length| length as u16));
        Self { plies: 0, rows, height: lengths.len(), cells: lengths.iter().sum() }
    }

    /// The L with this many cells in each arm, not counting the corner.
    pub fn even_l(arm: u32) -> Self {
        Self::new(&[&[arm + 1], &vec![1; arm as usize][..]].concat())
    }

    pub fn width(&self) -> u32 {
        self.rows[0].into()
    }

    pub fn lengths(&self) -> impl Iterator<Item = u32> {
        self.rows[..self.height].iter().map(|&length| length.into())
    }
}

/// One shape of [`LastRows`].
#[derive(Clone, Copy, Debug, Default)]
struct Rows {
    lengths: [u16; TABLED_ROWS],
    height: u16,
    cells: u16,
}

impl Rows {
    /// Puts these below the top rows that the shape has already.
    #[inline(always)]
    fn complete(&self, top: Prefix, shape: &mut Shape) {
        shape.rows[top.rows..][..TABLED_ROWS].copy_from_slice(&self.lengths);
        (shape.height, shape.cells) = (top.height + usize::from(self.height), top.cells + u32::from(self.cells));
    }
}

/// A table of small shapes, by number of rows and then by rank, which gives the last rows of a shape in one step.
#[derive(Clone, Debug)]
pub struct LastRows(Vec<Vec<Rows>>);

impl LastRows {
    pub fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        let mut tables = vec![vec![Rows::default()]];
        for rows in 1..=rows.min(TABLED_ROWS as u32) {
            let (shorter, mut table) = (&tables[rows as usize - 1], Vec::new());
            for top in (0..=cols).take_while(|&top| shapes.count(rows, top) <= MAX_TABLED_SHAPES) {
                table.extend(shorter[..shapes.count(rows - 1, top) as usize].iter().map(|below| {
                    let mut lengths = [top as u16; TABLED_ROWS];
                    lengths[1..].copy_from_slice(&below.lengths[..TABLED_ROWS - 1]);
                    Rows { lengths, height: below.height + u16::from(top > 0), cells: below.cells + top as u16 }
                }));
            }
            tables.push(table);
        }
        Self(tables)
    }

    /// The shape with this rank among those of up to `rows` rows, if it is in the table.
    #[inline]
    fn get(&self, rows: usize, rank: u64) -> Option<&Rows> {
        self.0.get(rows)?.get(usize::try_from(rank).ok()?)
    }
}

/// The top rows of a shape. The shapes that start with them have the `len` ranks from `start` on.
#[derive(Clone, Copy)]
struct Prefix {
    start: u64,
    len: u64,
    rows: usize,
    height: usize,
    cells: u32,
}

/// Finds the shapes of ranks, and reuses the top rows of each for the next.
pub struct Cursor<'a> {
    shapes: &'a Shapes,
    last_rows: &'a LastRows,
    shape: Shape,
    rows: usize,
    /// The latest shape's prefixes of no rows, one row and so on, down to where [`LastRows`] took over.
    prefixes: Vec<Prefix>,
}

impl<'a> Cursor<'a> {
    /// A cursor over the shapes with up to `rows` rows.
    pub fn new(shapes: &'a Shapes, last_rows: &'a LastRows, rows: u32) -> Self {
        let prefixes = vec![Prefix { start: 0, len: u64::MAX, rows: 0, height: 0, cells: 0 }];
        Self { shapes, last_rows, shape: Shape::new(&[]), rows: rows as usize, prefixes }
    }

    /// The shape with this rank. It is fast if the rank is near the one before.
    #[inline]
    pub fn seek(&mut self, rank: u64) -> &Shape {
        let (top, last) = self.find(rank);
        last.complete(top, &mut self.shape);
        &self.shape
    }

    /// As [`seek`](Self::seek), into a shape of the caller's. Nothing here waits for its last rows to be loaded.
    #[inline(always)]
    pub fn seek_into(&mut self, rank: u64, shape: &mut Shape) {
        let (top, last) = self.find(rank);
        shape.rows = self.shape.rows;
        last.complete(top, shape);
    }

    /// Splits the shape with this rank into top rows, which it leaves in `self.shape`, and last rows.
    #[inline(always)]
    fn find(&mut self, rank: u64) -> (Prefix, &'a Rows) {
        while self.prefixes.pop_if(|top| rank.wrapping_sub(top.start) >= top.len).is_some() {}
        loop {
            let top = self.prefixes[self.prefixes.len() - 1];
            let rows_left = self.rows - top.rows;
            if let Some(last) = self.last_rows.get(rows_left, rank - top.start) {
                return (top, last);
            }
            let narrower = self.shapes.narrower(rows_left as u32);
            let length = narrower.partition_point(|&count| count <= rank - top.start) - 1;
            self.shape.rows[top.rows] = length as u16;
            self.prefixes.push(Prefix {
                start: top.start + narrower[length],
                len: narrower[length + 1] - narrower[length],
                rows: top.rows + 1,
                height: top.height + usize::from(length > 0),
                cells: top.cells + length as u32,
            });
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
                let shape = cursor.seek(rank);
                assert_eq!((shape.cells, shape.lengths().collect::<Vec<_>>()), (expected.iter().sum(), expected));
                rank = (rank + random.u64(..if rank % 50 == 0 { count } else { 300 })) % count;
            }
        }
    }

    /// Cut to 32 bits, each of these ranks would be an index in the table of last rows.
    #[test]
    fn ranks_past_32_bits_are_not_truncated() {
        let (rows, cols) = (7, 1000);
        let shapes = Shapes::new(rows, cols);
        let last_rows = LastRows::new(&shapes, rows, cols);
        for rank in [1 << 32, (1 << 32) + 5, 9 << 40] {
            let mut cursor = Cursor::new(&shapes, &last_rows, rows);
            assert_eq!(shapes.rank(rows, cursor.seek(rank).lengths()), rank);
        }
    }
}
