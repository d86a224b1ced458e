//! Counting every position of a box by its winning bites, cells and plies, while the sweeps have it dense.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::digesting::Digesting;
use crate::error::Result;
use crate::game::{Arena, Position};
use crate::index::{ChunkId, Staircase};
use crate::solve::kernel::{self, Geometry, TailBox, TallyValues, Value};
use crate::solve::options::SolveOptions;
use crate::solve::plan::allotment::Allotment;
use crate::solve::plan::budget::Budget;
use crate::solve::plan::job::{Job, JobSpec};
use crate::solve::run::{held_arena, without_checkpoints};
use crate::solve::store::LossesView;
use crate::solve::sweep::observer::{Observer, SolvedChunk};
use crate::solve::sweep::outcomes::OutcomeWorker;
use crate::solve::sweep::valuation::Valuation;
use crate::table::{Kind, Table};

/// How many record holders are kept.
const RECORDS: usize = 10;

/// Counts of a box's positions. The empty one is left out.
#[derive(Debug)]
pub struct Census {
    pub arena: Arena,
    pub by_winning_moves: BTreeMap<u32, u64>,
    pub p_by_cells: BTreeMap<u32, u64>,
    /// By cells and then plies. It is empty for a table without plies, and so is `longest`.
    pub plies_by_cells: BTreeMap<u32, BTreeMap<u32, u64>>,
    /// The positions with the most plies, and with the most winning bites, from the most down.
    pub longest: Vec<(Position, u32)>,
    pub most_winning: Vec<(Position, u32)>,
}

impl Census {
    fn new(arena: Arena) -> Self {
        let (by_winning_moves, p_by_cells, plies_by_cells, longest, most_winning) = Default::default();
        Self { arena, by_winning_moves, p_by_cells, plies_by_cells, longest, most_winning }
    }

    /// With more cells, one row or one column is too long for the box.
    pub fn complete_up_to_cells(&self) -> u32 {
        self.arena.turned().rows()
    }

    pub fn by_plies(&self) -> BTreeMap<u32, u64> {
        let mut by_plies = BTreeMap::new();
        self.plies_by_cells.values().flatten().for_each(|(&plies, count)| *by_plies.entry(plies).or_default() += count);
        by_plies
    }

    /// The mean of some values, given how often each occurs.
    pub fn mean<'a>(counts: impl Iterator<Item = (&'a u32, &'a u64)>) -> f64 {
        let add =
            |(sum, all), (&value, &count): (&u32, &u64)| (sum + f64::from(value) * count as f64, all + count as f64);
        let (sum, all) = counts.fold((0.0, 0.0), add);
        sum / all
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
    worker: OutcomeWorker,
    by_winning_moves: [u64; 256],
    /// By cells and then half the plies. P-positions are in the first too, with no plies.
    won: Vec<u64>,
    lost: Vec<u64>,
    longest: Records,
    most_winning: Records,
}

fn stride(staircase: &Staircase) -> usize {
    (staircase.rows() * staircase.cols()) as usize / 2 + 1
}

fn totals_len(staircase: &Staircase) -> usize {
    ((staircase.rows() * staircase.cols()) as usize + 1) * stride(staircase)
}

struct Counting<'a> {
    digesting: Digesting<'a>,
    /// By thread.
    counts: Vec<Mutex<Counts>>,
}

impl Counting<'_> {
    fn own(&self) -> MutexGuard<'_, Counts> {
        self.counts[rayon::current_thread_index().expect("tasks run in the pool")].lock().expect("no thread panicked")
    }
}

impl Counts {
    fn new(staircase: &Staircase) -> Result<Self> {
        let (won, lost) = (vec![0; totals_len(staircase)], vec![0; totals_len(staircase)]);
        let (longest, most_winning) = Default::default();
        Ok(Self {
            worker: OutcomeWorker::new(staircase)?,
            by_winning_moves: [0; 256],
            won,
            lost,
            longest,
            most_winning,
        })
    }

    fn clear(&mut self) {
        (self.won, self.lost) = (vec![0; self.won.len()], vec![0; self.lost.len()]);
        (self.by_winning_moves, self.longest, self.most_winning) = ([0; 256], Records::default(), Records::default());
    }

    fn add_winning_moves(&mut self, geometry: &Geometry, view: LossesView, chunk: ChunkId) {
        let start = geometry.staircase.first_rank(&geometry.staircase.head(chunk));
        let cells = self.worker.count_wins(geometry, view, chunk);
        if kernel::tally_winning_bites(geometry.cpu, cells, &mut self.by_winning_moves) >= self.most_winning.least() {
            (start..).zip(cells).for_each(|(rank, &cell)| self.most_winning.offer(kernel::winning_bites(cell), rank));
        }
    }
}

impl Observer for Counting<'_> {
    fn found_losses(&self, geometry: &Geometry, view: LossesView, chunk: ChunkId) {
        if !self.digesting.job.has_plies() {
            let (mut own, stride) = (self.own(), stride(geometry.staircase));
            let counts = &mut *own;
            counts.add_winning_moves(geometry, view, chunk);
            self.digesting.add(chunk, view.losses(chunk), |_| 0, |_, cells| counts.lost[cells as usize * stride] += 1);
        }
    }

    fn found_plies<M: Valuation>(&self, geometry: &Geometry, view: LossesView, solved: SolvedChunk<M::Value>) {
        let SolvedChunk { id: chunk, values, maxima } = solved;
        let (&Geometry { staircase, cpu, .. }, mut own) = (geometry, self.own());
        let counts = &mut *own;
        counts.add_winning_moves(geometry, view, chunk);
        let (head, losses, stride) = (staircase.head(chunk), view.losses(chunk), stride(staircase));
        let (start, plies) = (staircase.first_rank(&head), |place: usize| 2 * M::half_plies(maxima[place]) + 1);
        self.digesting.add(chunk, losses, plies, |place, cells| {
            values[losses[place] as usize] = M::Value::ZERO;
            counts.lost[cells as usize * stride + M::half_plies(maxima[place]) as usize] += 1;
            counts.longest.offer(plies(place), start + u64::from(losses[place]));
        });
        let mut tally = TallyValues { geometry, values, totals: &mut counts.won, stride };
        tally.add(TailBox::of(&head), head.lengths.iter().sum());
        for (start, values) in (start..).step_by(1024).zip(values.chunks(1024)) {
            if 2 * kernel::largest(cpu, values) >= counts.longest.least() {
                (start..).zip(values).for_each(|(rank, &value)| counts.longest.offer(2 * M::half_plies(value), rank));
            }
        }
    }

    fn restarted(&self) {
        self.digesting.restarted();
        self.counts.iter().for_each(|counts| counts.lock().expect("no thread panicked").clear());
    }
}

/// The job of a census, in a process that holds the table of `held` in memory, if any.
pub fn census_job(arena: Arena, kind: Kind, held: Option<Arena>, options: &SolveOptions) -> Result<Job> {
    let cells = f64::from(arena.rows()) * f64::from(arena.cols());
    let totals_bytes = 2.0 * size_of::<u64>() as f64 * (cells + 1.0) * (cells / 2.0 + 1.0);
    Job::new(
        JobSpec { extra_bytes_per_thread: totals_bytes, ..JobSpec::survey(arena.turned(), kind).holding(held) },
        options,
    )
}

/// Counts the positions of a box that the table covers.
pub fn take_census(table: &Table, arena: Arena, options: &SolveOptions) -> Result<Census> {
    let job = census_job(arena, table.info().kind, held_arena(table), options)?;
    let budget = Budget::new(&job, options, &Allotment::WHOLE_MACHINE)?;
    let counts = without_checkpoints(&job, &budget, options, |run| {
        let counts = (0..rayon::current_num_threads())
            .map(|_| Counts::new(&job.staircase).map(Mutex::new))
            .collect::<Result<_>>()?;
        let counting = Counting { digesting: Digesting::new(&job), counts };
        run.sweep_all(&counting)?;
        counting.digesting.check(table)?;
        Ok(counting.counts)
    })?;
    let (mut census, staircase) = (Census::new(arena), &job.staircase);
    let (mut longest, mut most_winning) = (Records::default(), Records::default());
    for counts in counts.into_iter().map(|counts| counts.into_inner().expect("no thread panicked")) {
        for (moves, count) in (0..).zip(counts.by_winning_moves).filter(|&(_, count)| count > 0) {
            *census.by_winning_moves.entry(moves).or_default() += count;
        }
        for (parity, totals) in [(0, &counts.won), (1, &counts.lost)] {
            for (place, &count) in totals.iter().enumerate().filter(|&(_, &count)| count > 0) {
                let (cells, plies) =
                    ((place / stride(staircase)) as u32, 2 * (place % stride(staircase)) as u32 + parity);
                if parity == 1 {
                    *census.p_by_cells.entry(cells).or_default() += count;
                }
                if plies > 0 && job.has_plies() {
                    *census.plies_by_cells.entry(cells).or_default().entry(plies).or_default() += count;
                }
            }
        }
        for (all, own) in [(&mut longest, counts.longest), (&mut most_winning, counts.most_winning)] {
            own.0.into_iter().for_each(|(value, rank)| all.offer(value.0, rank));
        }
    }
    // The empty position has no winning bite either.
    census.by_winning_moves.entry(0).and_modify(|count| *count -= 1);
    let holder = |(value, rank): (Reverse<u32>, u64)| {
        let position = Position::from_sorted(staircase.shapes.unrank(staircase.rows(), rank).collect());
        (if arena == arena.turned() { position } else { position.transposed() }, value.0)
    };
    [census.longest, census.most_winning] = [longest, most_winning].map(|all| all.0.into_iter().map(holder).collect());
    Ok(census)
}
