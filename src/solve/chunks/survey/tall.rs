//! Listing a few positions of a tall box, by sweeping its transpose and sorting them.
//!
//! Sweeping costs about a step for each row of each position, so a box of 300 rows takes dozens of times as long as
//! its transpose. That matters only if few positions are listed, since writing a line also takes a step for each row.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::in_order::{Facts, Listing, PORTION_BYTES, listing_job, sweep_and_visit};
use crate::error::{Error, Result};
use crate::game::Bite;
use crate::index::{Odometer, Shapes};
use crate::solve::chunks::plan::budget::Budget;
use crate::solve::chunks::{Sweeper, held_bytes, without_checkpoints};
use crate::solve::options::SolveOptions;
use crate::solve::run::Allotment;
use crate::solve::sys::pipeline::pipeline;
use crate::table::Table;

/// Sorting pays only for a sparse selection. A denser one is swept upright instead, and needs no sort.
const MIN_POSITIONS_PER_SELECTED: u64 = 8;

/// A selected position and its facts, in the tall box's orientation. Sides and plies fit 16 bits.
#[derive(Clone, Copy)]
struct Selected {
    rank: u64,
    winning_moves: u16,
    /// These are 0 for a table without plies.
    plies: u16,
    best_row: u16,
    best_col: u16,
}

/// Whether the box is tall enough, and the selection likely to be sparse enough, for sorting to pay.
pub fn is_worth_trying(listing: &Listing) -> bool {
    listing.is_sparse && listing.arena.rows() >= 2 * listing.arena.cols()
}

/// Does what [`list`](super::list) does, unless the selected positions are too many to sort in memory. It has then
/// written nothing, and gives `None`.
pub fn list(
    table: &Table,
    listing: &Listing,
    options: &SolveOptions,
    is_selected: impl Fn(&Facts, bool) -> bool + Sync,
    describe: impl Fn(&Facts, &mut Vec<u8>) + Sync,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<Option<u64>> {
    let (rows, shapes) = (listing.arena.rows(), Shapes::of(listing.arena));
    let positions = shapes.count(rows, listing.arena.cols());
    let wide = Listing {
        arena: listing.arena.transposed(),
        transposed: !listing.transposed,
        ranks: std::iter::once(1..positions).collect(),
        cells: listing.cells.clone(),
        ..*listing
    };
    let job = listing_job(&wide, table.info().kind, held_bytes(table), options)?;
    let mut budget = match Budget::new(&job, options, &Allotment::WHOLE_MACHINE) {
        Err(Error::DoesNotFit { .. }) => return Ok(None),
        budget => budget?,
    };
    // A growing vector can reserve twice its length.
    let room = budget.take_spare_room(&job) / 2 / size_of::<Selected>() as u64;
    let most = room.min((positions / MIN_POSITIONS_PER_SELECTED).max(1 << 16));
    if most == 0 {
        return Ok(None);
    }

    let select = |facts: &Facts, portion: &mut Vec<Selected>| {
        if !is_selected(facts, wide.transposed) {
            return false;
        }
        let rank = shapes.rank_transposed(facts.rows);
        let (best_row, best_col) = facts.best.map_or((0, 0), |best| (best.col as u16, best.row as u16));
        let (winning_moves, plies) = (facts.winning_moves as u16, facts.plies.unwrap_or(0) as u16);
        portion.push(Selected { rank, winning_moves, plies, best_row, best_col });
        true
    };
    without_checkpoints(&job, &budget, options, |sweeper| {
        let mut selected = Vec::new();
        let keep = |portion: &[Selected]| {
            if (selected.len() + portion.len()) as u64 > most {
                return Ok(ControlFlow::Break(()));
            }
            selected.extend_from_slice(portion);
            Ok(ControlFlow::Continue(()))
        };
        if sweep_and_visit(sweeper, table, &wide, select, keep)?.is_break() {
            return Ok(None);
        }
        selected.par_sort_unstable_by_key(|position| position.rank);
        write_sorted(sweeper, listing, &shapes, &selected, &describe, write).map(Some)
    })
}

fn write_sorted(
    sweeper: &Sweeper,
    listing: &Listing,
    shapes: &Shapes,
    sorted: &[Selected],
    describe: impl Fn(&Facts, &mut Vec<u8>) + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<u64> {
    let (rows, stop, has_plies) = (listing.arena.rows(), sweeper.stop, sweeper.job().has_plies());
    // A line has about two bytes for each row, and a hundred more at most.
    let lines_per_portion = PORTION_BYTES / (2 * rows as usize + 100);
    let index_of = |rank| sorted.partition_point(|position| position.rank < rank);
    let in_order = listing.ranks.iter().map(|ranks| &sorted[index_of(ranks.start)..index_of(ranks.end)]);
    let portions: Vec<&[Selected]> = in_order.flat_map(|range| range.chunks(lines_per_portion)).collect();
    let produce = |(): &mut (), index: usize| {
        stop.check()?;
        let mut text = Vec::new();
        for position in portions[index] {
            let shape = Odometer::new(shapes, position.rank);
            let facts = Facts {
                rows: shape.rows(),
                cells: shape.cells(),
                winning_moves: position.winning_moves.into(),
                plies: has_plies.then_some(position.plies.into()),
                best: has_plies.then_some(Bite { row: position.best_row.into(), col: position.best_col.into() }),
                grundy: None,
            };
            describe(&facts, &mut text);
        }
        Ok(text)
    };
    pipeline(portions.len(), || (), produce, |text| write(&text))?;
    Ok(portions.iter().map(|portion| portion.len() as u64).sum())
}
