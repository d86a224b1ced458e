//! The library's one error type.

use std::io;
use std::path::{Path, PathBuf};

use crate::game::{Arena, ParseError, Position, excerpt};
use crate::index::{Keys, StripKeys};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message says what, where, and how to mend it.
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
    #[error("no table covers {}; {}", excerpt(&.position.compact()), how_to_solve(.position.bounding_box()))]
    #[non_exhaustive]
    Uncovered { position: Position },

    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}{}", .path.display(), remedy(.source))]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    /// A file is not a table, or is one from a later release.
    #[error("{}: {problem}", .path.display())]
    #[non_exhaustive]
    Unsupported { path: PathBuf, problem: String },

    /// Part of a table is not as it was written.
    #[error("{}: {part} at byte {offset}: {problem}; fetch or solve this table again", .path.display())]
    #[non_exhaustive]
    Damaged { path: PathBuf, part: String, offset: u64, problem: String },

    /// A table's bytes are intact, but what it says is wrong.
    #[error("{}: {problem}; do not trust this table", .path.display())]
    #[non_exhaustive]
    Wrong { path: PathBuf, problem: String },

    /// The arena has too many positions, or too long a side, for any table.
    #[error("{arena} has {} positions and cannot be indexed: {problem}", .arena.positions())]
    #[non_exhaustive]
    TooLarge { arena: Arena, problem: String },

    /// The arena needs more memory or disk than it may have.
    #[error("{arena} has {} positions and {problem}", .arena.positions())]
    #[non_exhaustive]
    DoesNotFit { arena: Arena, problem: String },

    /// The system refused memory or a thread.
    #[error("cannot get {resource}: {source}; close other programs, or raise the limits that `ulimit -a` shows")]
    #[non_exhaustive]
    Exhausted { resource: &'static str, source: io::Error },

    /// The output exists, and was not to be replaced.
    #[error("{} exists; replace it with --force, or choose another name with -o", .path.display())]
    #[non_exhaustive]
    Exists { path: PathBuf },

    /// Another run is using the same work directory or output.
    #[error("{} is in use by another run; wait for that one, or choose another place", .path.display())]
    #[non_exhaustive]
    Busy { path: PathBuf },

    /// The work directory holds a checkpoint that this run cannot use, or was damaged during the run.
    #[error("{}: {problem}", .path.display())]
    #[non_exhaustive]
    Checkpoint { path: PathBuf, problem: String },

    /// The solver's two sweeps disagree, so it wrote no table.
    #[error("the two sweeps disagree, so no table was written; test this machine's memory, and report it if it recurs")]
    Contradiction,

    /// Another process of a cluster run has failed. `rank` is its number in MPI.
    #[error("rank {rank} on {host}: {problem}")]
    #[non_exhaustive]
    Rank { rank: usize, host: String, problem: String },

    /// The run was asked to stop.
    #[error("stopped; {saved}")]
    #[non_exhaustive]
    Stopped { saved: String },
}

/// Any machine has the memory and the disk to solve this many positions, and takes minutes at most.
const SURELY_SOLVABLE: f64 = 1e10;

/// Advice on getting a table of an arena. It never names a command that would be refused.
pub(crate) fn how_to_solve(arena: Arena) -> String {
    if !Keys::can_index(arena) && StripKeys::can_index(arena) {
        format!("`chomp solve {arena} --no-plies --dry-run` says what a table of {arena} would take")
    } else if !Keys::can_index(arena) {
        format!("{arena} is past what `chomp solve` can index")
    } else if arena.positions().approximate() <= SURELY_SOLVABLE {
        format!("`chomp solve {arena}` writes a table of {arena}")
    } else {
        format!("`chomp solve {arena} --dry-run` says what a table of {arena} would take")
    }
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "; make room, then run the same command again"
        }
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "; check the path",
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

    /// A name for the kind of error, which stays the same in later releases.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Parse(_) => "bad_position",
            Self::BadOption(_) => "bad_option",
            Self::Uncovered { .. } => "uncovered",
            Self::Io { .. } => "io",
            Self::Unsupported { .. } => "unsupported_table",
            Self::Damaged { .. } => "damaged_table",
            Self::Wrong { .. } => "wrong_table",
            Self::TooLarge { .. } => "too_large",
            Self::DoesNotFit { .. } | Self::Exhausted { .. } => "does_not_fit",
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
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
