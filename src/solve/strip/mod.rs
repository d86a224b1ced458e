//! The strip engine, which finds the outcomes of a long, thin arena line by line. `docs/strips.md` explains it.

mod checkpoint;
mod engine;
mod job;
mod layout;
mod more_rows;
mod openings;
mod pack;
mod relay;
mod run;
mod three_rows;

use std::ops::Range;

pub use engine::Strips;
pub use job::{StripJob, solved_box};

use self::pack::Solved;
use super::sys::stop::StopRequested;

/// Fails once a task must be abandoned.
type KeepGoing<'a> = dyn Fn() -> Result<(), StopRequested> + 'a;

/// What one thread needs to solve tasks.
trait Worker {
    /// Solves and packs these lengths of the last row. `carried` is the first slab from the previous task.
    fn solve<'s>(
        &mut self,
        lasts: Range<u32>,
        carried: &'s mut [u64],
        leg: relay::Leg<'s>,
        keep_going: &KeepGoing,
    ) -> Result<Solved, StopRequested>;
}
