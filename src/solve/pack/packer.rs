//! From the working store to the table: the solved chunks in rank order, as compressed blocks.

use std::ops::Range;

use crate::index::{ChunkId, Cursor, Shape};
use crate::solve::plan::job::Job;
use crate::solve::store::Store;
use crate::table::{BlockEncoder, EncodedBlock, Entry, Kind, Totals};

/// A stretch has about this many P-positions. Blocks never span two, so each is a task of its own.
pub const STRETCH_LOSSES: usize = 1 << 15;

/// On a cluster, a rank packs this many a thread before it sends them.
pub const STRETCHES_PER_PARCEL: usize = 16;

/// Splits the chunks into stretches. They depend only on what the chunks hold, as the table's bytes must.
pub fn stretches(job: &Job, store: &Store) -> Vec<Range<ChunkId>> {
    let (mut stretches, mut start, mut losses) = (Vec::new(), 0, 0);
    for chunk in 0..job.staircase.chunks() as ChunkId {
        losses += store.count(chunk);
        if losses >= STRETCH_LOSSES || u64::from(chunk) + 1 == job.staircase.chunks() {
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

/// One thread's scratch space for encoding stretches.
pub struct Packer<'a> {
    job: &'a Job,
    cursor: Cursor<'a>,
    entries: Vec<Entry>,
    encoder: BlockEncoder,
}

impl<'a> Packer<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            cursor: job.keys.shape_cursor(job.staircase.rows()),
            entries: Vec::new(),
            encoder: BlockEncoder::new(job.kind),
        }
    }

    /// Packs a stretch whose chunks are in memory.
    pub fn pack(&mut self, store: &Store, chunks: Range<ChunkId>) -> Packed {
        let Job { arena, kind, keys, staircase, .. } = self.job;
        let mut totals = Totals::new(*kind, *arena);
        self.entries.clear();
        let mut add = |key, shape: &Shape, half: u32| {
            let plies = if *kind == Kind::Plies { 2 * half + 1 } else { 0 };
            totals.add(shape, plies);
            self.entries.push(Entry { key, cells: shape.cells, plies });
        };
        if chunks.start == 0 {
            // The Ls with equal arms, the largest of which a square's sweeps leave out. Each bite is
            // mirrored in the other arm, and no other reply wins, so the loser can make every cell last a ply.
            for arm in 0..keys.arena().rows() {
                add(arm.into(), &Shape::even_l(arm), arm);
            }
        }
        for chunk in chunks {
            let start = staircase.first_rank(&staircase.head(chunk));
            let halves = store.halves(chunk);
            for (place, &rank) in store.losses(chunk).iter().enumerate() {
                let rank = start + u64::from(rank);
                let shape = self.cursor.seek(rank);
                if shape.width() as usize > shape.height {
                    add(keys.of_ranked(shape, staircase.rows(), rank), shape, halves(place));
                }
            }
        }
        Packed { blocks: self.encoder.encode_all(&self.entries), totals }
    }
}
