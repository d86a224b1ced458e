//! `chomp info`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chompbase::{Count, Info, Table};
use serde_json::{Value, json};

use super::args::TableArgs;
use super::exit::{Failure, Status};
use crate::units::Bytes;

/// Show a table's arena, totals and digest, from its header
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chomp info 16x16.chomp\n  chomp info --json tables/")]
pub struct Args {
    /// Tables, or directories of tables
    #[arg(value_name = "TABLE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// Print one line of JSON for each table
    #[arg(long)]
    json: bool,
}

/// A count as a JSON integer if it fits 64 bits, and otherwise as a float.
pub fn count_json(count: Count) -> Value {
    count
        .exact()
        .and_then(|exact| u64::try_from(exact).ok())
        .map_or_else(|| json!(count.approximate()), |exact| json!(exact))
}

pub fn to_json(path: &Path, info: &Info) -> Value {
    json!({
        "path": path.to_string_lossy(),
        "rows": info.arena.rows(),
        "cols": info.arena.cols(),
        "kind": info.kind.name(),
        "positions": count_json(info.arena.positions()),
        "p_positions": info.p_positions,
        "p_plies_sum": info.p_plies_sum,
        "p_plies_max": info.p_plies_max,
        "entries": info.entries,
        "blocks": info.blocks,
        "bytes": info.bytes,
        "cut": info.cut,
        "digest": info.digest.to_string(),
        "format_version": info.format_version,
    })
}

/// One line of a list of facts.
pub fn fact(out: &mut impl Write, name: &str, value: impl std::fmt::Display) -> io::Result<()> {
    writeln!(out, "{name:<13}{value}")
}

pub fn write_text(out: &mut impl Write, path: &Path, info: &Info) -> io::Result<()> {
    fact(
        out,
        "table",
        format_args!("{}, {}, format {}", path.display(), Bytes(info.bytes as f64), info.format_version),
    )?;
    fact(out, "arena", format_args!("{}, {} positions", info.arena, info.arena.positions()))?;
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

impl Args {
    pub fn run(self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        for (number, path) in self.tables.files(&self.paths)?.iter().enumerate() {
            match Table::open_with(path, &self.tables.open_options()) {
                Ok(table) if self.json => writeln!(out, "{}", to_json(path, table.info()))?,
                Ok(table) => {
                    out.write_all(if number > 0 { b"\n" } else { b"" })?;
                    write_text(out, path, table.info())?;
                }
                Err(error) => status.report(&error.into()),
            }
            out.flush()?;
        }
        Ok(())
    }
}
