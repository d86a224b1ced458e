//! What a program that forks needs of the library.

use chompbase::{Kind, RulesOptions, SolveOptions, Table};

use crate::common::{in_dir, run};

/// A child would wait for ever on a global pool that its parent had started.
#[test]
fn no_call_starts_rayons_global_pool() {
    // Only a process of its own is sure that nothing else has started that pool.
    if std::env::var_os("CHOMP_TEST_IS_ALONE").is_none() {
        let dir = tempfile::tempdir().unwrap();
        let mut alone = in_dir(std::process::Command::new(std::env::current_exe().unwrap()), dir.path());
        alone.args(["--exact", "fork::no_call_starts_rayons_global_pool"]).env("CHOMP_TEST_IS_ALONE", "1");
        let ran = run(&mut alone, b"");
        return assert!(ran.stdout.contains("ok. 1 passed"), "{}{}", ran.stdout, ran.stderr);
    }
    let options = SolveOptions::default();
    let estimate = chompbase::estimate("20x20".parse().unwrap(), "t", &options.clone().with_memory(200 << 20)).unwrap();
    assert!(estimate.bytes_read > 0.0);
    for (arena, kind) in [("7x8", Kind::Plies), ("6x6", Kind::Grundy), ("4x220", Kind::Outcomes)] {
        let path = format!("{arena}.chomp");
        chompbase::solve(arena.parse().unwrap(), &path, &options.clone().with_kind(kind)).unwrap();
        let table = Table::open(path).unwrap();
        table.verify(|_| {}).unwrap();
        chompbase::check_rules(&table, &RulesOptions::default().with_sample(20), |_| {}).unwrap();
        chompbase::recompute(&table, &options).unwrap();
    }
    let table = Table::open("7x8.chomp").unwrap();
    chompbase::check_rules(&table, &RulesOptions::default().with_all(true), |_| {}).unwrap();
    chompbase::statistics(&table, table.info().arena, &options).unwrap();
    rayon::ThreadPoolBuilder::new().build_global().expect("the global pool has not been started");
}
