//! A table's header in words.

use std::io::{self, Write};
use std::path::Path;

use chompbase::text::Bytes;
use chompbase::{Count, Info};

use crate::words::counted;

/// Writes a name and a value, aligned with the other lines that this writes.
pub fn fact(out: &mut impl Write, name: &str, value: impl std::fmt::Display) -> io::Result<()> {
    writeln!(out, "{name:<13}{value}")
}

pub fn write_text(out: &mut impl Write, path: &Path, info: &Info) -> io::Result<()> {
    fact(
        out,
        "table",
        format_args!(
            "{}, {}, format {}, written by chomp {}",
            path.display(),
            Bytes(info.bytes as f64),
            info.format_version,
            info.written_by
        ),
    )?;
    fact(out, "arena", format_args!("{}, {}", info.arena, counted(info.arena.positions(), "position")))?;
    if let Some((sum, max)) = info.grundy_sum.zip(info.grundy_max) {
        let [p_positions, stored, sum] = [info.p_positions, info.entries, sum].map(Count::from);
        fact(out, "P-positions", format_args!("{p_positions}, which have the value 0"))?;
        fact(
            out,
            "Grundy",
            format_args!("{stored} values stored; all positions' sum to {sum}, and {max} is the largest"),
        )?;
        return fact(out, "digest", info.digest);
    }
    fact(
        out,
        "P-positions",
        format_args!("{}, of which {} are stored", Count::from(info.p_positions), Count::from(info.entries)),
    )?;
    match info.p_plies_sum.zip(info.p_plies_max) {
        Some((sum, max)) => fact(out, "their plies", format_args!("{} in all, {max} at most", Count::from(sum)))?,
        None => fact(out, "their plies", "not stored: this table has outcomes only")?,
    }
    fact(out, "digest", info.digest)
}
