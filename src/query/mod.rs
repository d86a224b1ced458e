//! Answers about positions: from a set of tables, from a solve on the spot, or from a known rule.

#[cfg(feature = "cli")]
pub(crate) mod json;
#[cfg(feature = "cli")]
mod openings;
#[cfg(feature = "cli")]
mod resolver;
#[cfg(feature = "cli")]
mod review;
#[cfg(feature = "cli")]
mod rule;
#[cfg(feature = "solve")]
mod subpositions;
mod tables;

#[cfg(feature = "solve")]
pub(crate) use subpositions::Subpositions;
pub use tables::Tables;
#[cfg(feature = "cli")]
pub(crate) use {
    openings::Opening,
    resolver::{Answer, Detail, Resolver},
    review::Review,
    rule::Rule,
};
