//! Checking a table against the rules of the game, by trying every bite. It uses none of the solver's code.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::proof::{Plan, prove};
use crate::cancellation::Cancellation;
use crate::error::Result;
use crate::game::{Arena, Outcome, Position};
use crate::index::ways_round;
use crate::query::{PlainGrundy, Subpositions};
use crate::solve::SolveOptions;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::Means;
use crate::solve::plan::footprint::MEBIBYTE;
use crate::solve::sys::memory;
use crate::table::{Kind, Table};

/// A table with up to this many positions, as 13x13 has, is checked whole by default.
const MAX_CHECKED_WHOLE: f64 = 1.1e7;

/// Each position of a longer table than this has more bites to look up, so fewer are checked.
const USUAL_WIDTH: u64 = 1000;

fn default_sample(arena: Arena) -> u64 {
    (2000 * USUAL_WIDTH / u64::from(arena.turned().cols())).clamp(100, 2000)
}

/// Which positions to check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RulesOptions {
    /// How many positions to check. The default is all of a table of up to 11 million positions, and 2,000 of a larger one.
    /// Past 1,000 columns it falls in proportion, to no fewer than 100.
    pub sample: Option<u64>,
    /// The seed of the random sample.
    pub seed: u64,
    /// Whether to prove every position, however many there are. `sample` is then ignored.
    pub all: bool,
    /// A smaller box to check, in place of the table's arena.
    pub arena: Option<Arena>,
    /// With `all`, the number of threads. The default is one for each core.
    pub threads: Option<usize>,
    /// With `all`, the most resident memory for the whole process, in bytes. The default is three quarters of what is
    /// available. It leaves no room for a mapped table: see [`OpenOptions::mmap`](crate::OpenOptions::mmap).
    pub memory: Option<u64>,
}

impl RulesOptions {
    /// Sets [`sample`](Self::sample).
    #[must_use]
    pub fn with_sample(self, positions: u64) -> Self {
        Self { sample: Some(positions), ..self }
    }

    /// Sets [`seed`](Self::seed).
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`all`](Self::all).
    #[must_use]
    pub fn with_all(self, all: bool) -> Self {
        Self { all, ..self }
    }

    /// Sets [`arena`](Self::arena).
    #[must_use]
    pub fn with_arena(self, arena: Arena) -> Self {
        Self { arena: Some(arena), ..self }
    }

    /// Sets [`threads`](Self::threads).
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets [`memory`](Self::memory).
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }
}

/// What was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RulesChecked {
    /// Whether every position was checked.
    pub all: bool,
    /// The P-positions checked.
    pub p_positions: u64,
    /// The N-positions checked.
    pub n_positions: u64,
}

/// Fails with [`Error::Wrong`](crate::Error::Wrong) if the table contradicts the rules of the game.
///
/// Checking all of a table of Grundy values takes one thread, and two bytes for each position.
///
/// `progress` is called often, from any thread, with the fraction of the work that is done.
pub fn check_rules(table: &Table, options: &RulesOptions, progress: impl Fn(f64) + Sync) -> Result<RulesChecked> {
    let arena = table.box_or_arena(options.arena)?;
    let means = SolveOptions { threads: options.threads, memory: options.memory, ..SolveOptions::default() };
    let is_small = options.sample.is_none() && arena.positions().approximate() <= MAX_CHECKED_WHOLE;
    match options.sample {
        _ if table.info().kind == Kind::Grundy && (options.all || is_small) => {
            check_values(table, arena, &means, progress)
        }
        _ if options.all => {
            let p_positions = prove(table, Plan::new(table, arena, &means)?, progress)?;
            let positions = arena.positions().exact().expect("a table's positions can be numbered") as u64;
            Ok(RulesChecked { all: true, p_positions, n_positions: positions - p_positions })
        }
        _ if is_small => check_each(table, arena, progress),
        sample => check_sample(table, arena, sample.unwrap_or(default_sample(arena)), options.seed, progress),
    }
}

/// Checks a random sample. Half of it is stored P-positions, and half is any positions, which are nearly all N.
fn check_sample(
    table: &Table,
    arena: Arena,
    size: u64,
    seed: u64,
    progress: impl Fn(f64) + Sync,
) -> Result<RulesChecked> {
    let (done, p_positions) = (AtomicU64::new(0), AtomicU64::new(0));
    let base = fastrand::Rng::with_seed(seed).u64(..);
    let keys = table.keys().like_for(arena);
    let check = |number: u64| -> Result<()> {
        let mut random = fastrand::Rng::with_seed(base ^ number).fork();
        let any = keys.position(random.u64(..keys.end()));
        let position = match number % 2 {
            0 => table.stored_near(&any, arena, |entries| random.usize(..entries))?.unwrap_or(any),
            _ => any,
        };
        // The analysis fails unless what is stored for the position follows from what its bites lead to.
        let analysis = table.analyse(&if random.bool() { position.transposed() } else { position })?;
        p_positions.fetch_add(u64::from(analysis.outcome == Outcome::P), Relaxed);
        progress((done.fetch_add(1, Relaxed) + 1) as f64 / size as f64);
        Ok(())
    };
    let cancellation = Cancellation::current();
    (0..size)
        .into_par_iter()
        .map(|number| cancellation.run(|| check(number)))
        .find_first(Result::is_err)
        .unwrap_or(Ok(()))?;
    let p_positions = p_positions.into_inner();
    Ok(RulesChecked { all: false, p_positions, n_positions: size - p_positions })
}

/// Works out every position's plies from its bites alone, and looks each one up in the table.
fn check_each(table: &Table, arena: Arena, progress: impl Fn(f64)) -> Result<RulesChecked> {
    let (arena, mut checked) = (arena.turned(), RulesChecked { all: true, p_positions: 0, n_positions: 0 });
    let all = arena.positions().approximate();
    Subpositions::solve(&arena.full_bar(), |rows, plies| {
        *if plies % 2 == 1 { &mut checked.p_positions } else { &mut checked.n_positions } += 1;
        let done = checked.p_positions + checked.n_positions;
        if done % 4096 == 0 {
            progress(done as f64 / all);
        }
        compare(table, &Position::from_sorted(rows.to_vec()), plies)
    })?;
    Ok(checked)
}

/// Works out every position's Grundy value from its bites alone, and compares each that the table stores.
fn check_values(table: &Table, arena: Arena, means: &SolveOptions, progress: impl Fn(f64)) -> Result<RulesChecked> {
    const SOLVING_SHARE: f64 = 0.95;
    let (arena, positions) = (arena.turned(), arena.positions().approximate());
    let needed = 2.0 * positions + (table.buffer_bytes() + memory::code_bytes()) as f64 + 8e6;
    let remark = "checking every Grundy value takes two bytes for each, and a smaller box takes less";
    Means::of(means, &Allotment::WHOLE_MACHINE).check((needed / MEBIBYTE).ceil() * MEBIBYTE, 1, arena, remark)?;
    let plain = PlainGrundy::solve(&arena.full_bar(), |done| {
        progress(done * SOLVING_SHARE);
        Cancellation::check()
    })?;
    let mut p_positions = 0;
    let compare = |rows: &[u32], _, stored| match plain.value(rows) {
        value if value == stored => {
            p_positions += if value == 0 { ways_round(rows, arena) } else { 0 };
            Ok(())
        }
        value => {
            let position = Position::from_sorted(rows.to_vec());
            Err(table.wrong(format!("it gives {position} the Grundy value {stored}, but by the rules that is {value}")))
        }
    };
    table.each_value(arena, |done| progress(SOLVING_SHARE + done * (1.0 - SOLVING_SHARE)), compare)?;
    Ok(RulesChecked { all: true, p_positions, n_positions: positions as u64 - p_positions })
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
