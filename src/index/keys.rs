//! A table's keys: a rank for each position that a table might have to store.
//!
//! A position and its transpose have one value, so only those wider than tall are ranked. One that
//! is as wide as tall is N, by the bite (1,1), unless it is an L; the Ls get the first keys.

use std::sync::OnceLock;

use super::{Cursor, LastRows, Shape, Shapes};
use crate::game::{Arena, Position};

/// The longest side that an arena may have.
pub const MAX_LONG_SIDE: u32 = 1000;

#[derive(Clone, Debug)]
pub struct Keys {
    arena: Arena,
    shapes: Shapes,
    /// For each width, and one more, the first key of the positions that wide and less tall.
    firsts: Vec<u64>,
    /// Made when first needed, since a lookup does not.
    last_rows: OnceLock<LastRows>,
}

impl Keys {
    /// Whether the arena is short enough, and has fewer than 2^64 positions.
    pub fn can_index(arena: Arena) -> bool {
        arena.turned().cols() <= MAX_LONG_SIDE && arena.positions().exact().is_some_and(|count| count < u64::MAX.into())
    }

    /// The keys of an arena, if it can be indexed.
    pub fn new(arena: Arena) -> Option<Self> {
        let arena = Some(arena.turned()).filter(|&arena| Self::can_index(arena))?;
        let shapes = Shapes::new(arena.rows(), arena.cols());
        let mut keys = Self { arena, shapes, firsts: vec![arena.rows().into(); 3], last_rows: OnceLock::new() };
        for width in 2..=arena.cols() {
            keys.firsts.push(keys.end() + keys.shapes.count(keys.lower_rows(width), width));
        }
        Some(keys)
    }

    /// The arena, at least as wide as tall.
    #[cfg(any(test, feature = "solve"))]
    pub fn arena(&self) -> Arena {
        self.arena
    }

    /// One more than the last key.
    pub fn end(&self) -> u64 {
        self.firsts[self.firsts.len() - 1]
    }

    /// One more than the last key of any position up to this wide.
    pub fn end_of_width(&self, width: u32) -> u64 {
        self.firsts[width as usize + 1]
    }

    /// How many rows can follow a first row of this length in a position that is wider than tall.
    #[inline]
    fn lower_rows(&self, width: u32) -> u32 {
        self.arena.rows().min(width - 1) - 1
    }

    /// The key of row lengths, with no empty row, that fit the arena and are wider than tall.
    #[inline]
    fn of_wide(&self, mut lengths: impl Iterator<Item = u32>) -> u64 {
        let width = lengths.next().expect("a wide position has a row");
        self.firsts[width as usize] + self.shapes.rank(self.lower_rows(width), lengths)
    }

    /// The key of a shape that is wider than tall, and has this rank among those with up to `rows` rows.
    #[cfg(feature = "solve")]
    #[inline]
    pub fn of_ranked(&self, shape: &Shape, rows: u32, rank: u64) -> u64 {
        let width = shape.width();
        if self.lower_rows(width) + 1 == rows {
            self.firsts[width as usize] + (rank - self.shapes.narrower(rows)[width as usize])
        } else {
            self.of_wide(shape.lengths())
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
    #[cfg(any(test, feature = "solve"))]
    pub fn position(&self, key: u64) -> Position {
        Position::from_sorted(self.cursor().seek(key).lengths().collect())
    }

    /// A cursor over the shapes of up to `rows` rows in the arena, by their ranks.
    pub fn shape_cursor(&self, rows: u32) -> Cursor<'_> {
        let last_rows =
            self.last_rows.get_or_init(|| LastRows::new(&self.shapes, self.arena.rows(), self.arena.cols()));
        Cursor::new(&self.shapes, last_rows, rows)
    }

    pub fn cursor(&self) -> KeyCursor<'_> {
        KeyCursor { keys: self, width: 0, shapes: self.shape_cursor(0), l: Shape::new(&[]) }
    }
}

/// The positions of one key after another.
pub struct KeyCursor<'a> {
    keys: &'a Keys,
    /// The width of the position before, and the shapes that are less tall than that.
    width: usize,
    shapes: Cursor<'a>,
    l: Shape,
}

impl KeyCursor<'_> {
    /// The position for a key that is less than [`Keys::end`].
    pub fn seek(&mut self, key: u64) -> &Shape {
        let Keys { arena, shapes, firsts, .. } = self.keys;
        if key < arena.rows().into() {
            self.l = Shape::even_l(key as u32);
            return &self.l;
        }
        if !(firsts[self.width]..firsts[self.width + 1]).contains(&key) {
            self.width = firsts.partition_point(|&first| first <= key) - 1;
            self.shapes = self.keys.shape_cursor(self.keys.lower_rows(self.width as u32) + 1);
        }
        let narrower = shapes.narrower(self.keys.lower_rows(self.width as u32) + 1)[self.width];
        self.shapes.seek(narrower + (key - firsts[self.width]))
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
            let (rows, cols) = (keys.arena().rows(), keys.arena().cols());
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
        for arena in ["1x1001", "34x34", "63x63", "65535x65535"] {
            assert!(keys(arena).is_none(), "{arena}");
        }
    }
}
