//! The threads, the memory, the disk and the instruction set that a run may have, and its refusal if they are too little.

use std::path::Path;

use super::team::Allotment;
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::remedy::Remedy;
use crate::solve::kernel::{Cpu, Kernel};
use crate::solve::options::SolveOptions;
use crate::solve::sys::disk::FileSystem;
use crate::solve::sys::memory::{self, MappingLimit};
use crate::solve::sys::threads::{self, HELPER_THREADS, STACK_BYTES};
use crate::text::Bytes;

pub const MEBIBYTE: f64 = (1 << 20) as f64;

const MAX_THREADS: usize = 1024;

/// The share of the available memory that a run takes by default.
const DEFAULT_SHARE: f64 = 0.75;

/// The share of the room under `ulimit` that a run plans to fill. Growing lists reserve more than they use.
const MAPPED_SHARE: f64 = 0.8;

pub fn choose_kernel(asked: Option<Kernel>) -> Result<(Kernel, Cpu)> {
    let available = Kernel::available();
    let kernel = asked.unwrap_or(available[0]);
    Cpu::new(kernel).map(|cpu| (kernel, cpu)).ok_or_else(|| {
        let names: Vec<_> = available.iter().map(|kernel| kernel.to_string()).collect();
        let names = names.join(", ");
        Error::BadOption(format!("this processor cannot run the {kernel} kernel; choose from {names}"))
    })
}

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

/// Bytes that a run will write at a path.
#[derive(Clone, Copy)]
pub struct DiskNeed<'a> {
    pub path: &'a Path,
    pub bytes: f64,
}

/// Fails unless there is room for the working store and, if the run writes one, for the table. On one disk, they
/// have `shared` bytes in turn.
pub fn check_disk(arena: Arena, store: DiskNeed, table: Option<DiskNeed>, shared: f64) -> Result<()> {
    let file_system = |need: DiskNeed| FileSystem::of(need.path).map(|found| found.id);
    let (apart, beside_store) = match table {
        Some(table) if file_system(table) == file_system(store) => (None, (table.bytes - shared).max(0.0)),
        table => (table, 0.0),
    };
    for DiskNeed { path, bytes } in [DiskNeed { bytes: store.bytes + beside_store, ..store }].into_iter().chain(apart) {
        if let Some(free) = FileSystem::of(path).map(|found| found.free_bytes as f64).filter(|&free| bytes > free) {
            let remedy = Some(Remedy::Disk { bytes: bytes as u64, has_output: table.is_some() });
            let (needed, path, free) = (Bytes(bytes), path.display(), Bytes(free));
            let problem = format!("needs about {needed} of disk at {path}, where {free} is free");
            return Err(Error::DoesNotFit { arena, problem, remedy });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_and_a_table_on_one_disk_add_up_and_the_remedy_fits_the_run() {
        let (arena, dir) = (Arena::new(5, 5).unwrap(), tempfile::tempdir().unwrap());
        let free = FileSystem::of(dir.path()).unwrap().free_bytes as f64;
        let need = |share: f64| DiskNeed { path: dir.path(), bytes: share * free };
        check_disk(arena, need(0.7), None, 0.0).unwrap();
        check_disk(arena, need(0.7), Some(need(0.7)), 0.6 * free).unwrap();
        let refusal = |store, table| check_disk(arena, store, table, 0.0).unwrap_err().remedy();
        let bytes = (1.4 * free) as u64;
        assert_eq!(refusal(need(0.7), Some(need(0.7))), Some(Remedy::Disk { bytes, has_output: true }));
        assert_eq!(refusal(need(1.4), None), Some(Remedy::Disk { bytes, has_output: false }));
    }
}
