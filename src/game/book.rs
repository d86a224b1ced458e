//! The "cheat books" of Chocoholic, an earlier solver. A book has a line for each position, and writes each
//! length as one digit in base 64.

use super::{Bite, Position};

const DIGITS: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

/// The longest side that one digit can give.
pub const MAX_SIDE: u32 = 63;

/// The digit for a number up to [`MAX_SIDE`].
#[inline]
pub fn digit(value: u32) -> u8 {
    DIGITS[value as usize]
}

fn value(digit: u8) -> Option<u32> {
    DIGITS.iter().position(|&known| known == digit).map(|value| value as u32)
}

/// The position whose column heights are these digits.
pub fn position(digits: &str) -> Result<Position, String> {
    let heights: Option<Vec<u32>> = digits.bytes().map(value).collect();
    let heights = heights.filter(|heights| !heights.is_empty());
    let heights = heights.ok_or("write a digit from 0-9, A-Z, a-z, - and _ for each column's height")?;
    match heights.windows(2).position(|pair| pair[0] < pair[1]) {
        Some(col) => Err(format!("column {} is taller than column {col}; start at the poison's column", col + 1)),
        None => Ok(Position::from_sorted(heights).transposed()),
    }
}

/// One line of a "cheat book" of Chocoholic, an earlier solver, such as `A88877655542 P27 54 7`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BookLine {
    /// The position that the line is about.
    pub position: Position,
    /// The best bite, or `None` in a book that was exported without best bites.
    pub best: Option<Bite>,
    /// The game's length, negated for a P-position.
    pub plies: i64,
    /// The number of winning bites.
    pub winning_moves: u32,
}

impl BookLine {
    /// Reads a line, or says what is wrong with it.
    pub fn read(text: &str) -> Result<Self, String> {
        let (digits, best, plies, winning_moves) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [digits, best, plies, winning_moves] => (digits, Some(best), plies, winning_moves),
            [digits, plies, winning_moves] if !plies.starts_with('P') => (digits, None, plies, winning_moves),
            _ => return Err("a book's line has four fields, such as \"A88877655542 P27 54 7\"".to_owned()),
        };
        let bite = |text: &str| match *text.as_bytes() {
            [b'P', col, row] => Some(Bite { row: value(row)?, col: value(col)? }),
            _ => None,
        };
        Ok(Self {
            position: position(digits)?,
            best: best
                .map(|best| bite(best).ok_or("the second field is P, a column's digit and a row's"))
                .transpose()?,
            plies: plies.parse().map_err(|_| "the third field is the plies, negative for a P-position")?,
            winning_moves: winning_moves.parse().map_err(|_| "the fourth field is the number of winning bites")?,
        })
    }
}
