//! JSON that is written by the million lines: exports, and batches of outcomes.
//!
//! It is spliced by hand because that measures faster than `Serialize` types, as `benches/batch.rs` shows.

use std::io::{self, Write};

use crate::game::Outcome;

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

/// Writes a position and its outcome as one line.
pub fn write_outcome(out: &mut impl Write, rows: &[u32], outcome: Outcome) -> io::Result<()> {
    out.write_all(b"{\"position\":[")?;
    write_numbers(out, rows)?;
    out.write_all(if outcome == Outcome::P { b"],\"outcome\":\"P\"}\n" } else { b"],\"outcome\":\"N\"}\n" })
}
