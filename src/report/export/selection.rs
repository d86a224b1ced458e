//! Which positions an export has.

use std::ops::RangeInclusive;

use crate::game::{Arena, Family, MAX_SIDE, Outcome, Position};
use crate::solve::chunks::survey::Facts;
use crate::units::counted;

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
    pub fn bounding_box(&self) -> Arena {
        let (arena, most) =
            (self.family.as_ref().map_or(self.arena, |family| family.within(self.arena)), self.cells.end());
        Arena::new(arena.rows().min(*most).max(1), arena.cols().min(*most).max(1))
            .expect("it is no larger than the box")
    }

    /// Why no position can be selected, if the filters and the box show that without any answer.
    ///
    /// An empty export would read as a finding that no such position exists.
    pub fn why_empty(&self) -> Option<String> {
        self.most_cells().and_then(|cells| self.check_facts(cells)).err()
    }

    /// A bound on a selected position's cells, or why no shape can be selected.
    fn most_cells(&self) -> Result<u64, String> {
        let arena = self.arena;
        let ((possible, step), whose) = match &self.family {
            None => ((1..=u64::from(arena.rows()) * u64::from(arena.cols()), 1), format!("positions of {arena}")),
            Some(family) if family.cells(MAX_SIDE).is_none() => {
                return Err("no position has this --shape; list the rows longest first, and none empty".to_owned());
            }
            Some(family) if family.height() > arena.rows() => {
                let rows = family.height();
                return Err(format!("--shape has {rows} rows, and {arena} has fewer; use an arena with {rows} rows"));
            }
            Some(family) => {
                let too_wide = || format!("every position of this --shape is wider than {arena}; use a wider arena");
                (family.cells(arena.cols()).ok_or_else(too_wide)?, format!("positions of this --shape in {arena}"))
            }
        };
        let (least, most) = possible.into_inner();
        let above_least = most.min((*self.cells.end()).into()).checked_sub(least);
        let most_selected = above_least.map(|extra| least + extra / step * step);
        most_selected.filter(|&cells| cells >= (*self.cells.start()).into()).ok_or_else(|| {
            let steps = if step > 1 { format!(", in steps of {step}") } else { String::new() };
            format!("{whose} have from {least} to {most} cells{steps}; change --cells, or the arena")
        })
    }

    /// Fails unless some outcome, plies, number of winning bites and Grundy value pass the filters together.
    fn check_facts(&self, most_cells: u64) -> Result<(), String> {
        let (any, bounding_box, cells) =
            (0..=u32::MAX, self.bounding_box(), u32::try_from(most_cells).unwrap_or(u32::MAX));
        let (plies, grundy) = (self.plies.as_ref().unwrap_or(&any), self.grundy.as_ref().unwrap_or(&any));
        // Each ply eats a cell. Of two bites in one row or column, one leaves a child of the other, so not both win.
        let most_bites = bounding_box.turned().rows().min(cells - 1);
        let limits = [
            ("--plies", plies, 1..=cells),
            ("--winning-moves", &self.winning_moves, 0..=most_bites),
            ("--grundy", grundy, 0..=cells - 1),
        ];
        for (flag, wanted, possible) in limits {
            let (least, most) = possible.into_inner();
            if *wanted.start() > most || *wanted.end() < least {
                return Err(format!(
                    "{flag} can match only from {least} to {most} in {bounding_box} with up to {}; change it, or the arena",
                    counted(cells, "cell")
                ));
            }
        }
        let has_plies = |parity| (*plies.start().max(&1)..=*plies.end().min(&cells)).any(|plies| plies % 2 == parity);
        let can_be_p =
            self.only != Some(Outcome::N) && has_plies(1) && self.winning_moves.contains(&0) && grundy.contains(&0);
        let can_be_n =
            self.only != Some(Outcome::P) && has_plies(0) && *self.winning_moves.end() > 0 && *grundy.end() > 0;
        match can_be_p || can_be_n {
            true => Ok(()),
            false => {
                Err("the filters contradict each other, so change one: a P-position has odd plies, no winning bite \
                          and the Grundy value 0, and an N-position has none of these, and two cells or more"
                    .to_owned())
            }
        }
    }

    /// Whether it has P-positions only.
    pub fn has_only_p(&self) -> bool {
        self.only == Some(Outcome::P) || *self.winning_moves.end() == 0 || self.grundy == Some(0..=0)
    }

    /// Whether it has a filter that usually leaves out most positions.
    pub fn is_sparse(&self) -> bool {
        let is_filter = |range: &RangeInclusive<u32>| *range != (0..=u32::MAX);
        self.has_only_p()
            || is_filter(&self.cells)
            || is_filter(&self.winning_moves)
            || self.plies.is_some()
            || self.grundy.is_some()
            || self.family.is_some()
    }

    /// Whether a position of the box passes every filter but that on Grundy values.
    ///
    /// If `transposed`, its rows are the user's columns.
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
