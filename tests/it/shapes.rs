//! Arenas that are no boxes, and answers with no table.

use std::path::Path;

use serde_json::json;

use crate::common::{chomp, command, names_in, run, undisturbed, with_tables};

const SHAPE: &str = "9,7,4,2,1^3";

#[test]
fn every_command_takes_a_shape_and_its_table() {
    let dir = with_tables(&[SHAPE, "7x9"]);
    let name = names_in(dir.path()).into_iter().find(|name| name != "7x9.chomp").unwrap();
    assert!(name.starts_with("7x9-") && name.len() == "7x9-01234567.chomp".len(), "{name}");
    let ask = |args: &str| chomp(dir.path(), &args.replace("TABLE", &name).replace("SHAPE", SHAPE));

    let info = ask("info TABLE --json").json();
    assert_eq!((&info["shape"], &info["format_version"]), (&json!([9, 7, 4, 2, 1, 1, 1]), &json!(4)));
    for args in ["status SHAPE", "stats TABLE", "solve SHAPE --dry-run", "solve SHAPE --skip-solved", "info -t SHAPE"] {
        assert_eq!(ask(&format!("{args} --json")).json()["shape"], info["shape"], "{args}");
    }
    let checked = ask("verify TABLE --rules --all --recompute --json").json();
    assert_eq!(checked["rules"]["p_positions"], info["p_positions"]);
    assert_eq!(ask("verify 7x9.chomp --arena SHAPE --json").json()["arena"]["digest"], info["digest"]);
    assert_eq!(ask("export TABLE --json").stdout, ask("export 7x9.chomp --arena SHAPE --json").stdout);
    let book = ask("export TABLE --format chocoholic --sorted").stdout;
    assert!(book.lines().is_sorted() && json!(book.lines().count()) == info["positions"]);
    assert_eq!(ask("openings TABLE --json").lines().len(), 25);

    assert_eq!(ask("probe -t TABLE 7,4,3,3,2 --json").json(), ask("probe -t 7x9.chomp 7,4,3,3,2 --json").json());
    ask("probe -t TABLE 4x4").fails(3, "-t turns off the rules and solves on the spot");
    ask("stats TABLE --arena 4x4").fails(2, "does not fit");

    assert_eq!(ask("publish TABLE --to site").status, Some(0));
    assert_eq!(ask("verify site").status, Some(0));
    let index: serde_json::Value =
        serde_json::from_slice(&std::fs::read(dir.path().join("site/index.json")).unwrap()).unwrap();
    assert_eq!(index["tables"][0]["full_bar"]["shape"], info["shape"]);
}

#[test]
fn a_shape_past_a_limit_is_refused_with_that_limit() {
    let dir = tempfile::tempdir().unwrap();
    chomp(dir.path(), "solve 1001,1^999").fails(2, "at most 1000000");
    chomp(dir.path(), "info -t 1001,1^999").fails(2, "at most 1000000");
    chomp(dir.path(), "solve 40^39,39").fails(2, "2^64 positions");
    chomp(dir.path(), "solve 8,10").fails(2, "write ROWSxCOLS");
    assert_eq!(names_in(dir.path()), [""; 0]);
}

#[test]
fn with_no_table_a_position_is_solved_in_its_own_shape_or_the_refusal_names_that() {
    let dir = tempfile::tempdir().unwrap();
    let answer = chomp(dir.path(), "probe 40,22,15,9,7,5,4,3,2,2,1^15 --moves --json").json();
    let winning = answer["moves"].as_array().unwrap().iter().filter(|bite| bite["wins"] == true);
    assert!(winning.map(|bite| (bite["row"].as_u64().unwrap(), bite["col"].as_u64().unwrap())).eq([(0, 10), (2, 2)]));
    assert!(answer["source"] == "solved" && answer["plies"].is_u64());

    let large = "40,36,30,24,20,16,12,9,7,5,4,3,2,2,1^11";
    for command in ["probe", "play"] {
        let refusal = chomp(dir.path(), &format!("{command} {large}"));
        refusal.fails(3, &format!("`chomp solve {large} --dry-run`"));
        refusal.fails(3, "which is roughly");
    }
}

#[test]
fn tables_in_the_variable_answer_first_and_leave_the_rest_on() {
    let dir = with_tables(&["4x5 --no-plies"]);
    let ask = |args: &str| run(command(dir.path(), args).env("CHOMP_TABLES", "4x5.chomp"), b"");
    let sources = ask("probe 3x4 2x500 9,7,4,1 --json").lines().into_iter().map(|answer| answer["source"].clone());
    assert!(sources.eq(["table", "rule", "solved"]));
    let line = chomp(dir.path(), "probe 4x5 --line --json").json()["line"].clone();
    for args in ["probe 4x5 --line --json", "probe -t 4x5.chomp 4x5 --line --json"] {
        assert_eq!(ask(args).json()["line"], line);
    }
    assert_eq!(ask("solve 4x420 --no-plies").status, Some(0));
    ask("probe -t 4x420.chomp 4x420 --line").fails(2, "needs plies");
}

#[test]
fn a_table_of_format_4_opens_and_a_checkpoint_of_format_6_resumes() {
    let (fixtures, dir) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"), tempfile::tempdir().unwrap());
    std::fs::create_dir(dir.path().join("t.work")).unwrap();
    for entry in fixtures.join("format-6-shape.work").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), dir.path().join("t.work").join(entry.file_name())).unwrap();
    }
    let solved = chomp(dir.path(), &format!("solve {SHAPE} -o t --json")).json();
    assert_eq!(solved["resumed_from"], json!({"sweep": 2, "layer": 3}));
    assert!(std::fs::read(dir.path().join("t")).unwrap() == undisturbed(&format!("{SHAPE} --cut 60")));
    assert_eq!(chomp(&fixtures, "verify format-4-shape.chomp --rules --json").json()["digest"], solved["digest"]);
}
