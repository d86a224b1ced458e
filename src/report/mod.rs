//! What is made from a table: checks of what it says, exports, charts and figures.

#[cfg(feature = "cli")]
pub(crate) mod book;
#[cfg(feature = "cli")]
pub(crate) mod chart;
#[cfg(feature = "cli")]
pub(crate) mod export;
#[cfg(feature = "cli")]
pub(crate) mod figure;
mod recompute;
mod rules;

pub use recompute::recompute;
pub use rules::{RulesChecked, RulesOptions, check_rules};
