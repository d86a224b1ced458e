//! The coordinator of one process of a cluster.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::collective::Collective;
use super::exchange::Exchange;
use super::network::Network;
use super::parcel;
use super::parts::find_latest;
use super::resume::take_up;
use super::rounds::solve_round;
use crate::error::{Error, Result};
use crate::solve::chunks::coordinator::{Coordinator, PackingLimits, StretchSink};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::checkpoint_format::Stamp;
use crate::solve::chunks::store::{Checkpoints, ChunkCache, Peers, Store};
use crate::solve::chunks::sweep::batch::Boundary;
use crate::solve::chunks::sweep::runner::{BatchRunner, SweepError};
use crate::solve::run::{Allotment, Identity, Team, WorkDir};
use crate::solve::sys::disk::Disk;
use crate::solve::{Traffic, Usage};
use crate::table::Totals;

pub struct Cluster {
    exchange: Exchange,
    allotment: Allotment,
    state: Mutex<State>,
}

/// What the processes have agreed on since the run resumed.
struct State {
    packing: PackingLimits,
    /// The stamp of this process's last checkpoint.
    stamp: Stamp,
}

/// Text that is equal for processes that may run on the same cores.
fn core_list() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find(|line| line.starts_with("Cpus_allowed_list:")).unwrap_or_default().to_owned()
}

impl Cluster {
    pub fn new(network: Box<dyn Network>) -> Result<Self> {
        let collective = Collective::new(network)?;
        let (own, core_lists) = (collective.process(), collective.all_text(&core_list())?);
        let neighbours = (0..collective.processes()).filter(|&other| collective.host(other) == collective.host(own));
        let allotment = Allotment {
            processes_on_cores: neighbours.clone().filter(|&other| core_lists[other] == core_lists[own]).count(),
            processes_on_machine: neighbours.count(),
            ..Allotment::of_node(collective.processes())
        };
        let state = State { packing: PackingLimits::default(), stamp: Stamp::ALONE };
        Ok(Self { exchange: Exchange::new(collective), allotment, state: Mutex::new(state) })
    }

    fn collective(&self) -> &Collective {
        &self.exchange.collective
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panicked")
    }

    fn all_usage(&self, own: Usage) -> Result<Vec<Usage>> {
        let Traffic { bytes, waiting, exchanging } = self.collective().traffic();
        let all = self.collective().all_numbers([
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
                host: self.collective().host(process).to_owned(),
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

impl Team for Cluster {
    fn process(&self) -> usize {
        self.collective().process()
    }

    fn allotment(&self) -> Allotment {
        self.allotment
    }

    fn run_together(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.collective().together(work)
    }

    fn any(&self, is_so: bool) -> Result<bool> {
        Ok(self.collective().most(is_so.into())? > 0)
    }

    fn least(&self, number: u64) -> Result<u64> {
        Ok(self.collective().all_numbers([number])?.concat().into_iter().fold(number, u64::min))
    }

    fn any_refusal(&self, own: Option<Error>) -> Result<Option<Error>> {
        let refusals = self.collective().all_text(&own.as_ref().map(ToString::to_string).unwrap_or_default())?;
        let first = refusals.into_iter().enumerate().find(|(_, refusal)| !refusal.is_empty());
        Ok(own.or(first.map(|(process, refusal)| self.collective().blame(process, refusal))))
    }

    fn check_same(&self, job: &Identity) -> Result<()> {
        let byte_order = if cfg!(target_endian = "big") { ", big-endian" } else { "" };
        let (arena, cut, version) = (job.arena, job.engine.cut(), env!("CARGO_PKG_VERSION"));
        let own = format!("{arena} for {} with the cut {cut}, in release {version}{byte_order}", job.kind);
        let all = self.collective().all_text(&own)?;
        let Some(odd) = all.iter().position(|job| *job != all[0]) else { return Ok(()) };
        Err(self
            .collective()
            .blame(odd, format!("it solves {}, but rank 0 solves {}; give all the same", all[odd], all[0])))
    }

    fn own_dir(&self, work_dir: &Path) -> PathBuf {
        WorkDir::part_path(work_dir, self.process())
    }

    fn claim_own_dir(&self, disk: &Disk, work_dir: &Path, identity: Identity) -> Result<WorkDir> {
        WorkDir::claim_part(disk, work_dir, self.process(), identity)
    }

    fn finish(&self, mut work_dir: WorkDir, own: Usage) -> Result<Vec<Usage>> {
        // No process gets past this exchange unless the table has its name.
        let usage = self.all_usage(own)?;
        // The leader's part goes last, since after a crash it is what tells the others that theirs can go.
        if self.process() == 0 {
            self.collective().meet()?;
            work_dir.delete_on_drop();
        } else {
            work_dir.delete_on_drop();
            drop(work_dir);
            self.collective().meet()?;
        }
        Ok(usage)
    }
}

impl Coordinator for Cluster {
    fn peers(&self) -> Option<&dyn Peers> {
        (self.processes() > 1).then_some(&self.exchange)
    }

    fn resume(&self, store: &mut Store, checkpoints: &mut Checkpoints, threads: usize) -> Result<Option<Duration>> {
        let (threads, room) = (self.least(threads as u64)? as usize, self.least(store.cache.batch_room())?);
        self.exchange.limit_to((room as f64 * self.allotment.message_share) as u64);
        let found = find_latest(self.collective(), checkpoints)?;
        let stamp = Stamp {
            // Each start has a name of its own, so that no two checkpoints ever have the same stamp.
            run: self.least(RandomState::new().hash_one(std::process::id()))?,
            number: found.as_ref().map_or(0, |found| found.number),
            process: self.process() as u32,
            processes: self.processes() as u32,
        };
        let packing = PackingLimits { stretches: self.allotment.buffered_stretches * threads, bytes: room };
        *self.state() = State { packing, stamp };
        let Some(found) = found else { return Ok(None) };

        let elapsed = take_up(&self.exchange, store, checkpoints, &found)?;
        // What has moved can be given up only once a checkpoint has it in its new place.
        self.checkpoint(store, checkpoints, elapsed)?;
        found.own.into_iter().filter_map(|part| part.spare).for_each(|mut spare| spare.delete_on_drop());
        store.shrink();
        Ok(Some(elapsed))
    }

    fn solve_round(
        &self,
        store: &mut Store,
        runner: &mut BatchRunner,
        start: Boundary,
    ) -> Result<Boundary, SweepError> {
        if self.processes() == 1 { runner.run_alone(store, start) } else { solve_round(&self.exchange, store, runner) }
    }

    /// Each process keeps its old checkpoint until all have synced the new one.
    fn checkpoint(&self, store: &mut Store, checkpoints: &mut Checkpoints, elapsed: Duration) -> Result<()> {
        let order = store.cache.schedule.order.clone();
        self.exchange.settle(store, &order)?;
        let stamp = &mut self.state().stamp;
        stamp.number += 1;
        let proposal = checkpoints.propose(store, *stamp, elapsed)?;
        self.collective().meet()?;
        checkpoints.confirm(store, proposal)
    }

    /// The processes have saved different amounts, which make no checkpoint, so the one before stays.
    fn salvage(&self, _store: &mut Store, _checkpoints: &mut Checkpoints, _elapsed: Duration) -> Result<()> {
        Ok(())
    }

    fn packing_limits(&self, _cache: &ChunkCache, _threads: usize) -> PackingLimits {
        self.state().packing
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
        self.collective().to_leader(&own, |process, parcel| {
            let stretches = parcel::stretches(parcel, &empty).ok_or_else(|| self.collective().out_of_step(process))?;
            stretches.into_iter().try_for_each(&mut *sink)
        })
    }
}
