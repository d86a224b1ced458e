//! Checks of what a table says: against the rules of the game, and against a second solve.

mod recompute;
mod rules;

pub use recompute::recompute;
pub use rules::{RulesChecked, RulesOptions, check_rules};
