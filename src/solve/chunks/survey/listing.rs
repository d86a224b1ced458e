//! Writing out a box's positions with their facts.

use std::ops::ControlFlow;

use super::in_order::{Facts, Listing, listing_job, sweep_and_visit};
use super::tall;
use crate::error::Result;
use crate::solve::chunks::plan::budget::Budget;
use crate::solve::chunks::{held_bytes, without_checkpoints};
use crate::solve::options::SolveOptions;
use crate::solve::run::Allotment;
use crate::table::Table;

/// Formats each selected position with `describe`, on any thread, and passes the text to `write` in order.
///
/// `is_selected` is told whether a position's rows are the user's columns. The result is the number of positions
/// that it selected. Nothing is written until the sweeps have matched the table.
pub fn list(
    table: &Table,
    listing: &Listing,
    options: &SolveOptions,
    is_selected: impl Fn(&Facts, bool) -> bool + Sync,
    describe: impl Fn(&Facts, &mut Vec<u8>) + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<u64> {
    if tall::is_worth_trying(listing)
        && let Some(listed) = tall::list(table, listing, options, &is_selected, &describe, &mut write)?
    {
        return Ok(listed);
    }
    // A sweep in the listing's own orientation gives the positions in order, so nothing is sorted.
    let job = listing_job(listing, table.info().kind, held_bytes(table), options)?;
    let add = |facts: &Facts, text: &mut Vec<u8>| {
        let is_added = is_selected(facts, listing.transposed);
        if is_added {
            describe(facts, text);
        }
        is_added
    };
    let budget = Budget::new(&job, options, &Allotment::WHOLE_MACHINE)?;
    let take = |text: &[u8]| write(text).map(ControlFlow::Continue);
    let listed =
        without_checkpoints(&job, &budget, options, |sweeper| sweep_and_visit(sweeper, table, listing, add, take))?;
    Ok(listed.continue_value().expect("`take` never stops the listing"))
}
