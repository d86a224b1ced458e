//! Outcomes a second from `chomp probe --outcome-only -` on 16x16, with start-up, parsing and printing.
//!
//!     cargo bench --bench batch

mod common;

use std::fmt::Write;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use chompbase::SolveOptions;
use common::random_position;

const LINES: usize = 3_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let (table, input) = (dir.path().join("16x16.chomp"), dir.path().join("positions.txt"));
    chompbase::solve("16x16".parse()?, &table, &SolveOptions::default())?;
    let (mut random, mut lines) = (fastrand::Rng::with_seed(1), String::new());
    (0..LINES).try_for_each(|_| writeln!(lines, "{}", random_position(&mut random)))?;
    std::fs::write(&input, lines)?;
    for (name, flags) in [("text", &[][..]), ("JSON", &["--json"])].repeat(3) {
        let mut probe = Command::new(env!("CARGO_BIN_EXE_chomp"));
        probe.args(["probe", "--outcome-only", "-", "-t"]).arg(&table).args(flags);
        let started = Instant::now();
        assert!(probe.stdin(File::open(&input)?).stdout(Stdio::null()).status()?.success());
        println!("{name}: {:.2} million outcomes a second", LINES as f64 / started.elapsed().as_secs_f64() / 1e6);
    }
    Ok(())
}
