//! The widest arenas that a machine can solve in a given time.

use std::ops::RangeInclusive;

use super::estimate::{Estimate, estimate_alone};
use super::strip::StripPlan;
use super::timer::{Timer, is_thin};
use crate::error::{Error, Result};
use crate::game::{Arena, MAX_SIDE};
use crate::solve::options::SolveOptions;
use crate::solve::strip::StripJob;
use crate::solve::sys::threads;

/// A run in memory on this machine's cores takes between these multiples of its estimate.
const USUAL_SPREAD: RangeInclusive<f64> = 0.6..=1.5;

/// The upper end is this many times as high for a run that reads its store, and for a thin arena with plies.
const OUT_OF_CORE_SPREAD: f64 = 1.3;
const THIN_SPREAD: f64 = 1.6;

/// It also grows as this power of the factor by which the threads outnumber the cores that could be timed.
const UNTIMED_CORES_SPREAD: f64 = 0.2;

/// The time that any run takes to start, and to sync its table.
const LEAST_SECONDS: f64 = 0.05;

/// What a run may take, besides the threads and the memory of its options.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub seconds: f64,
    pub disk_bytes: f64,
}

/// What an arena has too little of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Disk,
    /// No table can number so many positions or cells.
    Index,
}

pub struct Fitting {
    pub arena: Arena,
    pub estimate: Estimate,
    pub seconds: RangeInclusive<f64>,
    /// What keeps one more column from fitting.
    pub limit: Limit,
}

struct Planner {
    allowance: Allowance,
    options: SolveOptions,
    timer: Timer,
}

/// For each number of rows, the widest arena that fits, unless another in the list contains it. If the rows have no
/// end, the list ends with the largest square.
pub fn widest_arenas(
    (first_rows, last_rows): (u32, Option<u32>),
    allowance: Allowance,
    options: &SolveOptions,
) -> Result<Vec<Fitting>> {
    let options = SolveOptions { plans_core_per_thread: true, ..options.clone() };
    let mut planner = Planner { allowance, timer: Timer::for_many(&options), options };
    let mut list: Vec<Fitting> = Vec::new();
    for rows in first_rows..=last_rows.unwrap_or(MAX_SIDE) {
        let Some(fitting) = planner.widest(rows)? else { break };
        let arena = fitting.arena;
        if last_rows.is_none() && rows > arena.cols().max(first_rows) {
            break;
        } else if !list.iter().any(|listed| listed.arena.holds(arena.rows(), arena.cols())) {
            list.retain(|listed| !arena.holds(listed.arena.rows(), listed.arena.cols()));
            list.push(fitting);
        }
    }
    Ok(list)
}

impl Planner {
    /// The arena with its estimate, or else what it lacks.
    fn try_arena(&mut self, rows: u32, cols: u32) -> Result<Result<Fitting, Limit>> {
        let arena = Arena::new(rows, cols)?;
        if !arena.has_64_bit_ranks() {
            return Ok(Err(Limit::Index));
        }
        let estimate = estimate_alone(arena, None, &self.options, &mut self.timer)?;
        let seconds = self.time_range(arena, &estimate);
        Ok(match estimate.refusal {
            Some(Error::TooLarge { .. }) => Err(Limit::Index),
            Some(_) => Err(Limit::Memory),
            None if *seconds.end() > self.allowance.seconds => Err(self.why_too_slow(arena)?),
            None if estimate.disk_bytes > self.allowance.disk_bytes => Err(Limit::Disk),
            None => Ok(Fitting { arena, estimate, seconds, limit: Limit::Index }),
        })
    }

    /// A strip is slow for lack of memory if that has left it to the sweeps.
    fn why_too_slow(&self, arena: Arena) -> Result<Limit> {
        let is_swept_strip = self.options.planned_nodes.is_none()
            && StripJob::is_preferred(arena, &self.options)
            && StripPlan::new(arena, &self.options, 0.0)?.threads.is_err();
        Ok(if is_swept_strip { Limit::Memory } else { Limit::Time })
    }

    fn time_range(&self, arena: Arena, estimate: &Estimate) -> RangeInclusive<f64> {
        let out_of_core = if estimate.bytes_read > 0.0 { OUT_OF_CORE_SPREAD } else { 1.0 };
        let thin = if is_thin(arena, self.options.kind) { THIN_SPREAD } else { 1.0 };
        let threads = estimate.threads * self.options.planned_nodes.unwrap_or(1);
        let untimed = (threads as f64 / threads::cores() as f64).max(1.0);
        let most = USUAL_SPREAD.end() * out_of_core * thin * untimed.powf(UNTIMED_CORES_SPREAD);
        estimate.seconds * USUAL_SPREAD.start()..=estimate.seconds * most + LEAST_SECONDS
    }

    fn widest(&mut self, rows: u32) -> Result<Option<Fitting>> {
        // Starting from the square spares the timing of narrower arenas, which are transposes of thinner ones.
        let (mut best, mut fits, mut too_wide, mut limit) = (None, 0, MAX_SIDE + 1, Limit::Index);
        let mut cols = rows;
        while fits + 1 < too_wide {
            match self.try_arena(rows, cols)? {
                Ok(fitting) => (best, fits) = (Some(fitting), cols),
                Err(lacking) => (too_wide, limit) = (cols, lacking),
            }
            cols = (fits + too_wide).div_euclid(2).min(2 * cols);
        }
        // A square is swept without its last row, so it costs the same as that.
        if fits == rows + 1
            && let Ok(square) = self.try_arena(fits, fits)?
        {
            best = Some(square);
        }
        Ok(best.map(|best| Fitting { limit, ..best }))
    }
}
