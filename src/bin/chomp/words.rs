//! Words that several commands use.

use std::fmt;

use chompbase::Kind;

/// A count and its noun, such as "1 move" or "3 moves". The only irregular noun that it knows is "ply".
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    match (count.to_string(), noun) {
        (one, _) if one == "1" => format!("1 {noun}"),
        (count, "ply") => format!("{count} plies"),
        (count, _) => format!("{count} {noun}s"),
    }
}

/// A phrase such as " in 8 plies", or an empty string if the number is not known.
pub fn in_plies(count: Option<u32>) -> String {
    count.map(|count| format!(" in {}", counted(count, "ply"))).unwrap_or_default()
}

/// What a solve of this kind finds, to follow its arena in a message.
pub fn finds(kind: Kind) -> &'static str {
    match kind {
        Kind::Plies => "with game lengths",
        Kind::Grundy => "with Grundy values",
        _ => "outcomes only",
    }
}
