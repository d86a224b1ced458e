//! Reading a host's reply to a range request, which must be the range that was asked for.

use std::io::Read;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use ureq::Body;
use ureq::http::{Response, StatusCode};

use super::retry::Fault;

pub enum Reply {
    /// The range, or as much of it as lies in the file. A host need not say how long the file is.
    Part { bytes: Vec<u8>, file_len: Option<u64> },
    /// The whole file, from a host that ignored the range.
    Whole(Vec<u8>),
}

fn header<'a>(reply: &'a Response<Body>, name: &str) -> Option<&'a str> {
    Some(reply.headers().get(name)?.to_str().ok()?.trim())
}

/// Parses `bytes FIRST-LAST/LENGTH`, where the length may be `*`.
fn content_range(text: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (range, file_len) = text.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.trim().split_once('-')?;
    let file_len = if file_len.trim() == "*" { None } else { Some(file_len.trim().parse().ok()?) };
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, file_len))
}

/// The wait that `Retry-After` asks for, in seconds or as a date.
fn retry_after(reply: &Response<Body>) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(header(reply, name)?).ok();
    let until_date = || {
        // The host's own clock is the one that counts.
        let now = date("Date").unwrap_or_else(SystemTime::now);
        Some(date("Retry-After")?.duration_since(now).unwrap_or_default())
    };
    header(reply, "Retry-After")?.parse().ok().map(Duration::from_secs).or_else(until_date)
}

fn error_status(reply: &Response<Body>) -> Fault {
    let (status, wait) = (reply.status(), retry_after(reply));
    match status.as_u16() {
        429 => Fault::Refused { status: status.to_string(), wait },
        503 if wait.is_some() => Fault::Refused { status: status.to_string(), wait },
        408 | 500.. => Fault::Passing(format!("the host answers {status}")),
        404 => Fault::Missing(format!("the host answers {status}; check the URL")),
        401 => Fault::Lasting(format!("the host answers {status}; check the USER:PASSWORD@ before the host's name")),
        _ => Fault::Lasting(format!("the host answers {status}; check the URL")),
    }
}

/// Reads up to one byte more than `max_len`, so that the caller can tell a body that is too long.
fn read_body(mut reply: Response<Body>, max_len: u64) -> Result<Vec<u8>, Fault> {
    if header(&reply, "Content-Encoding").is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
        return Err(Fault::Lasting("the host compresses it, which breaks byte ranges; download the table".to_owned()));
    }
    let mut bytes = Vec::with_capacity(reply.body().content_length().map_or(0, |len| len.min(max_len)) as usize);
    let read = reply.body_mut().as_reader().take(max_len + 1).read_to_end(&mut bytes);
    read.map_err(|error| Fault::Passing(format!("the reply was cut short ({error})")))?;
    Ok(bytes)
}

fn read_part(reply: Response<Body>, asked: &Range<u64>) -> Result<Reply, Fault> {
    let is_asked = |(sent, file_len): &(Range<u64>, Option<u64>)| {
        !sent.is_empty() && *sent == (asked.start..asked.end.min(file_len.unwrap_or(sent.end)))
    };
    let Some((sent, file_len)) = header(&reply, "Content-Range").and_then(content_range).filter(is_asked) else {
        return Err(Fault::Lasting("the host sent another range than was asked for; download the table".to_owned()));
    };
    let len = sent.end - sent.start;
    match read_body(reply, len)? {
        bytes if bytes.len() as u64 == len => Ok(Reply::Part { bytes, file_len }),
        bytes => Err(Fault::Passing(format!("the host sent {} bytes for {len}", bytes.len()))),
    }
}

/// Reads the reply to a request for `asked`. The whole file is accepted instead if `max_whole_len` allows it.
pub fn read(reply: Response<Body>, asked: &Range<u64>, max_whole_len: Option<u64>) -> Result<Reply, Fault> {
    match reply.status() {
        StatusCode::PARTIAL_CONTENT => read_part(reply, asked),
        StatusCode::RANGE_NOT_SATISFIABLE => Ok(Reply::Part { bytes: Vec::new(), file_len: None }),
        StatusCode::OK => {
            let stated_len = reply.body().content_length().unwrap_or(0);
            let max_len = max_whole_len.filter(|&max_len| stated_len <= max_len).ok_or(Fault::RangeIgnored)?;
            let bytes = read_body(reply, max_len)?;
            if bytes.len() as u64 <= max_len { Ok(Reply::Whole(bytes)) } else { Err(Fault::RangeIgnored) }
        }
        _ => Err(error_status(&reply)),
    }
}
