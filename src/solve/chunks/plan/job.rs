//! What a run is to do. Each kind of run states its needs as a `JobSpec`, and a `Job` is that once it is checked.

use std::sync::{Arc, OnceLock};

use super::sweep::Sweep;
use crate::error::{Error, Result};
use crate::game::{Arena, MAX_CELLS};
use crate::index::{Keys, Pieces, SmallBoxes, Staircase, TallCursor};
use crate::solve::domain::Domain;
use crate::solve::kernel::{Cpu, Kernel, ScratchSizes};
use crate::solve::options::SolveOptions;
use crate::solve::run::{Allotment, Goal, Identity, choose_kernel};
use crate::solve::sizes;
use crate::solve::sys::trace::Phase;
use crate::table::{Kind, SolvedBy};

/// Ranks within a chunk must fit a signed 32-bit number, with room to spare.
pub const MAX_CHUNK_LIMIT: u32 = 1 << 30;

/// A leaf must hold a whole column, and the kernels go down a box one row a call. No turned arena has more.
const MAX_SWEPT_ROWS: u32 = 1000;

/// Roughly how a run's time is divided, for showing progress. Only the proportions matter.
#[derive(Clone, Copy)]
pub struct TimeShares {
    pub outcomes: f64,
    pub plies: f64,
    pub output: f64,
}

impl TimeShares {
    /// The share of the whole run that is done when this share of one phase is.
    pub fn overall(self, phase: Phase, done: f64) -> f64 {
        let (before, own) = match phase {
            Phase::Outcomes => (0.0, self.outcomes),
            Phase::Plies => (self.outcomes, self.plies),
            Phase::Output => (self.outcomes + self.plies, self.output),
        };
        (before + done * own) / (self.outcomes + self.plies + self.output)
    }
}

/// The memory that depends on a job's payload, in bytes.
pub struct PayloadMemory {
    /// On each thread, while it sweeps and while it packs.
    pub sweeping: f64,
    pub packing: f64,
    /// In the cache, for one chunk and for one stretch of the table.
    pub chunk: f64,
    pub stretch: f64,
}

/// What planning must know of a payload. A chunk's findings are measured in *units*, which each payload defines.
pub trait Sizes: Sync {
    fn kind(&self) -> Kind;

    /// The least that must be swept for an arena's table.
    fn domain(&self, arena: Arena) -> Domain;

    /// Why its table cannot hold an arena that the sweeps can index, if it cannot.
    fn limit_passed(&self, _arena: Arena) -> Option<&'static str> {
        None
    }

    /// The most positions in a chunk, by default. A table's bytes depend on it.
    fn default_cut(&self, domain: Domain) -> u32;

    /// The most positions in a piece. It changes only the time.
    fn piece_limit(&self, domain: Domain) -> u32;

    fn time_shares(&self) -> TimeShares;

    /// Roughly how many times as long a position takes as it does for its plies, if that is longer.
    fn cost_per_position(&self, _arena: Arena) -> f64 {
        1.0
    }

    /// The work of reading or writing the store's findings and its values so many times, in positions of the job.
    fn spilling_work(&self, job: &Job, findings: f64, values: f64) -> f64;

    /// A generous guess at the units for each position.
    fn units_per_position(&self, arena: Arena) -> f64;

    /// Whether a chunk with this many positions can have this many units.
    fn can_have(&self, units: usize, positions: u32) -> bool;

    /// The expected size of the whole store in memory, with values of this size.
    fn decoded_bytes(&self, domain: Domain, bytes_per_value: usize) -> f64;

    /// The expected size of all the findings on the disk.
    fn coded_findings(&self, domain: Domain) -> f64;

    fn memory(&self, job: &Job, allotment: &Allotment) -> PayloadMemory;
}

#[derive(Clone, Copy)]
pub struct JobSpec {
    pub sizes: &'static dyn Sizes,
    pub domain: Domain,
    pub time_shares: TimeShares,
    /// What sweep 2 is expected to keep for each P-position.
    pub bytes_per_value: usize,
    /// Whether each thread also counts winning bites, which takes a second worker.
    pub counts_wins: bool,
    /// Memory that the run holds besides the solver's: in all, and on each thread.
    pub extra_bytes: f64,
    pub extra_bytes_per_thread: f64,
}

impl JobSpec {
    /// A solve that makes an arena's table.
    pub fn table(arena: Arena, sizes: &'static dyn Sizes) -> Self {
        Self {
            sizes,
            domain: sizes.domain(arena),
            time_shares: sizes.time_shares(),
            bytes_per_value: sizes::bytes_per_value(arena, sizes.kind()),
            counts_wins: false,
            extra_bytes: 0.0,
            extra_bytes_per_thread: 0.0,
        }
    }

    /// A run that sweeps all of a box, the way round that it is, and counts every position's winning bites.
    pub fn survey(arena: Arena, sizes: &'static dyn Sizes) -> Self {
        let table = Self::table(arena, sizes);
        Self {
            domain: Domain::whole(arena),
            time_shares: TimeShares { output: 0.0, ..table.time_shares },
            counts_wins: true,
            ..table
        }
    }

    /// Adds memory that the process holds throughout the run.
    pub fn holding(self, bytes: f64) -> Self {
        Self { extra_bytes: self.extra_bytes + bytes, ..self }
    }

    /// Roughly how many times as long a position takes as it does for its plies, if that is longer.
    pub fn cost_per_position(&self) -> f64 {
        self.sizes.cost_per_position(self.domain.arena)
    }

    /// The expected size of the whole store in memory.
    pub fn decoded_bytes(&self) -> f64 {
        self.sizes.decoded_bytes(self.domain, self.bytes_per_value)
    }

    /// The share of that which sweep 1 keeps.
    pub fn findings_share(&self) -> f64 {
        Self { bytes_per_value: 0, ..*self }.decoded_bytes() / self.decoded_bytes()
    }

    /// The expected size of what sweep 1 keeps, on the disk.
    pub fn coded_findings(&self) -> f64 {
        self.sizes.coded_findings(self.domain)
    }

    /// The expected size of the whole store on the disk. A checkpoint keeps some maxima that have been replaced, and they leave gaps.
    pub fn stored_bytes(&self) -> f64 {
        self.coded_findings() + 1.4 * sizes::coded_values(self.domain, self.bytes_per_value)
    }
}

pub struct Job {
    pub spec: JobSpec,
    /// `None` unless the arena is a box. Any other's keys follow the sweeps' own ranks.
    pub box_keys: Option<Keys>,
    pub staircase: Staircase,
    pub pieces: Arc<Pieces>,
    pub kernel: Kernel,
    pub cpu: Cpu,
    small_boxes: OnceLock<SmallBoxes>,
}

impl Job {
    pub fn new(spec: JobSpec, options: &SolveOptions) -> Result<Self> {
        let arena = spec.domain.arena;
        if let Some(limit) = spec.sizes.limit_passed(arena) {
            return Err(Error::TooLarge { arena, problem: limit.to_owned() });
        }
        if !Kind::Plies.can_index(arena) {
            return Err(too_large(arena, spec.sizes.kind()));
        } else if spec.domain.swept.rows() > MAX_SWEPT_ROWS {
            return Err(Error::TooTall { arena: spec.domain.swept, most_rows: MAX_SWEPT_ROWS });
        }
        let staircase = choose_staircase(&spec, options.cut)?;
        let piece_limit = options.hooks.piece_limit.unwrap_or_else(|| spec.sizes.piece_limit(spec.domain));
        let pieces = choose_pieces(&staircase, piece_limit).into();
        let (kernel, cpu) = choose_kernel(options.kernel)?;
        Ok(Self { spec, box_keys: Keys::new(arena), staircase, pieces, kernel, cpu, small_boxes: OnceLock::new() })
    }

    /// A cursor over the ranks of the swept positions.
    pub fn cursor(&self) -> TallCursor<'_> {
        let shapes = &self.staircase.shapes;
        TallCursor::new(shapes, self.small_boxes.get_or_init(|| SmallBoxes::new(shapes)))
    }

    /// The arena as it was asked for.
    pub fn arena(&self) -> Arena {
        self.spec.domain.arena
    }

    /// The expected size of the whole store in the cache, by the cache's own count.
    pub fn decoded_bytes(&self) -> f64 {
        self.spec.decoded_bytes() + self.staircase.chunks() as f64 * sizes::BYTES_PER_RESIDENT as f64
    }

    pub fn engine(&self) -> SolvedBy {
        SolvedBy::Sweeps { cut: self.staircase.limit() }
    }

    pub fn identity(&self, goal: Goal) -> Identity {
        Identity { arena: self.arena(), kind: self.kind(), engine: self.engine(), goal }
    }

    pub fn kind(&self) -> Kind {
        self.spec.sizes.kind()
    }

    /// The phase of a checkpoint and the share of it that is done, given those of its sweep and of the table's writing.
    pub fn saved_phase(&self, sweep: Sweep, swept: f64, written: f64) -> (Phase, f64) {
        let is_last = sweep != Sweep::First || !self.has_plies();
        if is_last && swept == 1.0 { (Phase::Output, written) } else { (sweep.phase(), swept) }
    }

    pub fn has_plies(&self) -> bool {
        self.kind() == Kind::Plies
    }
}

/// The refusal of an arena that the sweeps cannot index. It says what would work.
fn too_large(arena: Arena, kind: Kind) -> Error {
    let (rows, cols) = (arena.turned().rows(), arena.turned().cols());
    let widest = |can_index: fn(Arena) -> bool| {
        let widths: Vec<u32> = (rows..cols).collect();
        let fitting = widths.partition_point(|&cols| Arena::new(rows, cols).is_ok_and(can_index));
        widths[..fitting].last().map(|cols| format!("{rows}x{cols}"))
    };
    let problem = if !arena.is_box() {
        "the limit is 2^64 positions".to_owned()
    } else if arena.has_64_bit_ranks() {
        let most = widest(Keys::can_index).expect("a square with 64-bit ranks has few cells");
        format!("the sweeps take up to {MAX_CELLS} cells, which allows {most}")
    } else {
        let can_index = if kind != Kind::Outcomes { Keys::can_index } else { Arena::has_64_bit_ranks };
        let most = widest(can_index).unwrap_or("33x33".to_owned());
        let table = sizes::table_in_words(sizes::table_bytes(arena, kind));
        format!("the limit is 2^64 positions, which allows {most} at most, and {table}")
    };
    Error::TooLarge { arena, problem }
}

fn choose_staircase(spec: &JobSpec, asked: Option<u32>) -> Result<Staircase> {
    let (swept, limit) = (spec.domain.swept, asked.unwrap_or_else(|| spec.sizes.default_cut(spec.domain)));
    if !(1..=MAX_CHUNK_LIMIT).contains(&limit) {
        return Err(Error::BadOption(format!("the cut is {limit}, but must be from 1 to {MAX_CHUNK_LIMIT}")));
    }
    Ok(Staircase::new(swept, limit))
}

/// A worker has a side grid for each row of a tail, so a tall box gets smaller pieces than the limit.
fn choose_pieces(staircase: &Staircase, limit: u32) -> Pieces {
    let mut pieces = Pieces::of(staircase, limit);
    let most_scratch = 8 * u64::from(pieces.limit()).max(1 << 16);
    while ScratchSizes::of(&pieces).total() as u64 > most_scratch && pieces.limit() > 1 {
        pieces = Pieces::of(staircase, pieces.limit() / 2);
    }
    pieces
}
