//! A table on a static file host, read by range requests.
//!
//! Nothing that a host sends is trusted: each reply must be the range that was asked for, and the
//! reader's checksums then tie its bytes to the header that came first.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, ResponseExt};

/// The time allowed for each of connecting and the reply's headers, and for its body.
const TIMEOUTS: (Duration, Duration) = (Duration::from_secs(8), Duration::from_secs(30));

/// The pauses before each try.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_millis(800)];

const CONNECTIONS: usize = 8;

/// Ranges this close are asked for as one, up to this length.
const MERGING: (u64, u64) = (16 << 10, 1 << 20);

/// From a host that ignores ranges, a table up to this size is taken whole.
const MAX_WHOLE: u64 = 16 << 20;

pub struct Remote {
    agent: Agent,
    url: String,
    /// Where the last redirect led, which saves a request each time until it stops working.
    moved_to: Mutex<Option<String>>,
    len: u64,
    /// The first bytes of the file.
    start: Vec<u8>,
}

/// What opening a URL gives.
pub enum Opened {
    Remote(Box<Remote>),
    /// All of a small file, from a host that ignores ranges.
    Whole(Vec<u8>),
}

enum Reply {
    Range { bytes: Vec<u8>, file_len: u64 },
    Whole(Vec<u8>),
}

enum Fault {
    /// Another try may work.
    Passing(String),
    Lasting(String),
}

/// The URL as messages show it, without a password or a query, which can hold a token.
pub fn name(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let user = rest.split('/').next().and_then(|host| host.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[user..])
}

/// Asks for the first `start_len` bytes, which also tells the file's length.
pub fn open(url: &str, start_len: u32) -> io::Result<Opened> {
    // Ring builds in a fraction of the time that the default provider takes.
    let crypto = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(crypto);
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .https_only(url.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https:")))
        .tls_config(tls.build())
        .timeout_resolve(Some(TIMEOUTS.0))
        .timeout_connect(Some(TIMEOUTS.0))
        .timeout_recv_response(Some(TIMEOUTS.0))
        .timeout_global(Some(TIMEOUTS.1))
        .max_idle_connections(2 * CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .user_agent(concat!("chompbase/", env!("CARGO_PKG_VERSION")));
    let url = url.trim().replace(' ', "%20");
    let remote = Remote { agent: config.build().into(), url, moved_to: Mutex::default(), len: 0, start: Vec::new() };
    Ok(match remote.fetch(0..start_len.into())? {
        Reply::Range { bytes, file_len } => Opened::Remote(Box::new(Remote { len: file_len, start: bytes, ..remote })),
        Reply::Whole(bytes) => Opened::Whole(bytes),
    })
}

/// Reads `bytes FIRST-LAST/LENGTH`.
fn content_range(text: &str) -> Option<(Range<u64>, u64)> {
    let (range, file_len) = text.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.trim().split_once('-')?;
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, file_len.trim().parse().ok()?))
}

fn fault(error: ureq::Error) -> Fault {
    match error {
        // That is how a refused certificate arrives.
        ureq::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => Fault::Lasting(error.to_string()),
        ureq::Error::Io(error) => Fault::Passing(error.to_string()),
        ureq::Error::Timeout(_) => Fault::Passing("the host did not answer in time".to_owned()),
        ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => Fault::Passing(error.to_string()),
        ureq::Error::RequireHttpsOnly(_) => Fault::Lasting("the host redirects from https to http".to_owned()),
        _ => Fault::Lasting(format!("{error}; check the URL")),
    }
}

impl Remote {
    pub fn len(&self) -> u64 {
        self.len
    }

    fn request(&self, url: &str, range: &Range<u64>) -> Result<Reply, Fault> {
        let request = self.agent.get(url).header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        let mut reply = request.header("Accept-Encoding", "identity").call().map_err(fault)?;
        let header = |name| reply.headers().get(name).and_then(|value| value.to_str().ok());
        let sent = match reply.status().as_u16() {
            206 => header("Content-Range").and_then(content_range),
            200 => None,
            416 if range.start == 0 => return Ok(Reply::Whole(Vec::new())),
            416 => return Err(Fault::Lasting(CHANGED.to_owned())),
            408 | 429 | 500.. => return Err(Fault::Passing(format!("the host answers {}", reply.status()))),
            _ => return Err(Fault::Lasting(format!("the host answers {}; check the URL", reply.status()))),
        };
        if header("Content-Encoding").is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
            return Err(Fault::Lasting(
                "the host compresses it, which breaks byte ranges; download the table".to_owned(),
            ));
        }
        let no_ranges = || Fault::Lasting("the host ignores byte ranges; download the table".to_owned());
        let most = match &sent {
            Some((sent, file_len)) if *sent == (range.start..range.end.min(*file_len)) => {
                sent.end.saturating_sub(sent.start)
            }
            None if reply.status() == 200 && self.len == 0 && reply.body().content_length() <= Some(MAX_WHOLE) => {
                MAX_WHOLE
            }
            None if reply.status() == 200 => return Err(no_ranges()),
            _ => {
                return Err(Fault::Lasting(
                    "the host sent another range than was asked for; download the table".to_owned(),
                ));
            }
        };
        *self.moved_to.lock().expect("no thread panicked") = Some(reply.get_uri().to_string());
        let mut bytes = Vec::new();
        let read = reply.body_mut().as_reader().take(most + 1).read_to_end(&mut bytes);
        read.map_err(|error| Fault::Passing(format!("the reply was cut short ({error})")))?;
        match sent {
            Some((_, file_len)) if bytes.len() as u64 == most => Ok(Reply::Range { bytes, file_len }),
            Some(_) => Err(Fault::Passing(format!("the host sent {} bytes for {most}", bytes.len()))),
            None if bytes.len() as u64 > most => Err(no_ranges()),
            None => Ok(Reply::Whole(bytes)),
        }
    }

    fn fetch(&self, range: Range<u64>) -> io::Result<Reply> {
        let mut moved_to = self.moved_to.lock().expect("no thread panicked").clone().filter(|url| *url != self.url);
        let mut last = String::new();
        for pause in PAUSES {
            std::thread::sleep(pause);
            let shortcut = moved_to.take();
            last = match self.request(shortcut.as_ref().unwrap_or(&self.url), &range) {
                Ok(reply) => return Ok(reply),
                Err(Fault::Lasting(problem)) if shortcut.is_none() => return Err(io::Error::other(problem)),
                Err(Fault::Lasting(problem) | Fault::Passing(problem)) => problem,
            };
        }
        Err(io::Error::other(format!("{last}, in {} tries; try again later", PAUSES.len())))
    }

    /// The range must lie in the file.
    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.is_empty() || range.end <= self.start.len() as u64 {
            return Ok(self.start.get(range.start as usize..range.end as usize).unwrap_or_default().to_vec());
        }
        match self.fetch(range)? {
            Reply::Range { bytes, file_len } if file_len == self.len => Ok(bytes),
            _ => Err(io::Error::other(CHANGED)),
        }
    }

    /// The bytes at each offset and length, by few requests, several at a time.
    pub fn read_all(&self, ranges: &[(u64, u32)]) -> io::Result<Vec<Vec<u8>>> {
        let mut sorted: Vec<Range<u64>> = ranges.iter().map(|&(offset, len)| offset..offset + u64::from(len)).collect();
        sorted.sort_unstable_by_key(|range| range.start);
        let mut merged: Vec<Range<u64>> = Vec::new();
        for range in sorted {
            match merged.last_mut() {
                Some(last) if range.start <= last.end + MERGING.0 && range.end <= last.start + MERGING.1 => {
                    last.end = last.end.max(range.end);
                }
                _ => merged.push(range),
            }
        }
        let read =
            |share: &[Range<u64>]| share.iter().map(|range| self.read(range.clone())).collect::<io::Result<Vec<_>>>();
        let shares = std::thread::scope(|scope| {
            let shares = merged.chunks(merged.len().div_ceil(CONNECTIONS).max(1));
            let threads: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            threads.into_iter().map(|thread| thread.join().expect("no thread panicked")).collect::<io::Result<Vec<_>>>()
        })?;
        let fetched: Vec<(&Range<u64>, Vec<u8>)> = merged.iter().zip(shares.into_iter().flatten()).collect();
        let part = |&(offset, len): &(u64, u32)| {
            let holder =
                fetched.iter().find(|(range, _)| range.start <= offset && offset + u64::from(len) <= range.end);
            let (range, bytes) = holder.expect("each range was merged into one");
            bytes[(offset - range.start) as usize..][..len as usize].to_vec()
        };
        Ok(ranges.iter().map(part).collect())
    }
}

const CHANGED: &str = "the file changed on the host while it was being read; try again";
