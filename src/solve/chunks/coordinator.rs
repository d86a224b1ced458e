//! All that the sweeps do differently when there are other processes, and what they do when there are none.

use std::time::Duration;

use crate::error::Result;
use crate::solve::chunks::packed::Packed;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::checkpoint_format::Stamp;
use crate::solve::chunks::store::{Checkpoints, ChunkCache, Peers, Store};
use crate::solve::chunks::sweep::batch::Boundary;
use crate::solve::chunks::sweep::runner::{BatchRunner, SweepError};
use crate::solve::run::{Alone, Team};

/// The most of the table that one process packs at a time.
#[derive(Clone, Copy, Default)]
pub struct PackingLimits {
    pub stretches: usize,
    /// The memory that their chunks may take.
    pub bytes: u64,
}

/// Takes packed stretches of the table, in order.
pub type StretchSink<'a> = dyn FnMut(Packed) -> Result<()> + Send + 'a;

/// The steps of the sweeps in which processes work together.
pub trait Coordinator: Team {
    /// `None` if this process keeps the whole store.
    fn peers(&self) -> Option<&dyn Peers>;

    /// Starts a run from the latest checkpoint, if there is one, and gives the time that its runs took.
    fn resume(&self, store: &mut Store, checkpoints: &mut Checkpoints, threads: usize) -> Result<Option<Duration>>;

    /// Has each process solve its own among the next chunks, and says where those end.
    fn solve_round(&self, store: &mut Store, runner: &mut BatchRunner, start: Boundary)
    -> Result<Boundary, SweepError>;

    /// Makes all that is done so far survive a crash.
    fn checkpoint(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()>;

    /// Keeps whatever can be kept at once, after a stopping run has had no time to finish a checkpoint.
    fn salvage(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()>;

    fn packing_limits(&self, cache: &ChunkCache, threads: usize) -> PackingLimits;

    /// Has `pack` make this process's next stretches, and gives the leader's `sink` those of every process in turn.
    fn collect_stretches(
        &self,
        job: &Job,
        pack: &dyn Fn(&mut StretchSink) -> Result<()>,
        sink: &mut StretchSink,
    ) -> Result<()>;
}

/// The most stretches that each thread packs between two reports of progress.
const STRETCHES_PER_THREAD: usize = 256;

impl Coordinator for Alone {
    fn peers(&self) -> Option<&dyn Peers> {
        None
    }

    fn resume(&self, store: &mut Store, checkpoints: &mut Checkpoints, _threads: usize) -> Result<Option<Duration>> {
        let Some(checkpoint) = checkpoints.read_confirmed(checkpoints.work_dir)? else { return Ok(None) };
        let (elapsed, Stamp { process, processes, .. }) = (checkpoint.elapsed, checkpoint.stamp);
        if processes > 1 {
            // It lacks what the other processes keep.
            let difference = format!("is rank {process}'s part of a run on a cluster of {processes} ranks");
            return Err(checkpoints.work_dir.refusal(&difference));
        }
        let schedule = &mut store.cache.schedule;
        *schedule = schedule.continuing(&checkpoint.done_chunks(schedule.order.len()));
        checkpoints.take_up(store, checkpoint).map(|()| Some(elapsed))
    }

    /// A round is one batch.
    fn solve_round(
        &self,
        store: &mut Store,
        runner: &mut BatchRunner,
        start: Boundary,
    ) -> Result<Boundary, SweepError> {
        runner.run_alone(store, start)
    }

    fn checkpoint(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()> {
        let proposal = checkpoints.propose(store, Stamp::ALONE, elapsed)?;
        checkpoints.confirm(store, proposal)
    }

    /// The P-positions that have reached the disk are a checkpoint of sweep 1.
    fn salvage(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()> {
        let proposal = checkpoints.propose_without_saving(store, Stamp::ALONE, elapsed)?;
        proposal.map_or(Ok(()), |proposal| checkpoints.confirm(store, proposal))
    }

    fn packing_limits(&self, cache: &ChunkCache, threads: usize) -> PackingLimits {
        PackingLimits { stretches: STRETCHES_PER_THREAD * threads, bytes: cache.batch_room() }
    }

    fn collect_stretches(
        &self,
        _job: &Job,
        pack: &dyn Fn(&mut StretchSink) -> Result<()>,
        sink: &mut StretchSink,
    ) -> Result<()> {
        pack(sink)
    }
}
