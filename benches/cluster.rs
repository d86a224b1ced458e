//! How evenly a cluster's ranks would share the sweeps.
//!
//!     cargo bench --features internals --bench cluster -- 18x18 20x20 24x24
//!
//! The imbalance is the time of each layer's slowest rank, added up, against an equal share of one rank's
//! time. It is given by the solver's own estimate of the work and, for an arena that one thread can solve
//! in minutes, by the time that each chunk and its offers really take.

use std::collections::HashMap;

use chompbase::internals::{Dealt, dealer, trace};
use chompbase::{Arena, SolveOptions};

const RANKS: [usize; 6] = [2, 4, 8, 16, 32, 64];

/// By sweep and chunk, the seconds for solving it and for all its offers.
fn measure(arena: Arena) -> chompbase::Result<HashMap<(u32, u32), (f64, f64)>> {
    let (dir, mut options) = (tempfile::tempdir().expect("a temporary directory can be made"), SolveOptions::default());
    options.threads = Some(1);
    let trace = trace(&mut options, None);
    chompbase::solve(arena, dir.path().join("table.chomp"), &options)?;
    let mut times: HashMap<_, (f64, f64)> = HashMap::new();
    for task in trace.batches.lock().unwrap().iter().flatten() {
        let (solve, offers) = times.entry((task.sweep.unwrap_or(0), task.chunk)).or_default();
        (*solve, *offers) = (solve.max(task.solve.as_secs_f64()), *offers + task.offer.as_secs_f64());
    }
    Ok(times)
}

fn write_row(name: &str, deal: &impl Fn(u32, usize) -> Vec<Dealt>, cost: impl Fn(u32, &Dealt) -> f64) {
    let time = |ranks| -> f64 {
        let mut loads: HashMap<(u32, u32), Vec<f64>> = HashMap::new();
        for (sweep, dealt) in
            [1, 2].into_iter().flat_map(|sweep| deal(sweep, ranks).into_iter().map(move |d| (sweep, d)))
        {
            loads.entry((sweep, dealt.layer)).or_insert_with(|| vec![0.0; ranks])[dealt.rank] += cost(sweep, &dealt);
        }
        loads.values().map(|loads| loads.iter().copied().fold(0.0, f64::max)).sum()
    };
    let alone = time(1);
    println!("{name:16}{}", RANKS.map(|ranks| format!("{:7.3}", time(ranks) * ranks as f64 / alone)).concat());
}

fn main() -> chompbase::Result<()> {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("{:16}{}", "ranks", RANKS.map(|ranks| format!("{ranks:7}")).concat());
    for arena in if named.is_empty() { vec!["18x18".to_owned()] } else { named } {
        let arena: Arena = arena.parse()?;
        let deal = dealer(arena);
        write_row(&format!("{arena} estimated"), &deal, |_, dealt| dealt.work);
        if arena.positions().approximate() < 2e11 {
            let times = measure(arena)?;
            write_row(&format!("{arena} timed"), &deal, |sweep, dealt| {
                let (solve, offers) = times[&(sweep, dealt.chunk)];
                solve + offers * dealt.offers
            });
        }
    }
    Ok(())
}
