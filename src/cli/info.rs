//! `chomp info`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::exit::{Failure, Status};
use super::named::TableArgs;
use crate::game::Count;
use crate::query::json;
use crate::table::Info;
use crate::units::{Bytes, counted};

/// Show a table's arena, totals and digest, from its header
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chomp info 16x16.chomp\n  chomp info --json tables/")]
pub struct Args {
    /// Tables, directories of tables, or URLs
    #[arg(value_name = "TABLE")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// Print one line of JSON for each table
    #[arg(long)]
    json: bool,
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
    fact(out, "arena", format_args!("{}, {}", info.arena, counted(info.arena.positions(), "position")))?;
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
        for (number, named) in self.tables.each(&self.paths)?.iter().enumerate() {
            match self.tables.open(named) {
                Ok(table) if self.json => writeln!(out, "{}", json::info(table.path(), table.info()))?,
                Ok(table) => {
                    out.write_all(if number > 0 { b"\n" } else { b"" })?;
                    write_text(out, table.path(), table.info())?;
                }
                Err(error) => status.report(&error),
            }
            out.flush()?;
        }
        Ok(())
    }
}
