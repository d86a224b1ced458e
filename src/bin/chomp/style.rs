//! How rows and columns are numbered, and which way up a bar is drawn.

use chompbase::{Bite, ParseError};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Whether the poison is (1,1), as in papers.
    pub one_based: bool,
    /// Whether the poison's row is drawn last.
    pub poison_at_bottom: bool,
}

impl Style {
    /// The number of the first row and the first column.
    pub fn base(self) -> u32 {
        self.one_based.into()
    }

    /// The bite as the user numbers it.
    pub fn shown(self, bite: Bite) -> Bite {
        Bite { row: bite.row + self.base(), col: bite.col + self.base() }
    }

    /// A note on how bites are numbered, to print beside them.
    pub fn legend(self) -> String {
        format!("(row,column) from {}", self.base())
    }

    /// Puts rows, given from the poison's row on, in the order in which they are drawn.
    pub fn top_down<T>(self, rows: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut rows: Vec<T> = rows.into_iter().collect();
        if self.poison_at_bottom {
            rows.reverse();
        }
        rows
    }

    /// Reads `1,4`, `1 4` or `(1, 4)`.
    pub fn read_bite(self, text: &str) -> Result<Bite, ParseError> {
        Bite::read(text, self.base())
    }
}
