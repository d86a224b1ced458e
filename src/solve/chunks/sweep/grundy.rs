//! One task of a sweep for Grundy values: finding a chunk's from those of its children.

use crate::error::Result;
use crate::game::Bite;
use crate::index::{Child, ChunkId, Staircase};
use crate::solve::chunks::store::ChunkCache;
use crate::solve::kernel::{GrundyGeometry, GrundyScratch, GrundyValues, HeadBite};

pub struct GrundyWorker<'a> {
    staircase: &'a Staircase,
    children: Vec<Child>,
    scratch: GrundyScratch,
    narrow_limit: u8,
}

impl<'a> GrundyWorker<'a> {
    /// A chunk with a value of `narrow_limit` or more takes two bytes for each.
    pub fn new(staircase: &'a Staircase, narrow_limit: u8) -> Result<Self> {
        Ok(Self { staircase, children: Vec::new(), scratch: GrundyScratch::new(staircase)?, narrow_limit })
    }

    pub fn solve(&mut self, geometry: &GrundyGeometry, cache: &ChunkCache, chunk: ChunkId) -> GrundyValues<'_> {
        let head = self.staircase.head(chunk);
        self.staircase.children(&head, &mut self.children);
        let bite = |Child { bite, chunk, ranks }: &Child| HeadBite {
            width: bite.col.min(head.tail_width),
            left: cache.grundy_values(*chunk).skip(ranks.as_ref().map_or(0, |ranks| ranks.start)),
        };
        let bites: Vec<HeadBite> = self.children.iter().filter(|child| child.bite != Bite::POISON).map(bite).collect();
        self.scratch.solve(geometry, &head, &bites, self.narrow_limit)
    }
}
