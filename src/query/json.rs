//! Writing the lines of JSON that the commands print and the server sends. Only the command uses this.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::game::Style;
use crate::{Answer, Count, Info, Match, Outcome, Player, Review, Rule};

/// Writes a value as one line.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// A table's path and header.
#[derive(Serialize)]
pub struct InfoJson {
    path: String,
    rows: u32,
    cols: u32,
    kind: &'static str,
    positions: Count,
    p_positions: u64,
    p_plies_sum: Option<u64>,
    p_plies_max: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grundy_sum: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grundy_max: Option<u32>,
    entries: u64,
    blocks: u64,
    bytes: u64,
    cut: u32,
    digest: String,
    format_version: u32,
    written_by: String,
}

impl InfoJson {
    pub fn new(path: &Path, info: &Info) -> Self {
        Self {
            path: path.to_string_lossy().into_owned(),
            rows: info.arena.rows(),
            cols: info.arena.cols(),
            kind: info.kind.name(),
            positions: info.arena.positions(),
            p_positions: info.p_positions,
            p_plies_sum: info.p_plies_sum,
            p_plies_max: info.p_plies_max,
            grundy_sum: info.grundy_sum,
            grundy_max: info.grundy_max,
            entries: info.entries,
            blocks: info.blocks,
            bytes: info.bytes,
            cut: info.cut,
            digest: info.digest.to_string(),
            format_version: info.format_version,
            written_by: info.written_by.to_string(),
        }
    }
}

/// Writes numbers with commas between them.
#[inline]
pub fn write_numbers(out: &mut impl Write, numbers: &[u32]) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (index, &number) in numbers.iter().enumerate() {
        let (tens, ones) = (b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
        match number {
            _ if index == 0 => out.write_all(digits.format(number).as_bytes())?,
            ..10 => out.write_all(&[b',', ones])?,
            10..100 => out.write_all(&[b',', tens, ones])?,
            _ => out.write_all(b",").and_then(|()| out.write_all(digits.format(number).as_bytes()))?,
        }
    }
    Ok(())
}

/// Writes an answer as one line.
pub fn write_answer(out: &mut impl Write, answer: &Answer) -> io::Result<()> {
    if answer.analysis.is_some() {
        return write_line(out, answer);
    }
    // Bare outcomes come by the million, and writing them by hand is faster, as `benches/batch.rs` shows.
    out.write_all(b"{\"position\":[")?;
    write_numbers(out, answer.position.rows())?;
    out.write_all(if answer.outcome == Outcome::P { b"],\"outcome\":\"P\"}\n" } else { b"],\"outcome\":\"N\"}\n" })
}

/// A match and its review.
#[derive(Serialize)]
pub struct MatchJson<'a>(&'a Review);

impl<'a> MatchJson<'a> {
    pub fn new(_game: &Match, review: &'a Review) -> Self {
        Self(review)
    }
}

impl Player {
    pub(crate) fn name(self) -> String {
        self.to_string()
    }
}

impl Rule {
    pub(crate) fn in_words(self, style: Style) -> String {
        self.strategy(style.one_based)
    }
}
