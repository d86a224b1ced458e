//! When a run makes its checkpoints.

use std::time::{Duration, Instant};

use crate::solve::options::SolveOptions;

/// By default, the wait after a checkpoint is this many times its cost, within the two bounds that follow.
const WAIT_PER_COST: u32 = 30;
const SHORTEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(480);

/// How long a run that is asked to stop in a hurry spends on saving what it has done.
pub const TIME_TO_SAVE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct CheckpointPace {
    /// The time between checkpoints that the user asked for.
    every: Option<Duration>,
    next: Instant,
}

impl CheckpointPace {
    /// A run that is not expected to need the disk gets the longest wait, and so nearly always needs none.
    pub fn new(options: &SolveOptions, needs_disk: bool) -> Self {
        let mut pace = Self { every: options.checkpoint_every, next: Instant::now() };
        pace.plan_next(if needs_disk { Duration::ZERO } else { LONGEST_WAIT });
        pace
    }

    pub fn is_after_every_layer(&self) -> bool {
        self.every == Some(Duration::ZERO)
    }

    pub fn is_due(&self, ends_layer: bool) -> bool {
        self.is_after_every_layer() && ends_layer || Instant::now() >= self.next
    }

    pub fn plan_next(&mut self, last_cost: Duration) {
        let usual = (last_cost * WAIT_PER_COST).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        // In blocks, the end of a layer can be long in coming.
        let asked = self.every.filter(|every| !every.is_zero());
        // Adding a longer wait than this to the clock could overflow.
        self.next = Instant::now() + asked.unwrap_or(usual).min(Duration::from_secs(u32::MAX.into()));
    }
}
