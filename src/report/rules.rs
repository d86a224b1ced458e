//! Checking a table against the rules of the game, by trying every bite. Nothing here is the solver's.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::error::Result;
use crate::game::{Outcome, Position};
use crate::table::Table;

/// A table with up to this many positions, as 13x13 has, is checked whole by default.
const SMALL: f64 = 1.1e7;
const DEFAULT_SAMPLE: u64 = 2000;

/// Which positions to check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RulesOptions {
    /// How many. The default is all of a table of up to 11 million positions, and 2,000 of a larger one.
    pub sample: Option<u64>,
    /// Chooses the sample.
    pub seed: u64,
}

/// What was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RulesChecked {
    /// Whether that was every position.
    pub all: bool,
    /// The P-positions checked.
    pub p_positions: u64,
    /// The N-positions checked.
    pub n_positions: u64,
}

/// Fails with [`Error::Wrong`](crate::Error::Wrong) if the table contradicts the rules of the game.
///
/// `progress` is called often, from any thread, with the share that is done.
pub fn check_rules(table: &Table, options: &RulesOptions, progress: impl Fn(f64) + Sync) -> Result<RulesChecked> {
    match options.sample {
        None if table.info().arena.positions().approximate() <= SMALL => check_all(table, progress),
        sample => check_sample(table, sample.unwrap_or(DEFAULT_SAMPLE), options.seed, progress),
    }
}

/// Half are stored P-positions, and half are any position, which is nearly always N.
fn check_sample(table: &Table, size: u64, seed: u64, progress: impl Fn(f64) + Sync) -> Result<RulesChecked> {
    let (done, lost) = (AtomicU64::new(0), AtomicU64::new(0));
    let base = fastrand::Rng::with_seed(seed).u64(..);
    let check = |number: u64| -> Result<()> {
        let mut random = fastrand::Rng::with_seed(base ^ number).fork();
        let key = random.u64(..table.keys().end());
        let position = match number % 2 {
            0 => table.stored_near(key, |entries| random.usize(..entries))?,
            _ => table.keys().position(key),
        };
        // The analysis fails unless what is stored for the position follows from what its bites lead to.
        let analysis = table.analyse(&if random.bool() { position.transposed() } else { position })?;
        lost.fetch_add(u64::from(analysis.outcome == Outcome::P), Relaxed);
        progress((done.fetch_add(1, Relaxed) + 1) as f64 / size as f64);
        Ok(())
    };
    (0..size).into_par_iter().map(check).find_first(Result::is_err).unwrap_or(Ok(()))?;
    let p_positions = lost.into_inner();
    Ok(RulesChecked { all: false, p_positions, n_positions: size - p_positions })
}

/// Steps row lengths on to the next in dictionary order, in which every bite leads backwards.
fn next_shape(lengths: &mut [u32], cols: u32) -> bool {
    let Some(row) = (0..lengths.len()).rfind(|&row| lengths[row] < if row == 0 { cols } else { lengths[row - 1] })
    else {
        return false;
    };
    lengths[row] += 1;
    lengths[row + 1..].fill(0);
    true
}

/// Works out every position's plies from its bites alone, and compares.
fn check_all(table: &Table, progress: impl Fn(f64)) -> Result<RulesChecked> {
    let arena = table.info().arena.turned();
    let (rows, cols) = (arena.rows() as usize, arena.cols() as usize);
    // By row and length: how many shapes from that row down start with a shorter one.
    let mut before = vec![vec![0; cols + 2]; rows];
    for row in (0..rows).rev() {
        for length in 1..cols + 2 {
            before[row][length] = before[row][length - 1] + before.get(row + 1).map_or(1, |below| below[length]);
        }
    }
    let (mut lengths, mut all_plies) = (vec![0; rows], vec![0u16]);
    let mut checked = RulesChecked { all: true, p_positions: 0, n_positions: 0 };
    while next_shape(&mut lengths, arena.cols()) {
        let (mut fastest_win, mut longest) = (u16::MAX, 0);
        for col in 0..lengths[0] {
            let mut child = all_plies.len();
            for row in (0..rows).rev().filter(|&row| lengths[row] > col) {
                child -= before[row][lengths[row] as usize] - before[row][col as usize];
                let plies = all_plies[child];
                fastest_win = fastest_win.min(if plies % 2 == 1 { plies } else { u16::MAX });
                longest = longest.max(plies);
            }
        }
        let plies = 1 + if fastest_win < u16::MAX { fastest_win } else { longest };
        all_plies.push(plies);
        compare(table, &Position::from_sorted(lengths.clone()), plies.into())?;
        *if plies % 2 == 1 { &mut checked.p_positions } else { &mut checked.n_positions } += 1;
        if all_plies.len() % 4096 == 0 {
            progress(all_plies.len() as f64 / before[0][cols + 1] as f64);
        }
    }
    Ok(checked)
}

fn compare(table: &Table, position: &Position, plies: u32) -> Result<()> {
    let says = match table.stored(position)? {
        None if plies % 2 == 1 => "N".to_owned(),
        Some(None) if plies.is_multiple_of(2) => "P".to_owned(),
        Some(Some(stored)) if stored != plies => format!("P in {stored} plies"),
        _ => return Ok(()),
    };
    let outcome = if plies % 2 == 1 { "P" } else { "N" };
    Err(table.wrong(format!("it says that {position} is {says}, but by the rules it is {outcome} in {plies} plies")))
}
