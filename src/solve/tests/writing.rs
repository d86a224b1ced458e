//! Runs that are stopped while they write their table.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{arena, cluster, scratch, solved, strained};
use crate::error::Result;
use crate::solve::chunks::Sweeps;
use crate::solve::run::{Purpose, Request, outputs};
use crate::solve::{Event, SolveFiles, SolveOptions, Summary, solve};
use crate::table::Kind;

/// Options under which the test arena's table takes several rounds to write, each with a checkpoint.
pub fn in_stretches(kind: Kind) -> SolveOptions {
    let mut options = strained().with_kind(kind);
    options.hooks.units_per_stretch = Some(2);
    options
}

/// Options for a run that is cancelled as soon as it reports that it has come further than it started.
fn brief(kind: Kind) -> SolveOptions {
    let (options, start) = (in_stretches(kind).with_checkpoint_every(None), Mutex::new(0.0));
    let stop = options.cancellation.clone();
    options.with_on_event(move |event| match event {
        Event::Resumed(saved) => *start.lock().unwrap() = saved.done,
        Event::Progress(progress) if progress.done > *start.lock().unwrap() => stop.cancel_after_saving(),
        _ => {}
    })
}

fn partial(dir: &Path) -> PathBuf {
    dir.join(".t.chomp-partial")
}

/// Repeats a run until it ends, and gives how many were stopped in the writing. Each must save more than the last.
fn repeat(dir: &Path, mut run: impl FnMut() -> Result<Summary>) -> usize {
    let (mut done, mut stops) = (0.0, 0);
    while let Err(error) = run() {
        let saved = SolveFiles::new(&dir.join("t"), None).saved().unwrap().progress.done;
        assert!(error.code() == "stopped" && saved > done, "{error}: {saved} after {done}");
        (done, stops) = (saved, stops + usize::from(partial(dir).exists()));
    }
    stops
}

/// A directory whose run was stopped with some of its table written.
fn stopped_in_the_writing() -> tempfile::TempDir {
    let dir = scratch();
    while !partial(dir.path()).exists() {
        solve(arena(), dir.path().join("t"), &brief(Kind::Grundy)).unwrap_err();
    }
    dir
}

#[test]
fn every_run_writes_more_of_the_table() {
    for kind in Kind::ALL {
        let (dir, expected) = (scratch(), solved(arena(), &in_stretches(kind)).1);
        assert!(repeat(dir.path(), || solve(arena(), dir.path().join("t"), &brief(kind))) >= 2, "{kind}");
        assert!(fs::read(dir.path().join("t")).unwrap() == expected, "{kind}");
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_cluster_continues_its_table_on_any_number_of_processes() {
    let (dir, mut counts) = (scratch(), [2, 1, 3].into_iter().cycle());
    let run = || {
        let options = Vec::from_iter((0..counts.next().unwrap()).map(|_| brief(Kind::Grundy)));
        cluster::run(arena(), dir.path(), &options)
    };
    assert!(repeat(dir.path(), run) >= 2);
    assert!(fs::read(dir.path().join("t")).unwrap() == solved(arena(), &in_stretches(Kind::Grundy)).1);
}

#[test]
fn a_run_for_a_digest_continues_its_totals() {
    let (dir, mut has_had_bookmark) = (scratch(), false);
    let work = dir.path().join("work");
    let digest = |options: &SolveOptions| {
        outputs::for_digest(&Sweeps::ALONE, Request::new(arena(), options, Purpose::Digest), &work)
    };
    let found = (0..100).find_map(|_| {
        has_had_bookmark |= work.join("chomp-store.bookmark").exists();
        digest(&brief(Kind::Grundy)).ok()
    });
    assert_eq!(
        (found, has_had_bookmark),
        (Some(solved(arena(), &strained().with_kind(Kind::Grundy)).0.info.digest), true)
    );
}

#[test]
fn a_table_is_written_again_if_its_partial_file_or_its_bookmark_is_lost() {
    let (options, bookmark) = (in_stretches(Kind::Grundy), |dir: &Path| dir.join("t.work/chomp-store.bookmark"));
    let flip_last = |path: PathBuf| {
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let mishaps: [&dyn Fn(&Path); 6] = [
        &|dir| fs::remove_file(partial(dir)).unwrap(),
        &|dir| fs::write(partial(dir), vec![7; 1 << 20]).unwrap(),
        &|dir| flip_last(partial(dir)),
        &|dir| fs::remove_file(bookmark(dir)).unwrap(),
        &|dir| flip_last(bookmark(dir)),
        &|dir| fs::remove_file(dir.join("t.work/chomp-store.checkpoint")).unwrap(),
    ];
    for (index, mishap) in mishaps.iter().enumerate() {
        let dir = stopped_in_the_writing();
        mishap(dir.path());
        solve(arena(), dir.path().join("t"), &options).unwrap();
        assert!(fs::read(dir.path().join("t")).unwrap() == solved(arena(), &options).1, "{index}");
    }
}

#[test]
fn a_refused_run_leaves_the_partial_file_alone() {
    let dir = stopped_in_the_writing();
    let before = fs::read(partial(dir.path())).unwrap();
    assert_eq!(solve(arena(), dir.path().join("t"), &in_stretches(Kind::Plies)).unwrap_err().code(), "checkpoint");
    assert!(!before.is_empty() && fs::read(partial(dir.path())).unwrap() == before);
}

#[test]
fn damage_deep_in_a_partial_file_gets_no_name_and_costs_only_the_writing() {
    let (dir, arena) = (scratch(), "8x8".parse().unwrap());
    while partial(dir.path()).metadata().map_or(0, |metadata| metadata.len()) < 6000 {
        solve(arena, dir.path().join("t"), &brief(Kind::Grundy)).unwrap_err();
    }
    let (mut bytes, options) = (fs::read(partial(dir.path())).unwrap(), in_stretches(Kind::Grundy));
    bytes[1000] ^= 1;
    fs::write(partial(dir.path()), bytes).unwrap();
    let message = solve(arena, dir.path().join("t"), &options).unwrap_err().to_string();
    assert!(message.contains("unfinished table was damaged") && message.contains("to continue"), "{message}");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    assert_eq!(solve(arena, dir.path().join("t"), &options).unwrap().chunks_solved, 0);
    assert!(fs::read(dir.path().join("t")).unwrap() == solved(arena, &options).1);
}

/// A run of an arena whose store has many pages, and gives them back.
#[cfg(target_os = "linux")]
fn giving_back(dir: &Path, options: SolveOptions) -> Result<Summary> {
    let mut options = options.with_cut(20_000);
    (options.hooks.cache, options.hooks.piece_limit) = (Some(100_000), None);
    (options.hooks.units_per_stretch, options.hooks.least_given_back) = (Some(2000), Some(0));
    solve("11x11".parse().unwrap(), dir.join("t"), &options)
}

#[cfg(target_os = "linux")]
#[test]
fn the_store_shrinks_as_the_table_grows_and_the_run_then_needs_its_partial_file() {
    let (whole, dir) = (scratch(), scratch());
    let summary = giving_back(whole.path(), SolveOptions::default().with_kind(Kind::Grundy)).unwrap();
    // The store alone takes twice as much as the table.
    assert!(summary.peak_disk < 26 * summary.info.bytes / 10, "{summary:?}");

    let stop_at = |share: f64| {
        let options = SolveOptions::default().with_kind(Kind::Grundy).with_threads(1);
        let stop = options.cancellation.clone();
        options.with_on_event(move |event| match event {
            Event::Progress(progress) if progress.done > share => stop.cancel_after_saving(),
            Event::Notice(notice) => panic!("{notice}"),
            _ => {}
        })
    };
    giving_back(dir.path(), stop_at(0.9)).unwrap_err();
    let aside = dir.path().join("aside");
    fs::rename(partial(dir.path()), &aside).unwrap();
    let refusal = giving_back(dir.path(), stop_at(1.0)).unwrap_err().to_string();
    assert!(refusal.contains("put that back as") && refusal.contains(".t.chomp-partial"), "{refusal}");
    fs::rename(aside, partial(dir.path())).unwrap();
    assert_eq!(giving_back(dir.path(), stop_at(1.0)).unwrap().chunks_solved, 0);
    assert!(fs::read(dir.path().join("t")).unwrap() == fs::read(whole.path().join("t")).unwrap());
}

#[test]
fn the_fixture_of_a_bookmark_resumes() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/bookmark-1-5x7");
    let dir = super::crashes::copy(&fixture);
    let summary = solve(arena(), dir.path().join("t"), &SolveOptions::default()).unwrap();
    crate::Table::open(dir.path().join("t")).unwrap().verify(|_| {}).unwrap();
    // Written afresh, it would have one block.
    assert_eq!((summary.info.digest, summary.info.blocks > 1), (solved(arena(), &strained()).0.info.digest, true));
}
