//! How many threads and how much cache a run gets, or why it is refused.

use super::allotment::Allotment;
use super::footprint::{CACHE_FILL, Footprint, MEBIBYTE};
use super::job::Job;
use super::order::Order;
use super::sizes::{table_bytes, table_in_words};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::options::SolveOptions;
use crate::solve::sys::memory::{self, MappingLimit};
use crate::solve::sys::threads::{self, HELPER_THREADS, STACK_BYTES};
use crate::units::Bytes;

const MAX_THREADS: usize = 1024;

/// The share of the available memory that a run takes by default.
const DEFAULT_SHARE: f64 = 0.75;

/// The share of the room under `ulimit` that a run plans to fill. Growing lists reserve more than they use.
const MAPPED_SHARE: f64 = 0.8;

/// A run of more positions than this on each thread may outlast the wait for its first checkpoint.
const LONG_RUN_PER_THREAD: u64 = 50_000_000_000;

/// The disk that each chunk wastes on a cluster with a tiny cache. Offers replace maxima a few at a time, which leaves pages part used.
const MOST_WASTE_PER_CHUNK: f64 = 1024.0;

/// The number of threads that was asked for, if any, less those that would only be in each other's way.
///
/// Every thread takes part in every batch, and idle ones search all the others for work.
pub fn threads_asked(options: &SolveOptions) -> Result<Option<usize>> {
    match options.threads {
        Some(asked) if !(1..=MAX_THREADS).contains(&asked) => {
            Err(Error::BadOption(format!("the number of threads must be from 1 to {MAX_THREADS}")))
        }
        asked => Ok(asked.map(|asked| asked.min((4 * options.planned_cores().unwrap_or_else(threads::cores)).max(32)))),
    }
}

/// The address space that a run maps besides its budget: what is mapped already, and its threads' stacks.
fn mapped_besides(limit: MappingLimit, threads: usize) -> f64 {
    (limit.used + ((threads + HELPER_THREADS) * STACK_BYTES) as u64) as f64
}

/// The largest budget that fits under a limit on mappings. The code is in the budget, but is mapped already.
fn budget_under(limit: MappingLimit, threads: usize) -> f64 {
    (limit.limit as f64 - mapped_besides(limit, threads)) * MAPPED_SHARE + memory::code_bytes() as f64
}

/// A value for `ulimit`, in KiB, under which this budget fits. It allows a little for the next run starting larger.
fn limit_for(budget: f64, limit: MappingLimit, threads: usize) -> u64 {
    let bytes = (budget - memory::code_bytes() as f64) / MAPPED_SHARE + mapped_besides(limit, threads);
    ((bytes / MEBIBYTE).ceil() as u64 + 2) * 1024
}

/// The memory that a machine's runs take between them if they are given no budget.
pub fn default_budget() -> f64 {
    memory::available_memory() as f64 * DEFAULT_SHARE
}

/// The memory that a run may have.
pub struct Means {
    allowed: f64,
    /// Whether that is the user's budget, and not a share of what is available.
    is_asked: bool,
    mapping_limit: Option<MappingLimit>,
}

impl Means {
    pub fn of(options: &SolveOptions, allotment: &Allotment) -> Self {
        let spare = || default_budget() / allotment.processes_on_machine as f64;
        let allowed = options.memory.map_or_else(spare, |bytes| bytes as f64);
        Self { allowed, is_asked: options.memory.is_some(), mapping_limit: MappingLimit::tightest() }
    }

    fn memory_for(&self, threads: usize) -> f64 {
        self.mapping_limit.map_or(self.allowed, |limit| self.allowed.min(budget_under(limit, threads)))
    }

    pub fn allow(&self, bytes: f64, threads: usize) -> bool {
        bytes <= self.memory_for(threads)
    }

    /// The memory that a run with this many threads may have, or its refusal if that is less than `least`. A refusal
    /// of the budget ends with the `remark`.
    pub fn check(&self, least: f64, threads: usize, arena: Arena, remark: &str) -> Result<f64> {
        if self.allow(least, threads) {
            return Ok(self.memory_for(threads));
        }
        let with = if threads > 1 { format!(" with {threads} threads") } else { String::new() };
        let (problem, remedy) = match self.mapping_limit.filter(|_| least <= self.allowed) {
            Some(limit) => {
                let (flag, needed, given) = (limit.flag, limit_for(least, limit, threads), limit.limit >> 10);
                (format!("needs at least `ulimit {flag} {needed}`{with}, but the limit is {given}"), None)
            }
            None => {
                let has = if self.is_asked { "the budget is" } else { "this machine can spare" };
                let problem = format!(
                    "needs at least {} of memory{with}, but {has} {}; {remark}",
                    Bytes(least),
                    Bytes(self.allowed)
                );
                (problem, Some(Remedy::Memory { bytes: least as u64 }))
            }
        };
        Err(Error::DoesNotFit { arena, problem, remedy })
    }
}

/// How a run's memory is spent.
pub struct Budget {
    pub threads: usize,
    /// The memory for decoded chunks.
    pub cache: u64,
    /// The most chunks that are expected in the cache at once.
    pub cached_chunks: usize,
    /// Whether the run is expected to write its store to the disk. A short one that fits its cache never does.
    pub needs_disk: bool,
}

impl Budget {
    pub fn new(job: &Job, options: &SolveOptions, allotment: &Allotment) -> Result<Self> {
        let (footprint, means) = (Footprint::new(job, allotment), Means::of(options, allotment));
        // With less room than this, more threads would starve the cache of what they gain.
        let is_affordable = |&threads: &usize| means.allow(footprint.least_memory(2 * threads - 1), threads);
        let useful = allotment.cores().min(job.staircase.chunks().try_into().unwrap_or(usize::MAX));
        let threads = threads_asked(options)?.or_else(|| (1..=useful).rfind(is_affordable)).unwrap_or(1);
        let table = table_in_words(table_bytes(job.arena(), job.kind()));
        let memory = means.check(footprint.least_memory(threads), threads, job.arena(), &table)?;
        if job.staircase.chunks() > u32::MAX.into() {
            let problem = format!("would be cut into more than 2^32 chunks; {table}");
            return Err(Error::DoesNotFit { arena: job.arena(), problem, remedy: None });
        }

        let cache = options.hooks.cache.unwrap_or(footprint.cache_in(memory, threads));
        let needs_disk = job.staircase.positions() / threads as u64 > LONG_RUN_PER_THREAD
            || job.decoded_bytes() > cache as f64 * CACHE_FILL
            || options.checkpoint_every.is_some()
            || allotment.always_needs_disk;
        Ok(Self { threads, cache, cached_chunks: footprint.chunks_in(cache), needs_disk })
    }

    /// The bytes of chunks that the cache holds.
    pub fn capacity(&self) -> f64 {
        self.cache as f64 * CACHE_FILL
    }

    /// Fails unless the cache has room for the whole store and the table, as a run with no disk needs.
    pub fn check_holds_table(&self, job: &Job) -> Result<()> {
        let needed = job.decoded_bytes() + table_bytes(job.arena(), job.kind());
        if needed > self.capacity() {
            let problem = format!("needs about {} to be solved in memory; solve it to a file", Bytes(needed));
            return Err(Error::DoesNotFit { arena: job.arena(), problem, remedy: None });
        }
        Ok(())
    }

    /// The room that is left in the cache even if the store is half as large again as expected. It can be negative.
    pub fn sure_room(&self, job: &Job) -> f64 {
        self.capacity() - 1.5 * job.decoded_bytes()
    }

    /// Takes from the cache what it will surely not need, and says how many bytes that is.
    #[cfg(feature = "commands")]
    pub fn take_spare_room(&mut self, job: &Job) -> u64 {
        let spare = self.sure_room(job).max(0.0) as u64;
        self.cache -= spare;
        spare
    }

    /// The share of the store that fits the cache. It can pass 1.
    pub fn cached_share(&self, job: &Job) -> f64 {
        self.capacity() / job.decoded_bytes()
    }

    /// The most disk that this process's part of the store is expected to take.
    pub fn store_bytes(&self, job: &Job, allotment: &Allotment) -> f64 {
        if !self.needs_disk {
            return 0.0;
        }
        let gets_offers = allotment.processes > 1 && job.has_plies();
        // None was measured once the cache held half of the store.
        let crowding = if gets_offers { (1.0 - 2.0 * self.cached_share(job)).max(0.0) } else { 0.0 };
        let waste = crowding * MOST_WASTE_PER_CHUNK * job.staircase.chunks() as f64;
        (job.spec.stored_bytes() + waste) * allotment.share_of_store()
    }

    /// The order of work that suits the cache.
    pub fn order(&self, job: &Job, allotment: &Allotment, threads: usize) -> Order {
        match allotment.processes {
            1 => Order::for_cache(&job.staircase, self.cached_share(job), job.has_plies(), threads),
            processes => {
                Order::for_rounds(&job.staircase, self.cached_share(job), job.has_plies(), processes * threads)
            }
        }
    }
}
