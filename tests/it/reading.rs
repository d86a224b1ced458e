//! Reading tables: old ones, damaged ones, and from many threads.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::common::{brute_force, chomp, command, finish, with_tables};
use chompbase::{Event, Kind, OpenOptions, Outcome, Position, RulesOptions, SolveOptions, Table};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn solved(dir: &Path, arena: &str) -> PathBuf {
    let path = dir.join(format!("{arena}.chomp"));
    chompbase::solve(arena.parse().unwrap(), &path, &SolveOptions::default()).unwrap();
    path
}

#[test]
fn tables_of_format_1_open_whole() {
    for (name, kind) in [("format-1-5x7.chomp", Kind::Plies), ("format-1-5x7-outcomes.chomp", Kind::Outcomes)] {
        let table = Table::open(fixture(name)).unwrap();
        assert_eq!((table.info().format_version, table.info().kind), (1, kind));
        table.verify(|_| {}).unwrap();
        assert!(chompbase::check_rules(&table, &RulesOptions::default(), |_| {}).unwrap().all);
    }
}

#[test]
fn checkpoints_of_the_sweeps_resume_and_can_be_stopped_again() {
    for (name, arena, cut, point) in [
        ("format-1-5x7.work", "5x7", 40, (2, 6)),
        ("format-1-5x7-sweep-1.work", "5x7", 40, (1, 5)),
        // Its chunks are large enough for their maxima to be padded.
        ("format-1-11x11.work", "11x11", 100_000, (2, 2)),
        ("format-2-5x7.work", "5x7", 40, (2, 5)),
    ] {
        let (dir, arena) = (tempfile::tempdir().unwrap(), arena.parse().unwrap());
        let options = SolveOptions::default().with_cut(cut).with_work_dir(dir.path());
        for entry in fixture(name).read_dir().unwrap().map(Result::unwrap) {
            std::fs::write(dir.path().join(entry.file_name()), std::fs::read(entry.path()).unwrap()).unwrap();
        }
        let stop = chompbase::Cancellation::new();
        let stopping = options.clone().with_checkpoint_every(Duration::ZERO).with_cancellation(&stop).with_on_event(
            move |event| {
                assert!(!matches!(event, Event::Notice(_)), "{event:?}");
                if matches!(event, Event::Checkpointed(_)) {
                    stop.cancel();
                }
            },
        );
        assert_eq!(chompbase::solve(arena, dir.path().join("t.chomp"), &stopping).unwrap_err().code(), "stopped");
        let summary = chompbase::solve(arena, dir.path().join("t.chomp"), &options).unwrap();
        assert_eq!(summary.resumed_from.map(|at| (at.sweep, at.layer - 1)), Some(point), "{name}");
        assert_eq!(summary.info.digest, chompbase::solve_in_memory(arena, &options).unwrap().info().digest);
    }
}

#[test]
fn a_table_says_which_release_wrote_it() {
    let dir = tempfile::tempdir().unwrap();
    let written_by = |path| Table::open(path).unwrap().info().written_by;
    let (first, current) = (written_by(fixture("format-1-5x7.chomp")), written_by(solved(dir.path(), "5x7")));
    assert_eq!([first.to_string(), current.to_string()], ["0.1.0", env!("CARGO_PKG_VERSION")]);
    assert!(first < current);
}

#[test]
fn any_flipped_byte_or_cut_gives_right_answers_or_errors() {
    let (whole, known) = (std::fs::read(fixture("format-1-5x7.chomp")).unwrap(), brute_force(5, 7));
    let flipped = (0..whole.len()).flat_map(|at| [0x01, 0x80, 0xff].map(|bits| (at, bits))).map(|(at, bits)| {
        let mut bytes = whole.clone();
        bytes[at] ^= bits;
        bytes
    });
    let cut = (0..whole.len()).map(|len| whole[..len].to_vec());
    let mut opened = 0;
    for bytes in flipped.chain(cut).chain([[&whole[..], &[0]].concat()]) {
        let Ok(table) = Table::from_bytes(bytes) else { continue };
        opened += 1;
        assert_eq!(table.verify(|_| {}).unwrap_err().code(), "damaged_table");
        for (rows, &plies) in &known {
            match table.analyse(&Position::new(rows.clone()).unwrap()) {
                Ok(analysis) => assert_eq!(analysis.plies, Some(plies)),
                Err(error) => assert_eq!(error.code(), "damaged_table"),
            }
        }
    }
    assert!(opened > 100, "opening must not read the blocks");
}

#[test]
fn a_damaged_block_spoils_only_the_answers_that_need_it() {
    let dir = tempfile::tempdir().unwrap();
    let mut bytes = std::fs::read(solved(dir.path(), "12x12")).unwrap();
    let at = bytes.len() - 100;
    bytes[at] ^= 1;
    let table = Table::from_bytes(bytes).unwrap();
    assert_eq!(table.outcome(&"4,2,2".parse().unwrap()).unwrap(), Outcome::P);
    assert_eq!(table.moves(&"12x12".parse().unwrap()).unwrap_err().code(), "damaged_table");
    let message = table.verify(|_| {}).unwrap_err().to_string();
    assert!(message.contains(&format!("block {} at byte ", table.info().blocks - 1)), "{message}");
}

#[test]
fn a_changed_format_number_is_damage_and_not_a_later_release() {
    for (name, at) in ["format-1-5x7.chomp", "format-2-3x70.chomp", "format-3-5x7.chomp"].into_iter().zip([8, 9, 11]) {
        for bits in [0x01, 0x04, 0xff] {
            let mut bytes = std::fs::read(fixture(name)).unwrap();
            bytes[at] ^= bits;
            assert_eq!(Table::from_bytes(bytes).unwrap_err().code(), "damaged_table", "{name}");
        }
    }
}

fn truncate(path: &Path) {
    std::fs::File::options().write(true).open(path).unwrap().set_len(500).unwrap();
}

#[test]
fn by_default_a_file_truncated_under_the_library_is_an_error() {
    let dir = tempfile::tempdir().unwrap();
    let (path, position) = (solved(dir.path(), "12x12"), "12,11".parse().unwrap());
    let of_set = chompbase::Tables::open([&dir], &OpenOptions::default()).unwrap().covering(&position).unwrap();
    let tables = [Table::open(&path).unwrap().into(), of_set];
    truncate(&path);
    for table in tables {
        assert_eq!(table.outcome(&position).unwrap_err().code(), "damaged_table");
        assert_eq!(table.verify(|_| {}).unwrap_err().code(), "damaged_table");
    }
}

#[test]
fn a_file_truncated_under_the_command_is_named_in_an_error() {
    for flag in ["", "--no-mmap"] {
        let dir = with_tables(&["14x14"]);
        chomp(dir.path(), "publish 14x14.chomp --to site --part-size 80K --json").json();
        for (table, file) in [("14x14.chomp", "14x14.chomp"), ("site", "site/14x14.chomp.002")] {
            let mut probe = command(dir.path(), &format!("probe -t {table} {flag} --json -")).spawn().unwrap();
            let mut stdin = probe.stdin.take().unwrap();
            // Once this is answered, the table is open.
            writeln!(stdin, "4,2,2").unwrap();
            BufReader::new(probe.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
            truncate(&dir.path().join(file));
            writeln!(stdin, "14,14,14,14,14,14,14,14,14,14,14,14").unwrap();
            drop(stdin);
            let ran = finish(probe);
            let said = ran.stdout + &ran.stderr;
            assert!(ran.status == Some(1) && said.contains(file.trim_start_matches("site/")), "{flag}: {said}");
        }
    }
}

#[test]
fn many_threads_share_a_fresh_table_with_a_tiny_cache() {
    let dir = tempfile::tempdir().unwrap();
    let path = solved(dir.path(), "13x14");
    let (reference, mut random) = (Table::open(&path).unwrap(), fastrand::Rng::with_seed(4));
    let mut position = || {
        let mut rows: Vec<u32> = (0..13).map(|_| random.u32(..=14)).collect();
        rows.sort_by(|a, b| b.cmp(a));
        Position::new(rows).unwrap()
    };
    let expected: Vec<_> = (0..150).map(|_| position()).map(|p| (reference.analyse(&p).unwrap(), p)).collect();
    for mmap in [true, false] {
        let options = OpenOptions::default().with_mmap(mmap).with_cache_bytes(200_000);
        let table = Table::open_with(&path, &options).unwrap();
        std::thread::scope(|scope| {
            for thread in 0..16 {
                let (table, expected) = (&table, expected.iter().cycle().skip(9 * thread).take(150));
                scope.spawn(move || {
                    expected.for_each(|(analysis, position)| assert_eq!(&table.analyse(position).unwrap(), analysis))
                });
            }
        });
    }
}
