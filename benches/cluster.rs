//! How evenly a cluster's processes would share the sweeps.
//!
//!     cargo bench --features internals --bench cluster -- 18x18 20x20
//!
//! One thread solves the arena, and each chunk's time is given to its home on paper. The imbalance is the time of each
//! round's slowest process, added up, against an equal share of the whole.

use std::collections::HashMap;

use chompbase::internals::{Phase, divider, trace};
use chompbase::{Arena, SolveOptions};

const PROCESSES: [usize; 6] = [2, 4, 8, 16, 32, 64];

/// By sweep and chunk, the seconds for solving it and for its offers.
fn measure(arena: Arena) -> chompbase::Result<HashMap<(Phase, u32), f64>> {
    let dir = tempfile::tempdir().expect("a temporary directory can be made");
    let mut options = SolveOptions::default().with_threads(1);
    let trace = trace(&mut options, None);
    chompbase::solve(arena, dir.path().join("table.chomp"), &options)?;
    let mut times = HashMap::new();
    for task in trace.batches.lock().unwrap().iter().flat_map(|batch| &batch.tasks) {
        let Some(phase) = task.phase else { continue };
        *times.entry((phase, task.chunk)).or_default() += task.time.as_secs_f64();
    }
    Ok(times)
}

fn main() -> chompbase::Result<()> {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("{:10}{}", "processes", PROCESSES.map(|processes| format!("{processes:7}")).concat());
    for name in if named.is_empty() { vec!["18x18".to_owned()] } else { named } {
        let arena: Arena = name.parse()?;
        let (divide, times) = (divider(arena), measure(arena)?);
        let time = |processes: usize| -> f64 {
            let slowest = |round: &[(u32, usize)], phase| {
                let mut loads = vec![0.0; processes];
                round.iter().for_each(|&(chunk, home)| loads[home] += times[&(phase, chunk)]);
                loads.into_iter().fold(0.0, f64::max)
            };
            divide(processes).iter().map(|round| slowest(round, Phase::Outcomes) + slowest(round, Phase::Plies)).sum()
        };
        let alone = time(1);
        let imbalances = PROCESSES.map(|processes| format!("{:7.3}", time(processes) * processes as f64 / alone));
        println!("{name:10}{}", imbalances.concat());
    }
    Ok(())
}
