//! A solver for the game Chomp, and a reader for the tables that it writes.
//!
//! Two players take turns to bite a bar of chocolate. A [`Bite`] eats a cell, and all that lies below it and to its right.
//! The corner cell is poison, and whoever eats it loses. A [`Position`] is the row lengths of what is left, longest first.
//! The player to move wins an **N**-position and loses a **P**-position, and a **ply** is one player's move.
//!
//! An [`Arena`] is a box of positions that are solved together, into a [`Table`]:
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
//! # Where to look
//!
//! | To | Use |
//! | --- | --- |
//! | solve an arena | [`solve()`] or [`solve_in_memory`], with [`SolveOptions`]; [`estimate`] first for a large one |
//! | open a table | [`Table::open`], [`Table::open_url`], or [`Table::from_reader`] with any [`ReadAt`]; [`Tables`] for a set |
//! | ask about one position | [`Table::outcome`], [`Table::p_plies`], [`Table::analyse`], [`Table::moves`], [`Table::best_play`] |
//! | ask several tables, or none | a [`Resolver`], which also [reviews](Resolver::review) a [`Match`] and plays [sums](sum) |
//! | ask about many | [`Table::outcomes`], [`Table::game_lengths`], [`Table::winning_move_counts`] |
//! | get Grundy values | [`Kind::Grundy`] in the options; [`Table::grundy`], [`Table::grundy_values`] |
//! | go through an arena | [`Table::p_positions`], [`Table::openings`], [`statistics`] |
//! | find periods in three or four rows | [`families()`] |
//! | check a table | [`Table::verify`] for its bytes; [`check_rules`] and [`recompute`] for its answers |
//! | read and write positions | [`str::parse`], or a [`Notation`] |
//! | end a long call early | a [`Cancellation`] |
//! | act on a failure | [`Error::code`] and [`Error::remedy`] |
//!
//! The package's `examples/` directory has whole programs.
//!
//! # Features
//!
//! A program that only reads tables can turn the default features off, and then add what it needs:
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `solve` | the solver, statistics, families, and the checks of a table's answers |
//! | `http` | tables by URL |
//! | `serde` | `Serialize` for positions and results, and `Deserialize` for those that are plain data |
//! | `commands` | the `chomp` binary, without its server or URLs |
//! | `server` | `chomp serve` |
//! | `cli` | all of those; it is the default |
//! | `parquet` | `chomp export --format parquet` |
//! | `cluster` | `chomp solve --cluster`, which needs an MPI |
//! | `mpi` | `cli` and `cluster` |

mod cancellation;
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
mod names;
mod query;
mod remedy;
#[cfg(feature = "solve")]
mod report;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "solve")]
mod solve;
mod table;
#[cfg(feature = "solve")]
mod units;

pub use cancellation::{Cancellation, Cancelled};
/// The binary's way in. Not a stable interface.
#[cfg(feature = "commands")]
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use error::{Error, Result};
#[cfg(feature = "solve")]
pub use families::{ProvedFamily, Tail};
pub use game::{Arena, Bite, Count, Match, Notation, Outcome, ParseError, Player, Position};
pub use query::{Answer, Detail, Mistake, Resolver, Review, Rule, Source, Tables, sum};
pub use remedy::Remedy;
#[cfg(feature = "solve")]
pub use report::{Families, Method, RulesChecked, RulesOptions, check_rules, families, recompute, recompute_box};
#[cfg(feature = "solve")]
pub use solve::{
    Allowance, Estimate, Event, Fitting, Kernel, Limit, PliesByCells, Point, Processes, Progress, SavedRun, SolveFiles,
    SolveOptions, Spread, Statistics, Summary, Traffic, Usage, estimate, solve, solve_in_memory, statistics,
    widest_arenas,
};
pub use table::{Analysis, Digest, Info, Kind, Move, OpenOptions, Opening, PPositions, ReadAt, Release, Table};
