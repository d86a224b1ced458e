//! The server's replies: their headers, and the JSON of a refusal.

use std::path::Path;

use chompbase::Error;
use hyper::header::{self, HeaderValue};
use hyper::{Response, StatusCode};
use serde::Serialize;

pub type Reply = Response<String>;

pub const JSON: &str = "application/json";

pub fn reply(content_type: &'static str, body: String) -> Reply {
    let mut reply = Response::new(body);
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    reply.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}

/// A value as one line of JSON.
pub fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the server's types have only string keys") + "\n"
}

/// What a client is told that a table is called. Where the server keeps it is private.
pub fn public_name(table: &Path) -> &Path {
    table.file_name().map_or(table, Path::new)
}

/// An error's message, with only the [`public_name`] of its table.
fn public_message(error: &Error) -> String {
    let (Error::Io { path, .. }
    | Error::Unsupported { path, .. }
    | Error::Damaged { path, .. }
    | Error::Wrong { path, .. }
    | Error::NeedsPlies { path, .. }) = error
    else {
        return error.to_string();
    };
    // A table may go by its first part's path, while the message names another part too.
    let path = path.to_string_lossy();
    let path = path.strip_suffix(".001").unwrap_or(&path);
    error.to_string().replace(path, &public_name(Path::new(path)).to_string_lossy())
}

/// Why a request gets no answer.
#[derive(Serialize)]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    code: &'static str,
    error: String,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, error: impl Into<String>) -> Self {
        Self { status, code, error: error.into() }
    }

    /// A refusal that asking again can overcome.
    pub fn busy(reason: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", format!("{reason}; try again"))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Parse(_) | Error::BadOption(_) | Error::NeedsPlies { .. } => StatusCode::BAD_REQUEST,
            Error::Uncovered { .. } | Error::NeedsGrundy { .. } => StatusCode::NOT_FOUND,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.code(), public_message(&error))
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        let mut reply = reply(JSON, json_line(&refusal));
        *reply.status_mut() = refusal.status;
        let (name, value) = match refusal.status {
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            StatusCode::METHOD_NOT_ALLOWED => (header::ALLOW, "GET,HEAD"),
            _ => return reply,
        };
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
        reply
    }
}
