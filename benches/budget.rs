//! A solve under a memory budget against one without, with the system's file cache out of the way.
//!
//!     cargo bench --bench budget -- 19x19 64 [outcomes]
//!
//! The second argument is the budget in MiB. Linux only: `/proc/self/io` shows that the disk was read.
//! The store goes under `target`, since a temporary directory may not be on a disk.

use chompbase::{Arena, Kind, SolveOptions};

fn from_storage(name: &str) -> f64 {
    let io = std::fs::read_to_string("/proc/self/io").expect("this is Linux");
    io.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).expect("the kernel counts I/O")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with('-'));
    let arena: Arena = args.next().as_deref().unwrap_or("17x17").parse()?;
    let budget = args.next().as_deref().unwrap_or("32").parse::<u64>()? << 20;
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;

    // First, because the peak is the process's.
    let mut unbounded = SolveOptions::default();
    if args.next().is_some_and(|kind| kind == "outcomes") {
        unbounded = unbounded.with_kind(Kind::Outcomes);
    }
    let mut options = unbounded.clone();
    options = options.with_memory(budget).with_drop_page_cache(true);
    let tight = chompbase::solve(arena, dir.path().join("tight"), &options)?;
    let (read, written) = (from_storage("read_bytes:"), from_storage("write_bytes:"));
    let roomy = chompbase::solve(arena, dir.path().join("roomy"), &unbounded)?;
    assert!(std::fs::read(dir.path().join("tight"))? == std::fs::read(dir.path().join("roomy"))?);

    let [tight_time, roomy_time] = [&tight, &roomy].map(|summary| summary.elapsed.as_secs_f64());
    let [tight_peak, roomy_peak] =
        [&tight, &roomy].map(|summary| summary.peak_memory.unwrap_or(0) as f64 / 1_048_576.0);
    println!("{arena} unbounded: {roomy_time:.1} s, {roomy_peak:.1} MiB");
    println!(
        "{arena} in {} MiB: {tight_time:.1} s ({:.2} times), {tight_peak:.1} MiB",
        budget >> 20,
        tight_time / roomy_time
    );
    let each = (read + written) / arena.positions().approximate();
    println!("the disk read {:.2} GB, and wrote {:.2} GB: {each:.3} bytes a position", read / 1e9, written / 1e9);
    println!("the peak disk was {:.2} times the table", tight.peak_disk as f64 / tight.info.bytes as f64);
    let estimate = chompbase::estimate(arena, dir.path().join("estimated"), &options)?;
    let traffic = (estimate.bytes_read + estimate.bytes_written) / (read + written);
    println!("a dry run gives {:.2} times the time, and {traffic:.2} times the traffic", estimate.seconds / tight_time);
    Ok(())
}
