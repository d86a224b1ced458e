//! Solves for Grundy values, against the definition and under strain.

use std::fs;
use std::path::Path;

use super::crashes::copy;
use super::{BLOCKS, arena, plain, scratch, solved, stop_at, strained};
use crate::game::Arena;
use crate::solve::{Kernel, Point, SolveOptions, solve, solve_in_memory};
use crate::table::{Kind, Table};
use crate::{RulesOptions, check_rules};

fn grundy(options: SolveOptions) -> SolveOptions {
    options.with_kind(Kind::Grundy)
}

#[test]
fn every_kernel_and_cut_gives_the_values_of_the_definition() {
    // 1x130 and 5x40 have a few values past 127, 2x120 has many, and 2x180 has some past 255.
    let jobs = [("1x1", 1), ("1x130", 200), ("1x600", 7), ("9x9", 1), ("9x9", 700), ("11x6", 1 << 16), ("2x120", 300)];
    for (arena, cut) in jobs.into_iter().chain([("2x120", 1 << 16), ("2x180", 500), ("3x70", 3000), ("5x40", 1 << 14)])
    {
        let arena: Arena = arena.parse().unwrap();
        let solve = |kernel| solve_in_memory(arena, &grundy(plain()).with_cut(cut).with_kernel(kernel)).unwrap();
        let tables: Vec<Table> = Kernel::available().into_iter().map(solve).collect();
        assert!(tables.iter().all(|table| table.info().digest == tables[0].info().digest), "{arena}");
        tables[0].verify(|_| {}).unwrap();
        assert!(check_rules(&tables[0], &RulesOptions::default().with_all(true), |_| {}).unwrap().all, "{arena}");
    }
}

#[test]
fn the_cache_the_order_the_pieces_and_the_threads_change_no_byte() {
    let (arena, roomy) = ("9x10".parse().unwrap(), grundy(plain()).with_cut(300));
    let (_, expected) = solved(arena, &roomy);
    let mut tight = roomy.with_threads(3);
    (tight.hooks.cache, tight.hooks.order, tight.hooks.piece_limit) = (Some(20_000), Some(BLOCKS), Some(30));
    let (summary, bytes) = solved(arena, &tight);
    assert!(bytes == expected && summary.bytes_read > summary.info.bytes);
}

#[test]
fn chunks_of_one_and_two_bytes_mix_on_the_disk_and_resume() {
    let (expected, point) = (solved(arena(), &grundy(plain())).0.info.digest, Point { sweep: 1, layer: 5 });
    for narrow_limit in [None, Some(9), Some(0)] {
        let (dir, mut options) = (scratch(), grundy(strained()));
        options.hooks.narrow_limit = narrow_limit;
        stop_at(point, &mut options);
        assert_eq!(solve(arena(), dir.path().join("t"), &options).unwrap_err().code(), "stopped");
        let refusal = solve(arena(), dir.path().join("t"), &plain()).unwrap_err().to_string();
        assert!(refusal.contains("is of a run for Grundy values"), "{refusal}");
        let summary = solve(arena(), dir.path().join("t"), &grundy(strained())).unwrap();
        assert_eq!((summary.resumed_from, summary.info.digest), (Some(point), expected));
    }
}

#[test]
fn the_fixtures_of_grundy_values_open_and_resume() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let open = |name| Table::open(fixtures.join(name)).unwrap();
    for table in ["format-3-5x7.chomp", "format-3-1x300.chomp"].map(open) {
        table.verify(|_| {}).unwrap();
        assert!(check_rules(&table, &RulesOptions::default(), |_| {}).unwrap().all);
    }
    let (dir, work) = (scratch(), copy(&fixtures.join("format-2-5x7-grundy.work")));
    let summary = solve(arena(), dir.path().join("t"), &grundy(plain()).with_work_dir(work.path())).unwrap();
    assert!(summary.resumed_from.is_some_and(|from| from.layer > 1));
    assert_eq!(summary.info.digest, open("format-3-5x7.chomp").info().digest);
}

#[test]
fn the_specified_table_has_the_specified_digest_and_any_changed_value_breaks_the_rules() {
    let specification = include_str!("../../../docs/format.md");
    let dump = specification.split("```hex\n").nth(3).unwrap().split("```").next().unwrap();
    let byte = |word| u8::from_str_radix(word, 16).unwrap();
    let bytes: Vec<u8> = dump.split_whitespace().filter(|word| word.len() == 2).map(byte).collect();
    let (summary, written) = solved("3x4".parse().unwrap(), &grundy(SolveOptions::default()));
    assert!(specification.contains(&summary.info.digest.to_string()) && written[128..] == bytes[128..]);

    let values = bytes.len() - summary.info.entries as usize..bytes.len();
    let hash =
        |(key, &value): (u64, &u8)| xxhash_rust::xxh3::xxh3_128(&(65_536 * key + u64::from(value)).to_le_bytes());
    let sum = (0..).zip(&bytes[values.clone()]).map(hash).fold(0, u128::wrapping_add);
    let fields: [&[u8]; 4] = [b"chomp digest 1", &[3, 0, 3, 0, 4, 0], &28u64.to_le_bytes(), &sum.to_le_bytes()];
    assert_eq!(<sha2::Sha256 as sha2::Digest>::digest(fields.concat())[..], bytes[88..120]);

    let dir = scratch();
    for at in values {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        crate::table::reseal::reseal(&mut changed);
        fs::write(dir.path().join("t"), changed).unwrap();
        let table = Table::open(dir.path().join("t")).unwrap();
        assert!(table.verify(|_| {}).is_err());
        assert_eq!(check_rules(&table, &RulesOptions::default(), |_| {}).unwrap_err().code(), "wrong_table");
    }
}
