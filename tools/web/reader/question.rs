//! What the worker asks, and why it may get no answer.

use std::borrow::Cow;

use chompbase::{Error, Position};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Verdict,
    Wins,
    Moves,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Question {
    Parse {
        text: String,
    },
    Open {
        table: u32,
        name: String,
        len: u64,
    },
    /// With no table, the position is solved on the spot.
    Probe {
        table: Option<u32>,
        position: Position,
        detail: Detail,
    },
    Close {
        table: u32,
    },
    /// No question is under way, so the bytes that were supplied can go.
    Rest,
}

#[derive(Serialize)]
pub struct Refusal {
    code: &'static str,
    error: Cow<'static, str>,
}

impl Refusal {
    pub const UNCOVERED: Self = Self { code: "uncovered", error: Cow::Borrowed("it is too large to solve here") };
    pub const CLOSED: Self = Self { code: "closed", error: Cow::Borrowed("the table has been closed") };
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { code: error.code(), error: error.problem().into() }
    }
}
