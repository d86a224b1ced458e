//! A program that uses all of release 1's library. It must compile and pass unchanged against every later release.
#![cfg(all(feature = "solve", feature = "http"))]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chompbase::{
    Analysis, Arena, Bite, Count, Digest, Error, Estimate, Event, Info, Kernel, Kind, Move, OpenOptions, Outcome,
    ParseError, Point, Position, Progress, Result, RulesChecked, RulesOptions, SolveOptions, Summary, Table, Tables,
    check_rules, estimate, recompute, solve, solve_in_memory,
};

/// Compiles only if each of the types has all of the traits.
macro_rules! all_have {
    ($($bound:path),+ => $($type:ty),+) => {{
        fn has<T: $($bound +)+>() {}
        $(has::<$type>();)+
    }};
}

const _: fn() = || {
    all_have!(Send, Sync, Unpin => Error, Estimate, SolveOptions, Table, Tables);
    all_have!(Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug =>
        Analysis, Arena, Bite, Count, Digest, Event, Info, Kernel, Kind, Move, OpenOptions, Outcome, ParseError, Point,
        Position, Progress, RulesChecked, RulesOptions, Summary);
    all_have!(Copy => Arena, Bite, Count, Digest, Kernel, Kind, Move, Outcome, Point, Progress, RulesChecked);
    all_have!(Eq => Analysis, Info, Kernel, Move, ParseError, RulesChecked);
    all_have!(Eq, Hash => Arena, Bite, Digest, Kind, Outcome, Position);
    all_have!(Ord => Bite, Point, Position);
    all_have!(PartialEq, From<u64> => Count);
    all_have!(Display => Arena, Bite, Count, Digest, Position);
    all_have!(Default, Clone => OpenOptions, RulesOptions, SolveOptions);
    all_have!(Debug => Estimate, Table);
    all_have!(std::error::Error => Error, ParseError);
    all_have!(From<ParseError> => Error);
};

/// The variant's code, which also shows that each field has kept its type.
fn code_by_matching(error: &Error) -> &'static str {
    fn is<T>(_: &T) {}
    let (code, ()) = match error {
        Error::Parse(inner) => ("bad_position", is::<ParseError>(inner)),
        Error::BadOption(text) => ("bad_option", is::<String>(text)),
        Error::Uncovered { position, .. } => ("uncovered", is::<Position>(position)),
        Error::Io { action, path, source, .. } => {
            ("io", is::<(&&str, &PathBuf, &std::io::Error)>(&(action, path, source)))
        }
        Error::Unsupported { path, problem, .. } => ("unsupported_table", is::<(&PathBuf, &String)>(&(path, problem))),
        Error::Damaged { path, part, offset, problem, .. } => {
            ("damaged_table", is::<(&PathBuf, &String, &u64, &String)>(&(path, part, offset, problem)))
        }
        Error::Wrong { path, problem, .. } => ("wrong_table", is::<(&PathBuf, &String)>(&(path, problem))),
        Error::TooLarge { arena, problem, .. } => ("too_large", is::<(&Arena, &String)>(&(arena, problem))),
        Error::DoesNotFit { arena, problem, .. } => ("does_not_fit", is::<(&Arena, &String)>(&(arena, problem))),
        Error::Exists { path, .. } => ("exists", is::<PathBuf>(path)),
        Error::Busy { path, .. } => ("busy", is::<PathBuf>(path)),
        Error::Checkpoint { path, problem, .. } => ("checkpoint", is::<(&PathBuf, &String)>(&(path, problem))),
        Error::Contradiction => ("contradiction", ()),
        Error::Rank { rank, host, problem, .. } => {
            ("rank_failed", is::<(&usize, &String, &String)>(&(rank, host, problem)))
        }
        Error::Stopped { saved, .. } => ("stopped", is::<String>(saved)),
        _ => ("a later release's", ()),
    };
    code
}

#[track_caller]
fn fails<T>(result: Result<T>, code: &str) {
    let error = result.err().unwrap();
    assert_eq!((error.code(), code_by_matching(&error)), (code, code), "{error}");
}

#[test]
fn the_game() -> Result<(), ParseError> {
    let (arena, position): (Arena, Position) = ("3x4".parse()?, Position::new([4, 2, 2, 0])?);
    assert_eq!((arena, arena.rows(), arena.cols()), (Arena::new(3, 4)?, 3u32, 4u32));
    assert_eq!((arena.positions().exact(), arena.positions().approximate()), (Some(34u128), 34f64));
    assert_eq!(Count::from(1234).to_string(), "1,234");
    assert_eq!(arena.full_bar().after(Bite { row: 1, col: 2 }), Some("4,2,2".parse()?));
    assert_eq!(
        (position.rows(), position.width(), position.height(), position.cells()),
        (&[4u32, 2, 2][..], 4, 3, 8u64)
    );
    assert!(arena.covers(&position.transposed()) && position.bounding_box() == arena && position.bites().count() == 8);
    let words = |outcome: Outcome| match outcome {
        Outcome::P | Outcome::N => outcome.letter(),
    };
    assert_eq!(
        [words(Outcome::P), words(Outcome::N), Kind::Plies.name(), Kind::Outcomes.name()],
        ["P", "N", "plies", "outcomes"]
    );
    assert_eq!([Kernel::Portable, Kernel::Avx2, Kernel::Avx512].map(Kernel::name), ["portable", "avx2", "avx512"]);
    assert!(Kernel::available().contains(&Kernel::Portable));
    assert_eq!(format!("{arena} {position} {}", Bite { row: 1, col: 2 }), "3x4 4,2,2 (1,2)");
    Ok(())
}

#[test]
fn solving_reading_and_checking() -> Result<()> {
    let (dir, arena, events) = (tempfile::tempdir().unwrap(), Arena::new(3, 4)?, Arc::new(Mutex::new([false; 2])));
    let (path, seen) = (dir.path().join("t.chomp"), Arc::clone(&events));
    let mut options = SolveOptions::default();
    (options.kind, options.threads, options.memory) = (Kind::Plies, Some(1usize), Some(1u64 << 30));
    (options.work_dir, options.checkpoint_every) = (Some(dir.path().join("work")), Some(Duration::ZERO));
    (options.overwrite, options.drop_page_cache, options.kernel, options.cut) =
        (false, true, Some(Kernel::Portable), Some(5u32));
    options.stop = Arc::new(AtomicBool::new(false));
    options.on_event = Arc::new(move |event| match event {
        Event::Progress(Progress { at: Point { sweep, layer, .. }, layers, done, elapsed, .. }) => {
            seen.lock().unwrap()[0] = sweep == 2u32 && layer <= layers && done <= 1f64 && elapsed > Duration::ZERO;
        }
        Event::Checkpointed(Point { .. }) => seen.lock().unwrap()[1] = true,
        Event::Notice(text) => assert!(!String::is_empty(&text)),
        _ => {}
    });

    let Estimate {
        positions,
        table_bytes,
        disk_bytes,
        memory_bytes,
        least_memory_bytes,
        threads,
        seconds,
        refusal,
        ..
    } = estimate(arena, &path, &options)?;
    let sizes: [f64; 5] = [table_bytes, disk_bytes, memory_bytes, least_memory_bytes.unwrap(), seconds];
    assert!(sizes.iter().all(|&size| size > 0.0) && positions == arena.positions() && threads == 1usize);
    assert!(Option::<Error>::is_none(&refusal));
    let Summary {
        info,
        elapsed,
        threads,
        kernel,
        resumed_from,
        chunks_solved,
        peak_memory,
        peak_disk,
        bytes_read,
        bytes_written,
        ..
    } = solve(arena, &path, &options)?;
    let _: (Duration, Option<u64>, u64) = (elapsed, peak_memory, bytes_read);
    assert_eq!((threads, kernel, resumed_from), (1usize, Kernel::Portable, None::<Point>));
    assert!(chunks_solved > 0u64 && peak_disk.min(bytes_written) >= info.bytes && *events.lock().unwrap() == [true; 2]);
    let Info { kind, p_positions, p_plies_sum, p_plies_max, entries, blocks, cut, digest, format_version, .. } = info;
    assert_eq!(
        (info.arena, kind, p_positions, p_plies_sum, p_plies_max),
        (arena, Kind::Plies, 7u64, Some(33u64), Some(7u32))
    );
    assert_eq!((entries, blocks, cut, format_version), (6u64, 1u64, 5u32, 1u32));

    let mut open = OpenOptions::default();
    (open.mmap, open.cache_bytes) = (false, 1usize << 20);
    let (bar, bytes) = (arena.full_bar(), std::fs::read(&path).unwrap());
    let set: Arc<Table> = Tables::open([dir.path()], &open)?.covering(&bar)?;
    assert_eq!(Tables::files_at(dir.path())?, std::slice::from_ref(&path));
    let (on_the_spot, in_memory) = (Tables::on_the_spot().covering(&bar)?, solve_in_memory(arena, &options)?);
    let opened = [Table::open(&path)?, Table::open_with(&path, &open)?, Table::from_bytes(bytes.clone())?];
    for table in opened.iter().chain([&*set, &*on_the_spot, &in_memory]) {
        let Analysis { outcome, plies, winning_moves, best, .. } = table.analyse(&bar)?;
        assert_eq!((outcome, plies, best), (table.outcome(&bar)?, Some(8u32), Some(Bite { row: 1, col: 2 })));
        let Move { bite, wins, plies, reply, .. } = table.moves(&bar)?[6];
        assert_eq!((bite, wins, plies, reply), (winning_moves[0].bite, true, Some(8u32), None::<Bite>));
        table.verify(|_: f64| {})?;
        assert_eq!((table.digest_of(arena, |_: f64| {})?, table.info().digest), (digest, digest));
    }
    let mut rules = RulesOptions::default();
    let RulesChecked { all, p_positions, n_positions, .. } = check_rules(&set, &rules, |_: f64| {})?;
    assert_eq!((all, p_positions, n_positions), (true, 7u64, 27u64));
    (rules.sample, rules.seed) = (Some(4u64), 1u64);
    assert!(!check_rules(&set, &rules, |_| {})?.all && recompute(&set, &SolveOptions::default())? != 0u32);

    fails("3,5".parse::<Position>().map_err(Error::from), "bad_position");
    fails(set.outcome(&"9".parse()?), "uncovered");
    fails(Table::open(Path::new("no such file")), "io");
    fails(Table::open_url("ftp://127.0.0.1/t", &open), "io");
    fails(Table::from_bytes(b"not a table".into()), "unsupported_table");
    fails(Table::from_bytes(bytes[..200].into()), "damaged_table");
    fails(solve(arena, &path, &options), "exists");
    fails(solve_in_memory("99x99".parse()?, &options), "too_large");
    options.stop = Arc::new(AtomicBool::new(true));
    fails(solve_in_memory(arena, &options), "stopped");
    options.memory = Some(1);
    fails(solve_in_memory(arena, &options), "does_not_fit");
    options.threads = Some(0);
    fails(solve_in_memory(arena, &options), "bad_option");
    Ok(())
}
