//! Outcomes a second from `chomp probe --outcome-only -` on 16x16, with start-up, parsing and printing.
//!
//!     cargo bench --bench batch

use std::fmt::Write;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Instant;

use chompbase::{Position, SolveOptions};

const LINES: usize = 3_000_000;

/// Every position is equally likely: its outline is 16 steps left and 16 down, in any order.
fn random_position(random: &mut fastrand::Rng) -> Position {
    let mut is_down: [bool; 32] = std::array::from_fn(|step| step < 16);
    random.shuffle(&mut is_down);
    let downs = (0..).zip(is_down).filter(|&(_, down)| down).zip(0..);
    Position::new(downs.map(|((step, _), row)| 16 - (step - row)).collect::<Vec<u32>>())
        .expect("an outline never widens")
}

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
