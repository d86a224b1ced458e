//! What a run will take, and this machine's speed, from solving small arenas.

use std::collections::HashMap;
use std::time::Instant;

use crate::error::{Error, Result};
use crate::game::{Arena, Count};
use crate::solve::events::Progress;
use crate::solve::options::SolveOptions;

/// What a run is expected to take. Sizes are in bytes.
#[derive(Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Estimate {
    /// The arena's positions.
    pub positions: Count,
    /// The size of the table.
    pub table_bytes: f64,
    /// The most disk that the table and the working store take together.
    pub disk_bytes: f64,
    /// The bytes that will be read from the working store.
    pub bytes_read: f64,
    /// The bytes that will be written, the table included. Checkpoints add to this.
    pub bytes_written: f64,
    /// The bytes that a process of a cluster will send and receive, besides the table's.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub bytes_exchanged: f64,
    /// The peak memory, under the budget.
    pub memory_bytes: f64,
    /// The least budget that would do, if the arena can be indexed.
    pub least_memory_bytes: Option<f64>,
    /// The threads that would be used.
    pub threads: usize,
    /// The time on this machine.
    pub seconds: f64,
    /// The time on a machine with a core like these for each thread, which is what a plan gives.
    pub seconds_with_a_core_each: f64,
    /// How far a checkpoint in the work directory goes. The time and the traffic are then those of the rest.
    pub checkpoint: Option<Progress>,
    /// Why the run would be refused, if it would.
    #[cfg_attr(feature = "serde", serde(serialize_with = "as_message"))]
    pub refusal: Option<Error>,
}

#[cfg(feature = "serde")]
fn as_message<S: serde::Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&error.as_ref().map(Error::to_string), serializer)
}

impl Estimate {
    /// Leaves out the work that a checkpoint has saved.
    pub(crate) fn after(self, checkpoint: Option<Progress>) -> Self {
        let left = 1.0 - checkpoint.map_or(0.0, |saved| saved.done);
        Self {
            bytes_read: self.bytes_read * left,
            bytes_written: self.table_bytes + (self.bytes_written - self.table_bytes) * left,
            bytes_exchanged: self.bytes_exchanged * left,
            seconds: self.seconds * left,
            seconds_with_a_core_each: self.seconds_with_a_core_each * left,
            checkpoint,
            ..self
        }
    }
}

/// Times solves on one thread, and keeps what it has found. One sample stands for all arenas of about its height.
pub struct Timer {
    options: SolveOptions,
    /// By engine and sample.
    seconds: HashMap<(&'static str, Arena), f64>,
}

impl Timer {
    pub fn new(options: &SolveOptions) -> Self {
        let options = SolveOptions::default()
            .with_kind(options.kind)
            .with_kernel(options.kernel)
            .with_threads(1)
            .with_cancellation(&options.cancellation);
        Self { options, seconds: HashMap::new() }
    }

    /// The seconds that the named engine takes for a sample. `solve` is called only if they are not known.
    pub fn time(
        &mut self,
        engine: &'static str,
        sample: Arena,
        solve: impl FnOnce(&SolveOptions) -> Result<()>,
    ) -> Result<f64> {
        if let Some(&seconds) = self.seconds.get(&(engine, sample)) {
            return Ok(seconds);
        }
        let started = Instant::now();
        solve(&self.options)?;
        Ok(*self.seconds.entry((engine, sample)).or_insert(started.elapsed().as_secs_f64()))
    }
}
