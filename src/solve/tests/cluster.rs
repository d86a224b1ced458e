//! Cluster runs, with threads for processes: any number of them, lost and misplaced parts, failing writes, lost power.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::crashes::{Durable, copy};
use super::{BLOCKS, arena, last_checkpoint, plain, scratch, solved, stop_at, strained};
use crate::error::Result;
use crate::game::Arena;
use crate::index::Reach;
use crate::solve::chunks::cluster::Cluster;
use crate::solve::chunks::cluster::loopback::Loopback;
use crate::solve::chunks::payload::table_job;
use crate::solve::chunks::store::checkpoint_format::{Checkpoint, Record};
use crate::solve::run::WorkDir;
use crate::solve::sys::disk::Operation;
use crate::solve::{Event, Point, Processes, SolveOptions, Summary, solve};
use crate::table::Kind;

const MIDWAY: Point = Point { sweep: 2, layer: 4 };

/// Has each process solve into `dir/t` with its options, and gives process 0's result. All must end alike.
pub fn run(arena: Arena, dir: &Path, options: &[SolveOptions]) -> Result<Summary> {
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let start = |(network, options)| {
            scope.spawn(move || {
                Processes { cluster: Some(Box::new(Cluster::new(Box::new(network))?)) }.solve(
                    arena,
                    dir.join("t"),
                    options,
                )
            })
        };
        let processes: Vec<_> = Loopback::of(options.len()).into_iter().zip(options).map(start).collect();
        processes.into_iter().map(|process| process.join().unwrap()).collect()
    });
    let first = results.remove(0);
    for result in results {
        assert_eq!(result.map(|summary| summary.is_none()).ok(), first.as_ref().ok().map(|_| true));
    }
    first.map(|summary| summary.unwrap())
}

fn each(processes: usize, options: impl Fn() -> SolveOptions) -> Vec<SolveOptions> {
    (0..processes).map(|_| options()).collect()
}

/// Finishes the run in `dir`, checks its table, and gives where it started and what it had to say.
#[track_caller]
fn finish(dir: &Path, mut options: Vec<SolveOptions>, expected: &[u8]) -> (Option<Point>, String) {
    let notices = Arc::<Mutex<String>>::default();
    for options in &mut options {
        let notices = Arc::clone(&notices);
        options.overwrite = true;
        options.on_event = Arc::new(move |event| {
            if let Event::Notice(text) = event {
                notices.lock().unwrap().push_str(&text);
            }
        });
    }
    let summary = run(arena(), dir, &options).unwrap();
    assert_eq!(fs::read(dir.join("t")).unwrap(), expected);
    assert!(!dir.join("t.work").exists());
    (summary.resumed_from, notices.lock().unwrap().clone())
}

/// A directory in which the last process alone was asked to stop, at this point.
fn stopped_at(point: Point, processes: usize) -> TempDir {
    let (dir, mut options) = (scratch(), each(processes, strained));
    stop_at(point, &mut options[processes - 1]);
    let error = run(arena(), dir.path(), &options).unwrap_err().to_string();
    assert!(error.contains(&format!("continue from sweep {}, layer {}", point.sweep, point.layer)), "{error}");
    dir
}

fn part(dir: &TempDir, process: usize) -> PathBuf {
    dir.path().join(format!("t.work/rank-{process}"))
}

fn flip_all(path: PathBuf) {
    fs::write(&path, fs::read(&path).unwrap().iter().map(|byte| byte ^ 1).collect::<Vec<_>>()).unwrap();
}

#[test]
fn any_number_of_processes_writes_the_bytes_of_one_machine() {
    let jobs = [("1x1", 40, Kind::Plies), ("5x7", 40, Kind::Plies), ("3x40", 300, Kind::Plies)];
    for (arena, cut, kind) in jobs.into_iter().chain(Kind::ALL.map(|kind| ("9x9", 500, kind))) {
        let (arena, options) = (arena.parse().unwrap(), SolveOptions { kind, cut: Some(cut), ..plain() });
        let (alone, expected) = solved(arena, &options);
        // 5x7 has no layer of 12 chunks.
        for processes in [1, 2, 3, 5, 8, 12] {
            let dir = scratch();
            let summary = run(arena, dir.path(), &vec![options.clone(); processes]).unwrap();
            assert!(fs::read(dir.path().join("t")).unwrap() == expected, "{arena} on {processes}");
            assert_eq!((summary.chunks_solved, dir.path().read_dir().unwrap().count()), (alone.chunks_solved, 1));
        }
    }
}

#[test]
fn tight_caches_blocks_and_short_reaches_change_no_byte() {
    for (kind, reach) in
        [(Kind::Plies, None), (Kind::Plies, Some(Reach(1))), (Kind::Outcomes, None), (Kind::Grundy, None)]
    {
        let (arena, mut options) = ("7x8".parse().unwrap(), SolveOptions { kind, cut: Some(60), ..plain() });
        let (_, expected) = solved(arena, &options);
        (options.hooks.cache, options.hooks.reach, options.threads) = (Some(3000), reach, Some(1));
        for (processes, order) in [(1, None), (2, None), (3, Some(BLOCKS)), (5, None), (8, Some(BLOCKS))] {
            let dir = scratch();
            options.hooks.order = order;
            let summary = run(arena, dir.path(), &vec![options.clone(); processes]).unwrap();
            assert!(fs::read(dir.path().join("t")).unwrap() == expected, "{kind} on {processes}");
            assert!(summary.bytes_read > 0);
        }
    }
}

#[test]
fn each_chunk_is_in_one_part_and_no_part_has_much_more_than_its_share() {
    let (arena, options) = ("11x12".parse().unwrap(), || SolveOptions { cut: Some(1000), threads: Some(1), ..plain() });
    let job = table_job(arena, 0.0, &options()).unwrap();
    for processes in [5, 8] {
        let (dir, mut options) = (scratch(), each(processes, || options().with_checkpoint_every(Duration::ZERO)));
        stop_at(Point { sweep: 2, layer: job.staircase.layers() }, &mut options[0]);
        assert_eq!(run(arena, dir.path(), &options).unwrap_err().code(), "stopped");
        let read = |process| WorkDir::checkpoint_in(&part(&dir, process)).unwrap().unwrap().read_state().unwrap();
        let parts: Vec<_> =
            (0..processes).map(|process| Checkpoint::decode(&read(process), &job).unwrap().records).collect();
        let mut chunks: Vec<u32> = parts.iter().flatten().map(|record| record.chunk).collect();
        chunks.sort_unstable();
        assert!(chunks.into_iter().eq(0..job.staircase.chunks() as u32));
        let bytes = |part: &Vec<Record>| part.iter().flat_map(|record| record.extents.0).map(|extent| extent.len).sum();
        let sizes: Vec<u32> = parts.iter().map(bytes).collect();
        assert!(sizes.iter().all(|&size| 10 * size * processes as u32 <= 14 * sizes.iter().sum::<u32>()), "{sizes:?}");
    }
}

#[test]
fn a_stop_at_any_moment_loses_no_offer() {
    let (_, expected) = solved(arena(), &plain());
    for stopping in (0..).step_by(2) {
        // With no checkpoint before the stop, offers are in caches, on their way and on the disk.
        let (dir, steps) = (scratch(), AtomicUsize::new(0));
        let mut options = each(3, || SolveOptions { checkpoint_every: None, ..strained() });
        let stop = options[stopping % 3].cancellation.clone();
        options[1].hooks.watch = Some(Arc::new(move |_, _| {
            if steps.fetch_add(1, Relaxed) == stopping {
                stop.cancel_after_saving();
            }
            Ok(())
        }));
        let Err(error) = run(arena(), dir.path(), &options) else {
            assert!(stopping > 30, "only {stopping} steps");
            break;
        };
        assert_eq!(error.code(), "stopped", "{error}");
        assert_eq!(finish(dir.path(), each(2 + stopping % 3, plain), &expected).1, "");
    }
}

#[test]
fn unequal_processes_out_of_core_with_widening_write_the_same_bytes() {
    let (arena, roomy) = ("12x13".parse().unwrap(), SolveOptions { cut: Some(10_000), ..plain() });
    let (alone, expected) = solved(arena, &roomy);
    let (dir, mut options) = (scratch(), vec![roomy; 3]);
    options.iter_mut().for_each(|options| options.hooks.narrow_limit = Some(35));
    (options[0].hooks.cache, options[1].threads, options[2].hooks.cache) = (Some(20_000), Some(1), Some(60_000));
    let summary = run(arena, dir.path(), &options).unwrap();
    assert!(fs::read(dir.path().join("t")).unwrap() == expected);
    assert!(summary.bytes_read > 2 * alone.info.bytes);
    assert!(summary.chunks_solved > alone.chunks_solved, "sweep 2 must have started again");
}

#[test]
fn a_run_that_went_by_blocks_and_skipped_offers_on_one_machine_continues_on_a_cluster() {
    let (_, expected) = solved(arena(), &plain());
    for point in [Point { sweep: 1, layer: 3 }, MIDWAY] {
        let (dir, mut options) = (scratch(), strained());
        (options.hooks.order, options.hooks.reach) = (Some(BLOCKS), Some(Reach(0)));
        options.work_dir = Some(part(&dir, 0));
        stop_at(point, &mut options);
        assert_eq!(solve(arena(), dir.path().join("t"), &options).unwrap_err().code(), "stopped");
        for options in [each(1, plain), each(3, plain), each(2, strained)] {
            assert_eq!(finish(copy(dir.path()).path(), options, &expected), (Some(point), String::new()));
        }
    }
}

#[test]
fn sweep_1_of_checkpoint_format_1_continues_on_a_cluster() {
    let (dir, fixtures) = (scratch(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    fs::create_dir(dir.path().join("t.work")).unwrap();
    fs::rename(copy(&fixtures.join("format-1-5x7-sweep-1.work")).keep(), part(&dir, 0)).unwrap();
    let resumed = finish(dir.path(), each(3, strained), &solved(arena(), &plain()).1);
    assert_eq!(resumed, (Some(Point { sweep: 1, layer: 5 }), String::new()));
}

#[test]
fn a_stopped_run_continues_on_any_number_of_processes() {
    let (_, expected) = solved(arena(), &plain());
    for point in [Point { sweep: 1, layer: 3 }, MIDWAY] {
        let dir = stopped_at(point, 3);
        for options in [each(1, plain), each(2, strained), each(3, plain), each(4, plain), each(5, strained)] {
            assert_eq!(finish(copy(dir.path()).path(), options, &expected), (Some(point), String::new()));
        }
    }
}

#[test]
fn a_failure_while_records_move_to_other_processes_loses_nothing() {
    let ((_, expected), before) = (solved(arena(), &plain()), stopped_at(MIDWAY, 3));
    for (processes, failing) in [2, 4].into_iter().flat_map(|processes| (0..40).map(move |step| (processes, step))) {
        let (dir, mut options, steps) = (copy(before.path()), each(processes, strained), AtomicUsize::new(0));
        options[1].hooks.watch = Some(Arc::new(move |_, _| {
            if steps.fetch_add(1, Relaxed) == failing { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
        }));
        run(arena(), dir.path(), &options).unwrap_err();
        let (from, notices) = finish(dir.path(), each(4, plain), &expected);
        assert!(from >= Some(MIDWAY) && notices.is_empty(), "{failing} on {processes}: {from:?}, {notices}");
    }
}

#[test]
fn swapped_parts_lose_nothing() {
    let ((_, expected), dir) = (solved(arena(), &plain()), stopped_at(MIDWAY, 3));
    for (from, to) in [(0, 9), (2, 0), (9, 2)] {
        fs::rename(part(&dir, from), part(&dir, to)).unwrap();
    }
    assert_eq!(finish(dir.path(), each(3, plain), &expected), (Some(MIDWAY), String::new()));
}

#[test]
fn a_lost_part_is_named_and_what_is_damaged_in_one_is_solved_again() {
    let ((_, expected), whole) = (solved(arena(), &plain()), stopped_at(MIDWAY, 3));
    let (earlier, another) = (stopped_at(Point { sweep: 2, layer: 2 }, 3), stopped_at(MIDWAY, 3));
    let replace = |with: PathBuf, part: PathBuf| {
        for name in ["checkpoint", "losses", "maxima"].map(|name| format!("chomp-store.{name}")) {
            fs::copy(with.join(&name), part.join(&name)).unwrap();
        }
    };
    for process in 0..3 {
        let harms: [&dyn Fn(&TempDir); 7] = [
            &|dir| fs::remove_dir_all(part(dir, process)).unwrap(),
            &|dir| replace(part(dir, (process + 1) % 3), part(dir, process)),
            &|dir| replace(part(&earlier, process), part(dir, process)),
            &|dir| replace(part(&another, process), part(dir, process)),
            &|dir| flip_all(part(dir, process).join("chomp-store.checkpoint")),
            &|dir| flip_all(part(dir, process).join("chomp-store.losses")),
            &|dir| flip_all(part(dir, process).join("chomp-store.maxima")),
        ];
        for (number, harm) in harms.iter().enumerate() {
            let dir = copy(whole.path());
            harm(&dir);
            if number < 5 {
                let refusal = run(arena(), dir.path(), &each(3, strained)).unwrap_err().to_string();
                let names_others = number == 3 && refusal.contains("the parts of the checkpoint from ranks");
                assert!(refusal.contains(&format!("rank {process}'s part")) || names_others, "{number}: {refusal}");
                // The refusal has changed nothing, so the run continues once the part is back.
                fs::create_dir_all(part(&dir, process)).unwrap();
                replace(part(&whole, process), part(&dir, process));
                assert_eq!(finish(dir.path(), each(3, strained), &expected), (Some(MIDWAY), String::new()));
                continue;
            }
            let (from, notices) = finish(dir.path(), each(3, strained), &expected);
            // Damaged maxima leave all the P-positions.
            assert!(
                from.is_some_and(|from| from.sweep == 1 && (from.layer > 8) == (number == 6)),
                "{number}: {from:?}"
            );
            assert!(notices.contains("is damaged at byte"), "{number}: {notices}");
        }
    }
}

#[test]
fn checkpoints_of_one_machine_and_of_a_cluster_are_not_mistaken_for_each_other() {
    let ((_, expected), dir) = (solved(arena(), &plain()), stopped_at(MIDWAY, 2));
    for (work_dir, message) in [(None, "of a run on a cluster"), (Some(part(&dir, 1)), "is rank 1's part")] {
        let error = solve(arena(), dir.path().join("t"), &SolveOptions { work_dir, ..plain() }).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    // Each node has a disk of its own, and has been given the other's process.
    let mut options = each(2, plain);
    for (process, options) in options.iter_mut().enumerate() {
        let node = options.work_dir.insert(dir.path().join(format!("node{process}")));
        fs::create_dir(&node).unwrap();
        fs::rename(part(&dir, 1 - process), node.join(format!("rank-{}", 1 - process))).unwrap();
    }
    fs::remove_dir(dir.path().join("t.work")).unwrap();
    assert_eq!(finish(dir.path(), options, &expected), (Some(MIDWAY), String::new()));
    assert!(!dir.path().join("node0").exists() && !dir.path().join("node1").exists());

    let (dir, mut options) = (scratch(), strained());
    stop_at(MIDWAY, &mut options);
    solve(arena(), dir.path().join("t"), &options).unwrap_err();
    let error = run(arena(), dir.path(), &each(3, plain)).unwrap_err();
    assert!(error.to_string().contains("move its files into"), "{error}");
    fs::rename(dir.path().join("t.work"), dir.path().join("moved")).unwrap();
    fs::create_dir(dir.path().join("t.work")).unwrap();
    fs::rename(dir.path().join("moved"), part(&dir, 0)).unwrap();
    assert_eq!(finish(dir.path(), each(3, plain), &expected), (Some(MIDWAY), String::new()));
}

#[test]
fn processes_with_different_jobs_or_too_little_memory_are_named() {
    let dir = scratch();
    for (options, message) in [
        (
            SolveOptions { kind: Kind::Outcomes, ..plain() },
            "rank 1 on node1: it solves 5x7 for outcomes with the cut 40",
        ),
        (SolveOptions { memory: Some(1), ..plain() }, "rank 1 on node1: 5x7 has 791 positions and needs at least"),
    ] {
        let error = run(arena(), dir.path(), &[plain(), options, plain()]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
        assert_eq!(dir.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn any_write_sync_or_rename_of_any_process_can_fail_without_loss() {
    let (_, expected) = solved(arena(), &plain());
    for process in [0, 1] {
        // Every third step, which still meets each of the steps of a checkpoint many times.
        for failing in (process..).step_by(3) {
            let (dir, mut options, steps) = (scratch(), each(2, strained), AtomicUsize::new(0));
            let saved = last_checkpoint(&mut options[1 - process]);
            options[process].hooks.watch = Some(Arc::new(move |_, _| {
                if steps.fetch_add(1, Relaxed) == failing { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
            }));
            let Err(error) = run(arena(), dir.path(), &options) else {
                assert!(failing > 150, "only {failing} steps");
                break;
            };
            let message = error.to_string();
            assert!(
                message.contains("make room") && message.starts_with("rank 1 on node1") == (process == 1),
                "{message}"
            );
            let (from, notices) = finish(dir.path(), each(2, plain), &expected);
            assert!(from >= *saved.lock().unwrap() && notices.is_empty(), "{failing}: {from:?}, {notices}");
        }
    }
}

#[test]
fn power_loss_on_all_processes_loses_nothing_that_any_had_confirmed() {
    let ((_, expected), dir, mut options) = (solved(arena(), &plain()), scratch(), each(2, strained));
    let (saved, root) = ([0, 1].map(|process| last_checkpoint(&mut options[process])), dir.path().to_owned());
    let (durable, crashes) = (Mutex::new(Durable::default()), Arc::<Mutex<Vec<_>>>::default());
    let kept = Arc::clone(&crashes);
    let watch = Arc::new(move |step, path: &Path| {
        let mut durable = durable.lock().unwrap();
        if step != Operation::Write {
            // The other process is not held still, so only what was synced makes an image of one moment.
            let saved = saved.iter().map(|saved| *saved.lock().unwrap()).max().flatten();
            kept.lock().unwrap().push((durable.images(&root).next().unwrap(), saved));
        }
        durable.take(step, path)
    });
    options.iter_mut().for_each(|options| options.hooks.watch = Some(watch.clone()));
    run(arena(), dir.path(), &options).unwrap();
    let crashes = crashes.lock().unwrap();
    assert!(crashes.iter().any(|(_, saved)| *saved == Some(MIDWAY)));
    for (image, saved) in crashes.iter() {
        let (from, notices) = finish(image.path(), each(2, plain), &expected);
        assert!(from >= *saved && notices.is_empty(), "{from:?} after {saved:?}, {notices}");
    }
}

/// A directory whose work is a copy of a fixture.
fn with_fixture(name: &str) -> TempDir {
    let (dir, fixtures) = (scratch(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    fs::rename(copy(&fixtures.join(name)).keep(), dir.path().join("t.work")).unwrap();
    dir
}

#[test]
fn cluster_checkpoints_of_every_format_resume_on_any_number_of_processes() {
    let (_, expected) = solved(arena(), &plain());
    for name in ["format-1-5x7-cluster.work", "format-4-5x7-cluster.work"] {
        for options in [each(1, plain), each(2, plain), each(2, strained), each(5, strained)] {
            assert_eq!(finish(with_fixture(name).path(), options, &expected), (Some(MIDWAY), String::new()));
        }
    }
}

#[test]
fn in_format_1_any_part_has_the_p_positions_of_a_lost_one() {
    let dir = with_fixture("format-1-5x7-cluster.work");
    fs::remove_dir_all(part(&dir, 0)).unwrap();
    let (from, notices) = finish(dir.path(), each(2, strained), &solved(arena(), &plain()).1);
    assert!(from.is_some_and(|from| from.sweep == 1 && from.layer > 8), "{from:?}");
    assert!(notices.contains("rank 0's part of the checkpoint is missing"), "{notices}");
}
