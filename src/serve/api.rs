//! The routes under `/api`. `openapi.json` describes them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::error::Error;
use crate::game::Position;
use crate::query::{Detail, Opening, Resolver, json};

/// The time for an answer, with its wait for a thread.
const ANSWER_TIME: Duration = Duration::from_secs(10);

/// Requests past this many, at work or waiting, are turned away.
const MAX_PENDING: usize = 256;

/// The threads that read tables: more than the cores, since a disk or a host makes them wait.
pub fn workers() -> usize {
    2 * std::thread::available_parallelism().map_or(1, usize::from)
}

struct Api {
    resolver: Resolver,
    pending: Arc<Semaphore>,
    /// Those found so far, so that work that ran out of time is not lost.
    openings: Mutex<Vec<Opening>>,
}

struct Refusal {
    status: StatusCode,
    code: &'static str,
    message: String,
}

impl Refusal {
    fn busy() -> Self {
        Self {
            status: StatusCode::SERVICE_UNAVAILABLE,
            code: "busy",
            message: "the server has too much to do; try again".to_owned(),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Parse(_) | Error::BadOption(_) => StatusCode::BAD_REQUEST,
            Error::Uncovered { .. } => StatusCode::NOT_FOUND,
            Error::Stopped { .. } => return Self::busy(),
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, code: error.code(), message: error.to_string() }
    }
}

fn reply(status: StatusCode, body: impl IntoResponse) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (status, headers, body).into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        reply(self.status, format!("{}\n", json!({"code": self.code, "error": self.message})))
    }
}

struct Request {
    parameters: HashMap<String, String>,
    deadline: Instant,
}

impl Request {
    /// `known` are the parameters that the route takes.
    fn new(uri: &Uri, known: &[&str]) -> Result<Self, Error> {
        let Query(pairs) =
            Query::<Vec<(String, String)>>::try_from_uri(uri).map_err(|error| Error::BadOption(error.body_text()))?;
        let mut parameters = HashMap::new();
        for (name, value) in pairs.into_iter().filter(|(name, _)| known.contains(&name.as_str())) {
            if parameters.insert(name.clone(), value).is_some() {
                return Err(Error::BadOption(format!("{name} is given twice; give it once")));
            }
        }
        Ok(Self { parameters, deadline: Instant::now() + ANSWER_TIME })
    }

    fn position(&self) -> Result<Position, Error> {
        let missing = || crate::game::ParseError::new("position", "", "it is missing; add ?position=4,2,2");
        Ok(self.parameters.get("position").ok_or_else(missing)?.parse()?)
    }

    fn flag(&self, name: &str) -> Result<bool, Error> {
        match self.parameters.get(name).map(|value| value.to_ascii_lowercase()).as_deref() {
            Some("true" | "1" | "") => Ok(true),
            Some("false" | "0") | None => Ok(false),
            Some(_) => Err(Error::BadOption(format!("{name} must be true or false"))),
        }
    }

    /// A thread cannot be stopped from outside, so long work asks this between its steps.
    fn go_on(&self) -> Result<(), Error> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::stopped(None)) }
    }
}

type Handler = fn(&Api, &Request) -> Result<Vec<u8>, Error>;

impl Api {
    fn answer(&self, request: &Request, detail: Detail, has_line: bool) -> Result<Vec<u8>, Error> {
        let (mut answer, mut body) = (self.resolver.answer(request.position()?, detail)?, Vec::new());
        answer.line = has_line.then(|| self.resolver.line(&answer.position, || request.go_on())).transpose()?;
        json::write_answer(&mut body, &answer).expect("memory takes any write");
        Ok(body)
    }

    fn probe(&self, request: &Request) -> Result<Vec<u8>, Error> {
        self.answer(request, if request.flag("moves")? { Detail::Moves } else { Detail::Analysis }, false)
    }

    fn line(&self, request: &Request) -> Result<Vec<u8>, Error> {
        self.answer(request, Detail::Analysis, true)
    }

    fn tables(&self, _: &Request) -> Result<Vec<u8>, Error> {
        Ok(list(self.resolver.tables().listed().map(|(path, info)| json::info(path, info))))
    }

    fn openings(&self, request: &Request) -> Result<Vec<u8>, Error> {
        let (multiple, mut found) = (request.flag("multiple")?, self.openings.lock().expect("no thread panicked"));
        for &bar in &self.resolver.rectangles()[found.len()..] {
            request.go_on()?;
            found.push(self.resolver.opening(bar)?);
        }
        Ok(list(found.iter().filter(|opening| !multiple || opening.bites.len() > 1).map(json::opening)))
    }
}

fn list(items: impl Iterator<Item = Value>) -> Vec<u8> {
    format!("{}\n", items.collect::<Value>()).into_bytes()
}

/// A route whose handler runs off the async thread.
fn blocking(known: &'static [&str], handler: Handler) -> MethodRouter<Arc<Api>> {
    get(move |State(api): State<Arc<Api>>, uri: Uri| async move {
        let request = Request::new(&uri, known)?;
        let place = Arc::clone(&api.pending).try_acquire_owned().map_err(|_| Refusal::busy())?;
        let work = tokio::task::spawn_blocking(move || {
            let _place = place;
            request.go_on().and_then(|()| handler(&api, &request))
        });
        match tokio::time::timeout(ANSWER_TIME, work).await {
            Ok(Ok(body)) => Ok(reply(StatusCode::OK, body?)),
            Ok(Err(failed)) => Err(Refusal {
                status: StatusCode::INTERNAL_SERVER_ERROR,
                code: "internal",
                message: failed.to_string(),
            }),
            Err(_) => Err(Refusal::busy()),
        }
    })
}

pub fn routes(resolver: Resolver) -> Router {
    let refuse = |status, code, message: &'static str| {
        move || async move { Refusal { status, code, message: message.to_owned() } }
    };
    Router::new()
        .route("/api/probe", blocking(&["position", "moves"], Api::probe))
        .route("/api/line", blocking(&["position"], Api::line))
        .route("/api/tables", blocking(&[], Api::tables))
        .route("/api/openings", blocking(&["multiple"], Api::openings))
        .route("/api/openapi.json", get(|| async { reply(StatusCode::OK, include_str!("openapi.json")) }))
        .fallback(refuse(StatusCode::NOT_FOUND, "no_route", "there is no such route; /api/openapi.json lists them"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "no_route", "use GET"))
        .with_state(Arc::new(Api {
            resolver,
            pending: Arc::new(Semaphore::new(MAX_PENDING)),
            openings: Mutex::default(),
        }))
}
