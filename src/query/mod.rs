//! Answers about positions: from a set of tables, from a solve on the spot, from a known rule, or from a proved family.

#[cfg(feature = "commands")]
pub(crate) mod json;
#[cfg(feature = "commands")]
mod openings;
#[cfg(feature = "solve")]
#[cfg_attr(not(feature = "commands"), expect(dead_code, reason = "only the commands keep its answers"))]
mod plain_grundy;
#[cfg(feature = "commands")]
mod resolver;
#[cfg(feature = "commands")]
mod review;
#[cfg(any(feature = "commands", feature = "web"))]
mod rule;
#[cfg(any(feature = "solve", feature = "web"))]
#[cfg_attr(not(feature = "commands"), expect(dead_code, reason = "only the commands keep its answers"))]
mod subpositions;
#[cfg(feature = "commands")]
pub(crate) mod sum;
mod tables;
#[cfg(feature = "commands")]
mod three_rows;

#[cfg(feature = "solve")]
pub(crate) use plain_grundy::PlainGrundy;
#[cfg(any(feature = "commands", feature = "web"))]
pub(crate) use rule::Rule;
#[cfg(any(feature = "solve", feature = "web"))]
pub(crate) use subpositions::Subpositions;
pub use tables::Tables;
#[cfg(feature = "commands")]
pub(crate) use {
    resolver::{Answer, Detail, Resolver},
    review::Review,
};
