//! The solver's answers, against brute force and against known figures.

use chompbase::{Arena, Bite, Kernel, Kind, Outcome, Position, RulesOptions, SolveOptions, Table};

use crate::common::{bitten, brute_force};

fn solved(arena: &str, change: impl FnOnce(SolveOptions) -> SolveOptions) -> Table {
    chompbase::solve_in_memory(arena.parse().unwrap(), &change(SolveOptions::default())).unwrap()
}

fn openings(table: &Table) -> Vec<(u32, u32)> {
    let analysis = table.analyse(&table.info().arena.full_bar()).unwrap();
    analysis.winning_moves.iter().map(|m| (m.bite.row, m.bite.col)).collect()
}

/// Every cut that differs from the one before, as its limit: the size of some box.
fn cuts(arena: Arena) -> Vec<u32> {
    let boxes = (1..=arena.rows()).flat_map(|rows| (1..=arena.cols()).map(move |cols| Arena::new(rows, cols).unwrap()));
    let sizes: std::collections::BTreeSet<_> =
        boxes.map(|inner| inner.positions().exact().unwrap() as u32 + 1).collect();
    [1].into_iter().chain(sizes).collect()
}

const SMALL: [&str; 14] =
    ["1x1", "1x2", "2x1", "2x2", "1x125", "2x40", "3x3", "3x22", "17x3", "4x13", "5x5", "9x5", "6x9", "8x8"];

#[test]
fn every_fact_about_every_position_matches_brute_force() {
    for arena in SMALL {
        let (table, outcomes) =
            (solved(arena, |options| options), solved(arena, |options| options.with_kind(Kind::Outcomes)));
        let known = brute_force(table.info().arena.rows(), table.info().arena.cols());
        // A bite leads to an earlier position, whose winning bites are here by then.
        let mut winning = std::collections::BTreeMap::<_, Vec<(chompbase::Bite, u32)>>::new();
        for (rows, &plies) in &known {
            let position = Position::new(rows.clone()).unwrap();
            let moves: Vec<_> =
                position.bites().map(|bite| (bite, 1 + known[&bitten(rows, bite.row, bite.col)])).collect();
            winning.insert(rows.clone(), moves.iter().copied().filter(|m| m.1 % 2 == 0).collect());
            let best = moves.iter().filter(|m| m.1 == plies).map(|m| m.0).min_by_key(|bite| (bite.col, bite.row));
            let outcome = if plies % 2 == 1 { Outcome::P } else { Outcome::N };
            for (table, has_plies) in [(&table, true), (&outcomes, false)] {
                let expected: Vec<_> =
                    moves.iter().map(|&(bite, n)| (bite, n % 2 == 0, has_plies.then_some(n))).collect();
                let plain =
                    |moves: &[chompbase::Move]| moves.iter().map(|m| (m.bite, m.wins, m.plies)).collect::<Vec<_>>();
                let analysis = table.analyse(&position).unwrap();
                assert_eq!((table.outcome(&position).unwrap(), analysis.outcome), (outcome, outcome), "{position}");
                assert_eq!(
                    (analysis.plies, analysis.best),
                    (has_plies.then_some(plies), best.filter(|_| has_plies)),
                    "{position}"
                );
                assert_eq!(
                    plain(&analysis.winning_moves),
                    expected.iter().copied().filter(|m| m.1).collect::<Vec<_>>()
                );
                let listed = table.moves(&position).unwrap();
                assert_eq!(plain(&listed), expected, "{position}");
                for m in listed {
                    let wins = winning[&bitten(rows, m.bite.row, m.bite.col)].iter();
                    let reply = wins.min_by_key(|&&(bite, n)| (has_plies.then_some(n), bite.col, bite.row));
                    assert_eq!(m.reply, reply.map(|reply| reply.0), "{position} {}", m.bite);
                }
            }
        }
        let lost = || known.values().copied().filter(|plies| plies % 2 == 1);
        let info = table.info();
        assert_eq!((info.p_positions, outcomes.info().p_positions), (lost().count() as u64, lost().count() as u64));
        assert_eq!((info.p_plies_sum, info.p_plies_max), (Some(lost().map(u64::from).sum()), lost().max()));
    }
}

/// The digest covers every entry, and the test above holds the default cut's entries to brute force.
#[test]
fn every_cut_and_kernel_gives_the_same_entries() {
    for arena in SMALL {
        let expected = solved(arena, |options| options).info().clone();
        for cut in cuts(expected.arena) {
            for kernel in Kernel::available() {
                let table = solved(arena, |options| options.with_cut(cut).with_kernel(kernel));
                assert_eq!(table.info().digest, expected.digest, "{arena}, cut {cut}, {kernel:?}");
                assert_eq!(table.digest_of(expected.arena, |_| {}).unwrap(), expected.digest);
            }
        }
    }
}

#[test]
fn chunks_many_rows_deep_follow_the_rules_with_every_kernel() {
    for (arena, cut) in [("11x11", 400_000), ("10x12", 9_000), ("5x36", 70_000), ("3x150", 20_000), ("2x600", 200_000)]
    {
        let expected = solved(arena, |options| options);
        assert!(chompbase::check_rules(&expected, &RulesOptions::default(), |_| {}).unwrap().all);
        for kernel in Kernel::available() {
            let table = solved(arena, |options| options.with_cut(cut).with_kernel(kernel));
            assert_eq!(table.info().digest, expected.info().digest, "{arena}, {kernel:?}");
        }
    }
}

/// Each is an arena, its P-positions, the sum and the most of their plies, and the most bytes for its table.
fn check_totals(known: &[(&str, u64, u64, u32, u64)]) {
    for &(arena, count, sum, max, most_bytes) in known {
        let info = solved(arena, |options| options).info().clone();
        assert_eq!((info.p_positions, info.p_plies_sum, info.p_plies_max), (count, Some(sum), Some(max)), "{arena}");
        assert!(info.bytes <= most_bytes, "{arena} takes {} bytes", info.bytes);
    }
}

/// The counts for 12x12 and 16x16 are published (leimao/Chomp-AI and CharCoding/Chomp on GitHub).
/// The rest are from an independent solver with another index.
#[test]
fn totals_match_known_figures() {
    check_totals(&[
        ("12x12", 26_838, 1_292_858, 93, 20_000),
        ("14x14", 256_366, 16_313_180, 117, 200_000),
        ("16x16", 3_317_972, 293_944_688, 177, 2_100_000),
    ]);
}

#[test]
#[ignore = "it is slow, so .ci/release runs it"]
fn the_totals_of_large_arenas_match_known_figures() {
    check_totals(&[
        ("18x18", 37_993_832, 4_212_281_826, 203, 26_000_000),
        ("10x30", 8_085_081, 893_549_451, 217, 11_000_000),
    ]);
}

/// From the README of Chocoholic.
#[test]
fn the_position_with_seven_winning_bites_and_its_transpose() {
    let (table, position) =
        (solved("12x12", |options| options), "12,12,11,11,10,7,6,4,1,1".parse::<Position>().unwrap());
    for (position, row, col) in [(position.transposed(), 9, 3), (position, 7, 2)] {
        let analysis = table.analyse(&position).unwrap();
        assert_eq!(
            (analysis.plies, analysis.winning_moves.len(), analysis.best),
            (Some(54), 7, Some(Bite { row, col }))
        );
    }
}

#[test]
fn long_thin_arenas_solve_in_either_orientation() {
    assert_eq!(openings(&solved("2x124", |options| options)), [(1, 123)]);
    assert_eq!(openings(&solved("125x1", |options| options)), [(1, 0)]);
    assert_eq!(solved("63x3", |options| options).info().digest, solved("3x63", |options| options).info().digest);
    // Published in jaideepsaipadhi/zeilberger-challenges on GitHub.
    assert_eq!(openings(&solved("6x93", |options| options)), [(1, 51), (2, 38)]);
    let sample = RulesOptions::default().with_sample(40);
    let table = solved("5x121", |options| options);
    assert!(chompbase::check_rules(&table, &sample, |_| {}).unwrap().p_positions >= 20);
    assert_eq!(
        table.digest_of("121x3".parse().unwrap(), |_| {}).unwrap(),
        solved("3x121", |options| options).info().digest
    );
}

/// These tables have many blocks, and the bites in one row leave keys in several of them.
#[test]
fn replies_in_long_thin_positions_match_the_analysis_of_what_each_bite_leaves() {
    let mut random = fastrand::Rng::with_seed(5);
    for arena in ["3x300", "5x50", "7x24"] {
        let table = solved(arena, |options| options);
        let (rows, cols) = (table.info().arena.rows(), table.info().arena.cols());
        assert!(table.info().blocks > 2, "{arena}");
        for _ in 0..4 {
            let mut lengths: Vec<u32> = (1..rows).map(|_| random.u32(..=cols)).chain([cols]).collect();
            lengths.sort_by(|a, b| b.cmp(a));
            let wide = Position::new(lengths).unwrap();
            for position in [wide.transposed(), wide] {
                for m in table.moves(&position).unwrap() {
                    let left = table.analyse(&position.after(m.bite).unwrap()).unwrap();
                    let expected = (left.outcome == Outcome::P, left.plies.map(|plies| plies + 1));
                    assert_eq!(((m.wins, m.plies), m.reply), (expected, left.best.filter(|_| !m.wins)), "{position}");
                }
            }
        }
    }
}

#[test]
fn games_too_long_for_a_byte_keep_their_length() {
    // From `n,n-1` the loser takes one cell at a time, and each has only one answer.
    let table = solved("2x1000", |options| options);
    assert_eq!(table.analyse(&"300,299".parse().unwrap()).unwrap().plies, Some(599));
    assert_eq!((table.info().p_plies_max, table.info().p_plies_sum), (Some(1999), Some(1000 * 1000)));
}

#[test]
fn a_smaller_box_has_the_digest_of_its_own_table() {
    for kind in [Kind::Plies, Kind::Outcomes] {
        let large = solved("9x12", |options| options.with_kind(kind));
        for arena in ["1x1", "9x9", "5x5", "12x4", "8x9", "1x12", "12x9"] {
            let small = solved(arena, |options| options.with_kind(kind));
            assert_eq!(large.digest_of(arena.parse().unwrap(), |_| {}).unwrap(), small.info().digest, "{arena}");
        }
        assert_eq!(large.digest_of("10x10".parse().unwrap(), |_| {}).unwrap_err().code(), "uncovered");
    }
}

#[test]
fn any_number_of_threads_gives_the_same_digests() {
    for (arena, kind, within) in
        [("15x15", Kind::Plies, "9x12"), ("4x400", Kind::Outcomes, "3x200"), ("12x12", Kind::Grundy, "9x11")]
    {
        let (table, small) =
            (solved(arena, |options| options.with_kind(kind)), solved(within, |options| options.with_kind(kind)));
        assert!(table.info().blocks >= 40, "{arena} has too few blocks to share");
        for table in [0, 1, 2, 5].map(|threads| table.with_threads(threads)) {
            table.verify(|_| {}).unwrap();
            assert_eq!(table.digest_of(small.info().arena, |_| {}).unwrap(), small.info().digest, "{arena}");
        }
    }
}
