//! Commands on long, thin positions, each against a job that it should cost about as much as.
//!
//!     cargo bench --bench costs

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const PAIRS: usize = 3;

/// The seconds that `chomp` takes with these arguments.
fn time(dir: &Path, args: &str) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chomp"));
    command.current_dir(dir).args(args.split(' ')).env_remove("CHOMP_TABLES");
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.is_ok_and(|status| status.success()), "chomp {args:.60} failed");
    started.elapsed().as_secs_f64()
}

/// The bites of best play from a bar whose table is in `dir`, as arguments of `chomp replay`.
fn best_play(dir: &Path, bar: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chomp"));
    let output = command.current_dir(dir).args(["probe", bar, "--line", "--json", "-t", "."]).output();
    let answer: serde_json::Value = serde_json::from_slice(&output.expect("chomp runs").stdout).expect("it answers");
    let bites = answer["line"].as_array().expect("the answer has a line").iter();
    bites.map(|bite| format!("{},{}", bite["row"], bite["col"])).collect::<Vec<_>>().join(" ")
}

/// Prints the median of several alternating runs.
fn compare(dir: &Path, args: &str, reference: &str) {
    let mut pairs: Vec<(f64, f64)> = (0..PAIRS).map(|_| (time(dir, args), time(dir, reference))).collect();
    pairs.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    let (own, other) = pairs[PAIRS / 2];
    println!("{args:.48}: {own:.2} s, {:.1} times `{reference}`", own / other);
}

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let dir = scratch.path();
    for bar in ["3x900", "900x3"] {
        let solve = format!("solve {bar} --force");
        time(dir, &solve);
        let bites = best_play(dir, bar);
        for table in [String::new(), format!(" -t {bar}.chomp")] {
            compare(dir, &format!("probe {bar}{table} --line"), &solve);
            compare(dir, &format!("replay {bar}{table} {bites}"), &solve);
        }
    }
    compare(dir, "openings 3x900.chomp", "solve 3x900 --force");
    compare(dir, "export 300x3 --only p", "export 3x300 --only p");
    compare(dir, "probe 1^100000 --moves", "probe 1^10000 --moves");
    time(dir, "solve 3x1000");
    compare(dir, "verify 3x1000.chomp --rules --sample 200", "verify 3x1000.chomp");
    Ok(())
}
