//! Cluster runs under a real `mpirun`, on this machine's loopback: `cargo test --features mpi --test it cluster::`.
//!
//! `.ci/mpich` runs them under MPICH.

use std::fs;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};

use tempfile::TempDir;

use crate::common::{Ran, finish, in_dir, names_in, signal, undisturbed, wait_until, wait_until_held};

/// Waiting processes spin, so two tests at once would starve each other.
fn alone() -> (MutexGuard<'static, ()>, TempDir) {
    static CORES: Mutex<()> = Mutex::new(());
    (CORES.lock().unwrap_or_else(|poisoned| poisoned.into_inner()), tempfile::tempdir().unwrap())
}

/// Starts `chomp solve --cluster` on a process for each piece of shell, which runs first in that process's process.
fn start(dir: &Path, before: &[&str], args: &str) -> Child {
    let mut mpirun = in_dir(Command::new(std::env::var_os("MPIRUN").unwrap_or("mpirun".into())), dir);
    mpirun.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|name| (name, "1")));
    // Shared memory would need a file that is past one test's limit on size.
    mpirun.envs([
        ("OMPI_MCA_btl", "self,tcp"),
        ("OMPI_MCA_btl_tcp_if_include", "lo"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ]);
    // Over TCP, MPICH 4.0 can hang in its own `MPI_Finalize`. System V's shared memory needs no file.
    mpirun.envs([("UCX_TLS", "self,sysv"), ("MPIR_CVAR_NOLOCAL", "1")]);
    mpirun.args(["--bind-to", "none"]);
    for (process, before) in before.iter().enumerate() {
        let script = format!("{before}\nexec \"$0\" solve --cluster -o t --threads 1 {args}");
        mpirun.args((process > 0).then_some(":")).args(["-n", "1", "sh", "-c", &script, env!("CARGO_BIN_EXE_chomp")]);
    }
    mpirun.spawn().unwrap()
}

/// Fails, and ends the job, if it hangs.
fn end(job: Child) -> Ran {
    struct Running(Option<Child>);
    impl Drop for Running {
        fn drop(&mut self) {
            self.0.iter().for_each(|job| signal(job.id(), "TERM"));
        }
    }
    let mut running = Running(Some(job));
    wait_until(|| running.0.as_mut().unwrap().try_wait().unwrap().is_some());
    finish(running.0.take().unwrap())
}

fn solve(dir: &Path, processes: usize, args: &str) -> Ran {
    end(start(dir, &vec![""; processes], args))
}

/// Finishes the run in `dir`, checks its table, and gives the sweep that it resumed from and its messages.
#[track_caller]
fn resume(dir: &Path, processes: usize, arena: &str, expected: &[u8]) -> (Option<u64>, String) {
    let ran = solve(dir, processes, &format!("{arena} --json --quiet"));
    let sweep = ran.json()["resumed_from"]["sweep"].as_u64();
    assert!(fs::read(dir.join("t")).unwrap() == expected && !dir.join("t.work").exists());
    (sweep, ran.stderr)
}

/// Starts 15x16 on three processes, and in sweep 2 sends a signal to the last of them.
fn signalled(dir: &Path, name: &str) -> Ran {
    let hold = "echo $$ >new-pid; mv new-pid pid; export CHOMP_TEST_HOLD='checkpoint at sweep 2, layer 9'";
    let job = start(dir, &["", "", hold], "15x16 --checkpoint-every 0");
    wait_until(|| dir.join("pid").exists());
    let process = fs::read_to_string(dir.join("pid")).unwrap().trim().parse().unwrap();
    wait_until_held(process);
    signal(process, name);
    // A process that has been killed may be gone already.
    if name != "KILL" {
        signal(process, "CONT");
    }
    end(job)
}

fn copy(dir: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    assert!(Command::new("cp").arg("-R").arg(dir.join("t.work")).arg(copy.path()).status().unwrap().success());
    copy
}

#[test]
fn any_number_of_processes_writes_the_table_of_one_machine() {
    let (_cores, dir) = alone();
    // MPICH's waiting processes never yield a core, so without one each, 400 layers take minutes.
    let is_mpich = std::env::var("MPIRUN").is_ok_and(|launcher| launcher.contains("mpich"));
    let for_long = if is_mpich { chompbase::system::cores().clamp(2, 3) } else { 3 };
    // 2x3 has one chunk. The values of 3x150 pass 127, and those of 2x400 need two bytes.
    let jobs =
        [(5, "2x3"), (2, "3x150"), (for_long, "2x400 --cut 2000"), (3, "13x13 --no-plies"), (3, "12x12 --grundy")];
    for (processes, args) in [1, 2, 3, 5, 8].map(|processes| (processes, "13x13")).into_iter().chain(jobs) {
        let summary = solve(dir.path(), processes, &format!("{args} --force --json")).json();
        assert!(fs::read(dir.path().join("t")).unwrap() == undisturbed(args), "{args} on {processes}");
        let written = summary["ranks"].as_array().unwrap().iter().map(|process| process["bytes_written"] != 0);
        assert!(written.eq((0..processes).map(|process| process == 0)), "{summary}");
        assert_eq!(names_in(dir.path()), ["t"]);
    }
}

#[test]
fn each_process_keeps_to_the_least_budget() {
    let (_cores, dir) = alone();
    let least = solve(dir.path(), 2, "16x16 --dry-run --json").json()["least_memory_bytes"].as_u64().unwrap();
    let estimate = solve(dir.path(), 2, &format!("16x16 --memory {least} --dry-run --json")).json();
    let disk = estimate["rank_disk_bytes"].as_u64().unwrap();
    assert_eq!((&estimate["ranks"], names_in(dir.path()).len()), (&2.into(), 0));
    let summary = solve(dir.path(), 2, &format!("16x16 --memory {least} --json")).json();
    for process in summary["ranks"].as_array().unwrap() {
        assert!(
            process["bytes_read"].as_u64().unwrap() > 0 && process["peak_memory"].as_u64().unwrap() <= least,
            "{process}"
        );
        assert!((disk / 2..disk * 3 / 2).contains(&process["peak_disk"].as_u64().unwrap()), "{process} against {disk}");
    }
    assert!(fs::read(dir.path().join("t")).unwrap() == undisturbed("16x16"));
}

#[test]
fn a_killed_process_ends_the_job_and_it_resumes_whatever_becomes_of_the_parts() {
    let ((_cores, dir), expected) = (alone(), undisturbed("15x16"));
    let killed = signalled(dir.path(), "KILL");
    // Open MPI names the rank, and MPICH the signal.
    let names_cause = killed.stderr.contains("rank 2") || killed.stdout.contains("(signal 9)");
    assert!(killed.status != Some(0) && names_cause, "{}", killed.stderr);
    let part = |dir: &TempDir, process: u32| dir.path().join(format!("t.work/rank-{process}"));

    let deleted = copy(dir.path());
    fs::remove_dir_all(part(&deleted, 1)).unwrap();
    let refused = solve(deleted.path(), 3, "15x16");
    refused.fails(1, "rank 1's part of the checkpoint is missing");
    assert_eq!((refused.stderr.matches("chomp: ").count(), names_in(deleted.path())), (1, vec!["t.work".to_owned()]));

    let swapped = copy(dir.path());
    for (from, to) in [(0, 9), (1, 0), (9, 1)] {
        fs::rename(part(&swapped, from), part(&swapped, to)).unwrap();
    }
    assert_eq!(resume(swapped.path(), 3, "15x16", &expected), (Some(2), String::new()));
    assert_eq!(resume(copy(dir.path()).path(), 4, "15x16", &expected), (Some(2), String::new()));

    assert_eq!(resume(copy(dir.path()).path(), 2, "15x16", &expected), (Some(2), String::new()));
    assert_eq!(resume(dir.path(), 3, "15x16", &expected), (Some(2), String::new()));
}

#[test]
fn a_signal_to_one_process_stops_all() {
    let (_cores, dir) = alone();
    signalled(dir.path(), "TERM").fails(4, "run the same command again to continue from sweep 2");
    assert_eq!(resume(dir.path(), 3, "15x16", &undisturbed("15x16")).0, Some(2));
}

#[test]
fn a_process_that_cannot_write_ends_the_job_with_one_message() {
    let (_cores, dir) = alone();
    let ran = end(start(dir.path(), &["", "ulimit -f 100", ""], "14x14 --checkpoint-every 0"));
    ran.fails(1, "cannot write t.work/rank-1/chomp-store.losses: File too large");
    assert_eq!((ran.stderr.matches("chomp: ").count(), ran.stderr.contains("chomp: rank 1 on ")), (1, true));
    assert_eq!(resume(dir.path(), 3, "14x14", &undisturbed("14x14")).0, Some(1));
}

#[test]
fn bad_input_is_reported_once() {
    let (_cores, dir) = alone();
    fs::write(dir.path().join("t"), "mine").unwrap();
    for (args, status, message) in [("5by", 2, "5by"), ("99x99", 2, "cannot be indexed"), ("5x5", 1, "t exists")] {
        let ran = solve(dir.path(), 3, args);
        ran.fails(status, message);
        assert_eq!((ran.stderr.matches("chomp: ").count(), names_in(dir.path())), (1, vec!["t".to_owned()]));
    }
}
