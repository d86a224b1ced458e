//! `chomp replay`.

use std::io::Write;

use chompbase::Bite;

use crate::exit::Failure;
use crate::input::notation::NotationArgs;
use crate::input::tables::TableArgs;
use crate::output::draw::Numbering;
use crate::output::{describe, json};
use crate::style::Style;

/// Draw a match as one grid, and say who won and which moves threw away a win
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp replay 4x6 1,4 0,2 2,0 1,1 1,0 0,1
  chomp replay 4x6 --one-based --sparse 2,5 1,3")]
pub struct Args {
    /// Where the match starts, such as 4x6
    #[arg(value_name = "POSITION")]
    start: String,

    /// The bites in the order played, each as ROW,COL
    #[arg(value_name = "BITE")]
    bites: Vec<String>,

    #[command(flatten)]
    tables: TableArgs,

    #[command(flatten)]
    notation: NotationArgs,

    /// Number only the cell that each move bit, and not all that it ate
    #[arg(long)]
    sparse: bool,

    /// Print the match as one line of JSON
    #[arg(long)]
    json: bool,
}

/// One bite, or a whole list that was pasted as one argument.
fn bites_in(text: &str, style: Style) -> Result<Vec<Bite>, Failure> {
    let listed = || text.split_whitespace().map(|word| style.read_bite(word).ok()).collect::<Option<Vec<Bite>>>();
    Ok(style.read_bite(text).map(|bite| vec![bite]).or_else(|error| listed().ok_or(error))?)
}

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let mut game = self.notation.start(&self.start, style)?;
        for text in &self.bites {
            for bite in bites_in(text, style)? {
                if !game.play(bite) {
                    let (number, left, legend) = (game.moves().len() + 1, game.current().compact(), style.legend());
                    let shown = style.shown(bite);
                    return Err(Failure::Usage(format!(
                        "move {number}: {shown} is not a cell of {left}; bites are {legend}"
                    )));
                }
            }
        }
        let review = self.tables.answerer()?.review(&game)?;
        match self.json {
            true => json::write_line(out, &review)?,
            false => describe::write_match(
                out,
                &game,
                &review,
                describe::PLAYERS,
                Numbering::from_sparse(self.sparse),
                style,
            )?,
        }
        Ok(())
    }
}
