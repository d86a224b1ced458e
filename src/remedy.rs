//! What a program, or its user, can change after an error.

use std::fmt;

use crate::game::{Arena, Notation};
use crate::table::Kind;

/// A change that may let a failed call succeed. It displays as advice that names no option.
///
/// ```
/// # #[cfg(feature = "solve")] {
/// use chompbase::{Remedy, SolveOptions, solve_in_memory};
///
/// let refusal = solve_in_memory("9x9".parse()?, &SolveOptions::default().with_memory(1)).unwrap_err();
/// assert!(matches!(refusal.remedy(), Some(Remedy::Memory { bytes, .. }) if bytes > 1));
/// # }
/// # Ok::<(), chompbase::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Allow the output to be replaced, or choose another.
    Overwrite,
    /// Raise the memory budget.
    #[non_exhaustive]
    Memory {
        /// The least budget that would do. It is a whole number of mebibytes.
        bytes: u64,
    },
    /// Make room on the disk, or move the work directory.
    #[non_exhaustive]
    Disk {
        /// The free space that would do.
        bytes: u64,
        /// Whether the run writes a table, which could be moved too.
        has_output: bool,
    },
    /// Finish or delete the other run that has a checkpoint in the work directory, or choose another directory.
    OtherWorkDir,
    /// Get a table of this arena and this kind.
    #[non_exhaustive]
    Solve {
        /// The smallest arena that would do.
        arena: Arena,
        /// It is [`Kind::Outcomes`] if the arena is too long to have plies.
        kind: Kind,
    },
    /// Solve for outcomes only, on one machine and with no cut, which takes longer strips.
    OutcomesOnly,
    /// Read the text in this notation, if that is what it is in.
    Notation(Notation),
    /// Ask for this box, which is the transpose of the one that was refused.
    #[non_exhaustive]
    Transpose {
        /// The box that would do.
        arena: Arena,
    },
    /// Free some space on the disk that has filled up, and try again.
    MakeRoom,
    /// Correct a path that leads nowhere.
    CheckPath,
    /// Make the same call again. Nothing was saved, so it starts from the beginning.
    StartAgain,
    /// Allow more time. The deadline came before any work could be saved.
    #[non_exhaustive]
    Time {
        /// A time that should do.
        seconds: u64,
    },
    /// Make the same call again, which takes up any checkpoint.
    #[cfg(feature = "solve")]
    #[non_exhaustive]
    Continue {
        /// How far the checkpoint goes, if that is known.
        from: Option<crate::Point>,
    },
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overwrite => f.write_str("allow it to be replaced, or choose another name"),
            Self::Memory { bytes } => write!(f, "give it a budget of at least {} MiB", bytes >> 20),
            Self::Disk { .. } => f.write_str("make room, or choose another place"),
            Self::OtherWorkDir => f.write_str("finish that run, delete the directory, or choose another"),
            Self::Solve { arena, kind: Kind::Plies } => write!(f, "a table of {arena} with plies would answer"),
            Self::Solve { arena, kind: Kind::Grundy } => {
                write!(f, "a table of {arena} with Grundy values would answer")
            }
            Self::Solve { arena, .. } => write!(f, "a table of the outcomes of {arena} would answer"),
            Self::OutcomesOnly => f.write_str("a solve for outcomes only, with no cut or cluster, takes longer strips"),
            Self::Notation(notation) => write!(f, "or read it in the notation {notation}"),
            Self::Transpose { arena } => write!(f, "use its transpose, {arena}"),
            Self::MakeRoom => f.write_str("make room, then try again"),
            Self::CheckPath => f.write_str("check the path"),
            Self::Time { seconds } => write!(f, "it gained nothing in its time, so allow it {seconds} seconds"),
            Self::StartAgain => f.write_str("make the same call to start again"),
            #[cfg(feature = "solve")]
            Self::Continue { from: None } => f.write_str("make the same call again to continue"),
            #[cfg(feature = "solve")]
            Self::Continue { from: Some(point) } => write!(f, "make the same call again to continue from {point}"),
        }
    }
}

/// The end of a message that has this remedy.
pub fn ending(remedy: Option<Remedy>) -> String {
    remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default()
}
