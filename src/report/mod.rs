//! What is made from a table: checks of what it says, exports, charts and figures.

#[cfg(feature = "commands")]
pub(crate) mod book;
#[cfg(feature = "commands")]
pub(crate) mod chart;
#[cfg(feature = "commands")]
pub(crate) mod export;
mod families;
#[cfg(feature = "commands")]
pub(crate) mod figure;
mod proof;
#[cfg(feature = "commands")]
pub(crate) mod publish;
mod recompute;
mod rules;

pub use families::{Families, families};
#[cfg(feature = "commands")]
pub(crate) use recompute::recompute_job;
pub use recompute::{Method, recompute, recompute_box};
pub use rules::{RulesChecked, RulesOptions, check_rules};
