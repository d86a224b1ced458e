//! Arenas: boxes, and how many positions fit in them.

use std::fmt;

use super::{MAX_SIDE, ParseError, Position};

/// A `ROWSxCOLS` box. Its positions are all the shapes that fit in it.
///
/// ```
/// let arena: chompbase::Arena = "16x16".parse()?;
/// assert_eq!(arena.positions().exact(), Some(601_080_389));
/// # Ok::<(), chompbase::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Arena {
    rows: u32,
    cols: u32,
}

impl Arena {
    /// The arena with these sides, each from 1 to a million.
    pub fn new(rows: u32, cols: u32) -> Result<Self, ParseError> {
        let sides = 1..=MAX_SIDE;
        if sides.contains(&rows) && sides.contains(&cols) {
            Ok(Self { rows, cols })
        } else {
            let problem = format!("each side must be from 1 to {MAX_SIDE}");
            Err(ParseError::new("arena", &format!("{rows}x{cols}"), problem))
        }
    }

    /// The number of rows.
    pub fn rows(self) -> u32 {
        self.rows
    }

    /// The number of columns.
    pub fn cols(self) -> u32 {
        self.cols
    }

    /// The position that fills the arena.
    pub fn full_bar(self) -> Position {
        Position::from_sorted(vec![self.cols; self.rows as usize])
    }

    /// Whether the position or its transpose, which has the same value, fits in the arena.
    pub fn covers(self, position: &Position) -> bool {
        self.holds(position.height(), position.width())
    }

    /// Whether the position fits in the arena without being transposed.
    pub fn fits(self, position: &Position) -> bool {
        position.height() <= self.rows && position.width() <= self.cols
    }

    /// Whether a box with these sides fits in the arena, one way round or the other.
    pub fn holds(self, rows: u32, cols: u32) -> bool {
        let turned = self.turned();
        rows.min(cols) <= turned.rows && rows.max(cols) <= turned.cols
    }

    /// Calls `visit` with a table's entry and with its transpose, skipping either if it does not fit the arena as it is.
    #[inline]
    pub(crate) fn each_way_round(self, entry: &[u32], mut visit: impl FnMut(&[u32])) {
        let (width, height) = (entry[0], entry.len() as u32);
        if width <= self.cols && height <= self.rows {
            visit(entry);
        }
        // An entry that is as tall as it is wide is an even L, which is its own transpose.
        if width > height && width <= self.rows && height <= self.cols {
            let mut heights = vec![0; width as usize];
            (1..).zip(entry).for_each(|(height, &length)| heights[..length as usize].fill(height));
            visit(&heights);
        }
    }

    /// The arena, transposed if it is taller than wide.
    pub fn turned(self) -> Self {
        Self { rows: self.rows.min(self.cols), cols: self.rows.max(self.cols) }
    }

    /// The arena with its rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows }
    }

    /// Whether every position, the empty one included, can be numbered in 64 bits.
    pub(crate) fn has_64_bit_ranks(self) -> bool {
        self.positions().exact().is_some_and(|count| count < u64::MAX.into())
    }

    /// The number of positions, not counting the empty one.
    pub fn positions(self) -> Count {
        let Self { rows, cols } = self.turned();
        let mut exact = Some(1u128);
        let mut log10 = 0.0;
        for i in 1..=rows {
            exact = exact.and_then(|n| Some(n.checked_mul((cols + i).into())? / u128::from(i)));
            log10 += (f64::from(cols + i) / f64::from(i)).log10();
        }
        Count(exact.map_or(Known::Log10(log10), |n| Known::Exact(n - 1)))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Arena {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(rename = "Arena")]
        struct Sides {
            rows: u32,
            cols: u32,
        }
        let Sides { rows, cols } = Sides::deserialize(deserializer)?;
        Self::new(rows, cols).map_err(serde::de::Error::custom)
    }
}

impl Position {
    /// The smallest arena that the position fits in.
    pub fn bounding_box(&self) -> Arena {
        Arena::new(self.height().max(1), self.width().max(1)).expect("sides are checked on entry")
    }
}

impl fmt::Display for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.rows, self.cols)
    }
}

/// A number of positions, which can be too large for any integer type.
///
/// It displays as `601,080,389` or, past about 10^36, as `about 9.1e58`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count(Known);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    Exact(u128),
    Log10(f64),
}

impl Count {
    /// The count itself, unless it is past about 10^36.
    pub fn exact(self) -> Option<u128> {
        match self.0 {
            Known::Exact(n) => Some(n),
            Known::Log10(_) => None,
        }
    }

    /// The count as a float, which is infinite past 10^308.
    pub fn approximate(self) -> f64 {
        match self.0 {
            Known::Exact(n) => n as f64,
            Known::Log10(log10) => 10f64.powf(log10),
        }
    }
}

/// Serializes as an integer if it fits 64 bits, and otherwise as a float.
#[cfg(feature = "serde")]
impl serde::Serialize for Count {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.exact().and_then(|exact| u64::try_from(exact).ok()) {
            Some(exact) => serializer.serialize_u64(exact),
            None => serializer.serialize_f64(self.approximate()),
        }
    }
}

impl From<u64> for Count {
    fn from(n: u64) -> Self {
        Self(Known::Exact(n.into()))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = match self.0 {
            Known::Exact(n) => n.to_string(),
            Known::Log10(log10) => {
                let exponent = log10.floor();
                return write!(f, "about {:.1}e{exponent}", 10f64.powf(log10 - exponent));
            }
        };
        let mut grouped = String::new();
        for (i, digit) in digits.chars().enumerate() {
            if i > 0 && (digits.len() - i) % 3 == 0 {
                grouped.push(',');
            }
            grouped.push(digit);
        }
        f.pad(&grouped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(rows: u32, cols: u32) -> String {
        Arena::new(rows, cols).unwrap().positions().to_string()
    }

    #[test]
    fn counts_leave_out_the_empty_position() {
        assert_eq!(count(1, 1), "1");
        assert_eq!(count(2, 3), "9");
        assert_eq!(count(22, 22), "2,104,098,963,719");
        assert_eq!(count(100, 100), "about 9.1e58");
        assert_eq!(Arena::new(2, 3).unwrap().positions(), Count::from(9));
    }

    #[test]
    fn an_arena_covers_both_orientations() {
        let arena = Arena::new(5, 2).unwrap();
        let covers = |text: &str| arena.covers(&text.parse().unwrap());
        assert!(covers("5,5") && covers("2,2,2,2,2"));
        assert!(!covers("3,1,1") && !covers("6"));
    }
}
