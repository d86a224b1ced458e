//! The coordinator of one process of a cluster.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::assign::Pace;
use super::collective::Collective;
use super::network::Network;
use super::parcel;
use super::resume::resume;
use super::rounds::{RoundLimits, Rounds};
use crate::error::{Error, Result};
use crate::solve::coordinator::{Coordinator, PackingLimits, StretchSink, Traffic, Usage};
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::job::Job;
use crate::solve::store::checkpoint_format::Stamp;
use crate::solve::store::{Checkpoints, ChunkCache, Store, WorkDir};
use crate::solve::sweep::batch::Boundary;
use crate::solve::sweep::runner::{BatchRunner, SweepError};
use crate::solve::sys::disk::Disk;
use crate::solve::sys::threads;
use crate::table::{Kind, Totals};

/// The memory for MPI's own buffers.
const MPI_BYTES: f64 = 12e6;

/// The share of the memory for chunks that a round's messages take.
const MESSAGE_SHARE: f64 = 0.06;

/// How many stretches of the table each thread packs before they are sent to the leader.
const STRETCHES_PER_PARCEL: usize = 16;

pub struct Cluster {
    collective: Collective,
    allotment: Allotment,
    state: Mutex<State>,
}

/// What the processes have agreed on or learnt since the run resumed.
struct State {
    limits: RoundLimits,
    pace: Pace,
    /// The stamp of this process's last checkpoint.
    stamp: Stamp,
}

impl Cluster {
    pub fn new(network: Box<dyn Network>) -> Result<Self> {
        let collective = Collective::new(network)?;
        let (own, core_lists) = (collective.process(), collective.all_text(&threads::core_list())?);
        let neighbours = (0..collective.processes()).filter(|&other| collective.host(other) == collective.host(own));
        let allotment = Allotment {
            processes_on_cores: neighbours.clone().filter(|&other| core_lists[other] == core_lists[own]).count(),
            processes_on_machine: neighbours.count(),
            message_bytes: MPI_BYTES,
            message_share: MESSAGE_SHARE,
            buffered_stretches: STRETCHES_PER_PARCEL,
            always_needs_disk: true,
            goes_by_layers: true,
        };
        let state =
            State { limits: RoundLimits::default(), pace: Pace::even(collective.processes()), stamp: Stamp::ALONE };
        Ok(Self { collective, allotment, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panicked")
    }

    fn all_usage(&self, own: Usage) -> Result<Vec<Usage>> {
        let Traffic { bytes, waiting, exchanging } = self.collective.traffic();
        let all = self.collective.all_numbers([
            own.threads as u64,
            own.peak_memory.unwrap_or(0),
            own.peak_disk,
            own.bytes_read,
            own.bytes_written,
            bytes,
            waiting.as_micros() as u64,
            exchanging.as_micros() as u64,
        ])?;
        let usage = |(process, numbers): (usize, [u64; 8])| {
            let [threads, memory, peak_disk, bytes_read, bytes_written, bytes, waiting, exchanging] = numbers;
            let [waiting, exchanging] = [waiting, exchanging].map(Duration::from_micros);
            Usage {
                host: self.collective.host(process).to_owned(),
                threads: threads as usize,
                peak_memory: (memory > 0).then_some(memory),
                peak_disk,
                bytes_read,
                bytes_written,
                traffic: Traffic { bytes, waiting, exchanging },
            }
        };
        Ok(all.into_iter().enumerate().map(usage).collect())
    }
}

impl Coordinator for Cluster {
    fn process(&self) -> usize {
        self.collective.process()
    }

    fn processes(&self) -> usize {
        self.collective.processes()
    }

    fn allotment(&self) -> Allotment {
        self.allotment
    }

    fn run_together(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.collective.together(work)
    }

    fn any(&self, is_so: bool) -> Result<bool> {
        self.collective.any(is_so)
    }

    fn any_refusal(&self, own: Option<Error>) -> Result<Option<Error>> {
        let refusals = self.collective.all_text(&own.as_ref().map(ToString::to_string).unwrap_or_default())?;
        let first = refusals.into_iter().enumerate().find(|(_, refusal)| !refusal.is_empty());
        Ok(own.or(first.map(|(process, refusal)| self.collective.blame(process, refusal))))
    }

    fn check_same(&self, job: &Job) -> Result<()> {
        let flag = match job.kind() {
            Kind::Plies => "",
            Kind::Outcomes => " --no-plies",
            Kind::Grundy => " --grundy",
        };
        let byte_order = if cfg!(target_endian = "big") { ", big-endian" } else { "" };
        let (arena, cut, version) = (job.arena(), job.staircase.chunk_limit(), env!("CARGO_PKG_VERSION"));
        let all =
            self.collective.all_text(&format!("`solve {arena}{flag} --cut {cut}` with chomp {version}{byte_order}"))?;
        let Some(odd) = all.iter().position(|job| *job != all[0]) else { return Ok(()) };
        Err(self.collective.blame(odd, format!("it runs {}, but rank 0 runs {}; give all the same", all[odd], all[0])))
    }

    fn own_dir(&self, work_dir: &Path) -> PathBuf {
        WorkDir::part_path(work_dir, self.process())
    }

    fn claim_own_dir(&self, disk: &Disk, work_dir: &Path) -> Result<WorkDir> {
        WorkDir::claim_part(disk, work_dir, self.process())
    }

    fn resume(&self, store: &mut Store, checkpoints: &mut Checkpoints, threads: usize) -> Result<Option<Duration>> {
        let limits = RoundLimits::agree(&self.collective, threads, &store.cache)?;
        let resumed = resume(Rounds { collective: &self.collective, limits }, store, checkpoints)?;
        *self.state() = State { limits, pace: Pace::even(self.processes()), stamp: resumed.stamp };
        if resumed.needs_checkpoint {
            self.checkpoint(store, checkpoints, resumed.elapsed.unwrap_or_default())?;
        }
        Ok(resumed.elapsed)
    }

    /// A round is made of whole chunks, so it starts where the store has come to.
    fn solve_round(
        &self,
        store: &mut Store,
        runner: &mut BatchRunner,
        _start: Boundary,
    ) -> Result<Boundary, SweepError> {
        let State { limits, pace, .. } = &mut *self.state();
        if store.cache.completed().chunks == 0 {
            // One sweep's speeds say little about another's.
            *pace = Pace::even(self.processes());
        }
        Rounds { collective: &self.collective, limits: *limits }.solve(store, runner, pace)
    }

    /// Each process keeps its old checkpoint until all have synced the new one.
    fn checkpoint(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()> {
        let stamp = &mut self.state().stamp;
        stamp.number += 1;
        let proposal = checkpoints.propose(store, *stamp, elapsed)?;
        self.collective.meet()?;
        checkpoints.confirm(store, proposal)
    }

    /// The processes have saved different amounts, which make no checkpoint, so the one before stays.
    fn salvage(&self, _store: &mut Store, _checkpoints: &mut Checkpoints, _elapsed: Duration) -> Result<()> {
        Ok(())
    }

    fn packing_limits(&self, _cache: &ChunkCache, _threads: usize) -> PackingLimits {
        let RoundLimits { threads, bytes } = self.state().limits;
        PackingLimits { stretches: STRETCHES_PER_PARCEL * threads, bytes }
    }

    fn collect_stretches(
        &self,
        job: &Job,
        pack: &dyn Fn(&mut StretchSink) -> Result<()>,
        sink: &mut StretchSink,
    ) -> Result<()> {
        let (mut own, empty) = (Vec::new(), Totals::new(job.kind(), job.arena()));
        pack(&mut |stretch| {
            parcel::put_stretch(&mut own, &stretch);
            Ok(())
        })?;
        self.collective.to_leader(&own, |process, parcel| {
            let stretches = parcel::stretches(parcel, &empty).ok_or_else(|| self.collective.out_of_step(process))?;
            stretches.into_iter().try_for_each(&mut *sink)
        })
    }

    fn finish(&self, mut work_dir: WorkDir, own: Usage) -> Result<Vec<Usage>> {
        // No process gets past this exchange unless the table has its name.
        let usage = self.all_usage(own)?;
        // The leader's part goes last, since after a crash it is what tells the others that theirs can go.
        if self.process() == 0 {
            self.collective.meet()?;
            work_dir.delete_on_drop();
        } else {
            work_dir.delete_on_drop();
            drop(work_dir);
            self.collective.meet()?;
        }
        Ok(usage)
    }
}
