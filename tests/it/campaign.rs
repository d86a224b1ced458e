//! A night's work: planning it, solving several arenas within a time, and watching that.

use std::path::Path;
use std::process::Child;

use serde_json::{Value, json};

use crate::common::{chomp, command, finish, names_in, signal, undisturbed, with_tables};

fn sides(line: &Value) -> (u64, u64) {
    (line["rows"].as_u64().unwrap(), line["cols"].as_u64().unwrap())
}

#[test]
fn a_plan_lists_the_widest_arenas_that_fit_and_none_that_another_contains() {
    let dir = with_tables(&[]);
    // With so much time, the list does not depend on this machine's speed.
    let plan =
        |args: &str| chomp(dir.path(), &format!("plan --time 900d --no-plies --memory 4G --json {args}")).lines();
    let list = plan("--disk 60MB --rows 9.. --threads 64");
    assert_eq!((sides(&list[0]).0, sides(&list[list.len() - 1])), (9, (18, 18)));
    for pair in list.windows(2) {
        let (upper, lower) = (sides(&pair[0]), sides(&pair[1]));
        assert!(upper.0 < lower.0 && upper.1 > lower.1 && lower.1 != lower.0 + 1, "{upper:?}, {lower:?}");
    }
    for line in &list {
        let number = |field: &str| line[field].as_f64().unwrap();
        assert!(number("table_bytes") <= number("disk_bytes") && number("disk_bytes") <= 6e7, "{line}");
        assert!(number("seconds_low") < number("seconds") && number("seconds") < number("seconds_high"), "{line}");
        assert_eq!((&line["threads"], &line["limited_by"]), (&json!(64), &json!("disk")));
    }
    let (rows, cols) = sides(&list[1]);
    let wider = chomp(dir.path(), &format!("solve {rows}x{} --no-plies --dry-run --json", cols + 1)).json();
    assert!(wider["disk_bytes"].as_f64().unwrap() > 6e7, "{wider}");
    assert_eq!(Vec::from_iter(plan("--disk 25MB --rows 17").iter().map(sides)), [(18, 18)]);
    assert_eq!(names_in(dir.path()), [""; 0]);
}

#[test]
fn a_plan_keeps_to_its_time_and_says_what_is_wrong_with_a_request() {
    let dir = with_tables(&[]);
    let line = chomp(dir.path(), "plan --time 1m --rows 14 --no-plies --disk 1TB --json").json();
    assert!((10.0..=60.0).contains(&line["seconds_high"].as_f64().unwrap()) && line["limited_by"] == "time", "{line}");
    chomp(dir.path(), "plan --time 8").fails(2, "with its unit");
    chomp(dir.path(), "plan --time 8h --rows 500").fails(2, "from 1 to 100");
    chomp(dir.path(), "plan --time 8h --rows 14 --no-plies --memory 1M").fails(2, "no arena fits");
}

#[test]
fn several_arenas_are_solved_in_turn_and_whole_tables_are_passed_over() {
    let dir = with_tables(&[]);
    let solve = |args: &str| chomp(dir.path(), &format!("solve {args} --output-dir all/new --json"));
    let table = |name: &str| dir.path().join(format!("all/new/{name}.chomp"));
    solve("4x5 6x").fails(2, "6x");
    chomp(dir.path(), "solve 4x5 6x6 -o t").fails(2, "--output-dir");
    assert_eq!(names_in(dir.path()), [""; 0]);

    let ran = solve("4x5 99x99 9x9 4x5 --work-dir shared");
    ran.fails(2, "cannot be indexed");
    assert_eq!(Vec::from_iter(ran.lines().iter().map(sides)), [(4, 5), (9, 9)]);
    assert_eq!(names_in(dir.path()), ["all"]);
    solve("3x3 9x9").fails(2, "--skip-solved");
    assert_eq!(names_in(&dir.path().join("all/new")), [".99x99.chomp.chomp-turn", "4x5.chomp", "9x9.chomp"]);

    let skipped = |args: &str| Vec::from_iter(solve(args).lines().iter().map(|line| line["skipped"] == true));
    assert_eq!(skipped("4x5 3x3 9x9 --skip-solved --no-plies"), [true, false, true]);
    solve("3x3 --skip-solved").fails(1, "is a table of 3x3, outcomes only; replace it with --force");
    let mut damaged = std::fs::read(table("9x9")).unwrap();
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    std::fs::write(table("9x9"), &damaged).unwrap();
    std::fs::copy(table("4x5"), table("5x5")).unwrap();
    solve("9x9 --skip-solved").fails(1, "is damaged");
    solve("5x5 --skip-solved").fails(1, "is a table of 4x5, with game lengths");
    assert_eq!(skipped("4x5 3x3 9x9 5x5 --skip-solved --force"), [true, false, false, false]);
    assert!(std::fs::read(table("9x9")).unwrap() == undisturbed("9x9"));
}

#[test]
fn a_time_limit_stops_a_campaign_and_a_strip_says_how_wide_it_has_come() {
    let dir = with_tables(&[]);
    let args = "--no-plies --threads 1 --checkpoint-every 0 --time-limit 6s --work-dir w --json";
    let mut solve = command(dir.path(), &format!("solve 3x3 99x99 4x450 5x5 {args}"));
    let child = crate::common::held(&mut solve, "checkpoint at sweep 1, layer 20");
    std::thread::sleep(std::time::Duration::from_secs(6));
    let ran = crate::common::release(child, &[]);
    // The refusal does not hide that there is more to do.
    ran.fails(4, "99x99");
    ran.fails(4, "stopped; it has come as far as 4x");
    assert_eq!(Vec::from_iter(ran.lines().iter().map(sides)), [(3, 3), (4, 450)]);
    let status = chomp(dir.path(), "status 4x450 --json").json();
    for field in ["path", "state", "kind", "progress", "layer", "disk_bytes"] {
        assert_eq!(ran.lines()[1][field], status[field], "{field}");
    }
    let solved = format!("4x{}", status["layer"].as_u64().unwrap() - 1);
    assert!(status["state"] == "stopped" && status["solved_up_to"] == solved, "{status}");
    assert!(ran.stderr.contains(&format!("as far as {solved};")), "{}", ran.stderr);
    let dry = chomp(dir.path(), "solve 4x450 --no-plies --work-dir w --dry-run --json").json();
    assert_eq!(dry["progress"], status["progress"]);
    assert_eq!(chomp(dir.path(), "solve 5x5 --time-limit 1h --json").json()["rows"], 5);
}

#[test]
fn status_lists_a_campaigns_queued_refused_and_failed_arenas_and_other_commands_mention_them() {
    let dir = with_tables(&[]);
    let states = || {
        let lines = chomp(dir.path(), "status all --json").lines();
        Vec::from_iter(
            lines.iter().map(|line| format!("{}x{} {}", line["rows"], line["cols"], line["state"].as_str().unwrap())),
        )
    };
    // A directory is in the way of this arena's unfinished table.
    let obstacle = dir.path().join("all/.5x5.chomp.chomp-partial");
    std::fs::create_dir_all(&obstacle).unwrap();
    let solve = "solve 3x3 99x99 5x5 12x12 6x6 --output-dir all --skip-solved --checkpoint-every 0";
    let child =
        crate::common::held(&mut command(dir.path(), &solve.replace("3x3 ", "")), "checkpoint at sweep 2, layer 9");
    assert_eq!(states(), ["12x12 running", "5x5 failed", "6x6 queued", "99x99 refused"]);
    crate::common::release(child, &["TERM"]).fails(4, "stopped");
    chomp(dir.path(), "solve 3x3 --output-dir all --json").json();
    assert_eq!(states(), ["12x12 stopped", "3x3 done", "5x5 failed", "6x6 queued", "99x99 refused"]);
    assert!(chomp(dir.path(), "status all/99x99.chomp").stdout.contains("refused: 99x99 has about"));
    for line in ["verify all", "openings all", "publish all --to out"] {
        chomp(dir.path(), line).fails(0, "all/12x12.chomp (stopped), all/5x5.chomp (failed), all/6x6.chomp (queued)");
    }

    std::fs::remove_dir(obstacle).unwrap();
    chomp(dir.path(), solve).fails(2, "99x99");
    assert_eq!(states(), ["12x12 done", "3x3 done", "5x5 done", "6x6 done", "99x99 refused"]);
    std::fs::remove_file(dir.path().join("all/.99x99.chomp.chomp-turn")).unwrap();
    assert_eq!(chomp(dir.path(), "verify all -q").stderr, "");
    assert_eq!(names_in(&dir.path().join("all")), ["12x12.chomp", "3x3.chomp", "5x5.chomp", "6x6.chomp"]);
}

/// A solve of 16x16 that has made a checkpoint in sweep 2, and is held still.
fn held(dir: &Path, args: &str) -> Child {
    let mut solve = command(dir, &format!("solve 16x16 --checkpoint-every 0 --threads 1 {args}"));
    crate::common::held(&mut solve, "checkpoint at sweep 2, layer 9")
}

#[test]
fn status_the_log_and_a_dry_run_follow_a_solve_from_running_through_stopped_to_done() {
    let dir = with_tables(&[]);
    let status = |args: &str| chomp(dir.path(), &format!("status {args} --json")).json();
    chomp(dir.path(), "status 16x16.chomp").fails(1, "no such table, run or checkpoint");
    let child = held(dir.path(), "--log log");
    let running = status("16x16.chomp");
    assert_eq!(
        (&running["state"], &running["pid"], sides(&running)),
        (&json!("running"), &json!(child.id()), (16, 16))
    );
    for field in ["progress", "seconds_left", "disk_bytes"] {
        assert!(running[field].as_f64().unwrap() > 0.0, "{field}: {running}");
    }
    assert!(
        running["checkpoint_age_seconds"].is_f64() && running["memory_bytes"].is_u64() == cfg!(target_os = "linux")
    );
    assert!(chomp(dir.path(), "status").stdout.contains("running, as process"));
    // On SMB, a lock would keep `status` from reading the file.
    std::fs::File::open(dir.path().join(".16x16.chomp.chomp-status")).unwrap().try_lock_shared().unwrap();

    signal(child.id(), "TERM");
    signal(child.id(), "CONT");
    let (ran, stopped) = (finish(child), status("16x16"));
    assert_eq!((&stopped["state"], &stopped["memory_bytes"]), (&json!("stopped"), &Value::Null));
    ran.fails(4, &format!("continue from sweep 2, layer {}", stopped["layer"]));
    let first = ran.stderr.lines().next().unwrap();
    assert!(first.as_bytes()[10] == b'T' && first.contains("checkpoint at") && first.contains("of disk"), "{first}");
    let dry = |args: &str| chomp(dir.path(), &format!("solve {args} -o 16x16.chomp --dry-run --json")).json();
    let rest = dry("16x16");
    assert_eq!((&rest["progress"], &rest["resumed_from"]["layer"]), (&stopped["progress"], &stopped["layer"]));
    assert!(dry("9x9")["refusal"].as_str().unwrap().contains("is of 16x16, not 9x9"));

    let resumed = chomp(dir.path(), "solve 16x16 --log log");
    assert!(
        resumed.stderr.contains(&format!("resumed from sweep 2, layer {}", stopped["layer"])),
        "{}",
        resumed.stderr
    );
    assert_eq!((&status(".")["state"], &status(".")["progress"]), (&json!("done"), &json!(1.0)));
    assert_eq!(names_in(dir.path()), ["16x16.chomp", "log"]);
    let log = std::fs::read_to_string(dir.path().join("log")).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut events = Vec::from_iter(lines.iter().map(|line| line["event"].as_str().unwrap()));
    events.retain(|&event| event != "progress");
    events.dedup();
    assert_eq!(events, ["start", "checkpoint", "stop", "start", "resume", "checkpoint", "done"]);
    let resume = lines.iter().find(|line| line["event"] == "resume").unwrap();
    assert!((resume["progress"].as_f64().unwrap() - stopped["progress"].as_f64().unwrap()).abs() < 1e-9, "{resume}");
}

#[test]
fn a_killed_run_is_stopped_wherever_its_work_is_and_a_failing_log_costs_no_work() {
    let dir = with_tables(&["3x3 -o t"]);
    let mut child = held(dir.path(), "-o t --force --work-dir elsewhere --log log --quiet");
    child.kill().unwrap();
    assert_eq!(finish(child).stderr, "");
    let status = chomp(dir.path(), "status t --json").json();
    assert_eq!((&status["state"], &status["sweep"], sides(&status)), (&json!("stopped"), &json!(2), (16, 16)));

    chomp(dir.path(), "solve 4x4 --log t.chomp").fails(2, "cannot be the log");
    chomp(dir.path(), "solve 4x4 --log missing/log").fails(1, "cannot write missing/log");
    if cfg!(target_os = "linux") {
        chomp(dir.path(), "solve 4x4 --log /dev/full").fails(0, "the log will lack lines");
    }
}

#[test]
fn a_log_is_added_to_but_no_other_file_is() {
    let dir = with_tables(&["3x3 -o table.bin --log log", "3x4 --log log"]);
    std::fs::write(dir.path().join("notes.csv"), "a,b\n").unwrap();
    let read = |name: &str| std::fs::read(dir.path().join(name)).unwrap();
    assert_eq!(String::from_utf8(read("log")).unwrap().matches(r#""event":"done""#).count(), 2);
    for name in ["table.bin", "notes.csv"] {
        let before = read(name);
        chomp(dir.path(), &format!("solve 4x4 --log {name}")).fails(2, "exists and is not a log");
        assert_eq!(read(name), before);
    }
    chomp(dir.path(), "solve 4x4 -o new --log ./new --force").fails(2, "cannot be the log");
}

#[test]
fn an_arena_continues_where_it_started_and_status_describes_no_other_arenas_checkpoint() {
    let dir = with_tables(&[]);
    let stop = |args: &str| {
        let args = format!("solve {args} --work-dir W --checkpoint-every 0");
        crate::common::run(&mut crate::common::limited(dir.path(), "-f 100", &args), b"").fails(1, "File too large");
    };
    stop("14x14");
    chomp(dir.path(), "status 13x14 --work-dir W").fails(1, "no such table, run or checkpoint");
    assert_eq!(sides(&chomp(dir.path(), "status 14x14 --work-dir W --json").json()), (14, 14));
    let solved = chomp(dir.path(), "solve 8x8 14x14 --work-dir W --json").lines();
    assert!(solved[0]["resumed_from"].is_null() && solved[1]["resumed_from"]["layer"].as_u64() > Some(0), "{solved:?}");
    assert_eq!(names_in(dir.path()), ["14x14.chomp", "8x8.chomp"]);

    stop("3x3 13x15");
    assert_eq!(chomp(dir.path(), "status 13x15 --work-dir W --json").json()["sweep"], 1);
    assert_eq!(chomp(dir.path(), "solve 13x15 --work-dir W --json").json()["resumed_from"]["sweep"], 1);
}

#[test]
fn a_table_in_the_way_is_described_and_force_is_advised_only_if_no_answer_would_be_lost() {
    let dir = with_tables(&["6x6", "5x5 --no-plies"]);
    for args in ["6x6 --grundy", "6x6 --no-plies", "4x4 -o 6x6.chomp", "6x6 --grundy --skip-solved", "3x3 6x6 --grundy"]
    {
        let ran = chomp(dir.path(), &format!("solve {args}"));
        ran.fails(1, "6x6.chomp exists and is a table of 6x6, with game lengths; to keep it, choose another");
        assert!(!ran.stderr.contains("--force"), "{}", ran.stderr);
    }
    chomp(dir.path(), "solve 6x6 --grundy").fails(1, "-o 6x6-grundy.chomp");
    chomp(dir.path(), "solve 5x5").fails(1, "outcomes only; replace it with --force");
}

#[test]
fn a_dry_run_is_refused_for_what_is_in_the_way_of_its_output() {
    let dir = with_tables(&["6x6"]);
    let refusal = |args: &str| chomp(dir.path(), &format!("solve {args} --dry-run --json")).json()["refusal"].clone();
    for (args, words) in [("6x6", "exists"), ("6x6 -o .", "not a regular file"), ("6x6 -o missing/t", "missing")] {
        assert!(refusal(args).as_str().unwrap().contains(words), "{args}");
    }
    assert_eq!([refusal("6x6 --force"), refusal("6x6 --output-dir new")], [Value::Null, Value::Null]);
    assert_eq!(names_in(dir.path()), ["6x6.chomp"]);
}

#[test]
fn a_limit_too_short_for_any_work_names_a_longer_one() {
    let dir = with_tables(&[]);
    let child = crate::common::held(&mut command(dir.path(), "solve 9x9 --time-limit 1s"), "start");
    std::thread::sleep(std::time::Duration::from_secs(1));
    crate::common::release(child, &[]).fails(4, "it gained nothing in its time, so give it --time-limit ");
}
