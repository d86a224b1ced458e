//! `chomp info`.

use std::io::Write;
use std::path::PathBuf;

use crate::exit::{Failure, Status};
use crate::input::tables::TableArgs;
use crate::output::info::write_text;
use crate::output::json;
use crate::output::json::InfoJson;

/// Show a table's arena, totals and digest, from its header
///
/// The arena is the box that was solved. The digest is a hash of the answers, the same for every solve of it.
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

impl Args {
    pub fn run(self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        for (number, named) in self.tables.each(&self.paths)?.iter().enumerate() {
            match self.tables.open(named) {
                Ok(table) if self.json => json::write_line(out, &InfoJson::new(table.path(), table.info()))?,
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
