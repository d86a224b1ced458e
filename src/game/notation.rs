//! Reading positions and arenas from text.

use std::str::FromStr;

use super::{Arena, MAX_SIDE, Position};

/// Text or numbers that are not a position or an arena. The message says how to mend them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} {excerpt:?}: {problem}")]
pub struct ParseError {
    what: &'static str,
    excerpt: String,
    problem: String,
}

impl ParseError {
    pub(crate) fn new(what: &'static str, input: &str, problem: impl Into<String>) -> Self {
        Self { what, excerpt: excerpt(input), problem: problem.into() }
    }
}

/// As much of some input as a message can show.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

const TIMES: [char; 3] = ['x', 'X', '×'];
const FORMS: &str = "write row lengths such as 4,2,2, or a full bar such as 4x6";

/// Too large a number saturates, so that the check on sides reports it.
fn number(text: &str) -> Option<u32> {
    let add = |n: u32, digit: u8| {
        let value = char::from(digit).to_digit(10)?;
        Some(n.saturating_mul(10).saturating_add(value))
    };
    text.bytes().try_fold(0, add).filter(|_| !text.is_empty())
}

/// The text without the blanks, quotes and brackets around it.
fn unwrapped(text: &str) -> &str {
    let mut text = text.trim();
    for (open, close) in [('"', '"'), ('\'', '\''), ('(', ')'), ('[', ']')] {
        let inner = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        if let Some(inner) = inner.filter(|inner| !inner.contains(open)) {
            text = inner.trim();
        }
    }
    text
}

fn sides(text: &str) -> Option<(u32, u32)> {
    let (rows, cols) = text.split_once(TIMES)?;
    Some((number(rows.trim())?, number(cols.trim())?))
}

/// The common form, `4,2,2`, in one pass: batches parse millions of these.
fn plain_lengths(text: &str) -> Option<Vec<u32>> {
    let mut rows = Vec::with_capacity(text.len() / 2 + 1);
    let (mut length, mut digits) = (0, 0);
    for byte in text.bytes() {
        match byte {
            b'0'..=b'9' if digits < 9 => (length, digits) = (length * 10 + u32::from(byte - b'0'), digits + 1),
            b',' if digits > 0 => {
                rows.push(length);
                (length, digits) = (0, 0);
            }
            _ => return None,
        }
    }
    rows.push(length);
    (digits > 0).then_some(rows)
}

fn lengths(text: &str) -> Result<Vec<u32>, String> {
    // Spreadsheets pad short lines with empty cells.
    let text = unwrapped(text.trim_end_matches(|c: char| c == ',' || c == ';' || c.is_whitespace()));
    if text.is_empty() {
        return Err(format!("it is empty; {FORMS}"));
    }
    if let Some((rows, cols)) = sides(text) {
        return Ok(vec![cols; rows.min(MAX_SIDE + 1) as usize]);
    }
    // One kind of separator only: `4,2 2,1` is more likely two positions than one.
    let fields: Vec<&str> = match text.chars().find(|c| [',', ';'].contains(c)) {
        Some(separator) => text.split(separator).map(unwrapped).collect(),
        None => text.split_whitespace().map(unwrapped).collect(),
    };
    let length = |(row, field): (usize, &str)| match field {
        "" => Err(format!("the length of row {row} is missing; {FORMS}")),
        _ => number(field).ok_or_else(|| format!("{:?} is not a row length; {FORMS}", excerpt(field))),
    };
    fields.into_iter().enumerate().map(length).collect()
}

/// Reads row lengths (`4,2,2`, `4 2 2`, `4;2;2`, `[4, 2, 2, 0]`) or a full bar (`4x6`).
impl FromStr for Position {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let fail = |problem| ParseError::new("position", text, problem);
        let rows = plain_lengths(text).map_or_else(|| lengths(text), Ok).map_err(fail)?;
        match Self::fault_in(&rows) {
            Some(problem) => Err(fail(problem)),
            None => Ok(Self::from_sorted(rows)),
        }
    }
}

/// Reads `ROWSxCOLS`.
impl FromStr for Arena {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let fail = |problem| ParseError::new("arena", text, problem);
        let (rows, cols) = sides(unwrapped(text)).ok_or_else(|| fail("write ROWSxCOLS, such as 12x12".to_owned()))?;
        Self::new(rows, cols).map_err(|error| fail(error.problem))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_give_one_position() {
        let spellings = [
            "4,2,2",
            " 4, 2, 2 ",
            "4 2 2",
            "4;2;2",
            "4\t2\t2",
            "(4, 2, 2)",
            "[4,2,2,0,0]",
            "\"4,2,2\"",
            "\"4\",\"2\",\"2\"",
            "4,2,2,,",
            "\"4,2,2\",",
            "04,02,02",
            "4\u{a0}2\u{a0}2",
        ];
        for text in spellings {
            assert_eq!(text.parse::<Position>().unwrap().rows(), [4, 2, 2], "{text}");
        }
        for text in ["2x3", "2X3", "2×3", "2 x 3"] {
            assert_eq!(text.parse::<Position>().unwrap().rows(), [3, 3], "{text}");
        }
    }

    #[test]
    fn mistakes_are_named_and_never_guessed_at() {
        let cases = [
            ("3,5", "did you mean \"5,3\"?"),
            ("4,0,2", "did you mean \"4,2\"?"),
            ("4,,2", "row 1 is missing"),
            ("4,-2", "\"-2\" is not a row length"),
            ("4.2", "\"4.2\" is not a row length"),
            ("4,2 2,1", "\"2 2\" is not a row length"),
            ("", "it is empty"),
            ("4x", "is not a row length"),
            ("99999999999999999999", "at most 65535"),
            ("4294967297x1", "at most 65535"),
        ];
        for (text, expected) in cases {
            let message = text.parse::<Position>().unwrap_err().to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }

    #[test]
    fn an_arena_needs_two_positive_sides() {
        assert_eq!("7x11".parse::<Arena>().unwrap(), Arena::new(7, 11).unwrap());
        for text in ["7", "0x4", "4x0", "4x5x6", "-1x4", "70000x1"] {
            assert!(text.parse::<Arena>().is_err(), "{text}");
        }
    }
}
