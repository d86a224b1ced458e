//! The proxy variables, with mock proxies and hosts on loopback.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use crate::common::{Ran, run, undisturbed};
use crate::mock::{Host, command, listen, read_head, redirect};

static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| undisturbed("3x4"));

struct Proxy {
    address: SocketAddr,
    /// The head of each request that it has received.
    log: Arc<Mutex<Vec<String>>>,
}

/// Copies bytes both ways between a client and a port on loopback.
fn tunnel(client: &TcpStream, port: u16) {
    let host = &TcpStream::connect(("127.0.0.1", port)).unwrap();
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = std::io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| copy(client, host));
        copy(host, client);
    });
}

impl Proxy {
    /// A proxy that answers each `CONNECT` with this status.
    fn http(status: &'static str) -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared_log = Arc::clone(&log);
        let address = listen(move |mut client| {
            let head = read_head(&client);
            shared_log.lock().unwrap().push(head.join("\n"));
            write!(client, "HTTP/1.1 {status}\r\n\r\n").unwrap();
            if status == "200 OK" {
                tunnel(&client, head[0].split([' ', ':']).nth(2).unwrap().parse().unwrap());
            }
        });
        Self { address, log }
    }

    /// A SOCKS5 proxy for IPv4 addresses.
    fn socks() -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared_log = Arc::clone(&log);
        let address = listen(move |mut client| {
            let (mut greeting, mut request) = ([0; 2], [0; 10]);
            client.read_exact(&mut greeting).unwrap();
            client.read_exact(&mut vec![0; greeting[1].into()]).unwrap();
            client.write_all(&[5, 0]).unwrap();
            client.read_exact(&mut request).unwrap();
            shared_log.lock().unwrap().push(format!("{request:?}"));
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            tunnel(&client, u16::from_be_bytes([request[8], request[9]]));
        });
        Self { address, log }
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The requests since the last call.
    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

fn info(url: &str, variables: &[(&str, &str)]) -> Ran {
    run(command(Path::new("."), &format!("info --json {url}")).envs(variables.iter().copied()), b"")
}

#[test]
fn the_variable_for_the_scheme_wins_and_lower_case_before_upper() {
    let (host, chosen, other) = (Host::serving(TABLE.clone()), Proxy::http("403 No"), Proxy::http("403 No"));
    let cases = [
        ("http", "http_proxy", &["all_proxy", "ALL_PROXY", "HTTP_PROXY", "https_proxy"][..]),
        ("http", "all_proxy", &["ALL_PROXY", "HTTP_PROXY", "https_proxy"]),
        ("http", "HTTP_PROXY", &["https_proxy"]),
        ("https", "https_proxy", &["HTTPS_PROXY", "all_proxy", "http_proxy"]),
        ("https", "HTTPS_PROXY", &["all_proxy", "http_proxy"]),
        ("https", "ALL_PROXY", &["http_proxy"]),
    ];
    for (scheme, winner, losers) in cases {
        let (chosen_url, other_url) = (chosen.url(), other.url());
        let variables: Vec<_> =
            losers.iter().map(|&name| (name, &*other_url)).chain([(winner, &*chosen_url)]).collect();
        info(&host.url().replace("http", scheme), &variables).fails(1, &format!("the proxy in {winner})"));
        assert_eq!((chosen.take().len(), other.take().len()), (1, 0), "{winner}");
    }
    assert!(host.requests().is_empty());
}

#[test]
fn http_and_socks_proxies_carry_the_requests() {
    let (host, http, socks) = (Host::serving(TABLE.clone()), Proxy::http("200 OK"), Proxy::socks());
    let with_password = format!("ann:p%40ss@{}", http.address);
    assert_eq!(info(&host.url(), &[("http_proxy", ""), ("all_proxy", &with_password)]).json()["rows"], 3);
    assert!(http.take()[0].contains("Basic YW5uOnBAc3M="));
    assert_eq!(info(&host.url(), &[("all_proxy", &format!("socks5://{}", socks.address))]).json()["rows"], 3);
    assert_eq!((socks.take().len(), host.requests().len()), (1, 2));
}

#[test]
fn a_proxy_that_cannot_be_used_is_refused_by_name() {
    let (host, proxy) = (Host::serving(TABLE.clone()), Proxy::http("200 OK"));
    for value in [format!("gopher://ann:secret@{}", proxy.address), "two words".to_owned()] {
        let ran = info(&host.url(), &[("http_proxy", &value), ("all_proxy", &proxy.url())]);
        ran.fails(1, "http_proxy is not a proxy");
        assert!(!ran.stderr.contains("secret"));
    }
    info(&host.url(), &[("HTTP_PROXY", &proxy.url()), ("REQUEST_METHOD", "GET")]).fails(1, "HTTP_PROXY is not trusted");
    assert!(host.requests().is_empty() && proxy.take().is_empty());
}

#[test]
fn a_direct_connection_is_silent_only_if_no_proxy_asks_for_it() {
    let (host, proxy) = (Host::serving(TABLE.clone()), Proxy::http("200 OK"));
    for exceptions in ["example.test, 127.0.0.1", "127.0.0.0/8", "*"] {
        let ran = info(&host.url(), &[("http_proxy", &proxy.url()), ("NO_PROXY", exceptions)]);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
    }
    info(&host.url(), &[("https_proxy", &proxy.url())]).fails(0, "connecting directly: https_proxy is set");
    assert!(proxy.take().is_empty());
}

#[test]
fn each_step_of_a_redirect_has_its_own_route() {
    let (store, proxy) = (Host::serving(TABLE.clone()), Proxy::http("200 OK"));
    let moved = store.url().replace("127.0.0.1", "localhost");
    let front = Host::new(move |_| redirect(&moved));
    for (exceptions, proxied) in [("127.0.0.1", store.address), ("localhost", front.address)] {
        assert_eq!(info(&front.url(), &[("http_proxy", &proxy.url()), ("no_proxy", exceptions)]).json()["rows"], 3);
        let requests = proxy.take();
        assert!(requests.len() == 1 && requests[0].contains(&format!(":{} ", proxied.port())), "{requests:?}");
    }
    let secure = store.url().replace("http", "https");
    let (front, refusing) = (Host::new(move |_| redirect(&secure)), Proxy::http("403 No"));
    info(&front.url(), &[("http_proxy", &proxy.url()), ("https_proxy", &refusing.url())]).fails(1, "https_proxy");
    assert_eq!((proxy.take().len(), refusing.take().len()), (1, 1));
}
