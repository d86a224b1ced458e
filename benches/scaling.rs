//! What would stop a solve from scaling, measured on one and two threads, and the bound that follows.
//!
//!     cargo bench --features internals --bench scaling -- 18x18 10x42 20x20/256
//!
//! A number after an arena is a budget in MiB, under which the disk is taken to keep up with all the threads.
//! For each thread count, one thread runs the tasks that so many would be given, and times each.
//! The tasks are then given to the threads on paper, as the solver would give them. The result is a projection: it
//! leaves out memory bandwidth and clock speed.

use std::collections::HashMap;
use std::time::Instant;

use chompbase::internals::{BatchTimes, Phase, TaskTime, trace};
use chompbase::{Arena, SolveOptions};

struct Measured {
    wall: f64,
    waited: f64,
    preparing: f64,
    writing: f64,
    batches: Vec<BatchTimes>,
}

fn measure(arena: Arena, memory: Option<u64>, threads: usize, plan_for: Option<usize>) -> chompbase::Result<Measured> {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a temporary directory can be made");
    let mut options = SolveOptions::default();
    options = options.with_threads(threads).with_memory(memory);
    let (trace, started) = (trace(&mut options, plan_for), Instant::now());
    chompbase::solve(arena, dir.path().join("table.chomp"), &options)?;
    let (wall, waited) = (started.elapsed().as_secs_f64(), trace.waited.lock().unwrap().as_secs_f64());
    let batches = std::mem::take(&mut *trace.batches.lock().unwrap());
    let [preparing, writing] = [&trace.preparing, &trace.writing].map(|time| time.lock().unwrap().as_secs_f64());
    Ok(Measured { wall, waited, preparing, writing, batches })
}

/// The time of a batch if each thread that is free takes the first task that waits for no other.
fn makespan(batch: &BatchTimes, threads: usize) -> f64 {
    // By chunk: the tasks not yet given out, when the others end, and the chunks that it waits for.
    let mut chunks: HashMap<u32, (usize, f64, Vec<u32>)> = HashMap::new();
    batch.tasks.iter().for_each(|task| chunks.entry(task.chunk).or_default().0 += 1);
    for (child, parent) in &batch.links {
        // A batch that had to catch up is recorded in parts.
        if chunks.contains_key(child) {
            chunks.entry(*parent).and_modify(|chunk| chunk.2.push(*child));
        }
    }
    let (mut free_at, mut left): (_, Vec<&TaskTime>) = (vec![0.0f64; threads], batch.tasks.iter().collect());
    while !left.is_empty() {
        let free_at = free_at.iter_mut().min_by(|a, b| a.total_cmp(b)).expect("there is a thread");
        let end = |child| if chunks[child].0 > 0 { f64::INFINITY } else { chunks[child].1 };
        let starts = left.iter().map(|task| chunks[&task.chunk].2.iter().map(end).fold(*free_at, f64::max));
        let at_once = starts.clone().enumerate().find(|&(_, start)| start == *free_at);
        let (index, start) =
            at_once.or_else(|| starts.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))).expect("one is left");
        let task = left.remove(index);
        let (tasks_left, end, _) = chunks.get_mut(&task.chunk).expect("it was entered above");
        *free_at = start + task.time.as_secs_f64();
        (*tasks_left, *end) = (*tasks_left - 1, end.max(*free_at));
    }
    free_at.into_iter().fold(0.0, f64::max)
}

fn main() -> chompbase::Result<()> {
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("arena  threads  one thread  serial  longest tasks  writing  waiting  bound");
    for name in if named.is_empty() { vec!["18x18".to_owned()] } else { named } {
        let (arena, budget) = name.split_once('/').unwrap_or((&name, ""));
        let (arena, memory) = (arena.parse()?, budget.parse::<u64>().ok().map(|mebibytes| mebibytes << 20));
        let two = measure(arena, memory, 2, None)?;
        let waiting_for_one = two.waited / (2.0 * two.wall);
        // A budget that suits 16 threads would starve 64.
        for &threads in if memory.is_some() { &[16][..] } else { &[16, 64] } {
            let Measured { wall, preparing, writing, batches, .. } = measure(arena, memory, 1, Some(threads))?;
            let in_tasks: f64 = batches.iter().flat_map(|batch| &batch.tasks).map(|task| task.time.as_secs_f64()).sum();
            let longest: f64 = batches.iter().map(|batch| makespan(batch, batch.tasks.len().clamp(1, 256))).sum();
            let shared: f64 = batches.iter().map(|batch| makespan(batch, threads)).sum();
            // A thread waits in proportion to the number of others that might hold what it wants.
            let waiting = waiting_for_one * (threads - 1) as f64;
            let serial = wall - in_tasks - preparing;
            // The table's batches cannot be faster than the thread that writes them.
            let packing =
                batches.iter().filter(|batch| batch.tasks.iter().all(|task| task.phase == Some(Phase::Output)));
            let held_back = (writing - packing.map(|batch| makespan(batch, threads)).sum::<f64>()).max(0.0);
            let bound = wall / (serial + preparing / threads as f64 + shared * (1.0 + waiting) + held_back);
            let [serial, longest, writing, waiting] =
                [serial / wall, longest / wall, writing / wall, waiting].map(|share| 100.0 * share);
            println!(
                "{name}  {threads:7}  {wall:8.1} s  {serial:5.2}%  {longest:12.2}%  {writing:6.2}%  {waiting:6.2}%  {bound:5.1}"
            );
        }
    }
    Ok(())
}
