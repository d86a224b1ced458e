//! The payload of Grundy values. A chunk's findings are one or two bytes for each position, and a unit is a byte.

mod pack;
mod sweep;

use std::sync::Arc;

use self::pack::{GrundyPacker, Sieve};
use super::interface::Payload;
use crate::error::Result;
use crate::game::Arena;
use crate::index::{ChunkId, GrundyKeys};
use crate::solve::chunks::packed::Packers;
use crate::solve::chunks::plan::job::{Job, MAX_CHUNK_LIMIT, PayloadMemory, Sizes, TimeShares};
use crate::solve::chunks::store::coding::{Coding, Encoder};
use crate::solve::chunks::store::{Buffer, ChunkCache, Findings};
use crate::solve::chunks::sweeper::Sweeper;
use crate::solve::domain::Domain;
use crate::solve::kernel::{GrundyScratch, GrundyValues};
use crate::solve::run::Allotment;
use crate::solve::sizes::{cells, coded_grundy};
use crate::table::grundy::VALUES_PER_BLOCK;
use crate::table::{ENTRIES_PER_BLOCK, Kind, gaps};

/// The table is packed in stretches of chunks with about this many bytes of values. Its bytes depend on this.
const GRUNDY_BYTES_PER_STRETCH: usize = 1 << 18;

/// Reading or writing a Grundy value takes this share of the time of finding it.
const GRUNDY_SPILL_SHARE: f64 = 0.1;

pub struct Grundy;

/// The bytes for a Grundy value, if the largest is as usual for the arena. It is a fit from 3x500 to 19x19.
fn bytes_per_position(arena: Arena) -> usize {
    let largest_per_cell = if arena.thickness() <= 8 { 0.75 } else { 0.62 };
    if largest_per_cell * cells(arena) < 255.0 { 1 } else { 2 }
}

/// Writes the length at the start of a buffer, and returns the buffer for the values.
fn write_length(buffer: &mut Buffer, len: usize) -> &mut [u8] {
    buffer.get_mut()[0] = len as u32;
    &mut buffer.get_mut()[size_of::<u32>()..][..len]
}

#[inline]
fn bytes_in(buffer: &Buffer) -> &[u8] {
    &buffer.get()[size_of::<u32>()..][..buffer.get::<u32>()[0] as usize]
}

/// The values of a chunk that is in memory.
fn values_of<'c>(cache: &'c ChunkCache, chunk: ChunkId) -> GrundyValues<'c> {
    GrundyValues::in_bytes(bytes_in(cache.findings(chunk)), cache.schedule.chunk(chunk).positions)
}

impl Payload for Grundy {
    fn sweep(&self, sweeper: &mut Sweeper) -> Result<()> {
        sweep::sweep(sweeper)
    }

    fn units_per_stretch(&self) -> usize {
        GRUNDY_BYTES_PER_STRETCH
    }

    /// The writer reckons in blocks of P-positions, which hold fewer entries.
    fn entries_for_root(&self, job: &Job, _cache: &ChunkCache) -> u64 {
        job.staircase.positions() / (VALUES_PER_BLOCK / ENTRIES_PER_BLOCK) as u64
    }

    fn packers<'a>(&self, job: &'a Job) -> Packers<'a> {
        let sieve = Sieve::new(job).map(Arc::new);
        Box::new(move || Box::new(GrundyPacker::new(job, sieve.clone())))
    }
}

impl Findings for Grundy {
    fn buffer_bytes(&self, _stripes: u32, units: usize) -> usize {
        size_of::<u32>() + units
    }

    fn units_in(&self, buffer: &Buffer) -> usize {
        bytes_in(buffer).len()
    }

    fn encode(&self, buffer: &Buffer, _sizes: &[u32], encoder: &mut Encoder, out: &mut Vec<u8>) {
        encoder.bytes(bytes_in(buffer), out);
    }

    fn decode(&self, (_, bytes): (Coding, &[u8]), _sizes: &[u32], units: usize, buffer: &mut Buffer) -> Option<()> {
        gaps::decompress_into(bytes, write_length(buffer, units)).filter(|&len| len == units).map(drop)
    }
}

impl Sizes for Grundy {
    fn kind(&self) -> Kind {
        Kind::Grundy
    }

    /// No rule gives the Grundy values of a square's last row, so that is swept too.
    fn domain(&self, arena: Arena) -> Domain {
        Domain { arena, swept: arena.turned() }
    }

    fn limit_passed(&self, arena: Arena) -> Option<&'static str> {
        (arena.thickness() > GrundyKeys::MAX_ROWS).then_some("a table of Grundy values has a side of at most 31")
    }

    fn default_cut(&self, domain: Domain) -> u32 {
        let few_enough = domain.swept.positions().approximate() / 2f64.powi(17);
        self.piece_limit(domain).max(few_enough.min(MAX_CHUNK_LIMIT.into()) as u32)
    }

    /// A piece's sets should fit the processor's cache.
    fn piece_limit(&self, Domain { swept: wide, .. }: Domain) -> u32 {
        const MOST_SET_BYTES: f64 = 256e6;
        let set_bytes = (cells(wide) / 8.0).max(32.0);
        let two_rows = if wide.rows() == 3 { f64::from(wide.cols() + 2).powi(2) / 2.0 } else { 0.0 };
        two_rows.max(2f64.powi(16)).min(MOST_SET_BYTES / set_bytes) as u32
    }

    fn time_shares(&self) -> TimeShares {
        TimeShares { outcomes: 0.8, plies: 0.0, output: 0.2 }
    }

    /// A long row has many bites to gather.
    fn cost_per_position(&self, arena: Arena) -> f64 {
        (cells(arena) / if bytes_per_position(arena) == 1 { 25.0 } else { 10.0 }).max(10.0)
    }

    fn spilling_work(&self, job: &Job, findings: f64, _values: f64) -> f64 {
        job.staircase.positions() as f64 * findings * GRUNDY_SPILL_SHARE
    }

    fn units_per_position(&self, arena: Arena) -> f64 {
        bytes_per_position(arena) as f64
    }

    fn can_have(&self, units: usize, positions: u32) -> bool {
        [1, 2].map(|bytes| bytes * positions as usize).contains(&units)
    }

    fn decoded_bytes(&self, domain: Domain, _bytes_per_value: usize) -> f64 {
        bytes_per_position(domain.arena) as f64 * domain.swept.positions().approximate()
    }

    fn coded_findings(&self, domain: Domain) -> f64 {
        coded_grundy(domain.arena)
    }

    fn memory(&self, job: &Job, allotment: &Allotment) -> PayloadMemory {
        let bytes = bytes_per_position(job.arena());
        let chunk = (bytes as u64 * job.staircase.positions().min(job.staircase.limit().into())) as f64;
        let stretch = GRUNDY_BYTES_PER_STRETCH as f64 + chunk;
        PayloadMemory {
            sweeping: GrundyScratch::bytes(&job.pieces) as f64 + 3.0 * stretch,
            packing: (12 + 3 * allotment.buffered_stretches) as f64 * stretch,
            chunk,
            stretch,
        }
    }
}
