//! Visiting a box's positions with their facts, in rank order.
//!
//! The store keeps only P-positions. Once the sweeps are done, the facts of all of a piece's positions can be
//! recomputed from it, for any piece in any order.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range, RangeInclusive};

use super::digesting::Digesting;
use crate::error::Result;
use crate::game::{Arena, Bite, Outcome};
use crate::index::{Odometer, Piece, Pieces, Staircase};
use crate::solve::chunks::plan::job::{Job, JobSpec, TimeShares};
use crate::solve::chunks::store::{ChunkCache, Needs};
use crate::solve::chunks::sweep::counting::CountingWorker;
use crate::solve::chunks::sweep::dense::Dense;
use crate::solve::chunks::{Sweeper, payload};
use crate::solve::kernel::{BiteOrder, Geometry, ValueType, winning_bites};
use crate::solve::options::SolveOptions;
use crate::solve::sys::pipeline::{Abort, Outlet, in_portions};
use crate::solve::sys::trace::Phase;
use crate::table::{Kind, Table};

/// Output is passed from the workers to the writer in portions of about this many bytes.
pub const PORTION_BYTES: usize = 128 << 10;

/// How many of one part's portions can wait to be written.
const WAITING_PORTIONS: usize = 4;

/// The memory for compressing what is written.
const COMPRESSOR_BYTES: f64 = 2e6;

/// The most parts that each thread lists between two reports of progress.
const PARTS_PER_THREAD: usize = 32;

/// Which positions to list.
pub struct Listing {
    /// The box, either way round.
    pub arena: Arena,
    /// Whether its rows are the user's columns, which decides between equally good bites.
    pub transposed: bool,
    /// The ranks to list, in this order. None is the empty position's.
    pub ranks: Vec<Range<u64>>,
    /// Whether only P-positions can be selected, so that the others need not be visited.
    pub only_lost: bool,
    /// Only positions with this many cells can be selected.
    pub cells: RangeInclusive<u32>,
    /// Whether it is likely that few positions are selected.
    pub is_sparse: bool,
}

/// One position of a listing, the way round that its box is.
pub struct Facts<'a> {
    /// The row lengths, with no empty row.
    pub rows: &'a [u32],
    pub cells: u32,
    /// 0 for a P-position.
    pub winning_moves: u32,
    /// `None` for a table without plies.
    pub plies: Option<u32>,
    /// `None` for a table without plies.
    pub best: Option<Bite>,
    /// No sweep of a survey finds this, so it is `None` until an export looks it up.
    pub grundy: Option<u32>,
}

impl Facts<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.winning_moves == 0 { Outcome::P } else { Outcome::N }
    }
}

/// The job of a listing, in a process whose table takes `held_bytes` of memory.
pub fn listing_job(listing: &Listing, kind: Kind, held_bytes: f64, options: &SolveOptions) -> Result<Job> {
    let has_plies = kind == Kind::Plies;
    let spec = JobSpec {
        time_shares: TimeShares {
            outcomes: 0.05,
            plies: if has_plies { 0.2 } else { 0.0 },
            output: if listing.only_lost { 0.03 } else { 0.75 },
        },
        bytes_per_value: if has_plies { ValueType::WithBite.bytes() } else { 0 },
        extra_bytes_per_thread: (3 * PORTION_BYTES * WAITING_PORTIONS) as f64 + COMPRESSOR_BYTES,
        ..JobSpec::survey(listing.arena, payload::of(kind.of_p_positions())).holding(held_bytes)
    };
    Job::new(spec, options)
}

/// A range of ranks within one piece. It is one thread's unit of work.
struct Part {
    piece: Piece,
    /// The rank of the piece's first position, from which `ranks` are counted.
    start: u64,
    ranks: Range<u32>,
}

/// The parts of a listing, less the pieces whose positions all have too few cells or too many.
fn parts<'a>(pieces: &'a Pieces, listing: &'a Listing) -> impl Iterator<Item = Part> {
    let parts_of = move |ranks: &'a Range<u64>| {
        let mut next = ranks.start;
        std::iter::from_fn(move || {
            let piece = (next < ranks.end).then(|| pieces.holding(next))?;
            let (start, least_cells) = (pieces.first_rank(&piece.head), piece.head.lengths.iter().sum::<u32>());
            let most_cells = least_cells + pieces.shapes.cells_in(piece.head.tail_rows, piece.head.tail_width);
            let is_wanted = least_cells <= *listing.cells.end() && most_cells >= *listing.cells.start();
            let from = std::mem::replace(&mut next, ranks.end.min(start + u64::from(piece.positions)));
            Some(is_wanted.then_some(Part { piece, start, ranks: (from - start) as u32..(next - start) as u32 }))
        })
    };
    listing.ranks.iter().flat_map(parts_of).flatten()
}

/// Takes as many parts as the cache can serve at once, and gives them with the chunks that they read.
fn next_batch(staircase: &Staircase, cache: &ChunkCache, parts: &mut impl Iterator<Item = Part>) -> (Vec<Part>, Needs) {
    let (mut batch, mut needed) = (Vec::new(), HashSet::new());
    let mut bytes = 0;
    while batch.len() < PARTS_PER_THREAD * rayon::current_num_threads()
        && bytes <= cache.batch_room() / 2
        && let Some(part) = parts.next()
    {
        if !cache.holds_all_and(0) {
            let (chunk, head) = (part.piece.id.chunk, staircase.head(part.piece.id.chunk));
            let chunks = staircase.distinct_children(&head).map(|(child, _)| child).chain([chunk]);
            bytes += chunks.filter(|&chunk| needed.insert(chunk)).map(|chunk| cache.bytes(chunk)).sum::<u64>();
        }
        batch.push(part);
    }
    (batch, Needs::of(needed.into_iter().collect()))
}

/// One thread's scratch space.
struct Visitor<'a> {
    geometry: &'a Geometry<'a>,
    cache: &'a ChunkCache<'a>,
    counter: CountingWorker,
    /// `None` for a table without plies.
    plies: Option<(&'a BiteOrder, Dense<&'a BiteOrder>)>,
}

impl<'a> Visitor<'a> {
    fn new(geometry: &'a Geometry, cache: &'a ChunkCache, order: Option<&'a BiteOrder>) -> Result<Self> {
        let plies = order.map(|order| Dense::new(geometry.pieces, order).map(|dense| (order, dense)));
        Ok(Self { geometry, cache, counter: CountingWorker::new(geometry.pieces)?, plies: plies.transpose()? })
    }

    fn visit(
        &mut self,
        part: &Part,
        only_lost: bool,
        mut show: impl FnMut(&Facts) -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        let (geometry, shapes, view) = (self.geometry, &self.geometry.pieces.shapes, self.cache.plies_view::<u32>());
        let (piece, list) = (&part.piece, self.cache.losses_view().losses_in(&part.piece));
        let (losses, order) = (list.ranks(), self.plies.as_ref().map(|&(order, _)| order));
        let maxima = view.map_or(&[][..], |view| &view.final_values(piece.id.chunk)[list.indices()]);
        let mut next_loss = losses.partition_point(|&rank| rank < part.ranks.start);
        let mut show = |shape: &Odometer, winning_moves: u32, value: Option<&u32>| {
            let (plies, best) = order.zip(value).map(|(order, &value)| order.read(value, winning_moves == 0)).unzip();
            show(&Facts { rows: shape.rows(), cells: shape.cells(), winning_moves, plies, best, grundy: None })
        };
        let shape_at = |rank: u32| Odometer::new(shapes, part.start + u64::from(rank));
        if only_lost {
            let mut indices = (next_loss..losses.len()).take_while(|&index| losses[index] < part.ranks.end);
            return indices.try_for_each(|index| show(&shape_at(losses[index]), 0, maxima.get(index)));
        }
        let counts = self.counter.count_wins(geometry, self.cache.losses_view(), piece);
        let values = self.plies.as_mut().zip(view).map_or(&[][..], |((_, dense), view)| {
            dense.settle(geometry, view, piece, view.final_values(piece.id.chunk)).expect("the sweep has solved it");
            dense.solved(piece).values
        });
        let mut shape = shape_at(part.ranks.start);
        for (rank, &count) in counts.iter().enumerate().take(part.ranks.end as usize).skip(part.ranks.start as usize) {
            let winning_moves = winning_bites(count);
            show(&shape, winning_moves, if winning_moves == 0 { maxima.get(next_loss) } else { values.get(rank) })?;
            next_loss += usize::from(winning_moves == 0);
            shape.step();
        }
        Ok(())
    }
}

/// Sweeps the listing's box, checks that against the table, and then visits its positions.
///
/// On any thread, `add` may add items for a position to a portion, and says whether it did. `take` gets the portions in
/// order, and can stop the listing. Otherwise the result is the number of positions that were added.
pub fn sweep_and_visit<T: Send>(
    sweeper: &mut Sweeper,
    table: &Table,
    listing: &Listing,
    add: impl Fn(&Facts, &mut Vec<T>) -> bool + Sync,
    mut take: impl FnMut(&[T]) -> Result<ControlFlow<()>> + Send,
) -> Result<ControlFlow<(), u64>> {
    let (geometry, stop, digesting) = (sweeper.geometry, sweeper.stop, Digesting::new(sweeper.job()));
    let order = sweeper.job().has_plies().then(|| BiteOrder::new(listing.arena, listing.transposed));
    sweeper.sweep_outcomes(&digesting)?;
    if let Some(order) = &order {
        sweeper.sweep_plies(order, &digesting)?;
    }
    digesting.check(table)?;

    let mut parts = parts(geometry.pieces, listing);
    let (mut added, mut visited, mut flow) = (0, 0, ControlFlow::Continue(()));
    while flow.is_continue() {
        let (batch, needs) = next_batch(&sweeper.job().staircase, &sweeper.store.cache, &mut parts);
        if batch.is_empty() {
            return Ok(ControlFlow::Continue(added));
        }
        sweeper.store.prepare(&needs, &Needs::default())?;
        let cache = &sweeper.store.cache;
        let produce = |visitor: &mut Visitor, index: usize, outlet: &Outlet<(Vec<T>, u64)>| {
            stop.check()?;
            let (mut portion, mut positions) = (Vec::new(), 0);
            visitor.visit(&batch[index], listing.only_lost, |facts| {
                positions += u64::from(add(facts, &mut portion));
                if size_of_val(&portion[..]) < PORTION_BYTES {
                    return Ok(());
                }
                stop.check()?;
                let next = Vec::with_capacity(portion.len() + portion.len() / 16);
                outlet.send((std::mem::replace(&mut portion, next), std::mem::take(&mut positions)))
            })?;
            outlet.send((portion, positions))
        };
        in_portions(
            batch.len(),
            WAITING_PORTIONS,
            || Visitor::new(geometry, cache, order.as_ref()),
            produce,
            |(portion, positions)| {
                if flow.is_continue() {
                    (added, flow) = (added + positions, take(&portion)?);
                }
                Ok(())
            },
        )?;
        visited += batch.iter().map(|part| part.ranks.len() as u64).sum::<u64>();
        sweeper.report(Phase::Output, visited as f64 / geometry.pieces.positions() as f64);
    }
    Ok(ControlFlow::Break(()))
}
