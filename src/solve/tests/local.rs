//! The sweeps on one machine: a tiny cache, narrow values, and damaged checkpoints.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::crashes::copy;
use super::{BLOCKS, arena, plain, scratch, solved, stop_at};
use crate::index::Reach;
use crate::remedy::Remedy;
use crate::solve::chunks::payload::table_job;
use crate::solve::chunks::store::checkpoint_format;
use crate::solve::chunks::store::checkpoint_format::{Checkpoint, Record, Unusable};
use crate::solve::run::WorkDir;
use crate::solve::sys::disk::Operation;
use crate::solve::sys::trace::Trace;
use crate::solve::{Event, Point, Progress, SolveOptions, solve};
use crate::table::Kind;

/// Options that also go by blocks and groups, and make so few offers that many chunks have to catch up.
pub fn strained() -> SolveOptions {
    let mut options = super::strained();
    (options.hooks.order, options.hooks.reach) = (Some(BLOCKS), Some(Reach(3)));
    options
}

fn checkpoint_in(dir: &Path) -> Option<Checkpoint> {
    let bytes = WorkDir::checkpoint_in(&dir.join("t.work")).unwrap()?.read_state().unwrap();
    Some(Checkpoint::decode(&bytes, &table_job(arena(), 0.0, &plain()).unwrap()).unwrap())
}

/// Finishes the run in `dir` by layers, and checks that it starts no earlier than `saved` and repeats no chunk.
#[track_caller]
pub fn resume(dir: &Path, saved: Option<Point>, expected: &[u8]) {
    let mut options = SolveOptions { overwrite: true, ..plain() };
    options.on_event = Arc::new(|event| assert!(!matches!(event, Event::Notice(_)), "{event:?}"));
    let (checkpoint, staircase) = (checkpoint_in(dir), table_job(arena(), 0.0, &options).unwrap().staircase);
    let summary = solve(arena(), dir.join("t"), &options).unwrap();
    assert_eq!(fs::read(dir.join("t")).unwrap(), expected);
    assert!(summary.resumed_from >= saved, "{:?} is before {saved:?}", summary.resumed_from);

    let (all, from) = (staircase.chunks() as usize, summary.resumed_from.unwrap_or(Point { sweep: 1, layer: 0 }));
    let is_done = checkpoint.map_or(vec![false; all], |checkpoint| checkpoint.done_chunks(all));
    let layers_left: Vec<u32> =
        (0..all).filter(|&id| !is_done[id]).map(|id| staircase.layer(&staircase.head(id as u32))).collect();
    assert_eq!(layers_left.iter().min().copied().unwrap_or(staircase.layers()), from.layer);
    assert_eq!(summary.chunks_solved, (layers_left.len() + (2 - from.sweep as usize) * all) as u64);
    assert!(!dir.join("t.work").exists());
}

#[test]
fn a_store_eight_times_the_cache_gives_the_same_bytes() {
    for (arena, kind) in [("13x14", Kind::Plies), ("13x14", Kind::Outcomes), ("4x90", Kind::Plies)] {
        let mut options = SolveOptions { kind, cut: Some(20_000), threads: Some(3), ..SolveOptions::default() };
        let (roomy, expected) = solved(arena.parse().unwrap(), &options);
        // A decoded P-position takes at least two bytes, and one more for its plies.
        options.hooks.cache = Some((2 + u64::from(kind == Kind::Plies)) * roomy.info.entries / 8);
        options.drop_page_cache = kind == Kind::Outcomes;
        let (tight, bytes) = solved(arena.parse().unwrap(), &options);
        assert!(bytes == expected);
        assert_eq!((roomy.bytes_read, roomy.bytes_written), (0, roomy.info.bytes));
        assert!(tight.bytes_read > 2 * roomy.info.bytes);
    }
}

#[test]
fn values_widen_when_a_game_passes_the_narrow_limit() {
    let arena = "8x9".parse().unwrap();
    let (narrow, expected) = solved(arena, &plain());
    for mut options in [plain(), strained()] {
        options.hooks.narrow_limit = Some(12);
        options.hooks.cache = options.hooks.cache.map(|_| 2000);
        let (wide, bytes) = solved(arena, &options);
        assert!(bytes == expected);
        assert!(wide.chunks_solved > narrow.chunks_solved, "sweep 2 must have started again");
    }
}

/// A directory in which a run was stopped at this point.
fn stopped_at(point: Point) -> tempfile::TempDir {
    let (dir, mut options) = (scratch(), strained());
    stop_at(point, &mut options);
    assert_eq!(solve(arena(), dir.path().join("t"), &options).unwrap_err().code(), "stopped");
    dir
}

#[test]
fn a_damaged_checkpoint_is_recomputed() {
    let ((_, expected), dir) = (solved(arena(), &plain()), stopped_at(Point { sweep: 2, layer: 6 }));
    for name in ["checkpoint", "losses", "maxima"].map(|name| format!("t.work/chomp-store.{name}")) {
        let (whole, mut noticed) = (fs::read(dir.path().join(&name)).unwrap(), 0);
        // Most of a spill file is padding.
        for at in (0..whole.len()).filter(|&at| name.ends_with("checkpoint") || whole[at] != 0) {
            let (copy, mut bytes) = (copy(dir.path()), whole.clone());
            if at % 5 == 4 {
                bytes.truncate(at)
            } else {
                bytes[at] ^= 0x11
            }
            fs::write(copy.path().join(&name), &bytes).unwrap();
            let summary = solve(arena(), copy.path().join("t"), &plain()).unwrap();
            assert_eq!(fs::read(copy.path().join("t")).unwrap(), expected);
            noticed += usize::from(summary.resumed_from != Some(Point { sweep: 2, layer: 6 }));
        }
        assert!(noticed > 20, "{name}");
    }
}

#[test]
fn a_checkpoint_of_another_run_is_refused_and_kept() {
    let ((_, expected), at) = (solved(arena(), &plain()), Point { sweep: 1, layer: 3 });
    let dir = stopped_at(at);
    let others = [
        ("5x8".parse().unwrap(), plain(), "is of 5x7, not 5x8"),
        (arena(), SolveOptions { kind: Kind::Outcomes, ..plain() }, "a run with plies"),
        (arena(), SolveOptions { cut: Some(41), ..plain() }, "the cut 40"),
    ];
    for (arena, options, message) in others {
        let error = solve(arena, dir.path().join("t"), &options).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    resume(dir.path(), Some(at), &expected);
}

#[test]
fn a_run_that_names_no_cut_takes_its_checkpoints() {
    let ((_, expected), at) = (solved(arena(), &plain()), Point { sweep: 1, layer: 3 });
    let dir = stopped_at(at);
    let summary = solve(arena(), dir.path().join("t"), &plain().with_cut(None)).unwrap();
    assert_eq!((summary.resumed_from, fs::read(dir.path().join("t")).unwrap()), (Some(at), expected));
}

#[test]
fn elapsed_time_adds_up_across_resumes() {
    let dir = stopped_at(Point { sweep: 1, layer: 3 });
    let path = dir.path().join("t.work/chomp-store.checkpoint");
    let job = table_job(arena(), 0.0, &plain()).unwrap();
    let Checkpoint { sweep, stamp, records, .. } = checkpoint_in(dir.path()).unwrap();
    fs::write(
        &path,
        checkpoint_format::encode(&job, sweep, Duration::from_secs(5000), (stamp, None), records.into_iter()),
    )
    .unwrap();
    assert!(solve(arena(), dir.path().join("t"), &plain()).unwrap().elapsed > Duration::from_secs(5000));
}

#[test]
fn a_checkpoint_that_no_run_could_have_made_counts_as_damaged() {
    let (dir, job) = (stopped_at(Point { sweep: 2, layer: 6 }), table_job(arena(), 0.0, &plain()).unwrap());
    let changes: [fn(&mut Vec<Record>); 5] = [
        |records| records[0].is_done = false,
        |records| records[1].chunk = records[0].chunk,
        |records| records[1].chunk = u32::MAX,
        |records| records[2].units = 41,
        |records| records.truncate(records.len() - 1),
    ];
    for change in changes {
        let Checkpoint { sweep, stamp, elapsed, mut records, .. } = checkpoint_in(dir.path()).unwrap();
        change(&mut records);
        let bytes = checkpoint_format::encode(&job, sweep, elapsed, (stamp, None), records.into_iter());
        assert_eq!(Checkpoint::decode(&bytes, &job), Err(Unusable::Damaged));
    }
}

#[test]
fn a_stop_with_no_time_to_save_keeps_what_is_on_the_disk() {
    let (_, expected) = solved(arena(), &plain());
    // With no checkpoint, the P-positions that were evicted make one. With one of sweep 2, that stays.
    for (checkpoint_every, at_least) in
        [(None, Point { sweep: 1, layer: 3 }), (Some(Duration::ZERO), Point { sweep: 2, layer: 5 })]
    {
        let (dir, mut options) = (scratch(), SolveOptions { checkpoint_every, ..strained() });
        let stop = options.cancellation.clone();
        options.hooks.time_to_save = Some(Duration::ZERO);
        options.on_event = Arc::new(move |event| {
            if matches!(event, Event::Progress(Progress { at: Point { sweep: 2, layer: 6 }, .. })) {
                stop.cancel();
            }
        });
        assert_eq!(solve(arena(), dir.path().join("t"), &options).unwrap_err().code(), "stopped");
        resume(dir.path(), Some(at_least), &expected);
    }
}

#[test]
fn an_unhurried_stop_saves_everything_however_long_it_takes() {
    let (dir, mut options, at) =
        (scratch(), SolveOptions { checkpoint_every: None, ..strained() }, Point { sweep: 2, layer: 6 });
    let stop = options.cancellation.clone();
    options.hooks.time_to_save = Some(Duration::ZERO);
    options.on_event = Arc::new(move |event| {
        if matches!(event, Event::Progress(progress) if progress.at == at) {
            stop.cancel_after_saving();
        }
    });
    let error = solve(arena(), dir.path().join("t"), &options).unwrap_err();
    assert!(error.to_string().ends_with("continue from sweep 2, layer 6"), "{error}");
    resume(dir.path(), Some(at), &solved(arena(), &plain()).1);
}

/// Solves on a file system where one kind of operation always fails. Gives the result, and every event as text.
fn solve_where_it_fails(failing: Operation, code: Errno, dir: &Path) -> (crate::Result<Vec<u8>>, Vec<String>) {
    let (mut options, events) = (strained(), Arc::<Mutex<Vec<String>>>::default());
    let kept = Arc::clone(&events);
    options.on_event = Arc::new(move |event| kept.lock().unwrap().push(format!("{event:?}")));
    options.hooks.watch =
        Some(Arc::new(move |operation, _| if operation == failing { Err(code.into()) } else { Ok(()) }));
    let table = solve(arena(), dir.join("t"), &options).map(|_| fs::read(dir.join("t")).unwrap());
    (table, events.lock().unwrap().clone())
}

#[test]
fn a_file_system_without_syncs_or_locks_gets_one_notice_at_the_start_and_the_table() {
    let (_, expected) = solved(arena(), &plain());
    for (operation, code, notice) in [
        (Operation::Sync, Errno::NOTSUP, "cannot sync"),
        (Operation::SyncDir, Errno::INVAL, "cannot sync"),
        (Operation::SyncDir, Errno::ACCESS, "cannot sync"),
        (Operation::Lock, Errno::NOSYS, "cannot lock"),
        (Operation::Lock, Errno::NOLCK, "cannot lock"),
    ] {
        let (table, events) = solve_where_it_fails(operation, code, scratch().path());
        assert_eq!(table.unwrap(), expected);
        assert!(events[0].contains(notice) && events[1..].iter().all(|event| !event.contains("Notice")), "{events:?}");
    }
}

#[test]
fn a_sync_that_really_fails_ends_the_run_before_any_work() {
    for operation in [Operation::Sync, Operation::SyncDir] {
        let dir = scratch();
        let (table, events) = solve_where_it_fails(operation, Errno::IO, dir.path());
        assert!(table.unwrap_err().to_string().starts_with("cannot sync"));
        assert_eq!((events, dir.path().read_dir().unwrap().count()), (Vec::new(), 0));
    }
}

#[test]
fn the_quick_check_finds_a_header_that_counts_other_entries_than_the_blocks() {
    for kind in Kind::ALL {
        let (_, mut bytes) = solved(arena(), &plain().with_kind(kind));
        let check =
            |bytes: &[u8]| crate::Table::from_bytes(bytes.to_vec()).and_then(|table| table.check_blocks(|_| {}));
        check(&bytes).unwrap();
        bytes[48] ^= 1;
        let crc = crc32fast::hash(&bytes[..124]);
        bytes[124..128].copy_from_slice(&crc.to_le_bytes());
        assert!(check(&bytes).unwrap_err().to_string().contains("entry count"), "{kind}");
    }
}

#[test]
fn a_stop_in_the_middle_of_a_batch_keeps_the_chunks_that_are_done() {
    let (dir, mut options) = (scratch(), plain().with_threads(1).with_cut(5));
    let (stop, trace) = (options.cancellation.clone(), Arc::<Trace>::default());
    options.hooks.trace = Some(Arc::clone(&trace));
    options.hooks.after_task = Some(Arc::new(move || stop.cancel_after_saving()));
    assert_eq!(solve(arena(), dir.path().join("t"), &options).unwrap_err().code(), "stopped");
    // Its batch had later tasks that waited for it.
    assert!(trace.batches.lock().unwrap().iter().any(|batch| !batch.links.is_empty()));
    let (whole, expected) = solved(arena(), &plain().with_cut(5));
    let rest = solve(arena(), dir.path().join("t"), &plain().with_cut(5)).unwrap();
    assert_eq!((rest.chunks_solved + 1, fs::read(dir.path().join("t")).unwrap()), (whole.chunks_solved, expected));
}

#[test]
fn a_run_whose_deadline_lets_it_gain_nothing_asks_for_more_time() {
    let (fresh, resumed) = (scratch(), stopped_at(Point { sweep: 2, layer: 6 }));
    for dir in [fresh, resumed] {
        let error = solve(arena(), dir.path().join("t"), &plain().with_deadline(Instant::now())).unwrap_err();
        assert!(matches!(error.remedy(), Some(Remedy::Time { seconds: 4.. })), "{error}");
    }
}

#[test]
fn a_resumed_run_reads_its_finished_chunks_only_if_it_lacks_their_evidence() {
    let ((_, expected), dir) = (solved(arena(), &plain()), stopped_at(Point { sweep: 2, layer: 6 }));
    let (notes, earlier) = ("t.work/chomp-store.notes", stopped_at(Point { sweep: 2, layer: 2 }));
    let reads_before_solving = |change: &dyn Fn(&Path)| {
        let (copy, mut options, trace) = (copy(dir.path()), strained(), Arc::<Trace>::default());
        change(&copy.path().join(notes));
        options.hooks.trace = Some(Arc::clone(&trace));
        solve(arena(), copy.path().join("t"), &options).unwrap();
        assert_eq!(fs::read(copy.path().join("t")).unwrap(), expected);
        let batches = trace.batches.lock().unwrap();
        batches.iter().position(|batch| batch.tasks.iter().any(|task| task.phase.is_some())).unwrap()
    };
    let without = reads_before_solving(&|path| fs::remove_file(path).unwrap());
    assert!(reads_before_solving(&|_| {}) < without);
    assert_eq!(reads_before_solving(&|path| fs::rename(earlier.path().join(notes), path).unwrap()), without);
}

#[test]
fn damage_that_a_hurried_check_misses_fails_one_run_and_is_mended_by_the_next() {
    let ((_, expected), dir) = (solved(arena(), &plain()), stopped_at(Point { sweep: 2, layer: 6 }));
    let (losses, mut hurried) = (dir.path().join("t.work/chomp-store.losses"), strained());
    fs::write(&losses, Vec::from_iter(fs::read(&losses).unwrap().iter().map(|byte| !byte))).unwrap();
    hurried.hooks.has_no_time_to_spare = true;
    let error = solve(arena(), dir.path().join("t"), &hurried).unwrap_err();
    assert!(matches!(error.remedy(), Some(Remedy::Continue { .. })), "{error}");
    solve(arena(), dir.path().join("t"), &hurried).unwrap();
    assert_eq!(fs::read(dir.path().join("t")).unwrap(), expected);
}
