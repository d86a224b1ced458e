//! The error for input that is not a position or an arena.

use super::Notation;
use crate::remedy::{Remedy, ending};

/// Text or numbers that are not a position or an arena. The message says how to mend them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} {excerpt:?}: {problem}{}", ending(.likely_notation.map(Remedy::Notation)))]
pub struct ParseError {
    pub(super) what: &'static str,
    pub(super) excerpt: String,
    pub(super) problem: String,
    pub(super) likely_notation: Option<Notation>,
}

impl ParseError {
    pub(crate) fn new(what: &'static str, input: &str, problem: impl Into<String>) -> Self {
        Self { what, excerpt: excerpt(input), problem: problem.into(), likely_notation: None }
    }

    /// Another notation in which the text would be a position, if it looks like one.
    pub fn likely_notation(&self) -> Option<Notation> {
        self.likely_notation
    }
}

/// The start of some input, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
