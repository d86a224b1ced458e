//! A table on a static file host, read by range requests.
//!
//! Nothing that a host sends is trusted: each reply must be the range that was asked for, and the
//! reader's checksums then tie its bytes to the header that came first.

mod client;
mod per_process;
mod proxy;
mod reply;
mod retry;
mod shortcut;
mod spans;

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use self::client::{CONNECTIONS, Client};
use self::per_process::PerProcess;
use self::reply::Reply;
pub use self::retry::Notify;
use self::retry::{Fault, Throttle};
use self::spans::{MAX_KEPT_BYTES, RecentSpans, Span};
use super::read_at::Source;
use crate::cancellation::Cancellation;
use crate::table::block::MAX_BLOCK_LEN;
use crate::table::header::{Header, START_LEN};

/// Ranges with at most this many bytes between them are asked for as one.
const MAX_MERGED_GAP: u64 = 16 << 10;
const MAX_MERGED_LEN: u64 = 1 << 20;

/// The bytes in each request after a host has first limited the rate, and after it has done so again.
const WIDE_LEN: u64 = 1 << 20;
const WIDEST_LEN: u64 = 4 << 20;

/// After this many requests to a file that is small enough to keep, fetching the rest is cheaper than going on.
const MANY_REQUESTS: u64 = 64;

const CHANGED: &str = "the file changed on the host while it was being read; try again";

struct Remote {
    client: Client,
    throttle: Throttle,
    notify: Notify,
    len: u64,
    /// The header and the root of the index.
    start: Span,
    recent: Mutex<RecentSpans>,
    /// Held during a wide request, which may bring what other threads are about to ask for. A forked child
    /// has its own, since no thread of the child would release the parent's.
    wide_request: PerProcess<Mutex<()>>,
    requests: AtomicU64,
    /// Whether a read has shown that the file on the host is not the one that was opened.
    has_changed: AtomicBool,
}

/// Fetches the start of the file, and finds its length.
pub fn open(url: &str, notify: Notify, cancellation: &Cancellation) -> io::Result<Box<dyn Source>> {
    let mut remote = Remote {
        client: Client::new(url)?,
        throttle: Throttle::default(),
        notify,
        len: 0,
        start: Span { offset: 0, bytes: Vec::new() },
        recent: Mutex::default(),
        wide_request: PerProcess::new(Mutex::default),
        requests: AtomicU64::new(0),
        has_changed: AtomicBool::new(false),
    };
    let first_request = || remote.request(&(0..START_LEN.into()), Some(MAX_KEPT_BYTES), cancellation);
    let (start, file_len) = match remote.retry(cancellation, first_request)? {
        Reply::Part { bytes, file_len } => (bytes, file_len),
        // All of a small file, from a host that ignores ranges.
        Reply::Whole(bytes) => return Ok(Box::new(bytes)),
    };
    remote.len = file_len.map_or_else(|| remote.find_len(&start, cancellation), Ok)?;
    remote.start.bytes = start;
    Ok(Box::new(remote))
}

/// Ranges that are asked for as one.
struct Merged {
    range: Range<u64>,
    /// Their indexes in the caller's list.
    members: Vec<usize>,
}

fn merge(ranges: &[Range<u64>]) -> Vec<Merged> {
    let mut order: Vec<usize> = (0..ranges.len()).collect();
    order.sort_unstable_by_key(|&index| ranges[index].start);
    let mut merged: Vec<Merged> = Vec::new();
    for index in order {
        let next = &ranges[index];
        match merged.last_mut() {
            Some(Merged { range, members })
                if next.start.saturating_sub(range.end) <= MAX_MERGED_GAP
                    && next.end - range.start <= MAX_MERGED_LEN =>
            {
                range.end = range.end.max(next.end);
                members.push(index);
            }
            _ => merged.push(Merged { range: next.clone(), members: vec![index] }),
        }
    }
    merged
}

impl Remote {
    fn recent(&self) -> MutexGuard<'_, RecentSpans> {
        self.recent.lock().expect("no thread panicked")
    }

    fn retry<T>(&self, cancellation: &Cancellation, attempt: impl FnMut() -> Result<T, Fault>) -> io::Result<T> {
        self.throttle.retry(&self.notify, cancellation, attempt)
    }

    fn request(
        &self,
        range: &Range<u64>,
        max_whole_len: Option<u64>,
        cancellation: &Cancellation,
    ) -> Result<Reply, Fault> {
        self.throttle.pass(cancellation).map_err(|cancelled| Fault::Lasting(cancelled.to_string()))?;
        self.requests.fetch_add(1, Relaxed);
        self.client.get(range, &self.notify, cancellation, |reply| reply::read(reply, range, max_whole_len))
    }

    /// The file's length, from a host that does not state it. The header's figure is checked by asking for the
    /// last byte and one more.
    fn find_len(&self, start: &[u8], cancellation: &Cancellation) -> io::Result<u64> {
        let stated = Header::stated_len(start).unwrap_or(0);
        if start.len() < START_LEN as usize || stated < START_LEN.into() {
            return Ok(start.len() as u64);
        }
        match self.retry(cancellation, || self.request(&(stated - 1..stated.saturating_add(1)), None, cancellation))? {
            Reply::Part { bytes, .. } if bytes.len() == 1 => Ok(stated),
            _ => Err(io::Error::other(format!(
                "it does not have the {stated} bytes that its header says; upload it again"
            ))),
        }
    }

    /// Makes one request for a range that lies in the file.
    fn request_span(&self, range: Range<u64>, cancellation: &Cancellation) -> Result<Span, Fault> {
        match self.request(&range, None, cancellation)? {
            Reply::Part { bytes, file_len }
                if bytes.len() as u64 == range.end - range.start && file_len.is_none_or(|len| len == self.len) =>
            {
                Ok(Span { offset: range.start, bytes })
            }
            _ => {
                self.note_mismatch();
                Err(Fault::Lasting(CHANGED.to_owned()))
            }
        }
    }

    /// A much longer range around this one, once requests have proved scarcer than bytes.
    fn widened(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let len = match self.throttle.wait_count() {
            0 if self.len <= MAX_KEPT_BYTES && self.requests.load(Relaxed) >= MANY_REQUESTS => WIDEST_LEN,
            0 => return None,
            1 => WIDE_LEN,
            _ => WIDEST_LEN,
        };
        let start = range.start - range.start % len;
        // Neighbouring spans overlap, so that every block lies wholly in one of them.
        Some(start..start.saturating_add(len + u64::from(MAX_BLOCK_LEN)).clamp(range.end, self.len))
    }

    fn kept(&self, range: &Range<u64>) -> Option<Vec<u8>> {
        self.start.get(range).map(<[u8]>::to_vec).or_else(|| self.recent().get(range).map(<[u8]>::to_vec))
    }

    /// The bytes in a range, which must lie in the file.
    fn fetch(&self, range: Range<u64>, cancellation: &Cancellation) -> io::Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let wide_request = self.wide_request.get();
        self.retry(cancellation, || {
            let wide = self.widened(&range);
            let _turn = wide.as_ref().map(|_| wide_request.lock().expect("no thread panicked"));
            match (self.kept(&range), wide) {
                (Some(bytes), _) => Ok(bytes),
                (None, None) => Ok(self.request_span(range.clone(), cancellation)?.bytes),
                (None, Some(wide)) => {
                    let span = self.request_span(wide, cancellation)?;
                    let bytes = span.get(&range).expect("a widened range holds the original").to_vec();
                    self.recent().insert(span);
                    Ok(bytes)
                }
            }
        })
    }
}

impl Source for Remote {
    fn size(&self) -> u64 {
        self.len
    }

    fn read(&self, range: Range<u64>, cancellation: &Cancellation) -> io::Result<Cow<'_, [u8]>> {
        self.fetch(range, cancellation).map(Cow::Owned)
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn most_kept(&self) -> u64 {
        self.len.min(MAX_KEPT_BYTES)
    }

    fn note_mismatch(&self) {
        self.has_changed.store(true, Relaxed);
    }

    fn may_have_changed(&self) -> bool {
        self.has_changed.load(Relaxed)
    }

    fn read_ahead(&self, range: Range<u64>, cancellation: &Cancellation) -> io::Result<()> {
        if !range.is_empty() && self.start.get(&range).is_none() && self.recent().get(&range).is_none() {
            let span = self.retry(cancellation, || self.request_span(range.clone(), cancellation))?;
            self.recent().insert(span);
        }
        Ok(())
    }

    /// Near ranges share a request, and several requests run at once.
    fn read_all(&self, ranges: &[Range<u64>], cancellation: &Cancellation) -> io::Result<Vec<Vec<u8>>> {
        let merged = merge(ranges);
        let read_share = |share: &[Merged]| {
            let mut parts = Vec::new();
            for Merged { range, members } in share {
                let span = Span { offset: range.start, bytes: self.fetch(range.clone(), cancellation)? };
                let part = |index: usize| span.get(&ranges[index]).expect("a merged range holds its members").to_vec();
                parts.extend(members.iter().map(|&index| (index, part(index))));
            }
            io::Result::Ok(parts)
        };
        std::thread::scope(|scope| {
            let spawn = |share| std::thread::Builder::new().spawn_scoped(scope, move || read_share(share));
            let shares = merged.chunks(merged.len().div_ceil(CONNECTIONS).max(1));
            let mut parts = vec![Vec::new(); ranges.len()];
            for thread in shares.map(spawn).collect::<io::Result<Vec<_>>>()? {
                for (index, bytes) in thread.join().expect("no thread panicked")? {
                    parts[index] = bytes;
                }
            }
            Ok(parts)
        })
    }
}
