//! A client's socket, which hyper reads and writes while a request watches for the client to leave.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// A client that has left looks like one that has closed only its sending side and still reads, as `nc -N` does.
/// So an answer gets this long in any case.
const GRACE: Duration = Duration::from_secs(1);

/// Clones share one stream. Duplicating it instead would take a second file descriptor for each client.
#[derive(Clone)]
pub struct Socket(Arc<Mutex<TcpStream>>);

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        Self(Arc::new(Mutex::new(stream)))
    }

    fn with_stream<T>(&self, action: impl FnOnce(Pin<&mut TcpStream>) -> T) -> T {
        action(Pin::new(&mut self.0.lock().expect("no thread panicked")))
    }

    /// Waits for `work`, but drops it and gives `None` if the client leaves first.
    pub async fn unless_abandoned<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        if let Ok(result) = tokio::time::timeout(GRACE, &mut work).await {
            return Some(result);
        }
        poll_fn(|context| match self.with_stream(|stream| stream.poll_peek(context, &mut ReadBuf::new(&mut [0]))) {
            Poll::Ready(Ok(0) | Err(_)) => Poll::Ready(None),
            _ => work.as_mut().poll(context).map(Some),
        })
        .await
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.with_stream(|stream| stream.poll_read(context, buffer))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.with_stream(|stream| stream.poll_write(context, bytes))
    }

    fn poll_write_vectored(self: Pin<&mut Self>, context: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        self.with_stream(|stream| stream.poll_write_vectored(context, parts))
    }

    fn is_write_vectored(&self) -> bool {
        self.with_stream(|stream| stream.is_write_vectored())
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.with_stream(|stream| stream.poll_flush(context))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.with_stream(|stream| stream.poll_shutdown(context))
    }
}
