//! A solver for the game Chomp, and a reader for the tables that it writes.
//!
//! A position is its row lengths, longest first, with the poison in row 0 and column 0. Whoever eats
//! the poison loses.
//!
//! ```
//! # #[cfg(feature = "solve")] {
//! use chompbase::{Bite, Outcome, SolveOptions, Table};
//!
//! # let dir = tempfile::tempdir().unwrap();
//! # let path = dir.path().join("3x4.chomp");
//! chompbase::solve("3x4".parse()?, &path, &SolveOptions::default())?;
//!
//! let table = Table::open(&path)?;
//! assert_eq!(table.outcome(&"4,2,2".parse()?)?, Outcome::P);
//!
//! let analysis = table.analyse(&"3x4".parse()?)?;
//! assert_eq!((analysis.plies, analysis.best), (Some(8), Some(Bite { row: 1, col: 2 })));
//! # }
//! # Ok::<(), chompbase::Error>(())
//! ```
//!
//! A program that only reads tables can turn the default features off, and then add what it needs:
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `solve` | the solver, and the checks of a table against the rules |
//! | `http` | tables by URL |
//! | `commands` | the `chomp` binary, without its server or URLs |
//! | `server` | `chomp serve` |
//! | `cluster` | `chomp solve --cluster`, which needs an MPI |
//! | `cli` | all of those but `cluster`; it is the default |
//! | `mpi` | all of them |

#![cfg_attr(not(feature = "commands"), allow(dead_code, unused_imports, reason = "only the commands use some helpers"))]

#[cfg(feature = "commands")]
mod cli;
mod error;
#[cfg(feature = "solve")]
mod families;
mod game;
mod index;
#[cfg(feature = "internals")]
#[doc(hidden)]
#[allow(missing_docs)]
pub mod internals;
mod query;
#[cfg(feature = "solve")]
mod report;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "solve")]
mod solve;
mod table;
#[cfg(feature = "solve")]
mod units;

/// The binary's way in. Not a stable interface.
#[cfg(feature = "commands")]
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use error::{Error, Result};
pub use game::{Arena, Bite, Count, Outcome, ParseError, Position};
pub use query::Tables;
#[cfg(feature = "solve")]
pub use report::{RulesChecked, RulesOptions, check_rules, recompute};
#[cfg(feature = "solve")]
pub use solve::{Estimate, Event, Kernel, Point, Progress, SolveOptions, Summary, estimate, solve, solve_in_memory};
pub use table::{Analysis, Digest, Info, Kind, Move, OpenOptions, Release, Table};
