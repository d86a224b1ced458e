//! Finding the tables that a user names, and saying what is wrong when a name gives none.

use crate::common::{chomp, run, with_tables};
use crate::mock::{Host, command};
use chompbase::{Kind, Tables};

#[test]
fn a_table_that_is_deleted_or_replaced_gives_way_to_the_next() {
    let position = "5,5,3".parse().unwrap();
    for replacement in [None, Some("2x2"), Some("6x6 --no-plies")] {
        let dir = with_tables(&["6x6", "5x5"]);
        let tables = Tables::open([&dir], &Default::default()).unwrap();
        std::fs::remove_file(dir.path().join("6x6.chomp")).unwrap();
        if let Some(args) = replacement {
            chomp(dir.path(), &format!("solve {args} -o 6x6.chomp --json")).json();
        }
        let found = tables.covering(&position).unwrap();
        assert_eq!((found.info().arena.rows(), found.info().kind), (5, Kind::Plies), "{replacement:?}");
        let only_in_6x6 = tables.covering(&"6,1".parse().unwrap());
        let expected = replacement.map_or(Err("io"), |args| if args == "2x2" { Err("uncovered") } else { Ok(()) });
        assert_eq!(only_in_6x6.map(drop).map_err(|error| error.code()), expected);
    }
}

#[test]
fn every_command_names_a_directory_that_has_no_table() {
    let dir = with_tables(&["3x4"]);
    std::fs::create_dir(dir.path().join("empty")).unwrap();
    let commands =
        ["probe 2,1", "play 3x4", "replay 3x4 1,1", "serve --bind 0", "info", "verify", "export", "stats", "openings"];
    for args in commands {
        chomp(dir.path(), &format!("{args} -t empty")).fails(2, "the directory empty holds no .chomp file");
    }
    let beside_a_table = chomp(dir.path(), "probe -t empty -t 3x4.chomp --json 2,1");
    assert!(beside_a_table.json()["outcome"] == "P" && beside_a_table.stderr.contains("empty holds no"));
}

#[test]
fn a_file_that_is_no_table_gets_a_remedy_for_what_it_is() {
    let dir = with_tables(&[]);
    let tar = [&[b'a'; 257][..], b"ustar"].concat();
    let cases: [(&[u8], &str, &str); 10] = [
        (
            b"\xef\xbb\xbf\n<!DOCTYPE html>",
            "saved web page; download the table again",
            "web page; open it in a browser",
        ),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "`git lfs pull`", "Download button"),
        (b"/annex/objects/SHA256E-s1--0", "`git annex get`", "`git annex get`"),
        (b"\x1f\x8b\x08", "table, unpack it with `gzip -dc`", "download it, and unpack it with `gzip -dc`"),
        (b"PK\x03\x04", "`unzip`", "`unzip`"),
        (&tar, "`tar -xf`", "`tar -xf`"),
        (b"CHOMPCKP\x01", "a checkpoint", "a checkpoint"),
        (&[0; 200], "unfinished", "unfinished"),
        (b"", "an empty file", "an empty file"),
        (b"4,2,2\n", "name a .chomp file", "check that the URL"),
    ];
    for (bytes, by_path, by_url) in cases {
        std::fs::write(dir.path().join("t.chomp"), bytes).unwrap();
        chomp(dir.path(), "probe -t t.chomp 2,1").fails(1, by_path);
        run(&mut command(dir.path(), &format!("info {}", Host::serving(bytes.into()).url())), b"").fails(1, by_url);
    }
    chomp(dir.path(), "info s3://bucket/t.chomp").fails(1, "only http and https");
}

#[test]
fn an_arena_too_large_to_solve_on_the_spot_gets_advice_that_works() {
    let dir = with_tables(&[]);
    chomp(dir.path(), "export 80x80").fails(2, "past what `chomp solve` can index");
    let refusal = chomp(dir.path(), "export 20x20").stderr;
    let advice = refusal.split('`').nth(1).unwrap().strip_prefix("chomp ").unwrap();
    assert_eq!(chomp(dir.path(), advice).status, Some(0), "{advice}");
}

#[test]
fn a_list_in_the_environment_can_hold_urls() {
    let dir = with_tables(&["3x4", "2x9"]);
    let host = Host::serving(std::fs::read(dir.path().join("3x4.chomp")).unwrap());
    let url = format!("http://ann:pass@{}/t.chomp?id=doi:10.1/a", host.address);
    let absolute = dir.path().join("2x9.chomp");
    let cases = [
        (url.clone(), &[4][..]),
        (format!("2x9.chomp:{url}"), &[9, 4]),
        (format!("{url}:2x9.chomp:"), &[4, 9]),
        (format!("{url}:{url}:5x5:{url}:{}", absolute.display()), &[4, 4, 5, 4, 9]),
    ];
    for (list, widths) in cases {
        let ran = run(command(dir.path(), "info --json").env("CHOMP_TABLES", &list), b"");
        assert_eq!(ran.lines().iter().map(|info| info["cols"].clone()).collect::<Vec<_>>(), widths, "{}", ran.stderr);
    }
    assert!(host.requests().iter().all(|asked| asked.path == "/t.chomp?id=doi:10.1/a"));
}
