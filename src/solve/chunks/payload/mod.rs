//! What the sweeps can find. Each [`Payload`] has a folder, and a line in [`of`].

mod grundy;
mod interface;
mod losses;

use interface::Payload;

use super::plan::job::{Job, JobSpec};
use crate::error::Result;
use crate::game::Arena;
use crate::solve::options::SolveOptions;
use crate::table::Kind;

/// The payload that makes a table of this kind.
pub fn of(kind: Kind) -> &'static dyn Payload {
    match kind {
        Kind::Plies => &losses::PPositions { has_plies: true },
        Kind::Outcomes => &losses::PPositions { has_plies: false },
        Kind::Grundy => &grundy::Grundy,
    }
}

/// The job of solving an arena into a table, in a process that holds `held_bytes` of memory besides.
pub fn table_job(arena: Arena, held_bytes: f64, options: &SolveOptions) -> Result<Job> {
    Job::new(JobSpec::table(arena, of(options.kind)).holding(held_bytes), options)
}
