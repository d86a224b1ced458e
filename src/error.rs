//! The library's one error type.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::cancellation::Cancelled;
use crate::game::{Arena, ParseError, Position, excerpt};
use crate::remedy::{Remedy, ending};
use crate::table::Kind;

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message says what, where, and how to mend it.
///
/// A program can match on the variant, or on [`code`](Self::code), and act on the [`remedy`](Self::remedy).
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// Text that is not a position or an arena.
    Parse(ParseError),

    /// An option that cannot be used as given.
    BadOption(String),

    /// No table covers the position. This says nothing about who wins it.
    #[non_exhaustive]
    Uncovered { position: Position },

    /// The table has outcomes only, and `what` needs game lengths.
    #[non_exhaustive]
    NeedsPlies { what: &'static str, path: PathBuf, arena: Arena },

    /// The Grundy values of this arena are needed, and no table has them.
    #[non_exhaustive]
    NeedsGrundy { arena: Arena },

    /// A file could not be read or written.
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    /// A file is not a table, or is one from a later release.
    #[non_exhaustive]
    Unsupported { path: PathBuf, problem: String },

    /// Part of a table is not as it was written.
    #[non_exhaustive]
    Damaged { path: PathBuf, part: String, offset: u64, problem: String },

    /// A table's bytes are intact, but what it says is wrong.
    #[non_exhaustive]
    Wrong { path: PathBuf, problem: String },

    /// The arena has too many positions, or too long a side, for any table.
    #[non_exhaustive]
    TooLarge { arena: Arena, problem: String },

    /// A box has too many rows to be gone through in order. Its transpose does not.
    #[non_exhaustive]
    TooTall { arena: Arena, most_rows: u32 },

    /// The arena needs more memory or disk than it may have.
    #[non_exhaustive]
    DoesNotFit { arena: Arena, problem: String, remedy: Option<Remedy> },

    /// The system refused memory or a thread.
    #[non_exhaustive]
    Exhausted { resource: &'static str, source: io::Error },

    /// The output exists, and was not to be replaced.
    #[non_exhaustive]
    Exists { path: PathBuf },

    /// Another run is using the same work directory or output.
    #[non_exhaustive]
    Busy { path: PathBuf },

    /// The work directory holds a checkpoint that this run cannot use, or was damaged during the run.
    #[non_exhaustive]
    Checkpoint { path: PathBuf, problem: String, remedy: Option<Remedy> },

    /// The solver's two sweeps disagree, so it wrote no table.
    Contradiction,

    /// Another process of a cluster run has failed. `rank` is its number in MPI.
    #[non_exhaustive]
    Rank { rank: usize, host: String, problem: String },

    /// The call was [cancelled](crate::Cancellation), or has reached its deadline. Of a strip, the box `solved` is
    /// finished and saved.
    #[non_exhaustive]
    Stopped { solved: Option<Arena>, remedy: Remedy },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.problem(), ending(self.remedy()))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io { source, .. } | Self::Exhausted { source, .. } => Some(source),
            _ => None,
        }
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::Parse(error)
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Stopped { solved: None, remedy: Remedy::StartAgain }
    }
}

fn io_remedy(error: &io::Error) -> Option<Remedy> {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            Some(Remedy::MakeRoom)
        }
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => error.raw_os_error().map(|_| Remedy::CheckPath),
        _ => None,
    }
}

impl Error {
    /// An [`Error::Io`], for a callback to fail with. `action` is a verb, as in "cannot write PATH".
    pub fn io(action: &'static str, path: &Path, source: io::Error) -> Self {
        match source.get_ref().is_some_and(|inner| inner.is::<Cancelled>()) {
            true => Cancelled.into(),
            false => Self::Io { action, path: path.to_owned(), source },
        }
    }

    /// An [`Error::NeedsGrundy`], for a program that finds that its table has none.
    pub fn needs_grundy(arena: Arena) -> Self {
        Self::NeedsGrundy { arena }
    }

    /// A change that may let the call succeed, where the error has one that a program could make.
    pub fn remedy(&self) -> Option<Remedy> {
        let solve = |arena, kind: Kind| kind.can_index(arena).then_some(Remedy::Solve { arena, kind });
        match self {
            Self::Parse(error) => error.likely_notation().map(Remedy::Notation),
            Self::Uncovered { position } => {
                solve(position.smallest_arena(), Kind::Plies).or_else(|| solve(position.bounding_box(), Kind::Outcomes))
            }
            &Self::NeedsPlies { arena, .. } => solve(arena, Kind::Plies),
            &Self::NeedsGrundy { arena } => solve(arena, Kind::Grundy),
            &Self::TooLarge { arena, .. } => arena.is_strip().then_some(Remedy::OutcomesOnly),
            Self::DoesNotFit { remedy, .. } | Self::Checkpoint { remedy, .. } => *remedy,
            Self::Exists { .. } => Some(Remedy::Overwrite),
            Self::TooTall { arena, .. } => Some(Remedy::Transpose { arena: arena.transposed() }),
            Self::Io { source, .. } => io_remedy(source),
            &Self::Stopped { remedy, .. } => Some(remedy),
            _ => None,
        }
    }

    /// The message without its [`remedy`](Self::remedy), for a program that words that in terms of its own options.
    pub fn problem(&self) -> String {
        match self {
            Self::Parse(error) => error.problem(),
            Self::BadOption(problem) => problem.clone(),
            Self::Uncovered { position } => format!("no table covers {}", excerpt(&position.compact())),
            Self::NeedsPlies { what, path, .. } => format!("{what} needs plies, which {} lacks", path.display()),
            Self::NeedsGrundy { arena } => format!("no table here has the Grundy values of {arena}"),
            Self::Io { action, path, source } => format!("cannot {action} {}: {source}", path.display()),
            Self::Unsupported { path, problem } | Self::Checkpoint { path, problem, .. } => {
                format!("{}: {problem}", path.display())
            }
            Self::Damaged { path, part, offset, problem } => format!(
                "{}: {part} at byte {offset}: {problem}; fetch that file again, or solve the table again",
                path.display()
            ),
            Self::Wrong { path, problem } => format!("{}: {problem}; do not trust this table", path.display()),
            Self::TooLarge { arena, problem } => {
                format!("{arena} has {} positions and cannot be indexed: {problem}", arena.positions())
            }
            Self::TooTall { arena, most_rows } => format!("going through {arena} in order needs at most {most_rows} rows"),
            Self::DoesNotFit { arena, problem, .. } => format!("{arena} has {} positions and {problem}", arena.positions()),
            Self::Exhausted { resource, source } => {
                format!("cannot get {resource}: {source}; close other programs, or raise the limits that `ulimit -a` shows")
            }
            Self::Exists { path } => format!("{} exists", path.display()),
            Self::Busy { path } => {
                format!("{} is in use by another run; wait for that one, or choose another place", path.display())
            }
            Self::Contradiction => {
                "the two sweeps disagree, so no table was written; test this machine's memory, and report it if it recurs".to_owned()
            }
            Self::Rank { rank, host, problem } => format!("rank {rank} on {host}: {problem}"),
            Self::Stopped { solved: Some(solved), .. } => format!("stopped; it has come as far as {solved}"),
            Self::Stopped { solved: None, .. } => "stopped".to_owned(),
        }
    }

    /// A name for the variant, for programs to match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Parse(_) => "bad_position",
            Self::BadOption(_) => "bad_option",
            Self::Uncovered { .. } => "uncovered",
            Self::NeedsPlies { .. } => "needs_plies",
            Self::NeedsGrundy { .. } => "needs_grundy",
            Self::Io { .. } => "io",
            Self::Unsupported { .. } => "unsupported_table",
            Self::Damaged { .. } => "damaged_table",
            Self::Wrong { .. } => "wrong_table",
            Self::TooLarge { .. } => "too_large",
            Self::TooTall { .. } => "too_tall",
            Self::DoesNotFit { .. } => "does_not_fit",
            Self::Exhausted { .. } => "exhausted",
            Self::Exists { .. } => "exists",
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
        self.map_err(|source| Error::io(action, path, source))
    }
}
