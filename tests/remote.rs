//! Tables by URL, from mock hosts and from nginx, over loopback.
#![cfg(feature = "cli")]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use common::{Ran, chomp, command, run};

/// Under `target`, since nothing removes what a static holds.
static DIR: LazyLock<&Path> = LazyLock::new(|| {
    let dir = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/remote"));
    std::fs::create_dir_all(dir).unwrap();
    for args in ["", "--no-plies -o other"] {
        chomp(dir, &format!("solve 15x15 --force --json {args}")).json();
    }
    dir
});
static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| std::fs::read(DIR.join("15x15.chomp")).unwrap());

const PROBE: &str = "probe --json 15,14,11,9,9,6,4,4,2,1";

struct Asked {
    /// From 0.
    number: usize,
    path: String,
    range: Range<usize>,
}

fn reply(status: &str, headers: &str, len: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len}\r\n{headers}\r\n").as_bytes(), body]
        .concat()
}

fn part(file: &[u8], range: &Range<usize>, headers: &str) -> Vec<u8> {
    let Some(body) = file.get(range.start..range.end.min(file.len())).filter(|body| !body.is_empty()) else {
        return reply("416 Range Not Satisfiable", "", 0, b"");
    };
    let headers =
        format!("Content-Range: bytes {}-{}/{}\r\n{headers}", range.start, range.start + body.len() - 1, file.len());
    reply("206 Partial Content", &headers, body.len(), body)
}

/// Runs a command against a host that answers so, and gives the ranges that it was asked for.
fn against(args: &str, host: fn(&Asked) -> Vec<u8>) -> (Ran, Vec<Range<usize>>) {
    let (listener, log) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (url, seen) = (format!("http://{}/t.chomp?token=secret", listener.local_addr().unwrap()), Arc::clone(&log));
    LazyLock::force(&TABLE);
    std::thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let lines: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let Some((first, last)) = lines.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'))
            else {
                continue;
            };
            let range = first.parse().unwrap()..last.parse::<usize>().unwrap() + 1;
            seen.lock().unwrap().push(range.clone());
            let _ =
                stream.write_all(&host(&Asked { number, path: lines[0].split(' ').nth(1).unwrap().to_owned(), range }));
        }
    });
    let ran = chomp(&DIR, &format!("{args} -t {url}"));
    assert!(!ran.stderr.contains("secret") && !ran.stdout.contains("secret"));
    (ran, log.lock().unwrap().clone())
}

fn local(args: &str) -> String {
    chomp(&DIR, &format!("{args} -t 15x15.chomp")).stdout
}

#[test]
fn only_what_is_needed_is_fetched() {
    let honest = |asked: &Asked| part(&TABLE, &asked.range, "");
    let (ran, ranges) = against("info --json", honest);
    assert_eq!((&ran.json()["bytes"], ranges.len()), (&TABLE.len().into(), 1));
    for (flag, requests, bytes) in
        [("--outcome-only", 3, 50_000), ("", 8, TABLE.len() * 3 / 4), ("--moves", 16, TABLE.len() + 50_000)]
    {
        let (ran, ranges) = against(&format!("{PROBE} {flag}"), honest);
        assert_eq!(ran.stdout, local(&format!("{PROBE} {flag}")));
        assert!(
            ranges.len() <= requests && ranges.iter().map(Range::len).sum::<usize>() <= bytes,
            "{flag}: {ranges:?}"
        );
    }
}

#[test]
fn an_awkward_host_still_gives_the_right_answer() {
    let hosts: [fn(&Asked) -> Vec<u8>; 4] = [
        |_| reply("200 OK", "", TABLE.len(), &TABLE),
        |asked| {
            if asked.path == "/moved" {
                part(&TABLE, &asked.range, "")
            } else {
                reply("302 Found", "Location: /moved\r\n", 0, b"")
            }
        },
        |asked| {
            if [0, 2].contains(&asked.number) { reply("503 Busy", "", 0, b"") } else { part(&TABLE, &asked.range, "") }
        },
        |asked| {
            part(&TABLE, &asked.range, "")
                .split_last()
                .map(|(last, rest)| [rest, &[*last][..usize::from(asked.number != 1)]].concat())
                .unwrap()
        },
    ];
    for host in hosts {
        let ran = against(PROBE, host).0;
        assert_eq!(ran.stdout, local(PROBE), "{}", ran.stderr);
    }
}

#[test]
fn a_bad_host_gives_a_clear_error_in_few_requests() {
    type Host = fn(&Asked) -> Vec<u8>;
    let hosts: [(Host, &str); 10] = [
        (|_| reply("404 Not Found", "", 0, b""), "404"),
        (|_| reply("500 Oops", "", 0, b""), "in 3 tries"),
        (|_| reply("200 OK", "", 1 << 40, &TABLE), "ignores byte ranges"),
        (|_| reply("200 OK", "", 13, b"<html>Log in>"), "not a chomp table"),
        (|_| reply("302 Found", "Location: /again\r\n", 0, b""), "redirects"),
        (|asked| part(&TABLE, &asked.range, "Content-Encoding: gzip\r\n"), "compresses"),
        (|asked| part(&TABLE, &asked.range, "")[..400].to_vec(), "cut short"),
        (|asked| part(&TABLE, &(0..asked.range.len()), ""), "another range"),
        (
            |asked| {
                part(
                    &if asked.number == 0 { TABLE.clone() } else { std::fs::read(DIR.join("other")).unwrap() },
                    &asked.range,
                    "",
                )
            },
            "changed",
        ),
        (
            |asked| {
                part(&TABLE.iter().map(|byte| byte ^ asked.number.min(1) as u8).collect::<Vec<_>>(), &asked.range, "")
            },
            "replaced",
        ),
    ];
    for (host, message) in hosts {
        let (ran, ranges) = against(&format!("{PROBE} --outcome-only"), host);
        ran.fails(1, message);
        assert!(!ran.stdout.contains("outcome") && ranges.len() <= 12, "{message}");
    }
}

#[test]
fn a_silent_host_is_tried_again() {
    let slow = |asked: &Asked| {
        std::thread::sleep(std::time::Duration::from_secs(if asked.number == 0 { 9 } else { 0 }));
        part(&TABLE, &asked.range, "")
    };
    let (ran, ranges) = against("info --json", slow);
    assert_eq!((&ran.json()["rows"], ranges.len()), (&15.into(), 2));
}

#[test]
#[ignore = "needs nginx and openssl"]
fn nginx_serves_a_table_over_http_and_https() {
    let dir = tempfile::tempdir().unwrap();
    let [http, https] =
        [0; 2].map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).map(|listener| listener.local_addr().unwrap());
    let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(Command::new("openssl").args(certificate.split(' ')).current_dir(&dir).output().unwrap().status.success());
    let temporary: String =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path .;")).concat();
    let config = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary} gzip on; gzip_types *;
         server {{ listen {http}; listen {https} ssl; ssl_certificate cert; ssl_certificate_key key; root {};
         location /old {{ return 301 /15x15.chomp; }} }} }}",
        DIR.display()
    );
    std::fs::write(dir.path().join("conf"), config).unwrap();
    let mut nginx = Command::new("nginx").args(["-e", "stderr", "-c", "conf", "-p"]).arg(dir.path()).spawn().unwrap();
    let _ = (0..200).find(|_| {
        TcpStream::connect(https).inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(50))).is_ok()
    });
    let probe = |url: String| {
        run(command(&DIR, &format!("{PROBE} --moves -t {url}")).env("SSL_CERT_FILE", dir.path().join("cert")), b"")
    };
    let answers =
        [format!("http://{http}/15x15.chomp"), format!("http://{http}/old"), format!("https://{https}/15x15.chomp")]
            .map(probe);
    let [verified, missing, untrusted] = [
        format!("verify http://{http}/old --json"),
        format!("info http://{http}/none"),
        format!("info https://{https}/old"),
    ]
    .map(|args| chomp(&DIR, &args));
    nginx.kill().and_then(|()| nginx.wait()).unwrap();
    answers.iter().for_each(|ran| assert_eq!(ran.stdout, local(&format!("{PROBE} --moves")), "{}", ran.stderr));
    assert_eq!(verified.json()["ok"], true);
    missing.fails(1, "404");
    untrusted.fails(1, "certificate");
}
