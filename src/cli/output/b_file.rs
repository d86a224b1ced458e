//! A sequence in the form that the OEIS takes.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes a comment, and then each term after its index, which starts at `offset`.
pub fn write_b_file(
    out: &mut impl Write,
    title: &str,
    offset: u32,
    terms: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    writeln!(out, "# {title}")?;
    (offset..).zip(terms).try_for_each(|(index, term)| writeln!(out, "{index} {term}"))
}
