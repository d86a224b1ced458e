//! From the working store to the table: the solved chunks in rank order, as compressed blocks.

use std::ops::Range;

use crate::index::{ChunkId, Cursor, Shape};
use crate::solve::kernel::{Value, ValueType};
use crate::solve::plan::job::Job;
use crate::solve::plan::sizes::LOSSES_PER_STRETCH;
use crate::solve::plan::sweep::Sweep;
use crate::solve::store::ChunkCache;
use crate::table::{BlockEncoder, EncodedBlock, Entry, Totals};

/// Chunks with consecutive ranks that are packed by one task. No block of the table spans two stretches.
pub type Stretch = Range<ChunkId>;

/// Splits all the chunks into stretches. They depend only on what the chunks hold, as the table's bytes must.
pub fn stretches(cache: &ChunkCache) -> Vec<Stretch> {
    let (mut stretches, mut start, mut losses) = (Vec::new(), 0, 0);
    let chunks = cache.schedule.order.len() as ChunkId;
    for chunk in 0..chunks {
        losses += cache.count(chunk);
        if losses >= LOSSES_PER_STRETCH || chunk + 1 == chunks {
            stretches.push(start..chunk + 1);
            (start, losses) = (chunk + 1, 0);
        }
    }
    stretches
}

/// A stretch's blocks, and the totals of their entries.
pub struct Packed {
    pub blocks: Vec<EncodedBlock>,
    pub totals: Totals,
}

/// One thread's scratch space for packing stretches.
pub struct Packer<'a> {
    job: &'a Job,
    cursor: Cursor<'a>,
    entries: Vec<Entry>,
    encoder: BlockEncoder,
}

impl<'a> Packer<'a> {
    pub fn new(job: &'a Job) -> Self {
        let cursor = job.keys.shape_cursor(job.staircase.rows());
        Self { job, cursor, entries: Vec::new(), encoder: BlockEncoder::new(job.kind()) }
    }

    /// Packs a stretch whose chunks are in memory.
    pub fn pack(&mut self, cache: &ChunkCache, stretch: Stretch) -> Packed {
        let job = self.job;
        let mut totals = Totals::new(job.kind(), job.arena());
        self.entries.clear();
        if stretch.start == 0 {
            for known in job.spec.domain.known_losses(&job.keys) {
                let plies = if job.has_plies() { known.plies } else { 0 };
                add_entry(&mut self.entries, &mut totals, known.key, &known.shape, plies);
            }
        }
        for chunk in stretch {
            match cache.completed().sweep {
                Sweep::Outcomes => self.add_chunk(cache, chunk, std::iter::repeat(0), &mut totals),
                Sweep::Plies(ValueType::Narrow) => self.add_chunk(cache, chunk, plies::<u8>(cache, chunk), &mut totals),
                Sweep::Plies(ValueType::Wide) => self.add_chunk(cache, chunk, plies::<u16>(cache, chunk), &mut totals),
                Sweep::Plies(ValueType::WithBite) => unreachable!("an export makes no table"),
            }
        }
        Packed { blocks: self.encoder.encode_all(&self.entries), totals }
    }

    fn add_chunk(&mut self, cache: &ChunkCache, chunk: ChunkId, plies: impl Iterator<Item = u32>, totals: &mut Totals) {
        let Job { spec, keys, staircase, .. } = self.job;
        let start = staircase.first_rank(&staircase.head(chunk));
        for (&rank, plies) in cache.losses_view().losses(chunk).ranks().iter().zip(plies) {
            let rank = start + u64::from(rank);
            let shape = self.cursor.seek(rank);
            if let Some(key) = spec.domain.key(keys, shape, rank) {
                add_entry(&mut self.entries, totals, key, shape, plies);
            }
        }
    }
}

#[inline(always)]
fn add_entry(entries: &mut Vec<Entry>, totals: &mut Totals, key: u64, shape: &Shape, plies: u32) {
    totals.add(shape, plies);
    entries.push(Entry { key, cells: shape.cells, plies });
}

/// The plies of a chunk's P-positions.
fn plies<'c, V: Value>(cache: &'c ChunkCache, chunk: ChunkId) -> impl Iterator<Item = u32> + 'c {
    let view = cache.plies_view::<V>().expect("the sweep keeps values of this type");
    view.final_values(chunk).iter().map(|&half| 2 * half.into() + 1)
}
