//! A table's keys: a number for each position that a table might have to store.
//!
//! A position and its transpose have the same value, so a position that is taller than wide uses its
//! transpose's key. A position that is as wide as tall is won by the bite (1,1) and needs no key, unless it is
//! an L with equal arms. Those Ls get the first keys.

use std::sync::OnceLock;

use super::{Cursor, LastRows, Shape, Shapes};
use crate::game::{Arena, MAX_CELLS, Position};

/// The keys of one box.
#[derive(Clone, Debug)]
pub struct Keys {
    arena: Arena,
    shapes: Shapes,
    /// By width, the first key of the positions that have that width and are wider than tall. The last is the end.
    first_keys: Vec<u64>,
    /// Only cursors need this, so it is made for the first of them.
    last_rows: OnceLock<LastRows>,
}

impl Keys {
    /// Whether the arena is a box with at most [`MAX_CELLS`], and fewer than 2^64 positions.
    pub fn can_index(arena: Arena) -> bool {
        arena.is_box() && arena.cells() <= MAX_CELLS && arena.has_64_bit_ranks()
    }

    /// The keys of an arena, if it can be indexed.
    pub fn new(arena: Arena) -> Option<Self> {
        let arena = Some(arena.turned()).filter(|&arena| Self::can_index(arena))?;
        let shapes = Shapes::of(arena);
        let mut keys = Self { arena, shapes, first_keys: vec![arena.rows().into(); 3], last_rows: OnceLock::new() };
        for width in 2..=arena.cols() {
            keys.first_keys.push(keys.end() + keys.shapes.count(keys.lower_rows(width), width));
        }
        Some(keys)
    }

    /// One more than the last key.
    pub fn end(&self) -> u64 {
        self.first_keys[self.first_keys.len() - 1]
    }

    /// One more than the last key of any position up to this wide.
    pub fn end_of_width(&self, width: u32) -> u64 {
        self.first_keys[width as usize + 1]
    }

    /// How many rows can follow a first row of this length in a position that is wider than tall.
    #[inline]
    fn lower_rows(&self, width: u32) -> u32 {
        self.arena.rows().min(width - 1) - 1
    }

    /// The key of a position that fits the arena and is wider than tall, from its rows.
    #[inline]
    fn of_wide(&self, mut lengths: impl Iterator<Item = u32>) -> u64 {
        let width = lengths.next().expect("a wide position has a row");
        self.first_keys[width as usize] + self.shapes.rank(self.lower_rows(width), lengths)
    }

    /// The key of a shape that is wider than tall, and has this rank among those with up to `rows` rows.
    #[inline]
    pub fn of_ranked(&self, shape: &Shape, rows: u32, rank: u64) -> u64 {
        let width = shape.width();
        if self.lower_rows(width) + 1 == rows {
            self.first_keys[width as usize] + (rank - self.shapes.narrower(rows)[width as usize])
        } else {
            // A loop of fixed length is not mispredicted, and the rows past the height are empty.
            self.of_wide(shape.rows[..=self.lower_rows(width) as usize].iter().map(|&length| length.into()))
        }
    }

    /// The key of a position that the arena covers, or `None` if its shape alone makes it N.
    pub fn of(&self, position: &Position) -> Option<u64> {
        let (width, height) = (position.width(), position.height());
        if width > height {
            Some(self.of_wide(position.rows().iter().copied()))
        } else if width < height {
            Some(self.of_wide(position.column_heights()))
        } else {
            (width > 0 && position.cells() == 2 * u64::from(width) - 1).then(|| u64::from(width) - 1)
        }
    }

    /// The position with this key, which must be less than [`end`](Self::end).
    pub fn position(&self, key: u64) -> Position {
        Position::from_sorted(self.cursor().seek(key).lengths().collect())
    }

    /// A cursor over the shapes of up to `rows` rows in the arena, by their ranks.
    pub fn shape_cursor(&self, rows: u32) -> Cursor<'_> {
        let last_rows =
            self.last_rows.get_or_init(|| LastRows::new(&self.shapes, self.arena.rows(), self.arena.cols()));
        Cursor::new(&self.shapes, last_rows, rows)
    }

    /// A cursor that finds the positions of keys.
    pub fn cursor(&self) -> KeyCursor<'_> {
        KeyCursor { keys: self, width: 0, shapes: self.shape_cursor(0), even_l: Shape::new(&[]) }
    }
}

/// Finds the positions of keys, quickly if each key is near the one before.
pub struct KeyCursor<'a> {
    keys: &'a Keys,
    /// The width of the latest position that was wider than tall.
    width: usize,
    /// A cursor over the shapes that have fewer than `width` rows.
    shapes: Cursor<'a>,
    /// Holds the result when it is an L with equal arms.
    even_l: Shape,
}

impl KeyCursor<'_> {
    /// The position for a key that is less than [`Keys::end`].
    pub fn seek(&mut self, key: u64) -> &Shape {
        let Keys { arena, shapes, first_keys, .. } = self.keys;
        if key < arena.rows().into() {
            self.even_l = Shape::even_l(key as u32);
            return &self.even_l;
        }
        if !(first_keys[self.width]..first_keys[self.width + 1]).contains(&key) {
            self.width = first_keys.partition_point(|&first| first <= key) - 1;
            self.shapes = self.keys.shape_cursor(self.keys.lower_rows(self.width as u32) + 1);
        }
        let narrower = shapes.narrower(self.keys.lower_rows(self.width as u32) + 1)[self.width];
        self.shapes.seek(narrower + (key - first_keys[self.width]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(arena: &str) -> Option<Keys> {
        Keys::new(arena.parse().unwrap())
    }

    #[test]
    fn every_position_has_a_key_or_a_winning_bite_at_1_1() {
        for arena in ["1x1", "1x6", "2x2", "5x5", "3x8", "7x4"] {
            let keys = keys(arena).unwrap();
            let (rows, cols) = (keys.arena.rows(), keys.arena.cols());
            let shapes = Shapes::new(rows, cols);
            let mut used = std::collections::BTreeSet::new();
            for rank in 1..shapes.count(rows, cols) {
                let position = Position::from_sorted(shapes.unrank(rows, rank).collect());
                let Some(key) = keys.of(&position) else {
                    assert!(position.width() == position.height() && position.rows()[1] > 1);
                    continue;
                };
                assert!([position.clone(), position.transposed()].contains(&keys.position(key)));
                used.insert(key);
            }
            assert!(used.into_iter().eq(0..keys.end()));
        }
    }

    #[test]
    fn keys_past_32_bits_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        for arena in ["18x19", "33x33", "7x1000"] {
            let keys = keys(arena).unwrap();
            assert!(keys.end() > 1 << 32);
            for key in (0..200).map(|_| random.u64(..keys.end())).chain([keys.end() - 1]) {
                assert_eq!(keys.of(&keys.position(key)), Some(key));
            }
        }
    }

    #[test]
    fn arenas_past_the_limits_have_no_keys() {
        for arena in ["1x65001", "3x21667", "34x34", "63x63", "65535x65535"] {
            assert!(keys(arena).is_none(), "{arena}");
        }
    }
}
