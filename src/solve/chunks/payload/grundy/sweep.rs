//! The one sweep for Grundy values, which finds a chunk's from those of its children.

use std::time::Duration;

use super::{values_of, write_length};
use crate::error::Result;
use crate::game::Bite;
use crate::index::{Child, ChunkId, Staircase};
use crate::solve::chunks::store::ChunkCache;
use crate::solve::chunks::sweep::runner::without_overflow;
use crate::solve::chunks::sweep::tasks::{Ending, Task};
use crate::solve::chunks::sweeper::Sweeper;
use crate::solve::kernel::{GrundyGeometry, GrundyScratch, GrundyValues, HeadBite};

/// Takes a run from wherever it is to the end of the sweep.
pub fn sweep(sweeper: &mut Sweeper) -> Result<()> {
    let (job, narrow_limit) = (sweeper.job(), sweeper.setup.run.options.hooks.narrow_limit.unwrap_or(u8::MAX));
    let geometry = &GrundyGeometry::new(&job.staircase, job.cpu);
    let solve = |worker: &mut GrundyWorker, cache: &ChunkCache, task: &Task| {
        let values = worker.solve(geometry, cache, task.chunk);
        let bytes = values.bytes();
        cache.insert(task.chunk, bytes.len(), |buffer, _| write_length(buffer, bytes.len()).copy_from_slice(bytes));
        Ok((Ending::Done, Duration::ZERO))
    };
    without_overflow(sweeper.finish_sweep(|| GrundyWorker::new(&job.staircase, narrow_limit), solve, None))
}

/// One thread's scratch space.
struct GrundyWorker<'a> {
    staircase: &'a Staircase,
    children: Vec<Child>,
    scratch: GrundyScratch,
    narrow_limit: u8,
}

impl<'a> GrundyWorker<'a> {
    /// A chunk with a value of `narrow_limit` or more takes two bytes for each.
    fn new(staircase: &'a Staircase, narrow_limit: u8) -> Result<Self> {
        Ok(Self { staircase, children: Vec::new(), scratch: GrundyScratch::new(staircase)?, narrow_limit })
    }

    fn solve(&mut self, geometry: &GrundyGeometry, cache: &ChunkCache, chunk: ChunkId) -> GrundyValues<'_> {
        let head = self.staircase.head(chunk);
        self.staircase.children(&head, &mut self.children);
        let bite = |Child { bite, chunk, ranks }: &Child| HeadBite {
            width: bite.col.min(head.tail_width),
            left: values_of(cache, *chunk).skip(ranks.as_ref().map_or(0, |ranks| ranks.start)),
        };
        let bites: Vec<HeadBite> = self.children.iter().filter(|child| child.bite != Bite::POISON).map(bite).collect();
        self.scratch.solve(geometry, &head, &bites, self.narrow_limit)
    }
}
