//! What is made from a table: checks of what it says, exports, charts and figures.

#[cfg(feature = "commands")]
pub(crate) mod book;
#[cfg(feature = "commands")]
pub(crate) mod chart;
#[cfg(feature = "commands")]
pub(crate) mod export;
#[cfg(feature = "commands")]
pub(crate) mod figure;
mod recompute;
mod rules;

pub use recompute::recompute;
pub use rules::{RulesChecked, RulesOptions, check_rules};
