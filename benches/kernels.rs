//! Each kernel alone, with each instruction set, on a square piece and a thin one.
//!
//!     cargo bench --features internals --bench kernels

use chompbase::internals::Piece;
use chompbase::{Arena, Kernel};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

fn kernels(criterion: &mut Criterion) {
    for arena in ["10x11", "5x30"].map(|text| text.parse::<Arena>().unwrap()) {
        let mut group = criterion.benchmark_group(arena.to_string());
        for kernel in Kernel::available() {
            let mut piece = Piece::new(arena, kernel);
            let id = |name| BenchmarkId::new(name, kernel);
            group.throughput(Throughput::Elements(arena.positions().approximate() as u64));
            group.bench_function(id("widen"), |bencher| bencher.iter(|| piece.widen()));
            group.bench_function(id("find_losses"), |bencher| bencher.iter(|| piece.find_losses()));
            group.bench_function(id("find_plies"), |bencher| bencher.iter(|| piece.find_plies()));
            group.throughput(Throughput::Elements(piece.find_losses() as u64));
            group.bench_function(id("mark"), |bencher| bencher.iter(|| piece.mark()));
            group.bench_function(id("offer"), |bencher| bencher.iter(|| piece.offer()));
        }
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
