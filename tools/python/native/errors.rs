//! Turning the library's errors into the package's exceptions.

use chompbase::{Error, Kind, Remedy};
use pyo3::prelude::*;

/// A remedy in terms of the package's functions and keywords.
fn advice(remedy: Remedy) -> String {
    match remedy {
        Remedy::Overwrite => "pass skip_solved=True to open it, or force=True to replace it".to_owned(),
        Remedy::Memory { bytes, .. } => format!("it needs at least memory=\"{}M\"", bytes >> 20),
        Remedy::Disk { .. } => "make room, or choose another path and work_dir".to_owned(),
        Remedy::OtherWorkDir => format!("{remedy} with work_dir"),
        Remedy::Solve { arena, kind: Kind::Plies, .. } => {
            format!("chompbase.solve(\"{arena}\") makes a table that can answer")
        }
        Remedy::Solve { arena, kind: Kind::Grundy, .. } => {
            format!("chompbase.solve(\"{arena}\", grundy=True) makes a table that can answer")
        }
        Remedy::Solve { arena, .. } => {
            format!("chompbase.solve(\"{arena}\", plies=False) makes a table that can answer")
        }
        Remedy::OutcomesOnly => "plies=False, with no cut, takes longer strips".to_owned(),
        Remedy::Notation(notation) => format!("or pass notation=\"{notation}\""),
        _ => remedy.to_string(),
    }
}

pub fn exception(error: Error) -> PyErr {
    let message = match error.remedy() {
        Some(remedy) => format!("{}; {}", error.problem(), advice(remedy)),
        None => error.to_string(),
    };
    let errno = if let Error::Io { source, .. } = &error { source.raw_os_error() } else { None };
    exception_for(error.code(), message, errno)
}

/// The package's exception for one of the library's error codes.
pub fn exception_for(code: &str, message: String, errno: Option<i32>) -> PyErr {
    Python::attach(|py| {
        let made =
            py.import("chompbase._errors").and_then(|errors| errors.call_method1("for_code", (code, message, errno)));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(error.into()))
    }
}
