//! What the sweeps need from a payload.

use crate::error::Result;
use crate::solve::chunks::packed::Packers;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::{ChunkCache, Findings};
use crate::solve::chunks::sweeper::Sweeper;

/// What a run finds in each chunk, with all that depends on that.
///
/// The planner sees only its [`Sizes`](crate::solve::chunks::plan::job::Sizes), and the store only its [`Findings`].
pub trait Payload: Findings {
    /// Takes a run from wherever it is to the end of its sweeps.
    fn sweep(&self, sweeper: &mut Sweeper) -> Result<()>;

    /// The least units in a stretch of the table. The table's bytes depend on it.
    fn units_per_stretch(&self) -> usize;

    /// The number of entries for which the table's [writer](crate::table::Writer::new) is to size its root.
    fn entries_for_root(&self, job: &Job, cache: &ChunkCache) -> u64;

    fn packers<'a>(&self, job: &'a Job) -> Packers<'a>;
}
