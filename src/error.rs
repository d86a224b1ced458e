//! The library's one error type.

use std::io;
use std::path::{Path, PathBuf};

use crate::cancellation::Cancelled;
use crate::game::{Arena, ParseError, Position, excerpt};
use crate::index::{GrundyKeys, Keys, StripKeys};
use crate::remedy::{Remedy, ending};
use crate::table::Kind;

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message says what, where, and how to mend it.
///
/// A program can match on the variant, or on [`code`](Self::code), and act on the [`remedy`](Self::remedy).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// Text that is not a position or an arena.
    #[error(transparent)]
    Parse(#[from] ParseError),

    /// An option that cannot be used as given.
    #[error("{0}")]
    BadOption(String),

    /// No table covers the position. This says nothing about who wins it.
    #[error("no table covers {}{}", excerpt(&.position.compact()), ending(self.remedy()))]
    #[non_exhaustive]
    Uncovered { position: Position },

    /// The table has outcomes only, and `what` needs game lengths.
    #[error("{what} needs plies, which {} lacks{}", .path.display(), ending(self.remedy()))]
    #[non_exhaustive]
    NeedsPlies { what: &'static str, path: PathBuf, arena: Arena },

    /// The Grundy values of this arena are needed, and no table has them.
    #[error("no table here has the Grundy values of {arena}{}", ending(self.remedy()))]
    #[non_exhaustive]
    NeedsGrundy { arena: Arena },

    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}{}", .path.display(), io_advice(.source))]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    /// A file is not a table, or is one from a later release.
    #[error("{}: {problem}", .path.display())]
    #[non_exhaustive]
    Unsupported { path: PathBuf, problem: String },

    /// Part of a table is not as it was written.
    #[error("{}: {part} at byte {offset}: {problem}; fetch that file again, or solve the table again", .path.display())]
    #[non_exhaustive]
    Damaged { path: PathBuf, part: String, offset: u64, problem: String },

    /// A table's bytes are intact, but what it says is wrong.
    #[error("{}: {problem}; do not trust this table", .path.display())]
    #[non_exhaustive]
    Wrong { path: PathBuf, problem: String },

    /// The arena has too many positions, or too long a side, for any table.
    #[error("{arena} has {} positions and cannot be indexed: {problem}{}", .arena.positions(), ending(self.remedy()))]
    #[non_exhaustive]
    TooLarge { arena: Arena, problem: String },

    /// The arena needs more memory or disk than it may have.
    #[error("{arena} has {} positions and {problem}{}", .arena.positions(), ending(*.remedy))]
    #[non_exhaustive]
    DoesNotFit { arena: Arena, problem: String, remedy: Option<Remedy> },

    /// The system refused memory or a thread.
    #[error("cannot get {resource}: {source}; close other programs, or raise the limits that `ulimit -a` shows")]
    #[non_exhaustive]
    Exhausted { resource: &'static str, source: io::Error },

    /// The output exists, and was not to be replaced.
    #[error("{} exists{}", .path.display(), ending(self.remedy()))]
    #[non_exhaustive]
    Exists { path: PathBuf },

    /// The output exists, and is the table that `problem` describes.
    #[error("{} exists {problem}", .path.display())]
    #[non_exhaustive]
    InTheWay { path: PathBuf, problem: String },

    /// Another run is using the same work directory or output.
    #[error("{} is in use by another run; wait for that one, or choose another place", .path.display())]
    #[non_exhaustive]
    Busy { path: PathBuf },

    /// The work directory holds a checkpoint that this run cannot use, or was damaged during the run.
    #[error("{}: {problem}{}", .path.display(), ending(*.remedy))]
    #[non_exhaustive]
    Checkpoint { path: PathBuf, problem: String, remedy: Option<Remedy> },

    /// The solver's two sweeps disagree, so it wrote no table.
    #[error("the two sweeps disagree, so no table was written; test this machine's memory, and report it if it recurs")]
    Contradiction,

    /// Another process of a cluster run has failed. `rank` is its number in MPI.
    #[error("rank {rank} on {host}: {problem}")]
    #[non_exhaustive]
    Rank { rank: usize, host: String, problem: String },

    /// The run was asked to stop, or the call was [cancelled](crate::Cancellation).
    #[error("stopped; {saved}")]
    #[non_exhaustive]
    Stopped { saved: String },
}

fn io_advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "; make room, then run the same command again"
        }
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory if error.raw_os_error().is_some() => "; check the path",
        _ => "",
    }
}

/// What running a stopped command again will do.
#[cfg(feature = "solve")]
pub(crate) enum AfterStop {
    /// This kind of run keeps no checkpoint.
    StartsAgain,
    /// It continues from whatever checkpoint there may be.
    Continues,
    ContinuesFrom {
        sweep: u32,
        layer: u32,
        /// The box within a strip that is all solved.
        solved: Option<Arena>,
    },
}

impl Error {
    #[cfg(feature = "solve")]
    pub(crate) fn stopped(after: AfterStop) -> Self {
        let saved = match after {
            AfterStop::StartsAgain => "run the same command to start again".to_owned(),
            AfterStop::Continues => "run the same command again to continue".to_owned(),
            AfterStop::ContinuesFrom { sweep, layer, solved } => {
                let solved = solved.map(|solved| format!("it has come as far as {solved}; ")).unwrap_or_default();
                format!("{solved}run the same command again to continue from sweep {sweep}, layer {layer}")
            }
        };
        Self::Stopped { saved }
    }

    /// A change that may let the call succeed, where the error has one that a program could make.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Parse(error) => error.likely_notation().map(Remedy::Notation),
            Self::Uncovered { position } => match position.bounding_box() {
                arena if Keys::can_index(arena) => Some(Remedy::Solve { arena, kind: Kind::Plies }),
                arena => StripKeys::can_index(arena).then_some(Remedy::Solve { arena, kind: Kind::Outcomes }),
            },
            &Self::NeedsPlies { arena, .. } => {
                Keys::can_index(arena).then_some(Remedy::Solve { arena, kind: Kind::Plies })
            }
            &Self::NeedsGrundy { arena } => {
                GrundyKeys::can_index(arena).then_some(Remedy::Solve { arena, kind: Kind::Grundy })
            }
            &Self::TooLarge { arena, .. } => StripKeys::can_index(arena).then_some(Remedy::OutcomesOnly),
            Self::DoesNotFit { remedy, .. } | Self::Checkpoint { remedy, .. } => *remedy,
            Self::Exists { .. } => Some(Remedy::Overwrite),
            _ => None,
        }
    }

    /// The message without its [`remedy`](Self::remedy), for a program that words that in terms of its own options.
    pub fn problem(&self) -> String {
        let mut message = self.to_string();
        message.truncate(message.len() - ending(self.remedy()).len());
        message
    }

    /// A name for the kind of error, which stays the same in later releases.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Parse(_) => "bad_position",
            Self::BadOption(_) | Self::NeedsPlies { .. } => "bad_option",
            Self::Uncovered { .. } | Self::NeedsGrundy { .. } => "uncovered",
            Self::Io { .. } => "io",
            Self::Unsupported { .. } => "unsupported_table",
            Self::Damaged { .. } => "damaged_table",
            Self::Wrong { .. } => "wrong_table",
            Self::TooLarge { .. } => "too_large",
            Self::DoesNotFit { .. } | Self::Exhausted { .. } => "does_not_fit",
            Self::Exists { .. } | Self::InTheWay { .. } => "exists",
            Self::Busy { .. } => "busy",
            Self::Checkpoint { .. } => "checkpoint",
            Self::Contradiction => "contradiction",
            Self::Rank { .. } => "rank_failed",
            Self::Stopped { .. } => "stopped",
        }
    }
}

/// Names the file and the action in an I/O error.
pub(crate) trait Context<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| match source.get_ref().is_some_and(|inner| inner.is::<Cancelled>()) {
            true => Cancelled.into(),
            false => Error::Io { action, path: path.to_owned(), source },
        })
    }
}
