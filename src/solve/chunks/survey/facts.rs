//! What a listing is asked for, and what it tells of each position.

use std::ops::{Range, RangeInclusive};

use crate::game::{Arena, Bite, Outcome};

/// Which positions to list.
pub struct Listing {
    /// The box, either way round.
    pub arena: Arena,
    /// Whether its rows are the user's columns, which decides between equally good bites.
    pub transposed: bool,
    /// The ranks to list, in this order. None is the empty position's.
    pub ranks: Vec<Range<u64>>,
    /// Whether only P-positions can be selected, so that the others need not be visited.
    pub only_lost: bool,
    /// Only positions with this many cells can be selected.
    pub cells: RangeInclusive<u32>,
    /// Whether it is likely that few positions are selected.
    pub is_sparse: bool,
}

/// One position of a listing, the way round that its box is.
pub struct Facts<'a> {
    /// The row lengths, with no empty row.
    pub rows: &'a [u32],
    pub cells: u32,
    /// 0 for a P-position.
    pub winning_moves: u32,
    /// `None` for a table without plies.
    pub plies: Option<u32>,
    /// `None` for a table without plies.
    pub best: Option<Bite>,
    /// No sweep of a survey finds this, so it is `None` until an export looks it up.
    pub grundy: Option<u32>,
}

impl Facts<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.winning_moves == 0 { Outcome::P } else { Outcome::N }
    }
}
