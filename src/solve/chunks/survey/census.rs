//! Counting every position of a box by its winning bites, cells and plies, while the sweeps have it dense.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::digesting::Digesting;
use super::plies_by_cells::PliesByCells;
use crate::error::Result;
use crate::game::{Arena, Position};
use crate::index::{Piece, ways_round};
use crate::solve::chunks::plan::budget::Budget;
use crate::solve::chunks::plan::job::{Job, JobSpec};
use crate::solve::chunks::store::LossesView;
use crate::solve::chunks::sweep::counting::CountingWorker;
use crate::solve::chunks::sweep::observer::{Observer, SolvedPiece};
use crate::solve::chunks::sweep::valuation::Valuation;
use crate::solve::chunks::{held_bytes, payload, without_checkpoints};
use crate::solve::kernel;
use crate::solve::kernel::{Geometry, TailBox, TallyValues, Value};
use crate::solve::options::SolveOptions;
use crate::solve::run::Allotment;
use crate::table::{Kind, Table};

/// How many record holders are kept.
const RECORDS: usize = 10;

/// Values are searched for records in groups of this many, most of which one vector pass rules out.
const VALUES_PER_SEARCH: usize = 1024;

/// Counts of a box's positions. The empty one is left out.
///
/// With the feature `serde`, it serializes as `chomp stats --json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The box.
    pub arena: Arena,
    /// For each number of winning bites, how many positions have it.
    pub by_winning_moves: BTreeMap<u32, u64>,
    /// For each number of cells, how many P-positions have it.
    pub p_by_cells: BTreeMap<u32, u64>,
    /// The counts by cells and plies together, or `None` for a table without plies.
    pub plies_by_cells: Option<PliesByCells>,
    /// The ten positions with the most plies, from the most down. It is empty for a table without plies.
    pub longest: Vec<(Position, u32)>,
    /// The ten positions with the most winning bites, from the most down.
    pub most_winning: Vec<(Position, u32)>,
    /// By number of cells, and then by Grundy value up to the largest for those cells, how many positions have both.
    /// `None` for a table without Grundy values.
    pub grundy_by_cells: Option<Vec<Vec<u64>>>,
}

impl Statistics {
    /// The arena holds every position of up to this many cells.
    pub fn complete_up_to_cells(&self) -> u32 {
        self.arena.complete_up_to_cells()
    }

    /// For each Grundy value, how many positions have it. `None` for a table without Grundy values.
    pub fn by_grundy(&self) -> Option<BTreeMap<u32, u64>> {
        let mut all = BTreeMap::new();
        for counts in self.grundy_by_cells.as_ref()? {
            (0..)
                .zip(counts)
                .filter(|(_, count)| **count > 0)
                .for_each(|(value, count)| *all.entry(value).or_default() += count);
        }
        Some(all)
    }
}

/// The largest values so far, with their ranks. Of equals, the first ranks are kept.
#[derive(Default)]
struct Records(Vec<(Reverse<u32>, u64)>);

impl Records {
    /// No smaller value can be a record.
    fn least(&self) -> u32 {
        self.0.get(RECORDS - 1).map_or(1, |(value, _)| value.0)
    }

    fn offer(&mut self, value: u32, rank: u64) {
        if value >= self.least() {
            let record = (Reverse(value), rank);
            self.0.insert(self.0.partition_point(|&better| better < record), record);
            self.0.truncate(RECORDS);
        }
    }
}

/// What one thread has counted.
struct Counts {
    by_winning_moves: [u64; 256],
    /// Without plies, every P-position counts as lasting one.
    by_cells: PliesByCells,
    longest: Records,
    most_winning: Records,
}

impl Counts {
    fn new(arena: Arena) -> Self {
        let (longest, most_winning) = Default::default();
        Self { by_winning_moves: [0; 256], by_cells: PliesByCells::new(arena), longest, most_winning }
    }

    fn merged(mut self, other: Self) -> Self {
        self.by_winning_moves.iter_mut().zip(other.by_winning_moves).for_each(|(own, count)| *own += count);
        self.by_cells.add(&other.by_cells);
        for (own, other) in [(&mut self.longest, other.longest), (&mut self.most_winning, other.most_winning)] {
            other.0.into_iter().for_each(|(Reverse(value), rank)| own.offer(value, rank));
        }
        self
    }
}

/// One thread's counts, and its scratch space for counting winning bites.
struct Counter {
    worker: CountingWorker,
    counts: Counts,
}

impl Counter {
    fn add_winning_moves(&mut self, geometry: &Geometry, view: LossesView, piece: &Piece) {
        let Counts { by_winning_moves, most_winning, .. } = &mut self.counts;
        let start = geometry.pieces.first_rank(&piece.head);
        let values = self.worker.count_wins(geometry, view, piece);
        if kernel::tally_winning_bites(geometry.cpu, values, by_winning_moves) >= most_winning.least() {
            (start..).zip(values).for_each(|(rank, &value)| most_winning.offer(kernel::winning_bites(value), rank));
        }
    }
}

struct Counting<'a> {
    digesting: Digesting<'a>,
    /// By thread.
    counters: Vec<Mutex<Counter>>,
}

impl Counting<'_> {
    fn own_counter(&self) -> MutexGuard<'_, Counter> {
        self.counters[rayon::current_thread_index().expect("tasks run in the pool")].lock().expect("no thread panicked")
    }
}

impl Observer for Counting<'_> {
    fn found_losses(&self, geometry: &Geometry, view: LossesView, pieces: impl Iterator<Item = Piece>) {
        if self.digesting.job.has_plies() {
            return;
        }
        let mut counter = self.own_counter();
        for piece in pieces {
            counter.add_winning_moves(geometry, view, &piece);
            let PliesByCells { lost, stride, .. } = &mut counter.counts.by_cells;
            let count = |_, cells| lost[cells as usize * *stride] += 1;
            self.digesting.add(&piece, &view.losses_in(&piece).ranks(), |_| 0, count);
        }
    }

    fn found_plies<M: Valuation>(&self, geometry: &Geometry, view: LossesView, solved: SolvedPiece<M::Value>) {
        let (SolvedPiece { piece, values, losses, maxima }, mut counter) = (solved, self.own_counter());
        counter.add_winning_moves(geometry, view, piece);
        let Counts { by_cells, longest, .. } = &mut counter.counts;
        let (start, stride) = (geometry.pieces.first_rank(&piece.head), by_cells.stride);
        let plies = |index: usize| 2 * M::half_plies(maxima[index]) + 1;
        self.digesting.add(piece, losses, plies, |index, cells| {
            // This keeps the P-position out of the N-positions' counts and records.
            values[losses[index] as usize] = M::Value::ZERO;
            by_cells.lost[cells as usize * stride + M::half_plies(maxima[index]) as usize] += 1;
            longest.offer(plies(index), start + u64::from(losses[index]));
        });
        TallyValues { geometry, values, totals: &mut by_cells.won, stride }.add(TailBox::of(&piece.head));
        for (start, values) in (start..).step_by(VALUES_PER_SEARCH).zip(values.chunks(VALUES_PER_SEARCH)) {
            if 2 * kernel::largest(geometry.cpu, values) >= longest.least() {
                (start..).zip(values).for_each(|(rank, &value)| longest.offer(2 * M::half_plies(value), rank));
            }
        }
    }

    fn restarted(&self) {
        self.digesting.restarted();
        for counter in &self.counters {
            counter.lock().expect("no thread panicked").counts = Counts::new(self.digesting.job.arena());
        }
    }
}

/// The job of a census, in a process whose table takes `held_bytes` of memory.
pub fn census_job(arena: Arena, kind: Kind, held_bytes: f64, options: &SolveOptions) -> Result<Job> {
    let survey = JobSpec::survey(arena.turned(), payload::of(kind.of_p_positions())).holding(held_bytes);
    Job::new(JobSpec { extra_bytes_per_thread: PliesByCells::bytes(arena), ..survey }, options)
}

/// Counts the positions of a box that the table covers, by their winning bites, cells and plies.
///
/// This solves the box again, which takes about three times as long as the first time, and fails unless that agrees with
/// the table. It keeps no checkpoint, and uses the work directory only when memory is short. The options' kind is ignored.
///
/// ```
/// let table = chompbase::solve_in_memory("3x4".parse()?, &Default::default())?;
/// let counts = chompbase::statistics(&table, table.info().arena, &Default::default())?;
/// assert_eq!(counts.by_winning_moves[&0], 7);
/// # Ok::<(), chompbase::Error>(())
/// ```
pub fn statistics(table: &Table, arena: Arena, options: &SolveOptions) -> Result<Statistics> {
    let table = &table.with_cancellation(&options.cancellation);
    table.part_or_all(Some(arena))?;
    let job = census_job(arena, table.info().kind, held_bytes(table), options)?;
    let budget = Budget::new(&job, options, &Allotment::WHOLE_MACHINE)?;
    let new_counter =
        |_| Ok(Mutex::new(Counter { worker: CountingWorker::new(&job.pieces)?, counts: Counts::new(arena) }));
    let counting = Counting {
        digesting: Digesting::new(&job),
        counters: (0..budget.threads).map(new_counter).collect::<Result<_>>()?,
    };
    without_checkpoints(&job, &budget, options, |sweeper| sweeper.sweep_losses(&counting))?;
    counting.digesting.check(table)?;

    let each = counting.counters.into_iter().map(|counter| counter.into_inner().expect("no thread panicked").counts);
    let mut counts = each.reduce(Counts::merged).expect("there is a thread");
    // The empty position has no winning bite either, but is left out.
    counts.by_winning_moves[0] -= 1;
    let holder = |(Reverse(value), rank)| {
        let position = Position::from_sorted(job.staircase.shapes.unrank(job.staircase.rows(), rank).collect());
        (if arena == arena.turned() { position } else { position.transposed() }, value)
    };
    Ok(Statistics {
        arena,
        by_winning_moves: (0..).zip(counts.by_winning_moves).filter(|&(_, count)| count > 0).collect(),
        p_by_cells: counts.by_cells.p_by_cells(),
        plies_by_cells: job.has_plies().then_some(counts.by_cells),
        longest: counts.longest.0.into_iter().map(holder).collect(),
        most_winning: counts.most_winning.0.into_iter().map(holder).collect(),
        grundy_by_cells: (table.info().kind == Kind::Grundy)
            .then(|| grundy_by_cells(table, arena, options))
            .transpose()?,
    })
}

/// The table has these values itself, so they need no sweep.
fn grundy_by_cells(table: &Table, arena: Arena, options: &SolveOptions) -> Result<Vec<Vec<u64>>> {
    let (mut by_cells, stop) = (vec![Vec::new(); arena.cells() as usize + 1], options.stop_signal());
    table.each_value(
        arena,
        |_| {},
        |rows, cells, value| {
            let counts = &mut by_cells[cells as usize];
            counts.resize(counts.len().max(value as usize + 1), 0);
            counts[value as usize] += ways_round(rows, arena);
            Ok(if value == 0 { stop.check_unsaved() } else { Ok(()) }?)
        },
    )?;
    Ok(by_cells)
}
