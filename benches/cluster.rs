//! How evenly a cluster's processes would share the sweeps.
//!
//!     cargo bench --features internals --bench cluster -- 18x18 20x20 24x24
//!
//! The imbalance is the time of each layer's slowest process, added up, against an equal share of one process's
//! time. It is given by the solver's own estimate of the work and, for an arena that one thread can solve
//! in minutes, by the time that each chunk and its offers really take.

use std::collections::HashMap;

use chompbase::internals::{Assigned, Phase, divider, trace};
use chompbase::{Arena, SolveOptions};

const PROCESSES: [usize; 6] = [2, 4, 8, 16, 32, 64];

/// By sweep and chunk, the seconds for solving it and for all its offers.
fn measure(arena: Arena) -> chompbase::Result<HashMap<(Phase, u32), (f64, f64)>> {
    let (dir, mut options) = (tempfile::tempdir().expect("a temporary directory can be made"), SolveOptions::default());
    options.threads = Some(1);
    let trace = trace(&mut options, None);
    chompbase::solve(arena, dir.path().join("table.chomp"), &options)?;
    let mut times: HashMap<_, (f64, f64)> = HashMap::new();
    for task in trace.batches.lock().unwrap().iter().flat_map(|batch| &batch.tasks) {
        let Some(phase) = task.phase else { continue };
        let (solve, offers) = times.entry((phase, task.chunk)).or_default();
        (*solve, *offers) = (solve.max(task.solve.as_secs_f64()), *offers + task.offer.as_secs_f64());
    }
    Ok(times)
}

fn write_row(name: &str, divide: &impl Fn(usize) -> Vec<Assigned>, cost: impl Fn(&Assigned) -> f64) {
    let time = |processes| -> f64 {
        let mut loads: HashMap<(Phase, u32), Vec<f64>> = HashMap::new();
        for part in divide(processes) {
            loads.entry((part.phase, part.layer)).or_insert_with(|| vec![0.0; processes])[part.process] += cost(&part);
        }
        loads.values().map(|loads| loads.iter().copied().fold(0.0, f64::max)).sum()
    };
    let alone = time(1);
    println!(
        "{name:16}{}",
        PROCESSES.map(|processes| format!("{:7.3}", time(processes) * processes as f64 / alone)).concat()
    );
}

fn main() -> chompbase::Result<()> {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("{:16}{}", "processes", PROCESSES.map(|processes| format!("{processes:7}")).concat());
    for arena in if named.is_empty() { vec!["18x18".to_owned()] } else { named } {
        let arena: Arena = arena.parse()?;
        let divide = divider(arena);
        write_row(&format!("{arena} estimated"), &divide, |part| part.work);
        if arena.positions().approximate() < 2e11 {
            let times = measure(arena)?;
            write_row(&format!("{arena} timed"), &divide, |part| {
                let (solve, offers) = times[&(part.phase, part.chunk)];
                solve + offers * part.offers
            });
        }
    }
    Ok(())
}
