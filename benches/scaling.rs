//! What would stop a solve from scaling, measured on one and two threads, and the bound that follows.
//!
//!     cargo bench --features internals --bench scaling -- 18x18 10x42
//!
//! For each thread count, one thread runs the tasks that so many would be given, and times each.
//! The tasks are then given to the threads on paper, as the solver would give them. The result is a projection: it
//! leaves out memory bandwidth and clock speed.

use std::time::Instant;

use chompbase::internals::{Phase, TaskTime, trace};
use chompbase::{Arena, SolveOptions};

struct Measured {
    wall: f64,
    waited: f64,
    preparing: f64,
    writing: f64,
    batches: Vec<Vec<TaskTime>>,
}

fn measure(arena: Arena, threads: usize, plan_for: Option<usize>) -> chompbase::Result<Measured> {
    let dir = tempfile::tempdir().expect("a temporary directory can be made");
    let mut options = SolveOptions::default();
    options.threads = Some(threads);
    let (trace, started) = (trace(&mut options, plan_for), Instant::now());
    chompbase::solve(arena, dir.path().join("table.chomp"), &options)?;
    let (wall, waited) = (started.elapsed().as_secs_f64(), trace.waited.lock().unwrap().as_secs_f64());
    let batches = std::mem::take(&mut *trace.batches.lock().unwrap());
    let [preparing, writing] = [&trace.preparing, &trace.writing].map(|time| time.lock().unwrap().as_secs_f64());
    Ok(Measured { wall, waited, preparing, writing, batches })
}

/// Each task, with the time that its chunk took to solve when this thread had not just solved it.
fn with_full_solves(batch: &[TaskTime]) -> impl Iterator<Item = (u32, f64, f64)> {
    let solves = |chunk| batch.iter().filter(move |task| task.chunk == chunk).map(|task| task.solve.as_secs_f64());
    batch.iter().map(move |task| (task.chunk, solves(task.chunk).fold(0.0, f64::max), task.offer.as_secs_f64()))
}

/// The time of a batch if each task goes to the first thread that is free.
fn makespan(batch: &[TaskTime], threads: usize) -> f64 {
    let mut threads = vec![(0.0f64, None); threads];
    for (chunk, solve, offer) in with_full_solves(batch) {
        let (busy, last) = threads.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a thread");
        *busy += offer + if last.replace(chunk) == Some(chunk) { 0.0 } else { solve };
    }
    threads.iter().map(|thread| thread.0).fold(0.0, f64::max)
}

fn main() -> chompbase::Result<()> {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("arena  threads  one thread  serial  longest tasks  writing  waiting  bound");
    for arena in if named.is_empty() { vec!["18x18".to_owned()] } else { named } {
        let arena = arena.parse()?;
        let two = measure(arena, 2, None)?;
        let waiting_for_one = two.waited / (2.0 * two.wall);
        for threads in [16, 64] {
            let Measured { wall, preparing, writing, batches, .. } = measure(arena, 1, Some(threads))?;
            let in_tasks: f64 = batches.iter().flatten().map(|task| (task.solve + task.offer).as_secs_f64()).sum();
            let longest: f64 = batches.iter().map(|batch| makespan(batch, batch.len().max(1))).sum();
            let shared: f64 = batches.iter().map(|batch| makespan(batch, threads)).sum();
            // A thread waits in proportion to the number of others that might hold what it wants.
            let waiting = waiting_for_one * (threads - 1) as f64;
            let serial = wall - in_tasks - preparing;
            // The table's batches cannot be faster than the thread that writes them.
            let packing = batches.iter().filter(|batch| batch.iter().all(|task| task.phase == Phase::Output));
            let held_back = (writing - packing.map(|batch| makespan(batch, threads)).sum::<f64>()).max(0.0);
            let bound = wall / (serial + preparing / threads as f64 + shared * (1.0 + waiting) + held_back);
            let [serial, longest, writing, waiting] =
                [serial / wall, longest / wall, writing / wall, waiting].map(|share| 100.0 * share);
            println!(
                "{arena}  {threads:7}  {wall:8.1} s  {serial:5.2}%  {longest:12.2}%  {writing:6.2}%  {waiting:6.2}%  {bound:5.1}"
            );
        }
    }
    Ok(())
}
