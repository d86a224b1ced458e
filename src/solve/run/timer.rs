//! This machine's speed, from solving small arenas.

use std::collections::HashMap;
use std::time::Instant;

use super::ending::Discard;
use super::solve::sweep_in_memory;
use super::strip::lines;
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::solve::options::SolveOptions;
use crate::solve::plan::domain::Domain;
use crate::solve::plan::job::JobSpec;
use crate::solve::strip::{self, StripJob};
use crate::table::Kind;

/// The most positions in a sample for the sweeps, and the most lines in one for the strip engine.
const SAMPLE_POSITIONS: f64 = 4e8;
const SAMPLE_LINES: f64 = 6e7;

/// The most columns in a sample for the sweeps.
const SAMPLE_COLS: u32 = 8000;

/// Samples that stand for many arenas have this share of the usual size, since several are needed.
const SHARED_SAMPLE_SHARE: f64 = 0.25;

/// Taken as the time for a position where there is no memory to time even a tiny arena. The run is then refused too.
const USUAL_SECONDS_PER_POSITION: f64 = 2e-9;

/// In a thin arena with plies, a position's cost grows as this power of the width. It is a fit from 2x16000 to 4x600.
const THIN_GROWTH: f64 = 0.4;

pub fn swept_positions(arena: Arena, kind: Kind) -> f64 {
    Domain::for_kind(arena, kind).swept.positions().approximate()
}

/// Whether a position costs more the wider the arena is.
pub fn is_thin(arena: Arena, kind: Kind) -> bool {
    kind != Kind::Outcomes && arena.turned().rows() <= 5
}

/// The work of solving a strip, in units that take about the same time at any width.
fn strip_work(arena: Arena) -> f64 {
    let wide = arena.turned();
    // A line costs a little for each word that it passes, except in three rows, where full words are skipped.
    let words = if wide.rows() > 3 { f64::from(wide.cols()) / f64::from(wide.rows()) / 64.0 } else { 0.0 };
    lines(arena) * (1.0 + words / 25.0)
}

/// Times solves on one thread, and keeps what it has found.
pub struct Timer {
    options: SolveOptions,
    /// Whether one sample stands for all the arenas of about its height.
    shares_samples: bool,
    sweeps: HashMap<Arena, f64>,
    strips: HashMap<Arena, f64>,
}

impl Timer {
    /// A timer for one arena, whose sample has nearly its shape.
    pub fn for_one(options: &SolveOptions) -> Self {
        let SolveOptions { kind, kernel, .. } = *options;
        let options = SolveOptions { kind, kernel, threads: Some(1), ..SolveOptions::default() };
        Self { options, shares_samples: false, sweeps: HashMap::new(), strips: HashMap::new() }
    }

    /// A timer for any number of arenas, which takes a few seconds in all.
    #[cfg(feature = "commands")]
    pub fn for_many(options: &SolveOptions) -> Self {
        Self { shares_samples: true, ..Self::for_one(options) }
    }

    fn sample_share(&self) -> f64 {
        if self.shares_samples { SHARED_SAMPLE_SHARE } else { 1.0 }
    }

    /// The rows and the columns from which an arena's sample for the sweeps is shrunk.
    fn sample_shape(&self, wide: Arena) -> (u32, u32) {
        match wide.rows() {
            rows if !self.shares_samples => (rows.min(64), wide.cols().min(SAMPLE_COLS)),
            rows @ ..=5 => (rows, SAMPLE_COLS),
            6..=7 => (6, SAMPLE_COLS),
            8..=13 => (9, 36),
            _ => (20, 20),
        }
    }

    /// The time that the sweeps take for each position that they cover.
    pub fn seconds_per_position(&mut self, arena: Arena) -> Result<f64> {
        let ((mut rows, mut cols), kind) = (self.sample_shape(arena.turned()), self.options.kind);
        let cost = |arena| JobSpec::table(arena, kind).cost_per_position();
        let work = |arena| swept_positions(arena, kind) * cost(arena);
        // Under a tight limit on memory, only a smaller sample fits.
        for most_positions in [1.0, 0.1, 0.01].map(|share| share * SAMPLE_POSITIONS * self.sample_share()) {
            while work(Arena::new(rows, cols)?) > most_positions {
                if cols > 2 * rows { cols = cols * 9 / 10 } else { (rows, cols) = (rows - 1, cols - 1) }
            }
            let sample = Arena::new(rows, cols)?;
            let seconds = match timed(&mut self.sweeps, sample, || sweep_in_memory(sample, &self.options).map(drop)) {
                Err(Error::DoesNotFit { .. }) => continue,
                seconds => seconds?,
            };
            let widening = (f64::from(arena.turned().cols()) / f64::from(cols)).max(1.0);
            let growth = if kind == Kind::Plies && is_thin(arena, kind) { widening.powf(THIN_GROWTH) } else { 1.0 };
            return Ok(seconds * growth * cost(arena) / work(sample));
        }
        Ok(USUAL_SECONDS_PER_POSITION)
    }

    /// The time that the strip engine takes for an arena.
    pub fn strip_seconds(&mut self, arena: Arena) -> Result<f64> {
        let wide = arena.turned();
        let mut sample = if self.shares_samples { Arena::new(wide.rows(), SAMPLE_COLS)? } else { wide };
        while lines(sample) > SAMPLE_LINES * self.sample_share() {
            sample = Arena::new(sample.rows(), sample.cols() * 19 / 20)?;
        }
        let job = StripJob::new(sample, &self.options)?;
        let solve = || strip::solve(&job, 1, &self.options, None, &mut Discard).map(drop);
        Ok(timed(&mut self.strips, sample, solve)? * strip_work(arena) / strip_work(sample))
    }
}

/// The seconds that solving a sample takes. It is solved only if they are not known.
fn timed(known: &mut HashMap<Arena, f64>, sample: Arena, solve: impl FnOnce() -> Result<()>) -> Result<f64> {
    if let Some(&seconds) = known.get(&sample) {
        return Ok(seconds);
    }
    let started = Instant::now();
    solve()?;
    Ok(*known.entry(sample).or_insert(started.elapsed().as_secs_f64()))
}
