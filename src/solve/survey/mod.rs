//! Sweeping a table's arena again, for what the table implies about every position but does not store.
//!
//! Looking up each bite of each position would cost a hundred times as much. A sweep's P-positions
//! must have the table's digest, so what it reports is what the table says.

mod census;
mod digesting;
#[cfg(feature = "commands")]
mod facts;
#[cfg(feature = "commands")]
mod in_order;
#[cfg(feature = "commands")]
mod listing;
mod plies_by_cells;
#[cfg(feature = "serde")]
mod serialize;
#[cfg(feature = "commands")]
mod tall;

pub use census::{Statistics, statistics};
pub use plies_by_cells::PliesByCells;
#[cfg(feature = "commands")]
pub use {
    census::census_job,
    facts::{Facts, Listing},
    in_order::listing_job,
    listing::list,
    plies_by_cells::Spread,
};

#[cfg(all(test, feature = "commands"))]
mod tests;
