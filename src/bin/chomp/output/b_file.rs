//! Sequences as b-files, the form that the OEIS takes. Each starts at the offset of its entry there.

use std::fmt::Display;
use std::io::{self, Write};

use chompbase::Statistics;

/// Writes a comment, and then each term after its index, which starts at `offset`.
fn write(
    out: &mut impl Write,
    title: &str,
    offset: u32,
    terms: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    writeln!(out, "# {title}")?;
    (offset..).zip(terms).try_for_each(|(index, term)| writeln!(out, "{index} {term}"))
}

/// A112470. It starts at the empty position, which is N.
pub fn write_p_by_cells(out: &mut impl Write, statistics: &Statistics) -> io::Result<()> {
    let terms = (0..=statistics.complete_up_to_cells()).map(|cells| statistics.p_by_cells.get(&cells).unwrap_or(&0));
    write(out, "P-positions of Chomp with n cells", 0, terms)
}

/// A401278. The statistics must be those of a table of Grundy values.
pub fn write_grundy_by_cells(out: &mut impl Write, statistics: &Statistics) -> io::Result<()> {
    let by_cells = statistics.grundy_by_cells.as_ref().expect("the table has Grundy values");
    let row = |cells: usize| by_cells[cells].iter().copied().chain(std::iter::repeat(0)).take(cells);
    let terms = (1..=statistics.complete_up_to_cells() as usize).flat_map(row);
    write(out, "Chomp positions with n cells and the Grundy value k, for 0 <= k < n, by rows", 1, terms)
}

/// The values of the bars with this many rows, as in A069001, or else of the squares, as in A225366.
pub fn write_grundy_of_bars(out: &mut impl Write, rows: Option<u32>, values: &[u32]) -> io::Result<()> {
    let rows = rows.map_or("n".to_owned(), |rows| rows.to_string());
    write(out, &format!("The Grundy value of {rows} X n Chomp, where the poison cannot be eaten"), 1, values)
}
