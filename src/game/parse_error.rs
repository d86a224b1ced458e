//! The error for input that is not a position or an arena.

/// Text or numbers that are not a position or an arena. The message says how to mend them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} {excerpt:?}: {problem}")]
pub struct ParseError {
    what: &'static str,
    excerpt: String,
    pub(super) problem: String,
}

impl ParseError {
    pub(crate) fn new(what: &'static str, input: &str, problem: impl Into<String>) -> Self {
        Self { what, excerpt: excerpt(input), problem: problem.into() }
    }
}

/// The start of some input, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
