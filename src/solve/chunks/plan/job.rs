//! What a run is to do. Each kind of run states its needs as a `JobSpec`, and a `Job` is that once it is checked.

use super::sweep::Findings;
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::index::{GrundyKeys, Keys, MAX_CELLS, Staircase};
use crate::solve::domain::Domain;
use crate::solve::kernel::{Cpu, Kernel, ScratchSizes};
use crate::solve::options::SolveOptions;
use crate::solve::run::{Goal, Identity, choose_kernel};
use crate::solve::sizes;
use crate::solve::sys::trace::Phase;
use crate::table::{Kind, SolvedBy};

/// Ranks within a chunk must fit a signed 32-bit number, with room to spare.
const MAX_CHUNK_LIMIT: u32 = 1 << 30;

/// A leaf must hold a whole column, and the kernels go down a box one row a call. Only a survey sweeps a tall box.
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

#[derive(Clone, Copy)]
pub struct JobSpec {
    pub domain: Domain,
    pub kind: Kind,
    pub time_shares: TimeShares,
    /// What sweep 2 is expected to keep for each P-position.
    pub bytes_per_value: usize,
    /// Whether each thread also counts winning bites, which takes a second worker.
    pub counts_wins: bool,
    /// Whether chunks may be smaller than usual to save memory. A table's bytes depend on their size.
    pub may_shrink_chunks: bool,
    /// Memory that the run holds besides the solver's: in all, and on each thread.
    pub extra_bytes: f64,
    pub extra_bytes_per_thread: f64,
}

impl JobSpec {
    /// A solve that makes an arena's table.
    pub fn table(arena: Arena, kind: Kind) -> Self {
        Self {
            domain: Domain::for_kind(arena, kind),
            kind,
            time_shares: match kind {
                Kind::Plies => TimeShares { outcomes: 0.23, plies: 0.69, output: 0.08 },
                Kind::Outcomes => TimeShares { outcomes: 0.23, plies: 0.0, output: 0.08 },
                Kind::Grundy => TimeShares { outcomes: 0.8, plies: 0.0, output: 0.2 },
            },
            bytes_per_value: sizes::bytes_per_value(arena, kind),
            counts_wins: false,
            may_shrink_chunks: false,
            extra_bytes: 0.0,
            extra_bytes_per_thread: 0.0,
        }
    }

    /// A run that sweeps all of a box, the way round that it is, and counts every position's winning bites.
    pub fn survey(arena: Arena, kind: Kind) -> Self {
        let table = Self::table(arena, kind.of_p_positions());
        Self {
            domain: Domain::whole(arena),
            time_shares: TimeShares { output: 0.0, ..table.time_shares },
            counts_wins: true,
            may_shrink_chunks: true,
            ..table
        }
    }

    /// Adds memory that the process holds throughout the run.
    pub fn holding(self, bytes: f64) -> Self {
        Self { extra_bytes: self.extra_bytes + bytes, ..self }
    }

    pub fn findings(&self) -> Findings {
        match self.kind {
            Kind::Grundy => Findings::Grundy { bytes: sizes::grundy_bytes(self.domain.arena) },
            _ => Findings::Losses { density: sizes::density(self.domain.arena) },
        }
    }

    /// Roughly how many times as long a position takes as it does for its plies, if that is longer.
    pub fn cost_per_position(&self) -> f64 {
        if self.kind == Kind::Grundy { sizes::grundy_cost(self.domain.arena) } else { 1.0 }
    }

    /// The expected size of the whole store in memory.
    pub fn decoded_bytes(&self) -> f64 {
        match self.findings() {
            Findings::Losses { .. } => sizes::decoded_bytes(self.domain, self.bytes_per_value),
            Findings::Grundy { bytes } => bytes as f64 * self.domain.swept.positions().approximate(),
        }
    }

    /// The share of that which sweep 1 keeps.
    pub fn outcomes_share(&self) -> f64 {
        Self { bytes_per_value: 0, ..*self }.decoded_bytes() / self.decoded_bytes()
    }

    /// The expected size of what sweep 1 keeps, on the disk.
    pub fn coded_findings(&self) -> f64 {
        if self.kind == Kind::Grundy {
            sizes::coded_grundy(self.domain.arena)
        } else {
            sizes::coded_losses(self.domain)
        }
    }

    /// The expected size of the whole store on the disk. A checkpoint keeps some maxima that have been replaced, and they leave gaps.
    pub fn stored_bytes(&self) -> f64 {
        self.coded_findings() + 1.4 * sizes::coded_values(self.domain, self.bytes_per_value)
    }
}

pub struct Job {
    pub spec: JobSpec,
    pub keys: Keys,
    pub staircase: Staircase,
    pub kernel: Kernel,
    pub cpu: Cpu,
}

impl Job {
    pub fn new(spec: JobSpec, options: &SolveOptions) -> Result<Self> {
        let arena = spec.domain.arena;
        let has_keys = spec.kind != Kind::Grundy || GrundyKeys::can_index(arena);
        let keys = Keys::new(arena).filter(|_| has_keys).ok_or_else(|| too_large(arena, spec.kind))?;
        if spec.domain.swept.rows() > MAX_SWEPT_ROWS {
            return Err(Error::TooTall { arena: spec.domain.swept, most_rows: MAX_SWEPT_ROWS });
        }
        let staircase = choose_staircase(&spec, options.cut)?;
        let (kernel, cpu) = choose_kernel(options.kernel)?;
        Ok(Self { spec, keys, staircase, kernel, cpu })
    }

    /// The job of solving an arena into a table.
    pub fn table(arena: Arena, options: &SolveOptions) -> Result<Self> {
        Self::new(JobSpec::table(arena, options.kind), options)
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
        SolvedBy::Sweeps { cut: self.staircase.chunk_limit() }
    }

    pub fn identity(&self, goal: Goal) -> Identity {
        Identity { arena: self.arena(), kind: self.kind(), engine: self.engine(), goal }
    }

    pub fn kind(&self) -> Kind {
        self.spec.kind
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
    let problem = if kind == Kind::Grundy && rows > 31 {
        "a table of Grundy values has a side of at most 31".to_owned()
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

/// The most positions in a chunk, by default.
fn default_chunk_limit(arena: Arena) -> u32 {
    let swept = Domain::for_table(arena).swept;
    let positions = swept.positions().approximate();
    // Each cell of a head costs a lookup, which a chunk must be large enough to pay for.
    let worthwhile = 1024.0 * f64::from(swept.rows() * swept.cols());
    // Three rows need more than that past 6,144 columns, or their second row would join the head in millions of chunks.
    let two_rows = if swept.rows() == 3 { f64::from(swept.cols() + 2).powi(2) / 2.0 } else { 0.0 };
    // Layers need many chunks to share among threads. Past 4 MB a chunk gains nothing but a longer read,
    // until there would be too many to keep track of.
    let shareable = (positions / 2f64.powi(14)).min(2f64.powi(22)).max(positions / 2f64.powi(22));
    worthwhile.max(two_rows).max(shareable).min(MAX_CHUNK_LIMIT.into()) as u32
}

/// As `default_chunk_limit`, for Grundy values. A chunk's sets should fit the processor's cache.
fn default_grundy_limit(wide: Arena) -> u32 {
    const MOST_SET_BYTES: f64 = 256e6;
    let set_bytes = (f64::from(wide.rows() * wide.cols()) / 8.0).max(32.0);
    let two_rows = if wide.rows() == 3 { f64::from(wide.cols() + 2).powi(2) / 2.0 } else { 0.0 };
    let few_enough = wide.positions().approximate() / 2f64.powi(17);
    two_rows.max(2f64.powi(16)).min(MOST_SET_BYTES / set_bytes).max(few_enough).min(MAX_CHUNK_LIMIT.into()) as u32
}

fn choose_staircase(spec: &JobSpec, asked: Option<u32>) -> Result<Staircase> {
    let Domain { arena, swept } = spec.domain;
    let limit = asked.unwrap_or_else(|| match spec.kind {
        Kind::Grundy => default_grundy_limit(swept),
        _ => default_chunk_limit(arena),
    });
    if !(1..=MAX_CHUNK_LIMIT).contains(&limit) {
        return Err(Error::BadOption(format!("the cut is {limit}, but must be from 1 to {MAX_CHUNK_LIMIT}")));
    }
    let mut staircase = Staircase::new(swept.rows(), swept.cols(), limit);
    if spec.may_shrink_chunks && asked.is_none() {
        // A worker has a side grid for each row of a tail, and a tall box has many rows.
        let most_scratch = 8 * u64::from(limit).max(1 << 16);
        while ScratchSizes::of(&staircase).total() as u64 > most_scratch && staircase.chunk_limit() > 1 {
            staircase = Staircase::new(swept.rows(), swept.cols(), staircase.chunk_limit() / 2);
        }
    }
    Ok(staircase)
}
