//! Cluster runs, with threads for processes: any number of them, lost and misplaced parts, failing writes, lost power.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::crashes::{Durable, copy};
use super::{BLOCKS, arena, last_checkpoint, plain, scratch, solved, stop_at, strained};
use crate::error::Result;
use crate::game::Arena;
use crate::index::Reach;
use crate::solve::cluster::Cluster;
use crate::solve::cluster::loopback::Loopback;
use crate::solve::sys::disk::Operation;
use crate::solve::{Event, Point, SolveOptions, Summary, solve, solve_with};
use crate::table::Kind;

const MIDWAY: Point = Point { sweep: 2, layer: 4 };

/// Has each process solve into `dir/t` with its options, and gives process 0's result. All must end alike.
fn run(arena: Arena, dir: &Path, options: &[SolveOptions]) -> Result<Summary> {
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let start = |(network, options)| {
            scope.spawn(move || solve_with(&Cluster::new(Box::new(network))?, arena, &dir.join("t"), options))
        };
        let processes: Vec<_> = Loopback::of(options.len()).into_iter().zip(options).map(start).collect();
        processes.into_iter().map(|process| process.join().unwrap()).collect()
    });
    let first = results.remove(0);
    for result in results {
        assert_eq!(result.map(|summary| summary.is_none()).ok(), first.as_ref().ok().map(|_| true));
    }
    first.map(|summary| summary.unwrap().summary)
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
    for (arena, cut, kind) in jobs.into_iter().chain([("9x9", 500, Kind::Plies), ("9x9", 500, Kind::Outcomes)]) {
        let (arena, options) = (arena.parse().unwrap(), SolveOptions { kind, cut: Some(cut), ..plain() });
        let (alone, expected) = solved(arena, &options);
        // 5x7 has no layer of 12 chunks.
        for processes in [1, 2, 3, 5, 12] {
            let dir = scratch();
            let summary = run(arena, dir.path(), &vec![options.clone(); processes]).unwrap();
            assert!(fs::read(dir.path().join("t")).unwrap() == expected, "{arena} on {processes}");
            assert_eq!((summary.chunks_solved, dir.path().read_dir().unwrap().count()), (alone.chunks_solved, 1));
        }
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
fn a_stopped_run_continues_on_as_many_processes_or_more() {
    let (_, expected) = solved(arena(), &plain());
    for point in [Point { sweep: 1, layer: 3 }, MIDWAY] {
        let dir = stopped_at(point, 3);
        for options in [each(3, plain), each(4, plain), each(5, strained)] {
            assert_eq!(finish(copy(dir.path()).path(), options, &expected), (Some(point), String::new()));
        }
        let refusal = run(arena(), dir.path(), &each(2, plain)).unwrap_err().to_string();
        assert!(refusal.contains("on 3 ranks; continue with at least that many"), "{refusal}");
        assert_eq!(finish(dir.path(), each(3, plain), &expected).0, Some(point));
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
fn offers_that_are_lost_with_a_part_are_made_again() {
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
            let (from, notices) = finish(dir.path(), each(3, strained), &expected);
            // The P-positions are kept, since the other processes have them all.
            assert!(from.is_some_and(|from| from.sweep == 1 && from.layer > 8), "{number}: {from:?}");
            assert!(notices.contains("part of the checkpoint is missing or damaged"), "{number}: {notices}");
        }
    }
}

#[test]
fn a_part_that_is_lost_while_no_offers_are_open_costs_nothing() {
    let (summary, expected) = solved(arena(), &plain());
    let layers = crate::solve::plan::job::Job::table(summary.info.arena, &plain()).unwrap().staircase.layers();
    for point in [Point { sweep: 1, layer: 5 }, Point { sweep: 2, layer: layers }] {
        let dir = stopped_at(point, 3);
        [0, 1].into_iter().for_each(|process| fs::remove_dir_all(part(&dir, process)).unwrap());
        assert_eq!(finish(dir.path(), each(3, strained), &expected), (Some(point), String::new()));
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
    let error = run(arena(), dir.path(), &options).unwrap_err();
    assert!(error.to_string().contains("give each node the rank that it had"), "{error}");
    options.reverse();
    assert_eq!(run(arena(), dir.path(), &options).unwrap().resumed_from, Some(MIDWAY));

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
        (SolveOptions { kind: Kind::Outcomes, ..plain() }, "rank 1 on node1: it runs `solve 5x7 --no-plies --cut 40`"),
        (SolveOptions { memory: Some(1), ..plain() }, "rank 1 on node1: 5x7 has 791 positions and needs at least"),
    ] {
        let error = run(arena(), dir.path(), &[plain(), options, plain()]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
        assert_eq!(dir.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_network_whose_maximum_is_wrong_on_one_process_is_refused_by_all() {
    let mut networks = Loopback::of(3);
    networks[2].ignores_sign = true;
    let processes: Vec<_> =
        networks.into_iter().map(|network| std::thread::spawn(|| Cluster::new(Box::new(network)).err())).collect();
    for (process, start) in
        processes.into_iter().zip(["rank 2 on node2: MPI_MAX", "rank 2 on node2: MPI_MAX", "MPI_MAX"])
    {
        assert!(process.join().unwrap().unwrap().to_string().starts_with(start));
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

#[test]
fn a_cluster_checkpoint_of_format_1_resumes() {
    let (dir, fixtures) = (scratch(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    fs::rename(copy(&fixtures.join("format-1-5x7-cluster.work")).keep(), dir.path().join("t.work")).unwrap();
    let summary = run(arena(), dir.path(), &each(2, plain)).unwrap();
    assert_eq!(summary.resumed_from, Some(MIDWAY));
    assert_eq!(summary.info.digest, crate::Table::open(fixtures.join("format-1-5x7.chomp")).unwrap().info().digest);
}
