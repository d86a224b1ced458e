//! The options that say how positions and bites are written.

use chompbase::{Match, Notation, ParseError};

use crate::style::Style;

#[derive(clap::Args)]
#[command(next_help_heading = "Style")]
pub struct StyleArgs {
    /// Count rows and columns from 1, as papers do; JSON and books always count from 0
    #[arg(long, global = true)]
    one_based: bool,

    /// Where drawings put the poison
    #[arg(long, global = true, value_name = "CORNER", value_enum, ignore_case = true, default_value = "top-left")]
    poison: Corner,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Corner {
    #[value(alias = "upper-left")]
    TopLeft,
    #[value(alias = "lower-left")]
    BottomLeft,
}

impl StyleArgs {
    pub fn style(&self) -> Style {
        Style { one_based: self.one_based, poison_at_bottom: self.poison == Corner::BottomLeft }
    }
}

#[derive(clap::Args)]
pub struct NotationArgs {
    /// How positions are written
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, default_value = "rows")]
    notation: NotationName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NotationName {
    /// Row lengths, from the poison's row on: 4,2,2
    Rows,
    /// Row lengths, ending with the poison's row: 2,2,4
    PoisonLast,
    /// Column heights: 3,3,1,1
    #[value(alias = "cols", alias = "heights")]
    Columns,
    /// Column heights as Chocoholic's digits: 3311
    Chocoholic,
    /// A drawing, with / or a new line between rows: X###/##/##
    Picture,
}

impl NotationArgs {
    /// Reads a position, and starts a match from it.
    pub fn start(&self, text: &str, style: Style) -> Result<Match, ParseError> {
        let start = Some(self.notation(style).read(text)?).filter(|start| start.cells() > 0);
        Match::new(
            &start.ok_or_else(|| ParseError::new("position", text, "it is empty; start from a bar, such as 4x6"))?,
        )
    }

    pub fn notation(&self, style: Style) -> Notation {
        match self.notation {
            NotationName::Rows => Notation::Rows,
            NotationName::PoisonLast => Notation::PoisonLast,
            NotationName::Columns => Notation::Columns,
            NotationName::Chocoholic => Notation::Chocoholic,
            NotationName::Picture if style.poison_at_bottom => Notation::FlippedPicture,
            NotationName::Picture => Notation::Picture,
        }
    }
}
