//! The one sweep for Grundy values, which finds a chunk's from those of its children.

use super::{values_of, write_length};
use crate::error::Result;
use crate::game::Bite;
use crate::index::{Child, ChunkId, PieceId, Pieces};
use crate::solve::chunks::store::ChunkCache;
use crate::solve::chunks::sweep::runner::without_overflow;
use crate::solve::chunks::sweep::tasks::{Ending, Task};
use crate::solve::chunks::sweeper::Sweeper;
use crate::solve::kernel::{GrundyGeometry, GrundyScratch, GrundyValues, HeadBite};

/// Takes a run from wherever it is to the end of the sweep.
pub fn sweep(sweeper: &mut Sweeper) -> Result<()> {
    let (job, narrow_limit) = (sweeper.job(), sweeper.setup.run.options.hooks.narrow_limit.unwrap_or(u8::MAX));
    let geometry = &GrundyGeometry::new(&job.pieces, job.cpu);
    let solve = |worker: &mut GrundyWorker, cache: &ChunkCache, task: &Task| {
        let bytes = worker.solve(geometry, cache, task.chunk).bytes();
        cache.insert(task.chunk, bytes.len(), |buffer| write_length(buffer, bytes.len()).copy_from_slice(bytes));
        Ok(Ending::Done)
    };
    without_overflow(sweeper.finish_sweep(|| GrundyWorker::new(&job.pieces, narrow_limit), solve, None))
}

/// The values of a chunk's first pieces. They are all wide if those of any piece are, and one list is empty.
#[derive(Default)]
struct Found {
    narrow: Vec<u8>,
    wide: Vec<u16>,
}

impl Found {
    fn values(&self) -> GrundyValues<'_> {
        if self.wide.is_empty() { GrundyValues::Narrow(&self.narrow) } else { GrundyValues::Wide(&self.wide) }
    }

    fn push(&mut self, values: GrundyValues) {
        match values {
            GrundyValues::Narrow(values) if self.wide.is_empty() => self.narrow.extend(values),
            GrundyValues::Narrow(values) => self.wide.extend(values.iter().copied().map(u16::from)),
            GrundyValues::Wide(values) => {
                self.wide.extend(self.narrow.drain(..).map(u16::from).chain(values.iter().copied()))
            }
        }
    }
}

/// One thread's scratch space.
struct GrundyWorker<'a> {
    pieces: &'a Pieces,
    children: Vec<Child<PieceId>>,
    scratch: GrundyScratch,
    found: Found,
    narrow_limit: u8,
}

impl<'a> GrundyWorker<'a> {
    /// A chunk with a value of `narrow_limit` or more takes two bytes for each.
    fn new(pieces: &'a Pieces, narrow_limit: u8) -> Result<Self> {
        let scratch = GrundyScratch::new(pieces)?;
        Ok(Self { pieces, children: Vec::new(), scratch, found: Found::default(), narrow_limit })
    }

    fn solve(&mut self, geometry: &GrundyGeometry, cache: &ChunkCache, chunk: ChunkId) -> GrundyValues<'_> {
        let Self { pieces, children, scratch, found, narrow_limit } = self;
        found.narrow.clear();
        found.wide.clear();
        for piece in pieces.in_chunk(chunk) {
            pieces.children(&piece.head, children);
            let bite = |&Child { bite, id, ref ranks, .. }: &Child<PieceId>| {
                let values = if id.chunk == chunk { found.values() } else { values_of(cache, id.chunk) };
                HeadBite { width: bite.col.min(piece.head.tail_width), left: values.skip(id.rank + ranks.start) }
            };
            let bites: Vec<HeadBite> = children.iter().filter(|child| child.bite != Bite::POISON).map(bite).collect();
            found.push(scratch.solve(geometry, &piece.head, &bites, *narrow_limit));
        }
        found.values()
    }
}
