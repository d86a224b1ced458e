//! Ranking, and opening and reading the 16x16 table.
//!
//!     cargo bench --features internals --bench table

use chompbase::internals::ranking;
use chompbase::{Arena, OpenOptions, Outcome, Position, SolveOptions, Table};
use criterion::{Criterion, criterion_group, criterion_main};

fn table(criterion: &mut Criterion) {
    let arena: Arena = "16x16".parse().unwrap();
    let (rank, unrank, keys) = ranking(arena);
    let mut random = fastrand::Rng::with_seed(1);
    let mut turned = |position: Position| if random.bool() { position.transposed() } else { position };
    let positions: Vec<Position> = (0..100_000).map(|i| turned(unrank(i * 2_654_435_761 % keys))).collect();
    let mut next = positions.iter().cycle();
    criterion.bench_function("rank", |bencher| bencher.iter(|| rank(next.next().unwrap())));
    criterion.bench_function("unrank", |bencher| bencher.iter(|| unrank(random.u64(..keys))));

    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("16x16.chomp");
    chompbase::solve(arena, &path, &SolveOptions::default()).unwrap();
    criterion.bench_function("open", |bencher| bencher.iter(|| Table::open(&path).unwrap()));

    let mut uncached = OpenOptions::default();
    uncached.cache_bytes = 0;
    for (name, options) in [("cached", OpenOptions::default()), ("decoding every block", uncached)] {
        let table = Table::open_with(&path, &options).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.bench_function("outcome", |bencher| bencher.iter(|| table.outcome(next.next().unwrap()).unwrap()));
        for outcome in [Outcome::N, Outcome::P] {
            let some: Vec<_> =
                positions.iter().filter(|position| table.outcome(position).unwrap() == outcome).take(500).collect();
            let mut next = some.iter().cycle();
            let name = format!("analyse {}", outcome.letter());
            group.bench_function(name, |bencher| bencher.iter(|| table.analyse(next.next().unwrap()).unwrap()));
        }
    }
}

criterion_group!(benches, table);
criterion_main!(benches);
