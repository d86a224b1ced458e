//! Checking a table's answers: against the rules, by a proof, by solving again, and against a book.
//!
//! Checking its bytes needs none of the solver, and is [`Table::verify`](crate::Table::verify).

mod book;
mod proof;
mod recompute;
mod rules;

pub(crate) use recompute::recompute_job;
pub use recompute::{Method, recompute, recompute_box};
pub use rules::{RulesChecked, RulesOptions, check_rules};
