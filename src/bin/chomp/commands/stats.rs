//! `chomp stats`.

use std::io::Write;
use std::path::PathBuf;

use chompbase::{Arena, FollowUp, statistics};

use crate::exit::Failure;
use crate::figure;
use crate::input::resources::ResourceArgs;
use crate::input::tables::TableArgs;
use crate::output::b_file;
use crate::output::census::write_text;
use crate::output::destination::FigureFile;
use crate::output::json::write_line;
use crate::output::progress::Meter;
use crate::signals::stop_on_signals;

/// Count an arena's positions by winning bites, cells and game length, and find its record holders
///
/// This solves the arena again, and checks that against the table's digest.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp stats 12x12
  chomp stats 18x18.chomp --arena 3x18 --json
  chomp stats 12x12 --b-file grundy-by-cells
  chomp stats 16x16.chomp --svg stats.svg")]
pub struct Args {
    /// A table, a URL, or a small arena to solve
    #[arg(value_name = "TABLE")]
    path: Option<PathBuf>,

    #[command(flatten)]
    tables: TableArgs,

    /// Count only the positions in this smaller box or shape
    #[arg(long, value_name = "ARENA")]
    arena: Option<Arena>,

    /// Draw the counts as a figure
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Replace the figure's file if it exists
    #[arg(short, long, requires = "svg")]
    force: bool,

    #[command(flatten)]
    resources: ResourceArgs,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print the counts as one line of JSON
    #[arg(long)]
    json: bool,

    /// Print one sequence as an OEIS b-file, as far as the arena holds every shape
    #[arg(long, value_enum, value_name = "SEQUENCE", conflicts_with = "json")]
    b_file: Option<Sequence>,

    /// Count Grundy values too: choose a table that has them, or solve a named arena for them
    #[arg(long)]
    grundy: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Sequence {
    /// The number of P-positions with n cells, from n = 0
    PByCells,
    /// The triangle of the numbers of positions with n cells and the value k, for k from 0 to n - 1
    GrundyByCells,
}

impl Args {
    pub fn run(mut self, out: &mut impl Write) -> Result<(), Failure> {
        // Mapped pages would count against --memory.
        self.tables.no_mmap = true;
        self.tables.resources = self.resources.solve_options();
        self.tables.needs_grundy = self.grundy || self.b_file == Some(Sequence::GrundyByCells);
        let (table, arena) = self.tables.one(self.path.as_slice(), self.arena).map_err(|failure| {
            self.tables.advise_for_both(failure, |solved, error, options| {
                FollowUp::Statistics(self.arena.unwrap_or(solved)).refusal(error, options)
            })
        })?;
        let figure_file = FigureFile::claim(self.svg.as_deref(), self.force)?;
        let (mut options, meter) = (self.resources.solve_options(), Meter::new(self.quiet));
        options = options.with_cancellation(stop_on_signals());
        meter.follow_survey("counting", &mut options);
        // A sequence needs only the square that holds all its shapes.
        let side = arena.complete_up_to_cells();
        let arena = if self.b_file.is_some() && figure_file.is_none() { arena.clipped(side, side) } else { arena };
        let census = statistics(&table, arena, &options);
        meter.clear();
        let census = census.map_err(|error| Failure::of_survey(error, arena))?;
        if let Some(file) = figure_file {
            file.save(&figure::census(&census))?;
        }
        Ok(match self.b_file {
            Some(Sequence::PByCells) => b_file::write_p_by_cells(out, &census),
            Some(Sequence::GrundyByCells) => b_file::write_grundy_by_cells(out, &census),
            None if self.json => write_line(out, &census),
            None => write_text(out, &census),
        }?)
    }
}
