//! The two complete checks: `verify --rules --all`, and the small checker in `tools/check`.

use std::path::Path;
use std::process::Command;

use crate::common::{Ran, brute_force, chomp, command, in_dir, least_memory, names_in, run, with_tables};
use serde_json::json;

const CHECKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/check/check.rs");

#[test]
fn all_proves_a_table_past_what_is_checked_by_default_under_any_budget() {
    let dir = with_tables(&["13x14"]);
    assert_eq!(chomp(dir.path(), "verify 13x14.chomp --rules --sample 9 --json").json()["rules"]["all"], false);
    let p_positions = chomp(dir.path(), "info 13x14.chomp --json").json()["p_positions"].as_u64().unwrap();
    let expected =
        json!({"all": true, "p_positions": p_positions, "n_positions": 20_058_299 - p_positions, "seed": null});
    let args = "verify 13x14.chomp --rules --all --json --threads 2";
    let least: u64 = least_memory(dir.path(), args).trim_end_matches('M').parse().unwrap();
    for memory in [String::new(), format!("--memory {}M", least + 3)] {
        assert_eq!(chomp(dir.path(), &format!("{args} {memory}")).json()["rules"], expected);
    }
    chomp(dir.path(), "verify 13x14.chomp --all").fails(2, "--rules");
    chomp(dir.path(), "verify 13x14.chomp --rules --all --sample 5").fails(2, "cannot be used with");
}

#[test]
fn shares_and_outcomes_alone_say_what_they_are() {
    let dir = with_tables(&["9x9"]);
    let verify = |args: &str| chomp(dir.path(), &format!("verify 9x9.chomp --rules --all {args}"));
    let whole = verify("--outcome-only --json").json()["rules"].clone();
    assert_eq!((&whole["all"], &whole["outcome_only"]), (&json!(true), &json!(true)));
    let shares =
        [1, 2, 3].map(|number| verify(&format!("--outcome-only --share {number}/3 --json")).json()["rules"].clone());
    for count in ["p_positions", "n_positions"] {
        assert_eq!(shares.iter().map(|share| share[count].as_u64().unwrap()).sum::<u64>(), whole[count]);
    }
    assert_eq!((&shares[1]["all"], &shares[1]["share"]), (&json!(false), &json!({"number": 2, "of": 3})));
    let text = verify("--outcome-only --share 2/3").stdout;
    assert!(text.contains("the outcomes of share 2/3") && text.contains("no proof until all 3"), "{text}");
    verify("--share 2/3").fails(2, "add --outcome-only");
    verify("--share 0/3").fails(2, "the first is 1/N");
    verify("--share 3").fails(2, "such as 3/8");
}

#[test]
fn a_proof_that_runs_out_of_time_shows_in_status_and_continues() {
    for place in ["", "--work-dir scratch"] {
        let dir = with_tables(&["13x14 --no-plies"]);
        let verify = |args: &str| chomp(dir.path(), &format!("verify 13x14.chomp --rules --all --json {place} {args}"));
        // A run whose time is up before it starts still takes one step.
        verify("--time-limit 1ms").fails(4, "stopped");
        let stopped = chomp(dir.path(), "status 13x14 --json").lines();
        assert_eq!(
            [&stopped[0]["state"], &stopped[1]["state"], &stopped[1]["proof"]],
            [&json!("done"), &json!("stopped"), &json!(true)]
        );
        let plan = verify("--dry-run").json();
        assert!(plan["progress"].as_f64() > Some(0.0) && plan["progress"] == stopped[1]["progress"], "{plan}");
        assert_eq!(verify("").json()["rules"]["all"], true);
        let _ = std::fs::remove_dir(dir.path().join("scratch"));
        assert_eq!(names_in(dir.path()), ["13x14.chomp"]);
    }
}

#[test]
fn a_stored_checkpoint_of_a_proof_resumes() {
    let (fixtures, dir) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"), with_tables(&[]));
    std::fs::copy(fixtures.join("format-4-shape.chomp"), dir.path().join("t")).unwrap();
    let afresh = chomp(dir.path(), "verify t --rules --all --json").json();
    std::fs::create_dir(dir.path().join("t.proof.work")).unwrap();
    for entry in fixtures.join("format-6-proof.work").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), dir.path().join("t.proof.work").join(entry.file_name())).unwrap();
    }
    let resumed = chomp(dir.path(), "verify t --rules --all --json");
    assert!(resumed.stderr.contains("resumed the proof"), "{}", resumed.stderr);
    assert_eq!(resumed.json(), afresh);
    chomp(dir.path(), "verify t --rules --all --time-limit 1h --work-dir t/x").fails(1, "use --work-dir");
}

#[test]
fn a_plan_that_allows_for_a_proof_has_room_for_its_list() {
    let dir = with_tables(&[]);
    let plan = |flags: &str| {
        chomp(dir.path(), &format!("plan --time 100h --disk 1G --rows 12 --no-plies --json {flags}")).json()
    };
    let (solved, proved) = (plan(""), plan("--prove"));
    assert!(proved["cols"].as_u64() < solved["cols"].as_u64(), "{solved} {proved}");
    assert!(proved["disk_bytes"].as_f64().unwrap() > 4.0 * proved["table_bytes"].as_f64().unwrap(), "{proved}");
}

#[test]
fn an_arena_restricts_every_check() {
    let dir = with_tables(&["9x12"]);
    let p_positions = brute_force(4, 6).values().filter(|&&plies| plies % 2 == 1).count();
    for flags in ["", "--all"] {
        let found = chomp(dir.path(), &format!("verify 9x12.chomp --rules {flags} --arena 6x4 --json")).json();
        assert_eq!(
            found["rules"],
            json!({"all": true, "p_positions": p_positions, "n_positions": 209 - p_positions, "seed": null})
        );
    }
    let text = chomp(dir.path(), "verify 9x12.chomp --rules --sample 30 --recompute --arena 6x4").stdout;
    assert!(text.contains("seed 0 of its 6x4 box") && text.contains("the same digest of its 6x4 box"), "{text}");

    let book = chomp(dir.path(), "export 5x7 --format chocoholic").stdout;
    let found = run(&mut command(dir.path(), "verify 9x12.chomp --book - --arena 3x3 --json"), book.as_bytes()).json();
    assert_eq!(found["book"], json!({"lines": 19, "differing": 0, "differences": [], "outside": 791 - 19}));
}

fn check(dir: &Path, sides: &str, lines: &[&str]) -> Ran {
    run(in_dir(Command::new(dir.join("check")), dir).args(sides.split(' ')), lines.join("\n").as_bytes())
}

#[test]
fn the_small_checker_accepts_exactly_the_p_positions() {
    assert!(std::fs::read_to_string(CHECKER).unwrap().lines().count() <= 120);
    let dir = with_tables(&[]);
    let dir = dir.path();
    assert!(Command::new("rustc").arg(CHECKER).arg("-o").arg(dir.join("check")).status().unwrap().success());
    let export = |args: &str| chomp(dir, &format!("export {args} --no-best")).stdout;
    for (sides, bites) in [("8 10", "(3,8)\n(4,5)\n"), ("10 8", "(5,4)\n(8,3)\n"), ("1 1", "from 0:\n")] {
        let list = export(&format!("{} --only p", sides.replace(' ', "x")));
        let ran = check(dir, sides, &list.lines().collect::<Vec<_>>());
        assert!(ran.status == Some(0) && ran.stdout.ends_with(bites), "{}{}", ran.stdout, ran.stderr);
    }

    let (p, n) = (export("4x5 --only p"), export("4x5 --only n"));
    let right: Vec<&str> = p.lines().collect();
    assert_eq!(check(dir, "4 5", &right).status, Some(0));
    for index in 1..right.len() {
        check(dir, "4 5", &[&right[..index], &right[index + 1..]].concat()).fails(1, "is P, but is not listed");
    }
    for added in n.lines().skip(1) {
        check(dir, "4 5", &[&right[..], &[added]].concat()).fails(1, "is listed, but is not P");
    }
    check(dir, "4 5", &[&right[..], &right[1..2]].concat()).fails(1, "repeats");
    check(dir, "4 6", &right).fails(1, "is P, but is not listed");
    check(dir, "4 4", &right).fails(1, "is no position of 4x4");
    check(dir, "5 5", &right).fails(1, "is no position of 5x5");
    check(dir, "4 5", &[]).fails(1, "[1, 0, 0, 0] is P, but is not listed");
    check(dir, "4x5", &right).fails(2, "usage");
}

#[test]
fn long_rows_are_proved_by_default_and_their_grundy_values_sampled() {
    let dir = with_tables(&["1x60000", "2x4000", "4000x2", "2x1300 --grundy"]);
    for (table, p_positions) in [("1x60000", 1), ("2x4000", 4000), ("4000x2", 4000)] {
        let found = chomp(dir.path(), &format!("verify {table}.chomp --rules --json")).json();
        assert_eq!((&found["rules"]["all"], &found["rules"]["p_positions"]), (&json!(true), &json!(p_positions)));
    }
    assert_eq!(chomp(dir.path(), "verify 2x1300.chomp --rules --json").json()["rules"]["all"], false);
}
