//! The coordinator of a run that has one process, and so nobody to wait for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::interface::{Coordinator, PackingLimits, StretchSink, Usage};
use crate::error::{Error, Result};
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::job::Job;
use crate::solve::store::checkpoint_format::Stamp;
use crate::solve::store::{Checkpoints, ChunkCache, Identity, Peers, Store, WorkDir};
use crate::solve::sweep::batch::Boundary;
use crate::solve::sweep::runner::{BatchRunner, SweepError};
use crate::solve::sys::disk::Disk;

/// The most stretches that each thread packs between two reports of progress.
const STRETCHES_PER_THREAD: usize = 256;

pub struct Local;

impl Coordinator for Local {
    fn process(&self) -> usize {
        0
    }

    fn processes(&self) -> usize {
        1
    }

    fn allotment(&self) -> Allotment {
        Allotment::WHOLE_MACHINE
    }

    fn run_together(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        work()
    }

    fn any(&self, is_so: bool) -> Result<bool> {
        Ok(is_so)
    }

    fn least(&self, number: u64) -> Result<u64> {
        Ok(number)
    }

    fn peers(&self) -> Option<&dyn Peers> {
        None
    }

    fn any_refusal(&self, own: Option<Error>) -> Result<Option<Error>> {
        Ok(own)
    }

    fn check_same(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    fn own_dir(&self, work_dir: &Path) -> PathBuf {
        work_dir.into()
    }

    fn claim_own_dir(&self, disk: &Disk, work_dir: &Path, identity: Identity) -> Result<WorkDir> {
        WorkDir::claim(disk, work_dir, identity)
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

    fn finish(&self, mut work_dir: WorkDir, own: Usage) -> Result<Vec<Usage>> {
        work_dir.delete_on_drop();
        Ok(vec![own])
    }
}
