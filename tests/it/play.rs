//! Notations, rules, matches and charts, through the real binary.

use crate::common::{brute_force, chomp, command, run, with_tables};
use serde_json::{Value, json};

const MATCH: &str = "4x6 1,4 0,2 2,0 1,1 1,0 0,1";

#[test]
fn a_match_is_one_grid() {
    let dir = with_tables(&[]);
    let replay = |args: &str| chomp(dir.path(), &format!("replay {args}"));
    let text = replay(MATCH).stdout;
    assert!(
        text.starts_with("X 6 2 2 2 2\n5 4 2 2 1 1\n3 3 2 2 1 1\n3 3 2 2 1 1\n")
            && text.contains("The second player won"),
        "{text}"
    );
    let flipped = replay("4x6 2,5 1,3 3,1 2,2 2,1 1,2 --one-based --sparse --poison bottom-left").stdout;
    assert!(
        flipped.starts_with(". . . . . .\n3 . . . . .\n5 4 . . 1 .\nX 6 2 . . .\n") && flipped.contains("from 1"),
        "{flipped}"
    );

    let (line, plies) = (replay(&format!("{MATCH} --json")).json(), brute_force(4, 6));
    let left = line["moves"].as_array().unwrap().iter().map(|m| serde_json::from_value(m["leaves"].clone()).unwrap());
    let won: Vec<bool> = [vec![6; 4]].into_iter().chain(left).map(|rows| plies[&rows].is_multiple_of(2)).collect();
    let mistakes: Vec<usize> = (1..won.len()).filter(|&number| won[number - 1] && won[number]).collect();
    assert!(!mistakes.is_empty() && line["mistakes"] == json!(mistakes) && line["winner"] == "second", "{line}");

    assert!(replay("2x2 1,1").stdout.contains("not over"));
    assert!(replay("2x2 0,0").stdout.contains("The second player won: move 1 ate the poison"));
    assert_eq!(replay("30x40 1,1 --json").json()["moves"][0]["mistake"], Value::Null);
    replay("4x6 1,4 2,5").fails(2, "move 2: (2,5) is not a cell of 6,4,4,4");
    replay("4x6 0,1 --one-based").fails(2, "nothing is numbered 0");
    replay("0").fails(2, "it is empty");
    replay("4x6 1").fails(2, "a row and a column");
}

#[test]
fn play_works_through_a_pipe_and_asks_again_after_a_slip() {
    let dir = with_tables(&[]);
    let play = |args: &str, input: &str| run(&mut command(dir.path(), &format!("play {args}")), input.as_bytes());
    let ran = play("2x3", "undo\nwhat\n9,9\n0,2\nundo\nHINT\n(1, 2)\n1 1\n0,1\n");
    for said in ["nothing to undo", "write a row and a column", "(9,9) is not a cell", "Hint: (1,2) wins in 6 plies"] {
        assert!(ran.stdout.contains(said), "{}", ran.stdout);
    }
    assert_eq!(ran.status, Some(0));
    let won = play("3 --json", "0,1\n").json();
    assert_eq!((&won["winner"], &won["grid"]), (&json!("first"), &json!([[null, 1, 1]])));
    let people = play("4x6 --opponent human", "1,4\n0,2\n2,0\n1,1\n1,0\n0,1\n").stdout;
    assert!(people.ends_with(&chomp(dir.path(), &format!("replay {MATCH}")).stdout), "{people}");
    assert!(play("4x6", "").stdout.contains("not over"));
    play("30x40", "").fails(3, "no table covers");

    // Every cell, from the far corner in, so that some line is always a bite.
    let nibbles: String = (1..24).rev().map(|cell| format!("{},{}\n", cell / 6, cell % 6)).collect();
    let mistakes = |args: &str| {
        let game = play(&format!("4x6 --first computer --json {args}"), &nibbles).json();
        (
            game["winner"].clone(),
            game["mistakes"].as_array().unwrap().iter().filter(|number| number.as_u64().unwrap() % 2 == 1).count(),
        )
    };
    assert_eq!(mistakes(""), (json!("first"), 0));
    assert!((0..8).any(|seed| mistakes(&format!("--opponent easy --seed {seed}")).1 > 0));
}

#[test]
fn rules_and_few_subpositions_need_no_table() {
    let dir = with_tables(&["6x30", "3x4 --no-plies"]);
    let probe = |args: &str| chomp(dir.path(), &format!("probe --json {args}")).json();
    let cases = [
        ("1x90000", "one_row", 2, (0, 1)),
        ("2x5000", "two_rows", 10_000, (1, 4999)),
        ("5000x2", "two_rows", 10_000, (4999, 1)),
        ("3000x3000", "square", 6000, (1, 1)),
        ("900,1^499", "l", 1000, (0, 500)),
    ];
    for (position, rule, plies, (row, col)) in cases {
        let line = probe(position);
        let expected = [json!("rule"), json!(rule), json!(plies), json!({"row": row, "col": col})];
        assert_eq!(["source", "rule", "plies", "best"].map(|name| line[name].clone()), expected);
    }
    assert_eq!(
        probe("40x40 --moves")["moves"][2],
        json!({"row": 0, "col": 2, "wins": false, "plies": null, "reply": null})
    );
    assert!(chomp(dir.path(), "probe 5x5 --one-based").stdout.contains("a square: bite (2,2)"));

    let (long, turned) = (probe("30,2,2,1^25"), probe("30,2,2,1^25 --notation columns"));
    assert_eq!((&long["source"], &long["cells"], &long["plies"]), (&json!("solved"), &json!(59), &turned["plies"]));
    let mut from_table = probe("30,2,2,1,1,1 --moves --line -t 6x30.chomp");
    assert_eq!(std::mem::replace(&mut from_table["source"], json!("solved")), "table");
    assert_eq!(probe("30,2,2,1,1,1 --moves --line"), from_table);
    assert_eq!(from_table["line"].as_array().unwrap().len(), from_table["plies"]);
    assert_eq!(probe("3x4 --line -t 3x4.chomp")["line"], probe("3x4 --line")["line"]);
}

#[test]
fn one_based_changes_text_and_figures_but_not_json() {
    let dir = with_tables(&[]);
    let chomp = |args: &str| chomp(dir.path(), args);
    assert_eq!(chomp("probe 3x4 --json --moves --one-based").stdout, chomp("probe 3x4 --json --moves").stdout);
    let text = chomp("--one-based probe 3x4 --poison bottom-left --moves --svg a.svg").stdout;
    for part in [
        "  2  # # * #\n  1  X # # #\n     1 2 3 4\n",
        "from 1",
        "(2,3) wins in 8 plies",
        "(1,2) loses in 3 plies, to the reply (2,1)",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert!(std::fs::read_to_string(dir.path().join("a.svg")).unwrap().contains("count from 1"));
    chomp("probe A88877655542").fails(2, "--notation chocoholic");
    assert_eq!(chomp("probe A88877655542 --notation chocoholic --json").json()["best"], json!({"row": 7, "col": 2}));
}

#[test]
fn charts_show_the_known_patterns() {
    let dir = with_tables(&[]);
    let losing = |args: &str| chomp(dir.path(), &format!("chart {args} --json")).json()["losing"].clone();
    assert_eq!(losing("take"), json!([1, 4, 7, 10]));
    assert_eq!(losing("take --take 1,3,4 --size 15"), json!([1, 3, 8, 10, 15]));
    assert_eq!(losing("piles --size 2"), json!([[0, 0], [1, 1], [2, 2]]));
    assert_eq!(losing("two-rows --size 3"), json!([[1, 0], [2, 1], [3, 2]]));
    for third in 1..6 {
        let lost = brute_force(3, 14).into_iter().filter(|(rows, plies)| rows.get(2) == Some(&third) && plies % 2 == 1);
        assert_eq!(
            losing(&format!("three-rows --third {third} --size 14")),
            lost.map(|(rows, _)| json!(rows[..2])).collect::<Value>()
        );
    }
    assert!(
        chomp(dir.path(), "chart two-rows --size 3")
            .stdout
            .contains("     1 2 3\n  0  P . .\n  1  . P .\n  2    . P\n")
    );
    chomp(dir.path(), "chart three-rows --third 9 --size 4").fails(2, "--size 9");
    chomp(dir.path(), "chart take --take 0").fails(2, "from 1 up");
    chomp(dir.path(), "chart piles --size 9999").fails(2, "200");
}
