//! A file host on loopback whose every reply a test chooses.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// A request that a host has received.
#[derive(Clone, Debug)]
pub struct Asked {
    /// How many requests came before it.
    pub number: usize,
    pub path: String,
    pub range: Range<usize>,
    pub authorization: Option<String>,
    pub time: Instant,
}

pub struct Host {
    pub address: SocketAddr,
    log: Arc<Mutex<Vec<Asked>>>,
}

/// The first line and the headers of a request.
pub fn read_head(stream: &TcpStream) -> Vec<String> {
    BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

/// Listens on a free port, and gives each connection to `serve` on a thread of its own.
pub fn listen(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> SocketAddr {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = Arc::clone(&serve);
            std::thread::spawn(move || serve(stream));
        }
    });
    address
}

impl Host {
    pub fn new(answer: impl Fn(&Asked) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared_log = Arc::clone(&log);
        let address = listen(move |mut stream| {
            let head = read_head(&stream);
            let after = |prefix| head.iter().find_map(|line| line.strip_prefix(prefix));
            let Some((first, last)) = after("range: bytes=").and_then(|range| range.split_once('-')) else { return };
            let mut log = shared_log.lock().unwrap();
            let asked = Asked {
                number: log.len(),
                path: head[0].split(' ').nth(1).unwrap().to_owned(),
                range: first.parse().unwrap()..last.parse::<usize>().unwrap() + 1,
                authorization: after("authorization: ").map(str::to_owned),
                time: Instant::now(),
            };
            log.push(asked.clone());
            drop(log);
            let _ = stream.write_all(&answer(&asked));
        });
        Self { address, log }
    }

    /// A host that serves this file as it should.
    pub fn serving(file: Vec<u8>) -> Self {
        Self::new(move |asked| part(&file, &asked.range, ""))
    }

    pub fn url(&self) -> String {
        format!("http://{}/t.chomp", self.address)
    }

    pub fn requests(&self) -> Vec<Asked> {
        self.log.lock().unwrap().clone()
    }
}

/// A reply that claims a body of `len` bytes. Each of `headers` ends in a line break.
pub fn reply(status: &str, headers: &str, len: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len}\r\n{headers}\r\n").as_bytes(), body]
        .concat()
}

pub fn redirect(location: &str) -> Vec<u8> {
    reply("302 Found", &format!("Location: {location}\r\n"), 0, b"")
}

/// The right reply to a request for a range of a file.
pub fn part(file: &[u8], range: &Range<usize>, headers: &str) -> Vec<u8> {
    part_stating(&file.len().to_string(), file, range, headers)
}

/// A reply with a range of a file, which gives the file's length as `file_len`.
pub fn part_stating(file_len: &str, file: &[u8], range: &Range<usize>, headers: &str) -> Vec<u8> {
    let Some(body) = file.get(range.start..range.end.min(file.len())).filter(|body| !body.is_empty()) else {
        return reply("416 Range Not Satisfiable", "", 0, b"");
    };
    let headers =
        format!("Content-Range: bytes {}-{}/{file_len}\r\n{headers}", range.start, range.start + body.len() - 1);
    reply("206 Partial Content", &headers, body.len(), body)
}

/// The `chomp` command, without any proxy variable of the machine that runs the tests.
pub fn command(dir: &Path, args: &str) -> Command {
    let mut command = crate::common::command(dir, args);
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}
