//! A sequence in the form that the OEIS takes.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes a comment, and then each term after its index, from 1.
pub fn write_b_file(
    out: &mut impl Write,
    title: &str,
    terms: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    writeln!(out, "# {title}")?;
    (1..).zip(terms).try_for_each(|(index, term)| writeln!(out, "{index} {term}"))
}
