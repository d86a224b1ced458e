//! Which positions an export has.

use std::ops::RangeInclusive;

use crate::game::{Arena, Family, Outcome, Position};
use crate::solve::survey::Facts;

pub struct Selection {
    pub arena: Arena,
    pub only: Option<Outcome>,
    /// Of a position and its transpose, if both are selected, keep the one that is later in numeric order.
    pub up_to_transpose: bool,
    pub cells: RangeInclusive<u32>,
    pub plies: Option<RangeInclusive<u32>>,
    pub winning_moves: RangeInclusive<u32>,
    pub grundy: Option<RangeInclusive<u32>>,
    pub family: Option<Family>,
}

impl Selection {
    /// A box that holds every selected position. The smaller that is, the quicker the sweeps.
    pub fn reach(&self) -> Arena {
        let (arena, most) =
            (self.family.as_ref().map_or(self.arena, |family| family.within(self.arena)), self.cells.end());
        Arena::new(arena.rows().min(*most).max(1), arena.cols().min(*most).max(1))
            .expect("it is no larger than the box")
    }

    /// Whether it has P-positions only.
    pub fn is_only_lost(&self) -> bool {
        self.only == Some(Outcome::P) || *self.winning_moves.end() == 0 || self.grundy == Some(0..=0)
    }

    /// Whether it has a filter that usually leaves out most positions.
    pub fn is_sparse(&self) -> bool {
        let is_filter = |range: &RangeInclusive<u32>| *range != (0..=u32::MAX);
        self.is_only_lost()
            || is_filter(&self.cells)
            || is_filter(&self.winning_moves)
            || self.plies.is_some()
            || self.grundy.is_some()
            || self.family.is_some()
    }

    /// Whether a position of the box is selected, if its Grundy value is. If `transposed`, its rows are the user's columns.
    #[inline]
    pub fn has(&self, facts: &Facts, transposed: bool) -> bool {
        self.only.is_none_or(|only| only == facts.outcome())
            && self.cells.contains(&facts.cells)
            && self.winning_moves.contains(&facts.winning_moves)
            && self.plies.as_ref().zip(facts.plies).is_none_or(|(wanted, plies)| wanted.contains(&plies))
            && (self.family.is_none() && !self.up_to_transpose || self.has_shape(facts.rows, transposed))
    }

    fn has_shape(&self, rows: &[u32], transposed: bool) -> bool {
        // Most positions fail here, before they are copied.
        if !transposed && self.family.as_ref().is_some_and(|family| !family.has(rows)) {
            return false;
        }
        let given = Position::from_sorted(rows.to_vec());
        let own = if transposed { given.transposed() } else { given };
        let fits = |position: &Position| {
            self.arena.fits(position) && self.family.as_ref().is_none_or(|family| family.has(position.rows()))
        };
        let is_preferred = |other: Position| other > own && fits(&other);
        fits(&own) && !(self.up_to_transpose && is_preferred(own.transposed()))
    }
}
