//! The payload of P-positions. A chunk's findings are a list of their ranks, and a unit is one P-position.

mod pack;
mod sweeps;

use self::pack::LossPacker;
use super::interface::Payload;
use crate::error::Result;
use crate::game::Arena;
use crate::index::{STRIPE, stripes_in};
use crate::solve::chunks::packed::Packers;
use crate::solve::chunks::plan::job::{Job, MAX_CHUNK_LIMIT, PayloadMemory, Sizes, TimeShares};
use crate::solve::chunks::store::coding::{Coding, Encoder, decode_losses};
use crate::solve::chunks::store::{Buffer, ChunkCache, Findings};
use crate::solve::chunks::sweep::observer::Unobserved;
use crate::solve::chunks::sweeper::Sweeper;
use crate::solve::domain::Domain;
use crate::solve::kernel::{Losses, LossesMut, ScratchSizes};
use crate::solve::run::Allotment;
use crate::solve::sizes::{density, losses};
use crate::table::Kind;

/// The table is packed in stretches of chunks with about this many P-positions. Its bytes depend on this.
const LOSSES_PER_STRETCH: usize = 1 << 15;

/// In the time that a solve with plies takes for this many positions, one list is read or written: a fixed part, and
/// a part for each of its entries.
const POSITIONS_PER_LIST: f64 = 3500.0;
const POSITIONS_PER_ENTRY: f64 = 0.7;

/// A position takes this many times as long with plies as without.
const PLIES_PER_OUTCOMES: f64 = 3.0;

/// A dense piece of this size stays in the processor's own cache, with a byte or a bit for each position.
const PIECE_BYTES: u32 = 1 << 19;

pub struct PPositions {
    /// Whether a second sweep finds their plies.
    pub has_plies: bool,
}

impl Payload for PPositions {
    fn sweep(&self, sweeper: &mut Sweeper) -> Result<()> {
        sweeper.sweep_losses(&Unobserved)
    }

    fn units_per_stretch(&self) -> usize {
        LOSSES_PER_STRETCH
    }

    fn entries_for_root(&self, _job: &Job, cache: &ChunkCache) -> u64 {
        cache.schedule.order.iter().map(|&chunk| cache.units(chunk) as u64).sum()
    }

    fn packers<'a>(&self, job: &'a Job) -> Packers<'a> {
        Box::new(|| Box::new(LossPacker::new(job)))
    }
}

impl Findings for PPositions {
    fn buffer_bytes(&self, stripes: u32, units: usize) -> usize {
        Losses::words(stripes, units) * size_of::<u32>()
    }

    fn units_in(&self, buffer: &Buffer) -> usize {
        Losses::in_words(buffer.get()).len()
    }

    fn encode(&self, buffer: &Buffer, sizes: &[u32], encoder: &mut Encoder, out: &mut Vec<u8>) {
        let (list, stripes) = (Losses::in_words(buffer.get()), stripes_in(sizes.iter().sum()));
        let mut whole = vec![0; Losses::words(stripes, list.len())];
        LossesMut::new(&mut whole, stripes, list.len()).join(list, sizes);
        encoder.losses(Losses::in_words(&whole), out);
    }

    fn decode(&self, (coding, bytes): (Coding, &[u8]), sizes: &[u32], units: usize, buffer: &mut Buffer) -> Option<()> {
        let (positions, stripes) = (sizes.iter().sum(), sizes.iter().copied().map(stripes_in).sum());
        let list = LossesMut::new(buffer.get_mut(), stripes, units);
        if sizes.len() == 1 {
            return decode_losses(coding, bytes, positions, list);
        }
        let mut whole = vec![0; Losses::words(stripes_in(positions), units)];
        decode_losses(coding, bytes, positions, LossesMut::new(&mut whole, stripes_in(positions), units))?;
        list.split(Losses::in_words(&whole), sizes);
        Some(())
    }
}

/// The fewest positions that a chunk or a piece should be allowed.
fn least_worthwhile(swept: Arena) -> f64 {
    // Each cell of a head costs a lookup, which must be paid for.
    let for_lookups = 1024.0 * swept.cells() as f64;
    // Three rows need more than that past 6,144 columns, or their second row would join the head in millions of chunks.
    let two_rows = if swept.rows() == 3 { f64::from(swept.cols() + 2).powi(2) / 2.0 } else { 0.0 };
    for_lookups.max(two_rows)
}

impl Sizes for PPositions {
    fn kind(&self) -> Kind {
        if self.has_plies { Kind::Plies } else { Kind::Outcomes }
    }

    fn domain(&self, arena: Arena) -> Domain {
        Domain::for_table(arena)
    }

    fn default_cut(&self, Domain { arena, .. }: Domain) -> u32 {
        let swept = Domain::for_table(arena).swept;
        let positions = swept.positions().approximate();
        // Layers need many chunks to share among threads, and sweep 1 gains more than sweep 2 from large ones. Past
        // 4 million positions a chunk gains nothing but a longer read, until there would be too many to keep track of.
        // A shape has more P-positions than a box of its size, so each bite in a head costs more.
        let chunks = match (arena.is_box(), self.has_plies) {
            (true, true) => 2f64.powi(14),
            (true, false) => 2f64.powi(10),
            (false, true) => 2f64.powi(11),
            (false, false) => 2f64.powi(8),
        };
        let shareable = (positions / chunks).min(2f64.powi(22)).max(positions / 2f64.powi(22));
        least_worthwhile(swept).max(shareable).min(MAX_CHUNK_LIMIT.into()) as u32
    }

    fn piece_limit(&self, Domain { swept, .. }: Domain) -> u32 {
        let in_cache = if self.has_plies { PIECE_BYTES } else { 8 * PIECE_BYTES };
        in_cache.max(least_worthwhile(swept) as u32)
    }

    fn time_shares(&self) -> TimeShares {
        TimeShares { outcomes: 0.23, plies: if self.has_plies { 0.69 } else { 0.0 }, output: 0.08 }
    }

    fn spilling_work(&self, job: &Job, findings: f64, values: f64) -> f64 {
        let once = job.staircase.chunks() as f64 * POSITIONS_PER_LIST + losses(job.spec.domain) * POSITIONS_PER_ENTRY;
        once * (findings + values) * if self.has_plies { 1.0 } else { PLIES_PER_OUTCOMES }
    }

    fn units_per_position(&self, arena: Arena) -> f64 {
        1.5 * density(arena)
    }

    fn can_have(&self, units: usize, positions: u32) -> bool {
        units <= positions as usize
    }

    fn decoded_bytes(&self, domain: Domain, bytes_per_value: usize) -> f64 {
        let stripes = domain.swept.positions().approximate() / STRIPE as f64;
        losses(domain) * (size_of::<u16>() + bytes_per_value) as f64 + stripes * size_of::<u32>() as f64
    }

    fn coded_findings(&self, domain: Domain) -> f64 {
        losses(domain) * ((1.0 / density(domain.arena)).log2() + 1.5).max(9.0) / 8.0
    }

    fn memory(&self, job: &Job, allotment: &Allotment) -> PayloadMemory {
        let density = density(job.arena());
        let (spec, staircase, limit) = (&job.spec, &job.staircase, f64::from(job.staircase.limit()));
        // A chunk can have twice the usual share of P-positions.
        let longest_list = 2.0 * density * limit.min(staircase.positions() as f64);

        // Plies are never more than cells, so only a large arena can need wide values.
        let may_widen = job.has_plies() && job.arena().cells() > 500;
        let value = spec.bytes_per_value.max(if may_widen { 2 } else { 1 });
        let sizes = ScratchSizes::of(&job.pieces);
        let plies = if job.has_plies() { sizes.total() * value } else { 0 };
        let scratch = (plies.max(sizes.outcome_bytes()) + if spec.counts_wins { sizes.total() } else { 0 }) as f64;

        let losses_in = |stretches: usize| {
            (stretches as f64 * (LOSSES_PER_STRETCH as f64 + longest_list)).min(2.0 * losses(spec.domain))
        };
        PayloadMemory {
            sweeping: scratch + 8.0 * longest_list,
            // The writer holds its own packed stretches, and another process's before and after reading them.
            packing: 40.0 * losses_in(1) + 3.0 * 2.0 * losses_in(allotment.buffered_stretches),
            chunk: limit * density * (size_of::<u16>() + spec.bytes_per_value.max(2)) as f64,
            stretch: 12.0 * LOSSES_PER_STRETCH as f64,
        }
    }
}
