//! The commands' failures, their messages, and the process's exit status.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use chompbase::{Arena, Error, ParseError};

use super::advice::{advice, explained, smaller_box};
use super::input::lines::NotText;

/// The exit status of a command that will get further if it is given again.
const STOPPED: u8 = 4;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", explained(.0))]
    Library(#[from] Error),
    /// A library error, with advice that only this command can give in place of the usual.
    #[error("{}; {advice}", .error.problem())]
    Advised { error: Box<Error>, advice: String },
    #[error("{0}")]
    Usage(String),
    /// A table or a file that a solve would replace.
    #[error("{0}")]
    InTheWay(String),
    /// A line of input that cannot even be parsed.
    #[error("{0}")]
    BadLine(String),
    #[error("cannot read standard input: {0}")]
    Input(io::Error),
    #[error("cannot listen on {0}: {1}; choose another address with --bind")]
    Listen(String, io::Error),
    #[error("cannot get threads: {0}; close other programs, or raise the limits that `ulimit -a` shows")]
    Threads(rayon::ThreadPoolBuildError),
    /// A book says something else than the table.
    #[error("{0}")]
    Differs(String),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
}

impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self::Library(error.into())
    }
}

impl Failure {
    pub fn advised(error: Error, advice: impl Into<String>) -> Self {
        Self::Advised { error: error.into(), advice: advice.into() }
    }

    /// The failure of a command that sweeps `arena` again. If that is too large, it offers a smaller box.
    pub fn of_survey(error: Error, arena: Arena) -> Self {
        match (&error, smaller_box(arena)) {
            (Error::TooLarge { .. }, Some(inner)) => {
                Self::advised(error, format!("choose a smaller box, as with --arena {inner}"))
            }
            (Error::DoesNotFit { .. }, Some(inner)) => {
                let usual = advice(&error).map(|usual| usual + "; or ").unwrap_or_default();
                Self::advised(error, format!("{usual}choose a smaller box, as with --arena {inner}"))
            }
            _ => error.into(),
        }
    }

    pub fn is_stop(&self) -> bool {
        self.status() == STOPPED
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::Library(error) => error.code(),
            Self::Advised { error, .. } => error.code(),
            Self::Usage(_) => "bad_option",
            Self::InTheWay(_) => "exists",
            Self::BadLine(_) => "bad_position",
            Self::Input(_) | Self::Output(_) | Self::Listen(..) => "io",
            Self::Threads(_) => "exhausted",
            Self::Differs(_) => "book_differs",
        }
    }

    fn status(&self) -> u8 {
        match self {
            Self::Library(error) => status_of(error),
            Self::Advised { error, .. } => status_of(error),
            Self::Usage(_) | Self::BadLine(_) => 2,
            Self::Input(error) if NotText::is_cause_of(error) => 2,
            _ => 1,
        }
    }
}

fn status_of(error: &Error) -> u8 {
    match error {
        Error::Parse(_)
        | Error::BadOption(_)
        | Error::NeedsPlies { .. }
        | Error::TooLarge { .. }
        | Error::TooTall { .. } => 2,
        Error::Uncovered { .. } | Error::NeedsGrundy { .. } => 3,
        Error::Stopped { .. } => STOPPED,
        _ => 1,
    }
}

/// Names the file and the action in an I/O error.
pub trait Context<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T, Error>;
}

impl<T> Context<T> for io::Result<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::io(action, path, source))
    }
}

/// Tells the user something that is no failure.
pub fn notify(notice: &str) {
    say(format_args!("chomp: {notice}"));
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if that is closed.
pub fn say(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// The lowest exit status of the failures so far. A stop outranks them all, since there is still work to do.
#[derive(Default)]
pub struct Status(Option<u8>);

impl Status {
    /// Counts a failure that has been shown some other way.
    pub fn note(&mut self, failure: &Failure) {
        self.0 = self.0.into_iter().chain([failure.status()]).min_by_key(|&status| (status != STOPPED, status));
    }

    /// Shows a failure, and counts it. A closed pipe is not a failure, since the reader has all that it wants.
    pub fn report(&mut self, failure: &Failure) {
        let is_closed = match failure {
            Failure::Output(source) | Failure::Library(Error::Io { action: "write", source, .. }) => {
                source.kind() == io::ErrorKind::BrokenPipe
            }
            _ => false,
        };
        if !is_closed {
            say(format_args!("chomp: {failure}"));
            self.note(failure);
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.0.unwrap_or(0).into()
    }
}
