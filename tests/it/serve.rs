//! `chomp serve`, over loopback.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::common::{chomp, names_in, undisturbed, wait_until, with_tables};
use crate::mock::{Host, command, part, reply};

struct Server {
    child: Child,
    address: String,
    first_table: String,
}

impl Server {
    fn new(dir: &Path, args: &str) -> Self {
        let mut child = command(dir, &format!("serve --bind 127.0.0.1:0 {args}")).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = lines.next().unwrap().split('/').nth(2).unwrap().to_owned();
        let first_table = lines.next().unwrap();
        Self { child, address, first_table }
    }

    /// The status, the headers and the body of the reply to a method and a path.
    fn send(&self, request: &str) -> (u16, String, String) {
        self.send_from("http://elsewhere.test", request)
    }

    /// Sends a request as a browser does for a page from `origin`.
    fn send_from(&self, origin: &str, request: &str) -> (u16, String, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), Vec::new());
        // A request that is too long may be cut off while it is written.
        let _ = stream.write_all(
            format!("{request} HTTP/1.1\r\nHost: test\r\nOrigin: {origin}\r\nConnection: close\r\n\r\n").as_bytes(),
        );
        let _ = stream.read_to_end(&mut reply);
        let (head, body) = std::str::from_utf8(&reply).unwrap().split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.to_owned(), body.to_owned())
    }

    /// Sends a request, and leaves its reply unread.
    fn ask(&self, path: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    fn get(&self, path: &str) -> (u16, Value) {
        let (status, head, body) = self.send(&format!("GET {path}"));
        assert!(head.contains("application/json"), "{head}");
        (status, serde_json::from_str(&body).unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn damage(path: &Path) {
    let mut bytes = std::fs::read(path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(path, bytes).unwrap();
}

#[test]
fn routes_give_what_the_commands_print() {
    let dir = with_tables(&["6x13", "3x20 --no-plies"]);
    let (server, chomp) =
        (Server::new(dir.path(), "-t ."), |args: &str| chomp(dir.path(), &format!("{args} -t . --json")));
    assert!(server.first_table.contains("6x13.chomp"));
    let cases = [
        ("probe?position=4,2,2", "probe 4,2,2"),
        ("probe?position=4+2%5E2&moves=true", "probe 4,2,2 --moves"),
        ("probe?position=3%C3%9720&moves=false", "probe 3x20"),
        ("line?position=13x6", "probe 13x6 --line"),
    ];
    for (route, args) in cases {
        assert_eq!(server.send(&format!("GET /api/{route}")).2, chomp(args).stdout);
    }
    assert_eq!(server.get("/api/openings").1, json!(chomp("openings").lines()));
    assert_eq!(server.get("/api/openings?multiple=true").1, json!(chomp("openings --multiple").lines()));
    let mut tables = chomp("info").lines();
    tables.reverse();
    (tables[0]["path"], tables[1]["path"]) = (json!("6x13.chomp"), json!("3x20.chomp"));
    assert_eq!(server.get("/api/tables").1, json!(tables));
    let refused = [
        ("probe?position=3,5", 400, "bad_position"),
        ("probe?position=%ff%00", 400, "bad_position"),
        ("probe", 400, "bad_position"),
        ("probe?position=2&position=3", 400, "bad_option"),
        ("probe?position=2&moves=perhaps", 400, "bad_option"),
        ("line?position=3x20", 400, "needs_plies"),
        ("probe?position=7x7", 404, "uncovered"),
        ("../Cargo.toml", 404, "no_route"),
    ];
    for (route, status, code) in refused {
        let (found, body) = server.get(&format!("/api/{route}"));
        assert_eq!((found, &body["code"]), (status, &json!(code)), "{route}");
    }
    assert_eq!(server.send("POST /api/probe").0, 405);
    let [get, head] = ["GET", "HEAD"].map(|method| server.send(&format!("{method} /api/tables")));
    assert!(head.2.is_empty() && head.1.contains(&format!("content-length: {}\r", get.2.len())));
    assert_eq!(server.send(&format!("GET /api/probe?position={}1", "1,".repeat(20_000))).0, 431);
}

#[test]
fn answers_name_tables_but_not_where_they_are_kept() {
    let dir = with_tables(&["13x13", "3x20 --no-plies", "2x30"]);
    let private = dir.path().join("private");
    chomp(dir.path(), "publish 13x13.chomp 3x20.chomp 2x30.chomp --to private --part-size 20K --json");
    damage(&private.join("2x30.chomp"));
    std::fs::write(private.join("junk.chomp"), "junk").unwrap();
    let table = std::fs::read(dir.path().join("3x20.chomp")).unwrap();
    let host = Host::serving(table);
    let [folder, parts, by_url] = [
        format!("-t {}", private.display()),
        "-t private/13x13.chomp.001".to_owned(),
        format!("-t http://{}/private/far.chomp", host.address),
    ]
    .map(|args| Server::new(dir.path(), &args));
    std::fs::remove_file(private.join("13x13.chomp.003")).unwrap();
    let cases = [
        (&folder, "tables", "3x20.chomp"),
        (&folder, "line?position=3x20", "3x20.chomp"),
        (&folder, "probe?position=2x30", "2x30.chomp"),
        (&folder, "probe?position=13x13", "13x13.chomp.003"),
        (&folder, "probe?position=20x20", "junk.chomp"),
        (&parts, "probe?position=13x13", "13x13.chomp.003"),
        (&by_url, "tables", "far.chomp"),
        (&by_url, "line?position=3x20", "far.chomp"),
    ];
    for (server, route, name) in cases {
        let body = server.send(&format!("GET /api/{route}")).2;
        assert!(body.contains(name) && !body.contains('/') && !body.contains("private"), "{route}: {body}");
    }
}

/// Whether a value has the schema's types, all its required fields, and none that it leaves out.
fn conforms(value: &Value, schema: &Value, spec: &Value) -> bool {
    if let Some(reference) = schema["$ref"].as_str() {
        return conforms(value, spec.pointer(&reference[1..]).unwrap(), spec);
    } else if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().any(|choice| conforms(value, choice, spec));
    } else if let Some(values) = schema["enum"].as_array() {
        return values.contains(value);
    }
    let is = |name: &str| {
        schema["type"] == name || schema["type"].as_array().is_some_and(|names| names.contains(&json!(name)))
    };
    match value {
        Value::Null => is("null"),
        Value::Bool(_) => is("boolean"),
        Value::Number(number) => is("integer") && number.is_u64(),
        Value::String(_) => is("string"),
        Value::Array(items) => is("array") && items.iter().all(|item| conforms(item, &schema["items"], spec)),
        Value::Object(_) if schema["properties"].is_null() => is("object"),
        Value::Object(fields) => {
            schema["required"].as_array().unwrap().iter().all(|name| fields.contains_key(name.as_str().unwrap()))
                && fields.iter().all(|(name, field)| conforms(field, &schema["properties"][name], spec))
        }
    }
}

#[test]
fn the_server_does_what_its_openapi_file_says() {
    let dir = with_tables(&["6x13", "3x20 --no-plies", "4x5 --grundy", "7x7 -o bad"]);
    damage(&dir.path().join("bad"));
    let servers = ["-t .", "-t bad"].map(|args| Server::new(dir.path(), args));
    let spec = servers[0].get("/api/openapi.json").1;
    for (path, item) in spec["paths"].as_object().unwrap() {
        let parameters = item["get"]["parameters"].as_array().unwrap().iter();
        let examples =
            parameters.map(|one| format!("{}={}", one["name"], one["example"]).replace('"', "")).collect::<Vec<_>>();
        let queries =
            [&examples.join("&"), "position=2x5", "position=3x20&moves=1", "position=0", "position=9x9", "multiple=x"];
        let (responses, mut seen) = (item["get"]["responses"].as_object().unwrap(), BTreeSet::new());
        for (server, query) in servers.iter().flat_map(|server| queries.map(|query| (server, query))) {
            let (status, body) = server.get(&format!("{path}?{query}"));
            let response = &responses[&status.to_string()];
            let response =
                response["$ref"].as_str().map_or(response, |reference| spec.pointer(&reference[1..]).unwrap());
            assert!(
                conforms(&body, &response["content"]["application/json"]["schema"], &spec),
                "{path}?{query}: {body}"
            );
            seen.insert(status.to_string());
        }
        assert!(responses.keys().filter(|&status| status != "503" && status != "422").eq(&seen), "{path}: {seen:?}");
    }
    let routes =
        include_str!("../../src/bin/chomp/serve/question.rs").split('"').filter(|text| text.starts_with("/api/"));
    assert!(routes.eq(spec["paths"].as_object().unwrap().keys()));
}

#[test]
fn a_table_that_changes_under_the_server_gives_right_answers_or_errors() {
    let dir = with_tables(&["13x13 -o t.chomp", "13x13 -o whole", "13x13 --no-plies -o other"]);
    let (table, positions) = (dir.path().join("t.chomp"), (3..=13).map(|width| format!("{width},3,3,2")));
    let [whole, other] = ["whole", "other"].map(|name| std::fs::read(dir.path().join(name)).unwrap());
    for bytes in [&whole[..whole.len() / 2], &[], &other] {
        std::fs::write(&table, &whole).unwrap();
        let server = Server::new(dir.path(), "-t t.chomp");
        assert_eq!(server.get("/api/probe?position=2,1").0, 200);
        std::fs::write(&table, bytes).unwrap();
        let mut errors = 0;
        for position in positions.clone().chain(["13x13".to_owned()]) {
            let right = ["whole", "other"]
                .map(|name| chomp(dir.path(), &format!("probe -t {name} --json --moves {position}")).json());
            let (status, body) = server.get(&format!("/api/probe?position={position}&moves=true"));
            assert!(status == 500 || right.contains(&body), "{body}");
            errors += usize::from(status == 500);
        }
        assert!(errors > 0);
        std::fs::write(&table, &whole).unwrap();
        assert!((0..2).any(|_| server.get("/api/probe?position=12x13").0 == 200), "it recovers");
    }
}

#[test]
fn the_bare_command_serves_the_page_to_many_and_stops_on_ctrl_c() {
    let dir = with_tables(&[]);
    let mut server = Server::new(dir.path(), "");
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin/chomp/serve/page");
    for name in names_in(&page) {
        let (status, head, body) = server.send(&format!("GET /{}", name.replace("index.html", "")));
        assert!(
            status == 200
                && head.contains("default-src 'self'")
                && body == std::fs::read_to_string(page.join(&name)).unwrap(),
            "{name}"
        );
    }
    let _silent: Vec<TcpStream> = (0..20).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                (0..10).for_each(|_| assert_eq!(server.get("/api/probe?position=6x13").1["winning_moves"], 2))
            });
        }
    });
    chomp(dir.path(), &format!("serve --bind {}", server.address)).fails(1, "--bind");
    chomp(dir.path(), "serve --bind 127.0.0.1").fails(2, "127.0.0.1:8080");
    chomp(dir.path(), "serve --bind 0 -t .").fails(2, "no .chomp file");
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", server.child.id())]).status().unwrap().success());
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
}

fn read_reply(mut stream: &TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn is_unanswered(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    let is_unanswered = stream.peek(&mut [0]).is_err();
    stream.set_nonblocking(false).unwrap();
    is_unanswered
}

#[test]
fn a_burst_of_costly_requests_is_cut_short_and_holds_up_no_cheap_one() {
    let dir = with_tables(&["3x1000"]);
    let server = Server::new(dir.path(), "-t .");
    let costly: Vec<TcpStream> = (0..300).map(|_| server.ask("/api/line?position=3x1000")).collect();
    for route in ["probe?position=3x1000", "probe?position=3x1000&moves=true", "line?position=3x9", "tables"] {
        assert_eq!(server.get(&format!("/api/{route}")).0, 200, "{route}");
    }
    let (waiting, answered): (Vec<_>, Vec<_>) = costly.iter().partition(|stream| is_unanswered(stream));
    let refused = answered.into_iter().map(read_reply).filter(|reply| reply.contains(r#""code":"busy""#)).count();
    assert!((1..=64).contains(&waiting.len()) && refused > 0, "{} wait, and {refused} were refused", waiting.len());
}

#[test]
fn work_stops_when_its_client_leaves() {
    let (table, is_refusing) = (undisturbed("15x15"), Arc::new(AtomicBool::new(false)));
    let refuses = Arc::clone(&is_refusing);
    // Refusals keep one request at work for as long as the test needs.
    let host = Host::new(move |asked| match refuses.load(Relaxed) {
        true => reply("429 Slow", "Retry-After: 170\r\n", 0, b""),
        false => part(&table, &asked.range, ""),
    });
    let dir = with_tables(&["3x1000"]);
    let server = Server::new(dir.path(), &format!("-t . -t {}", host.url()));
    is_refusing.store(true, Relaxed);
    let stuck: Vec<TcpStream> = (0..20).map(|_| server.ask("/api/line?position=15x15")).collect();
    wait_until(|| host.requests().len() > 1);
    assert_eq!(server.get("/api/probe?position=4,2,2").0, 200);
    assert!(stuck.iter().all(is_unanswered));
    stuck.iter().for_each(|stream| stream.shutdown(Shutdown::Write).unwrap());
    assert!(stuck.iter().all(|stream| read_reply(stream).contains(r#""code":"abandoned""#)));
    // This needs one of the threads that the abandoned requests had, or were waiting for.
    assert_eq!(server.get("/api/line?position=3x1000").0, 200);
}

#[test]
fn a_client_that_closes_only_its_sending_side_gets_a_cheap_answer() {
    let server = Server::new(Path::new("."), "-t 3x4");
    let stream = server.ask("/api/probe?position=4,2,2");
    stream.shutdown(Shutdown::Write).unwrap();
    assert!(read_reply(&stream).contains(r#""outcome":"P""#));
}

#[test]
fn a_table_that_its_host_replaces_is_opened_again() {
    let file = Arc::new(Mutex::new(undisturbed("15x15")));
    let served = Arc::clone(&file);
    let host = Host::new(move |asked| part(&served.lock().unwrap(), &asked.range, ""));
    let server = Server::new(Path::new("."), &format!("-t {}", host.url()));
    *file.lock().unwrap() = undisturbed("15x16");
    let [(first, error), (second, _)] = [0; 2].map(|_| server.get("/api/probe?position=15x14"));
    assert!((first, second) == (500, 200) && error["error"].as_str().unwrap().ends_with("try again"), "{error}");
}

#[test]
fn only_pages_from_allowed_origins_may_read_answers() {
    let listed = "--allow-origin HTTPS://One.test:443/ --allow-origin http://localhost:3000";
    let cases = [
        ("", "https://one.test", None),
        (listed, "https://one.test", Some("https://one.test")),
        (listed, "http://localhost:3000", Some("http://localhost:3000")),
        (listed, "https://one.test.two.test", None),
        ("--allow-origin *", "null", Some("*")),
    ];
    for (args, origin, allowed) in cases {
        let server = Server::new(Path::new("."), &format!("-t 3x4 {args}"));
        let preflight = if allowed.is_some() { 204 } else { 405 };
        for (request, status) in [("GET /api/tables", 200), ("GET /api/probe", 400), ("OPTIONS /api/probe", preflight)]
        {
            let (found, head, _) = server.send_from(origin, request);
            let header = head.lines().find_map(|line| line.strip_prefix("access-control-allow-origin: "));
            assert_eq!((found, header, head.contains("vary: Origin")), (status, allowed, !args.is_empty()), "{args}");
        }
    }
    for bad in ["one.test", "https://one.test/page", "https://*.test", "https://ann@one.test"] {
        chomp(Path::new("."), &format!("serve --bind 0 --allow-origin {bad}")).fails(2, "such as https://example.org");
    }
}

#[test]
fn a_strip_is_served_with_its_moves_and_its_openings() {
    let dir = with_tables(&["3x5000 --no-plies"]);
    let server = Server::new(dir.path(), "-t 3x5000.chomp");
    let by_command = chomp(dir.path(), "probe -t 3x5000.chomp 5000,4000,700 --moves --json").json();
    assert_eq!(server.get("/api/probe?position=5000,4000,700&moves=true"), (200, by_command));
    let (status, openings) = server.get("/api/openings");
    assert_eq!(
        (status, &openings.as_array().unwrap()[..]),
        (200, &chomp(dir.path(), "openings 3x5000.chomp --json").lines()[..])
    );
}
