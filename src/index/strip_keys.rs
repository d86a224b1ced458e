//! The keys of a strip's table, which order positions by their last row, then by the row above it, and so on.
//!
//! Positions that differ only in their first row have consecutive keys, and are called a line. The lines that differ
//! only in their second row follow each other, and are called a family.

use super::Shapes;
use crate::game::{Arena, Position};

/// The most rows in a strip.
pub const MAX_STRIP_ROWS: usize = 8;

/// Row lengths, filled up with empty rows.
pub type StripRows = [u32; MAX_STRIP_ROWS];

#[derive(Clone, Debug)]
pub struct StripKeys {
    arena: Arena,
    shapes: Shapes,
}

impl Arena {
    /// Whether the arena is thin enough for its outcomes to be solved line by line, as a strip.
    pub fn is_strip(self) -> bool {
        StripKeys::can_index(self)
    }
}

impl StripKeys {
    /// Whether the arena is a box with few enough rows, and fewer than 2^64 positions.
    pub fn can_index(arena: Arena) -> bool {
        arena.is_box() && arena.thickness() as usize <= MAX_STRIP_ROWS && arena.has_64_bit_ranks()
    }

    pub fn new(arena: Arena) -> Option<Self> {
        let arena = Some(arena.turned()).filter(|&arena| Self::can_index(arena))?;
        Some(Self { arena, shapes: Shapes::of(arena) })
    }

    /// The arena, turned to be at least as wide as tall.
    pub fn arena(&self) -> Arena {
        self.arena
    }

    /// One more than the last key.
    pub fn end(&self) -> u64 {
        self.shapes_with(self.arena.rows() as usize) - 1
    }

    /// How many shapes of up to this many rows are no wider than the arena, the empty one included.
    pub fn shapes_with(&self, rows: usize) -> u64 {
        self.shapes.count(rows as u32, self.arena.cols())
    }

    /// What a row of this length adds to a shape's rank. An empty row adds nothing.
    #[inline(always)]
    pub fn term(&self, row: usize, length: u32) -> u64 {
        let (narrower, cols) = (self.shapes.narrower(row as u32 + 1), self.arena.cols() as usize);
        narrower[cols] - narrower[cols - length as usize]
    }

    /// A shape's place in the order. The rank of a position's rows below the first is the number of its line.
    #[inline(always)]
    pub fn rank(&self, lengths: impl IntoIterator<Item = u32>) -> u64 {
        lengths.into_iter().enumerate().map(|(row, length)| self.term(row, length)).sum()
    }

    /// The shape with this rank among those of up to `rows` rows.
    pub fn unrank(&self, rows: usize, rank: u64) -> StripRows {
        // What is missing from the box is a shape upside down, and those come in the opposite order.
        let missing = self.shapes.unrank(rows as u32, self.shapes_with(rows) - 1 - rank);
        let mut lengths = StripRows::default();
        for (length, missing) in lengths[..rows].iter_mut().rev().zip(missing) {
            *length = self.arena.cols() - missing;
        }
        lengths
    }

    /// The key of a position that the arena covers, or `None` if its shape alone makes it N.
    pub fn of(&self, position: &Position) -> Option<u64> {
        if position.width() < position.height() {
            return Some(self.rank(position.column_heights()) - 1);
        }
        Self::may_be_entry(position.rows()).then(|| self.rank(position.rows().iter().copied()) - 1)
    }

    /// Whether a table would store a P-position with these rows: it is wider than tall, or an L with equal arms.
    #[inline(always)]
    pub fn may_be_entry(rows: &[u32]) -> bool {
        let Some(&width) = rows.first() else { return false };
        width as usize > rows.len() || width as usize == rows.len() && rows[1..].iter().all(|&length| length == 1)
    }

    /// The position with this key, which must be less than [`end`](Self::end).
    pub fn position(&self, key: u64) -> Position {
        Position::from_sorted(self.unrank(self.arena.rows() as usize, key + 1).to_vec())
    }

    /// The least key, from this one on, of a position that fits a box within the arena.
    pub fn next_in(&self, within: Arena, key: u64) -> Option<u64> {
        let mut lengths = self.unrank(self.arena.rows() as usize, key + 1);
        let height = within.rows() as usize;
        if lengths[height..].iter().any(|&length| length > 0) {
            return None;
        } else if lengths[0] <= within.cols() {
            return Some(key);
        }
        // The highest row that has room to grow does so, and those above it start again from its length.
        let row = lengths.partition_point(|&length| length >= within.cols());
        let grown = lengths[..height].get(row)? + 1;
        lengths[..=row].fill(grown);
        Some(self.rank(lengths[..height].iter().copied()) - 1)
    }

    pub fn cursor(&self) -> StripCursor<'_> {
        StripCursor { keys: self, rows: StripRows::default(), height: 0, line_start: u64::MAX }
    }
}

/// Finds the positions of keys, quickly if each key is a few lines after the one before.
pub struct StripCursor<'a> {
    keys: &'a StripKeys,
    rows: StripRows,
    height: usize,
    /// The key of the shortest position in the line of `rows`, or `u64::MAX` if there is no second row to step.
    line_start: u64,
}

/// Where a cursor has moved to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    /// Only the first two rows have changed.
    SameFamily,
    AnyFamily,
}

impl StripCursor<'_> {
    /// Stepping through more lines and families than this is slower than a search.
    const MOST_STEPS: usize = 48;

    /// The position's rows, none of them empty.
    #[inline(always)]
    pub fn rows(&self) -> &[u32] {
        &self.rows[..self.height]
    }

    #[inline(always)]
    pub fn padded_rows(&self) -> &StripRows {
        &self.rows
    }

    /// Moves to the position with this key.
    #[inline(always)]
    pub fn seek(&mut self, key: u64) -> Reached {
        let (cols, mut reached) = (self.keys.arena.cols(), Reached::SameFamily);
        for _ in 0..Self::MOST_STEPS {
            let (second, Some(excess)) = (self.rows[1], key.checked_sub(self.line_start)) else { break };
            let in_line = u64::from(cols - second) + 1;
            let left_in_family = in_line * (in_line + 1) / 2;
            if excess < in_line {
                self.rows[0] = second + excess as u32;
                return reached;
            } else if excess < left_in_family {
                (self.rows[1], self.line_start) = (second + 1, self.line_start + in_line);
                continue;
            }
            // In the next family, the highest row that has room grows, and those above it start again from its length.
            let Some(row) = (2..self.height).find(|&row| self.rows[row] < cols) else { break };
            let grown = self.rows[row] + 1;
            self.rows[..=row].fill(grown);
            (self.line_start, reached) = (self.line_start + left_in_family, Reached::AnyFamily);
        }
        self.rows = self.keys.unrank(self.keys.arena.rows() as usize, key + 1);
        self.height = self.rows.partition_point(|&length| length > 0);
        self.line_start = if self.height > 1 { key - u64::from(self.rows[0] - self.rows[1]) } else { u64::MAX };
        Reached::AnyFamily
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(arena: &str) -> StripKeys {
        StripKeys::new(arena.parse().unwrap()).unwrap()
    }

    #[test]
    fn keys_number_every_position_in_the_order_of_its_rows_from_the_last() {
        for arena in ["1x1", "1x6", "2x2", "3x8", "7x4", "8x8"] {
            let keys = keys(arena);
            let all: Vec<Position> = (0..keys.end()).map(|key| keys.position(key)).collect();
            assert_eq!(Some(all.len() as u128), keys.arena().positions().exact());
            let upwards = |position: &Position| (position.height(), position.rows().iter().rev().copied().collect());
            assert!(all.iter().map(upwards).is_sorted_by(|a: &(u32, Vec<u32>), b| a < b));
            for (key, position) in (0..).zip(&all) {
                let is_own = StripKeys::may_be_entry(position.rows());
                assert_eq!(keys.of(position) == Some(key), is_own, "{position}");
                assert_eq!(keys.of(position), keys.of(&position.transposed()));
            }
        }
    }

    #[test]
    fn a_cursor_agrees_with_unranking_at_any_width() {
        let mut random = fastrand::Rng::with_seed(3);
        for arena in ["1x50", "2x70000", "3x1000000", "4x140000", "6x30"] {
            let keys = keys(arena);
            let (mut cursor, mut key) = (keys.cursor(), 0);
            for _ in 0..3000 {
                let before = *cursor.padded_rows();
                assert!(cursor.seek(key) == Reached::AnyFamily || cursor.padded_rows()[2..] == before[2..]);
                assert_eq!(cursor.rows(), keys.position(key).rows());
                let reach = [9, 5 * u64::from(keys.arena().cols()), keys.end()][random.usize(..3)];
                key = ((u128::from(key) + u128::from(random.u64(..reach))) % u128::from(keys.end())) as u64;
            }
        }
    }

    #[test]
    fn the_next_key_in_a_box_is_found_from_any_key() {
        let keys = keys("4x7");
        for within in ["1x1", "1x7", "2x3", "3x6", "4x4", "4x7"].map(|arena| arena.parse::<Arena>().unwrap()) {
            for key in 0..keys.end() {
                let expected = (key..keys.end()).find(|&key| within.fits(&keys.position(key)));
                assert_eq!(keys.next_in(within, key), expected, "{within} from {key}");
            }
        }
    }
}
