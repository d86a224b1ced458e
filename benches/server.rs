//! `chomp serve` on loopback: its throughput, and how it bears a burst of costly requests.
//!
//!     cargo bench --bench server [-- throughput | burst]
//!
//! The clients share the cores with the server. `CHOMP` names another binary to measure. The figures for memory
//! and CPU time come from `/proc`, so they need Linux.

mod common;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CONNECTIONS: u64 = 64;
const ROUND: Duration = Duration::from_secs(5);

/// How long cheap requests are timed beside a burst.
const BURST_TIME: Duration = Duration::from_secs(3);

/// The unit of CPU time in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn new(tables: &Path) -> Result<Self> {
        let mut serve = Command::new(std::env::var_os("CHOMP").unwrap_or(env!("CARGO_BIN_EXE_chomp").into()));
        let mut child = serve.args(["serve", "--bind", "0", "-t"]).arg(tables).stdout(Stdio::piped()).spawn()?;
        let line = BufReader::new(child.stdout.as_mut().ok_or("no output")?).lines().next().ok_or("no address")??;
        Ok(Self { address: line.split('/').nth(2).ok_or("no address")?.to_owned(), child })
    }

    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).unwrap_or_default()
    }

    fn peak_memory(&self) -> String {
        self.proc_file("status").lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("?").trim().to_owned()
    }

    /// The user and system time so far, which are the 14th and 15th fields of `stat`.
    fn cpu_seconds(&self) -> f64 {
        let stat = self.proc_file("stat");
        stat.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / TICKS_PER_SECOND
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn new(server: &Server) -> io::Result<Self> {
        TcpStream::connect(&server.address).map(BufReader::new).map(Self)
    }

    fn send(&mut self, route: &str) -> io::Result<()> {
        self.0.get_mut().write_all(format!("GET /api/{route} HTTP/1.1\r\nHost: bench\r\n\r\n").as_bytes())
    }

    /// Reads a reply, and says whether it is an answer.
    fn receive(&mut self) -> io::Result<bool> {
        let head: Vec<String> =
            self.0.by_ref().lines().map_while(io::Result::ok).take_while(|line| !line.is_empty()).collect();
        let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        self.0.read_exact(&mut vec![0; len.ok_or(io::ErrorKind::UnexpectedEof)?])?;
        Ok(head[0] == "HTTP/1.1 200 OK")
    }
}

/// The times of requests for random positions of 16x16, each sent when the one before has its reply.
#[derive(Default)]
struct Timings {
    times: Vec<Duration>,
    refused: usize,
}

impl Timings {
    fn take(server: &Server, query: &str, seed: u64, duration: Duration) -> io::Result<Self> {
        let (mut client, mut random) = (Client::new(server)?, fastrand::Rng::with_seed(seed));
        let (started, mut timings) = (Instant::now(), Self::default());
        while started.elapsed() < duration {
            let (position, asked) = (common::random_position(&mut random), Instant::now());
            client.send(&format!("probe?position={position}{query}"))?;
            timings.refused += usize::from(!client.receive()?);
            timings.times.push(asked.elapsed());
        }
        Ok(timings)
    }

    fn summary(mut self) -> String {
        self.times.sort_unstable();
        let [median, p90, p99, p999, worst] =
            [500, 900, 990, 999, 1000].map(|permille| self.times[(self.times.len() - 1) * permille / 1000]);
        let refused = self.refused;
        format!(
            "50% {median:.1?}, 90% {p90:.1?}, 99% {p99:.1?}, 99.9% {p999:.1?}, worst {worst:.1?}, {refused} refused"
        )
    }
}

fn throughput(tables: &Path) -> Result<()> {
    let server = &Server::new(tables)?;
    for (round, query) in (0..).zip(["", "&moves=true"].repeat(3)) {
        let mut all = Timings::default();
        std::thread::scope(|scope| {
            let spawn = |client| scope.spawn(move || Timings::take(server, query, round * CONNECTIONS + client, ROUND));
            for client in (0..CONNECTIONS).map(spawn).collect::<Vec<_>>() {
                let Timings { times, refused } = client.join().expect("no client panicked")?;
                all.times.extend(times);
                all.refused += refused;
            }
            io::Result::Ok(())
        })?;
        let rate = all.times.len() as f64 / ROUND.as_secs_f64();
        println!("probe{query}: {rate:.0} a second; {}; peak {}", all.summary(), server.peak_memory());
    }
    Ok(())
}

/// Times cheap requests on a fresh server while `count` costly ones wait, and then abandons those.
fn burst(tables: &Path, route: &str, count: usize) -> Result<()> {
    let server = Server::new(tables)?;
    let ask = |_| Client::new(&server).and_then(|mut client| client.send(route).map(|()| client));
    let costly = (0..count).map(ask).collect::<io::Result<Vec<Client>>>()?;
    let cheap = Timings::take(&server, "&moves=true", 0, BURST_TIME)?;
    drop(costly);
    let before = server.cpu_seconds();
    std::thread::sleep(Duration::from_secs(2));
    let wasted = server.cpu_seconds() - before;
    println!("{count} of {route}\n  cheap requests: {}", cheap.summary());
    println!("  CPU in the 2 s after the clients left: {wasted:.2} s; peak memory {}", server.peak_memory());
    Ok(())
}

fn main() -> Result<()> {
    let parts: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    let dir = tempfile::tempdir()?;
    for arena in ["16x16", "3x1000"] {
        chompbase::solve(arena.parse()?, dir.path().join(format!("{arena}.chomp")), &Default::default())?;
    }
    if is_wanted("throughput") {
        throughput(dir.path())?;
    }
    if is_wanted("burst") {
        let line = "line?position=3x1000";
        for (route, count) in [(line, 4), ("openings", 4), (line, 400), ("probe?position=3x1000&moves=true", 200)] {
            burst(dir.path(), route, count)?;
        }
    }
    Ok(())
}
