//! From chunks of Grundy values to the table's blocks, which for a box leave out the earlier of a position and its transpose.

use std::sync::Arc;

use super::values_of;
use crate::index::{GrundyKeys, Head};
use crate::solve::chunks::packed::{Packed, Packer, Stretch};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::ChunkCache;
use crate::solve::kernel::{GrundyValues, compiled_for, sum_of_value_hashes};
use crate::table::grundy::{VALUES_PER_BLOCK, Values};
use crate::table::{Kind, Totals, gaps};

/// A box of up to this many shapes is sifted in one pass.
const MAX_SIFTED: u64 = 2048;

/// What tells the stored positions from the others. All threads share it.
pub struct Sieve<'a> {
    job: &'a Job,
    keys: GrundyKeys,
    /// By number of last rows, and then by rank, what those rows add to an outline.
    outlines: Vec<Vec<u64>>,
}

impl<'a> Sieve<'a> {
    /// Gives `None` unless the arena is a box. Any other's table has every position.
    pub fn new(job: &'a Job) -> Option<Self> {
        let keys = GrundyKeys::new(job.arena())?;
        let (shapes, side) = (&job.staircase.shapes, job.staircase.rows());
        let mut outlines = vec![vec![0]];
        for rows in 1..=side {
            let (below, keys) = (&outlines[rows as usize - 1], &keys);
            let with_top = |top| {
                let below = &below[..shapes.count(rows - 1, top) as usize];
                below.iter().map(move |outline| outline + keys.outline_part(side - rows, top))
            };
            let tops = (0..=side).take_while(|&top| shapes.count(rows, top) <= MAX_SIFTED);
            outlines.push(tops.flat_map(with_top).collect());
        }
        Some(Self { job, keys, outlines })
    }

    /// Appends the values of a chunk's stored positions.
    fn sift_chunk<V: Copy + Into<u16>>(&self, head: &Head, values: &[V], kept: &mut Vec<u16>) {
        let side = self.job.staircase.rows();
        // A position that is wider than the arena is tall is always stored.
        let in_square = match head.lengths.first() {
            Some(&width) if width > side => 0,
            Some(_) => values.len(),
            None => self.job.staircase.shapes.count(side, head.tail_width.min(side)) as usize,
        };
        if in_square > 0 {
            let above = (0..).zip(&head.lengths).map(|(row, &length)| self.keys.outline_part(row, length)).sum();
            self.sift(above, head.tail_rows, &values[..in_square], kept);
        }
        kept.extend(values[in_square..].iter().map(|&value| value.into()));
    }

    /// As `sift_chunk`, for a box under rows that add `above` to its outlines.
    fn sift<V: Copy + Into<u16>>(&self, above: u64, rows: u32, mut values: &[V], kept: &mut Vec<u16>) {
        if let Some(outlines) = self.outlines[rows as usize].get(..values.len()) {
            let least = self.keys.least_stored().saturating_sub(above);
            let mut len = kept.len();
            kept.resize(len + values.len(), 0);
            let sifted = &mut kept[..];
            for (values, outlines) in values.chunks(64).zip(outlines.chunks(64)) {
                // Which are kept cannot be predicted, and no store's address should wait for a load.
                let mut are_kept = outlines.iter().rfold(0u64, |bits, &outline| 2 * bits + u64::from(outline >= least));
                while are_kept != 0 {
                    sifted[len] = values[are_kept.trailing_zeros() as usize].into();
                    (len, are_kept) = (len + 1, are_kept & (are_kept - 1));
                }
            }
            return kept.truncate(len);
        }
        let staircase = &self.job.staircase;
        let boxes =
            (0..=staircase.rows()).map_while(|top| values.split_off(..staircase.shapes.count(rows - 1, top) as usize));
        for (top, below) in (0..).zip(boxes) {
            self.sift(above + self.keys.outline_part(staircase.rows() - rows, top), rows - 1, below, kept);
        }
    }
}

/// One thread's scratch space for packing stretches.
pub struct GrundyPacker<'a> {
    job: &'a Job,
    sieve: Option<Arc<Sieve<'a>>>,
    kept: Vec<u16>,
    block: Values,
    encoder: gaps::Encoder,
}

impl<'a> GrundyPacker<'a> {
    pub fn new(job: &'a Job, sieve: Option<Arc<Sieve<'a>>>) -> Self {
        Self { job, sieve, kept: Vec::new(), block: Values::default(), encoder: gaps::Encoder::new() }
    }
}

impl Packer for GrundyPacker<'_> {
    fn pack(&mut self, cache: &ChunkCache, stretch: Stretch) -> Packed {
        let Self { job, sieve, kept, block, encoder } = self;
        let keys = sieve.as_ref().map(|sieve| &sieve.keys);
        kept.clear();
        for (chunk, head) in stretch.clone().map(|chunk| (chunk, job.staircase.head(chunk))) {
            match (values_of(cache, chunk), &sieve) {
                (GrundyValues::Narrow(values), Some(sieve)) => sieve.sift_chunk(&head, values, kept),
                (GrundyValues::Wide(values), Some(sieve)) => sieve.sift_chunk(&head, values, kept),
                (GrundyValues::Narrow(values), None) => kept.extend(values.iter().copied().map(u16::from)),
                (GrundyValues::Wide(values), None) => kept.extend(values),
            }
        }
        // The empty position is its own transpose, but has no key.
        let kept = &kept[usize::from(stretch.start == 0)..];
        let per_block = kept.len().div_ceil(kept.len().div_ceil(VALUES_PER_BLOCK).max(1)).max(1);
        let head = job.staircase.head(stretch.start);
        let first_key =
            keys.map_or(job.staircase.first_rank(&head).saturating_sub(1), |keys| keys.count_before(&head.lengths));
        let first_keys = (first_key..).step_by(per_block);
        let mut packed = Packed { blocks: Vec::new(), totals: Totals::new(Kind::Grundy, job.arena()) };
        for (values, first_key) in kept.chunks(per_block).zip(first_keys) {
            compiled_for(
                job.cpu,
                #[inline(always)]
                || {
                    block.set(values);
                    let in_vectors = |first_key, values: &[u8]| sum_of_value_hashes(job.cpu, first_key, values);
                    packed.totals.add_values((first_key, block), in_vectors);
                    if let Some(keys) = keys {
                        packed.totals.add_transposes(keys, (first_key, block));
                    }
                },
            );
            packed.blocks.push(block.encode(first_key, encoder));
        }
        packed
    }
}
