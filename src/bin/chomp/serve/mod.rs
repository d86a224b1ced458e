//! The web server: the explorer's page, and the JSON API that it uses.

mod api;
mod assets;
mod lanes;
mod origins;
mod question;
mod reply;
mod socket;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chompbase::{Cancellation, Resolver};
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use self::api::Api;
use self::origins::AllowedOrigins;
pub use self::origins::Origin;
use self::question::Question;
use self::reply::{JSON, Refusal, Reply, reply};
use self::socket::Socket;
use crate::style::Style;

/// Further clients wait in the system's queue. This leaves room under the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 512;

/// The most bytes in a request's line and headers. No route reads a body.
const MAX_REQUEST_LEN: usize = 16 << 10;

/// How long a client may take to send a request, or stay idle.
const REQUEST_TIME: Duration = Duration::from_secs(10);

/// A connection this old is closed after its next reply.
const RETIREMENT_AGE: Duration = Duration::from_secs(540);

/// A connection this old is cut off, since its client must have stopped reading.
const MAX_CONNECTION_AGE: Duration = Duration::from_secs(600);

/// How long answers that are under way may take after Ctrl-C.
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

/// How often the server looks whether it should stop.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

struct Site {
    api: Arc<Api>,
    origins: AllowedOrigins,
    style: Style,
}

impl Site {
    async fn route(&self, request: &Parts, socket: &Socket) -> Result<Reply, Refusal> {
        if request.method == Method::OPTIONS
            && let Some(reply) = self.origins.preflight(&request.headers)
        {
            return Ok(reply);
        }
        let path = request.uri.path();
        let (asset, question) =
            (assets::get(path, self.style), Question::parse(path, request.uri.query().unwrap_or_default()));
        match (asset, question.transpose()) {
            (None, None) => {
                let error = "there is no such route; /api/openapi.json lists them";
                Err(Refusal::new(StatusCode::NOT_FOUND, "no_route", error))
            }
            _ if ![Method::GET, Method::HEAD].contains(&request.method) => {
                Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "no_route", "use GET"))
            }
            (Some(asset), _) => Ok(asset),
            (None, Some(question)) => {
                let error = "the client closed its side of the connection; keep it open until the answer comes";
                let answer = socket.unless_abandoned(self.api.answer(question?)).await;
                Ok(reply(JSON, answer.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "abandoned", error))??))
            }
        }
    }

    /// Answers one client's requests until it leaves, it passes a limit, or the server stops.
    async fn serve_client(&self, stream: TcpStream, shutdown: Watcher) {
        let _ = stream.set_nodelay(true);
        let (socket, opened) = (&Socket::new(stream), Instant::now());
        let service = service_fn(|request: Request<_>| async move {
            let (request, _body) = request.into_parts();
            let mut reply = self.route(&request, socket).await.unwrap_or_else(Reply::from);
            self.origins.permit(&request.headers, reply.headers_mut());
            if opened.elapsed() > RETIREMENT_AGE {
                reply.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(reply)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIME).max_buf_size(MAX_REQUEST_LEN).half_close(true);
        let connection = http.serve_connection(TokioIo::new(socket.clone()), service);
        let _ = timeout(MAX_CONNECTION_AGE, shutdown.watch(connection)).await;
    }
}

/// Serves until `stop` is set. Pages from `origins` may read the answers, besides the server's own page.
pub fn run(
    listener: std::net::TcpListener,
    resolver: Resolver,
    origins: Vec<Origin>,
    style: Style,
    stop: &Cancellation,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let site = Arc::new(Site { api: Api::new(resolver)?, origins: AllowedOrigins(origins), style });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let (connections, shutdown) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new());
        while !stop.is_cancelled() {
            let accept = async { (Arc::clone(&connections).acquire_owned().await, listener.accept().await) };
            match timeout(POLL_INTERVAL, accept).await {
                Ok((permit, Ok((stream, _)))) => {
                    let (site, shutdown) = (Arc::clone(&site), shutdown.watcher());
                    tokio::spawn(async move {
                        site.serve_client(stream, shutdown).await;
                        drop(permit);
                    });
                }
                // Accepting fails when the process is out of file descriptors, and that passes.
                Ok((_, Err(_))) => sleep(POLL_INTERVAL).await,
                Err(_) => {}
            }
        }
        drop(listener);
        let _ = timeout(SHUTDOWN_TIME, shutdown.shutdown()).await;
        Ok(())
    })
}
