//! JSON that is written by the million lines: exports, and batches of outcomes.
//!
//! It is spliced by hand because that measures faster than `Serialize` types, as `benches/batch.rs` shows.

use std::io::{self, Write};

use crate::game::{Bite, Outcome};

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

fn write_field(out: &mut impl Write, name: &str, number: Option<u64>) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    out.write_all(name.as_bytes())?;
    out.write_all(number.map_or("null", |number| digits.format(number)).as_bytes())
}

fn write_bite(out: &mut impl Write, name: &str, bite: Option<Bite>) -> io::Result<()> {
    let Some(Bite { row, col }) = bite else { return write_field(out, name, None) };
    out.write_all(name.as_bytes())?;
    write_field(out, "{\"row\":", Some(row.into()))?;
    write_field(out, ",\"col\":", Some(col.into()))?;
    out.write_all(b"}")
}

/// The fields of a position in an export. A full answer starts with the same fields.
pub struct Basics<'a> {
    pub rows: &'a [u32],
    pub cells: u64,
    pub outcome: Outcome,
    pub plies: Option<u32>,
    pub winning_moves: u32,
    pub best: Option<Bite>,
}

impl Basics<'_> {
    /// Writes an object with these fields, and leaves it open.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{\"position\":[")?;
        write_numbers(out, self.rows)?;
        write_field(out, "],\"cells\":", Some(self.cells))?;
        out.write_all(if self.outcome == Outcome::P { b",\"outcome\":\"P\"" } else { b",\"outcome\":\"N\"" })?;
        write_field(out, ",\"plies\":", self.plies.map(u64::from))?;
        write_field(out, ",\"winning_moves\":", Some(self.winning_moves.into()))?;
        write_bite(out, ",\"best\":", self.best)
    }
}

/// Writes a position and its outcome as one line.
pub fn write_outcome(out: &mut impl Write, rows: &[u32], outcome: Outcome) -> io::Result<()> {
    out.write_all(b"{\"position\":[")?;
    write_numbers(out, rows)?;
    out.write_all(if outcome == Outcome::P { b"],\"outcome\":\"P\"}\n" } else { b"],\"outcome\":\"N\"}\n" })
}
