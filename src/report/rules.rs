//! Checking a table against the rules of the game. It uses none of the solver's code.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::proof::{Plan, prove};
use crate::cancellation::Cancellation;
use crate::error::Result;
use crate::game::{Arena, Outcome, Position};
use crate::index::ways_round;
use crate::query::PlainGrundy;
use crate::solve::SolveOptions;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::{Means, threads_asked};
use crate::solve::plan::footprint::MEBIBYTE;
use crate::solve::sys::{memory, threads};
use crate::table::{Kind, Table};

/// A table with up to this many positions, as 13x13 has, is checked whole by default.
const MAX_CHECKED_WHOLE: f64 = 1.1e7;

/// Checking Grundy values tries every bite, so by default a whole table is checked only up to this many positions
/// times cells. That admits 13x13, and keeps out long rows.
const MAX_GRUNDY_BITES: f64 = 2e9;

/// The default sample shrinks past this width, since each position has more bites to look up.
const USUAL_WIDTH: u64 = 1000;

/// Whether every position is checked by default.
fn is_small(arena: Arena, kind: Kind) -> bool {
    let (positions, cells) = (arena.positions().approximate(), f64::from(arena.rows()) * f64::from(arena.cols()));
    positions <= MAX_CHECKED_WHOLE && (kind != Kind::Grundy || positions * cells <= MAX_GRUNDY_BITES)
}

fn default_sample(arena: Arena) -> u64 {
    (2000 * USUAL_WIDTH / u64::from(arena.turned().cols())).clamp(100, 2000)
}

/// Which positions to check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RulesOptions {
    /// How many positions to check. The default is all of a table of up to 11 million positions, and 2,000 of a larger one.
    /// Past 1,000 columns that falls in proportion, to no fewer than 100. Grundy values of long rows are sampled sooner.
    pub sample: Option<u64>,
    /// The seed of the random sample.
    pub seed: u64,
    /// Whether to prove every position, however many there are. `sample` is then ignored.
    pub all: bool,
    /// A smaller box to check, in place of the table's arena.
    pub arena: Option<Arena>,
    /// The number of threads. The default is one for each core.
    pub threads: Option<usize>,
    /// When every position is checked, the most resident memory for the whole process, in bytes. The default is three
    /// quarters of what is available. It leaves no room for a mapped table: see [`OpenOptions::with_mmap`](crate::OpenOptions::with_mmap).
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
    let resources = SolveOptions { threads: options.threads, memory: options.memory, ..SolveOptions::default() };
    let kind = table.info().kind;
    if !options.all && (options.sample.is_some() || !is_small(arena, kind)) {
        let (size, cancellation) = (options.sample.unwrap_or(default_sample(arena)), Cancellation::current());
        // Rayon's global pool would hang in a child that the caller forks later.
        let pool = threads::pool(threads_asked(&resources)?.unwrap_or_else(threads::cores))?;
        pool.install(|| check_sample(table, arena, size, options.seed, &cancellation, &progress))
    } else if kind == Kind::Grundy {
        check_values(table, arena, &resources, progress)
    } else {
        let p_positions = prove(table, Plan::new(table, arena, &resources)?, progress)?;
        let positions = arena.positions().exact().expect("a table's positions can be numbered") as u64;
        Ok(RulesChecked { all: true, p_positions, n_positions: positions - p_positions })
    }
}

/// Checks a random sample. Half of it is stored P-positions, and half is any positions, which are nearly all N.
fn check_sample(
    table: &Table,
    arena: Arena,
    size: u64,
    seed: u64,
    cancellation: &Cancellation,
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
    (0..size)
        .into_par_iter()
        .map(|number| cancellation.run(|| check(number)))
        .find_first(Result::is_err)
        .unwrap_or(Ok(()))?;
    let p_positions = p_positions.into_inner();
    Ok(RulesChecked { all: false, p_positions, n_positions: size - p_positions })
}

/// Works out every position's Grundy value from its bites alone, and compares each that the table stores.
fn check_values(table: &Table, arena: Arena, resources: &SolveOptions, progress: impl Fn(f64)) -> Result<RulesChecked> {
    const SOLVING_SHARE: f64 = 0.95;
    let (arena, positions) = (arena.turned(), arena.positions().approximate());
    let needed = 2.0 * positions + (table.buffer_bytes() + memory::code_bytes()) as f64 + 8e6;
    let remark = "checking every Grundy value takes two bytes for each, and a smaller box takes less";
    Means::of(resources, &Allotment::WHOLE_MACHINE).check((needed / MEBIBYTE).ceil() * MEBIBYTE, 1, arena, remark)?;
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
