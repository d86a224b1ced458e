//! The two kinds of table.

use crate::names::named;

/// What a table stores for each P-position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The table has each P-position's plies, from which every position's game length follows.
    Plies,
    /// The table only lists the P-positions, so it says who wins but not how soon.
    Outcomes,
}

named!(Kind, "kind", Plies = "plies", Outcomes = "outcomes");

impl Kind {
    /// `"plies"` or `"outcomes"`.
    pub fn name(self) -> &'static str {
        self.as_str()
    }

    pub(crate) fn code(self) -> u16 {
        match self {
            Self::Plies => 1,
            Self::Outcomes => 2,
        }
    }

    pub(crate) fn from_code(code: u16) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.code() == code)
    }
}
