//! The web server: the explorer's page, and the JSON API under it.

mod api;
mod assets;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use axum::http::{HeaderValue, header};
use axum::response::Response;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::query::Resolver;

/// Further clients wait in the system's queue. This leaves room under the usual limit of 1,024 files.
const MAX_CONNECTIONS: usize = 512;

/// The most bytes in a request's line and headers. No route reads a body.
const MAX_REQUEST: usize = 16 << 10;

/// How long a client may take to send a request, or stay idle.
const REQUEST_TIME: Duration = Duration::from_secs(10);

/// A connection this old is closed after its next answer. One whose client has stopped reading is cut off later.
const CONNECTION_TIME: (Duration, Duration) = (Duration::from_secs(540), Duration::from_secs(600));

/// How long answers that are under way may take after Ctrl-C, and how often that is looked for.
const STOPPING: (Duration, Duration) = (Duration::from_secs(2), Duration::from_millis(100));

/// Waits for a reply, and has it end a connection that is old.
async fn answer<E>(reply: impl Future<Output = Result<Response, E>>, opened: Instant) -> Result<Response, E> {
    let mut reply = reply.await?;
    if opened.elapsed() > CONNECTION_TIME.0 {
        reply.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(reply)
}

/// Serves until `stop` is set. It is axum's router on hyper's connections, since `axum::serve` bounds none of the above.
pub fn run(listener: std::net::TcpListener, resolver: Resolver, stop: &AtomicBool) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(api::workers()).enable_all().build()?;
    let served = runtime.block_on(async {
        let (listener, routes) = (TcpListener::from_std(listener)?, api::routes(resolver).merge(assets::routes()));
        let (places, graceful, mut http) =
            (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new(), http1::Builder::new());
        http.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIME).max_buf_size(MAX_REQUEST).half_close(true);
        while !stop.load(Relaxed) {
            let accept = async { (Arc::clone(&places).acquire_owned().await, listener.accept().await) };
            match timeout(STOPPING.1, accept).await {
                Ok((place, Ok((stream, _)))) => {
                    let _ = stream.set_nodelay(true);
                    let (routes, opened) = (TowerToHyperService::new(routes.clone()), Instant::now());
                    let service = service_fn(move |request| answer(routes.call(request), opened));
                    let connection = http.serve_connection(TokioIo::new(stream), service);
                    let connection = timeout(CONNECTION_TIME.1, graceful.watch(connection));
                    tokio::spawn(async move { drop((connection.await, place)) });
                }
                // Such as running out of files, which passes.
                Ok((_, Err(_))) => sleep(STOPPING.1).await,
                Err(_) => {}
            }
        }
        drop(listener);
        let _ = timeout(STOPPING.0, graceful.shutdown()).await;
        Ok(())
    });
    runtime.shutdown_background();
    served
}
