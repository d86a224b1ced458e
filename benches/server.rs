//! Answers a second from `chomp serve` on 16x16, for random positions from 64 connections on loopback.
//!
//!     cargo bench --bench server
//!
//! Each connection asks again as soon as it has its answer. The clients share the cores with the server.

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const CONNECTIONS: u64 = 64;
const ROUND: Duration = Duration::from_secs(5);

/// The time that each answer took.
fn client(address: &str, query: &str, seed: u64) -> std::io::Result<Vec<Duration>> {
    let (mut stream, mut random) = (BufReader::new(TcpStream::connect(address)?), fastrand::Rng::with_seed(seed));
    let (started, mut times) = (Instant::now(), Vec::new());
    while started.elapsed() < ROUND {
        let (position, asked) = (common::random_position(&mut random), Instant::now());
        stream.get_mut().write_all(
            format!("GET /api/probe?position={position}{query} HTTP/1.1\r\nHost: bench\r\n\r\n").as_bytes(),
        )?;
        let head: Vec<String> =
            stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], "HTTP/1.1 200 OK");
        let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.read_exact(&mut vec![0; len.expect("the reply has a length")])?;
        times.push(asked.elapsed());
    }
    Ok(times)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let table = dir.path().join("16x16.chomp");
    chompbase::solve("16x16".parse()?, &table, &Default::default())?;
    let mut serve = Command::new(env!("CARGO_BIN_EXE_chomp"));
    let mut server = serve.args(["serve", "--bind", "0", "-t"]).arg(&table).stdout(Stdio::piped()).spawn()?;
    let first_line =
        BufReader::new(server.stdout.as_mut().ok_or("no output")?).lines().next().ok_or("no address")??;
    let address = first_line.split('/').nth(2).ok_or("no address")?;
    for (round, query) in (0..).zip(["", "&moves=true"].repeat(3)) {
        let times = std::thread::scope(|scope| {
            let clients: Vec<_> = (0..CONNECTIONS)
                .map(|n| scope.spawn(move || client(address, query, round * CONNECTIONS + n)))
                .collect();
            clients.into_iter().map(|client| client.join().ok()?.ok()).collect::<Option<Vec<_>>>()
        });
        let Some(mut times) = times.map(|times| times.concat()) else {
            server.kill()?;
            return Err("a request failed".into());
        };
        times.sort_unstable();
        let [median, p90, p99, p999] = [500, 900, 990, 999].map(|rank| times[times.len() * rank / 1000]);
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap_or_default();
        let memory = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("?").trim();
        let rate = times.len() as f64 / ROUND.as_secs_f64();
        println!(
            "probe{query}: {rate:.0} a second; 50% {median:.1?}, 90% {p90:.1?}, 99% {p99:.1?}, 99.9% {p999:.1?}; {memory}"
        );
    }
    Ok(server.kill().and_then(|()| server.wait()).map(drop)?)
}
