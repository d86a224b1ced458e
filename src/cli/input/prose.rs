//! The parts of a file that are written for people: comments and titles.

use crate::game::{Notation, book, picture};

/// What a spreadsheet shows in a cell that it could not compute. These do not start a comment.
const FAILED_CELLS: [&str; 6] = ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?"];

/// The line up to its comment. In a picture, `#` is a cell and starts no comment.
pub fn without_comment(line: &str, notation: Notation) -> &str {
    let Some((before, comment)) = line.split_once('#') else { return line };
    let starts_line = before.trim_start().trim_start_matches('"').is_empty();
    let is_drawn = match notation {
        Notation::Picture | Notation::FlippedPicture => !starts_line || picture::is_drawn(line),
        _ => !starts_line && picture::lengths(line, picture::Poison::FirstRow).is_ok(),
    };
    let is_failed_cell = FAILED_CELLS.iter().any(|failed| line[before.len()..].starts_with(failed));
    let ends_line = before.ends_with(|c: char| c.is_whitespace() || c.is_ascii_digit()) && !comment.contains('"');
    if !is_drawn && !is_failed_cell && (starts_line || ends_line) { before } else { line }
}

/// The line without its comment. A row of empty cells has no content, and nor has a Markdown fence.
pub fn content(line: &str, notation: Notation) -> &str {
    let text = without_comment(line, notation).trim_end();
    if text.starts_with("```") || text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)) { "" } else { text }
}

/// Whether a line is words, as opposed to a position that is mistyped or in another notation.
pub fn is_words(text: &str) -> bool {
    let tokens: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty()).collect();
    let is_word = |token: &str| token.starts_with(char::is_alphabetic);
    let long_words = tokens.iter().filter(|token| is_word(token) && token.len() > 2).count();
    let is_mostly_words = 2 * long_words >= tokens.len() && !text.contains(',');
    (tokens.first().is_some_and(|first| is_word(first)) || is_mostly_words)
        && book::position(text).is_err()
        && book::Line::read(text).is_err()
        && picture::lengths(text, picture::Poison::FirstRow).is_err()
}
