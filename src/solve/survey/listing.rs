//! Every position of a box with its facts, in rank order.
//!
//! Once the sweeps are done, any chunk can be made dense again from the store, in any order. So a
//! listing needs no sort: the box is swept the way round in which rank order is the order wanted.

use std::ops::{Range, RangeInclusive};

use super::{Digesting, with_run};
use crate::error::Result;
use crate::game::{Arena, Bite, Outcome};
use crate::index::{ChunkId, Odometer, Staircase};
use crate::solve::kernel::Geometry;
use crate::solve::kernel::{BiteOrder, winning_bites};
use crate::solve::options::SolveOptions;
use crate::solve::plan::job::Job;
use crate::solve::store::{LossesView, Needs, PliesView, Store};
use crate::solve::sweep::outcomes::OutcomeWorker;
use crate::solve::sweep::plies::PliesWorker;
use crate::solve::sys::pipeline::{Abort, Outlet, in_pieces};
use crate::table::{Kind, Table};

/// Text is passed on in pieces of about this many bytes, and this many of a chunk's can wait.
const PIECES: (usize, usize) = (128 << 10, 4);

/// Which positions to list.
pub struct Listing {
    /// The box, either way round.
    pub arena: Arena,
    /// Whether its rows are the user's columns, which decides between equally good bites.
    pub transposed: bool,
    /// The ranks to list, in this order. None is the empty position's.
    pub ranks: Vec<Range<u64>>,
    /// Positions that are N, or outside these cells, need not be listed.
    pub only_lost: bool,
    pub cells: RangeInclusive<u32>,
}

/// One position of a listing, the way round that its box is.
pub struct Facts<'a> {
    /// With no empty row.
    pub rows: &'a [u32],
    pub cells: u32,
    /// 0 for a P-position.
    pub winning_moves: u32,
    /// These are `None` for a table without plies.
    pub plies: Option<u32>,
    pub best: Option<Bite>,
}

impl Facts<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.winning_moves == 0 { Outcome::P } else { Outcome::N }
    }
}

/// Some ranks of one chunk, counted from its start.
struct Part {
    chunk: ChunkId,
    start: u64,
    ranks: Range<u32>,
}

fn parts(staircase: &Staircase, ranks: Range<u64>) -> impl Iterator<Item = Part> {
    let first = staircase.id(&staircase.shapes.unrank(staircase.rows(), ranks.start).collect::<Vec<_>>());
    (first..staircase.chunks() as ChunkId).map_while(move |chunk| {
        let head = staircase.head(chunk);
        let start = staircase.first_rank(&head);
        let within = |rank: u64| rank.saturating_sub(start).min(staircase.size(&head).into()) as u32;
        (start < ranks.end).then(|| Part { chunk, start, ranks: within(ranks.start)..within(ranks.end) })
    })
}

/// One thread's scratch space.
struct Lister<'a> {
    geometry: &'a Geometry<'a>,
    store: &'a Store<'a>,
    preference: Option<BiteOrder>,
    counts: OutcomeWorker,
    plies: Option<PliesWorker<BiteOrder>>,
}

impl Lister<'_> {
    fn list(
        &mut self,
        listing: &Listing,
        part: &Part,
        mut show: impl FnMut(&Facts) -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        let (geometry, store, preference, staircase) =
            (self.geometry, self.store, self.preference, self.geometry.staircase);
        let (losses, maxima) = (store.losses(part.chunk), store.values::<u32>(part.chunk));
        let mut place = losses.partition_point(|&rank| rank < part.ranks.start);
        let mut show = |shape: &Odometer, winning_moves: u32, cell: Option<&u32>| {
            let read = preference.zip(cell).map(|(preference, &cell)| preference.read(cell, winning_moves == 0));
            let (plies, best) = read.unzip();
            show(&Facts { rows: shape.rows(), cells: shape.cells(), winning_moves, plies, best })
        };
        let at = |rank: u32| {
            Odometer::new(staircase.shapes.unrank(staircase.rows(), part.start + u64::from(rank)).collect())
        };
        if listing.only_lost {
            let mut places = (place..losses.len()).take_while(|&place| losses[place] < part.ranks.end);
            return places.try_for_each(|place| show(&at(losses[place]), 0, maxima.get(place)));
        }
        let counts = self.counts.count_wins(geometry, LossesView::of(store), part.chunk);
        let values = self
            .plies
            .as_mut()
            .zip(PliesView::of(store))
            .map_or(&[][..], |(worker, view)| worker.revisit(geometry, view, part.chunk));
        let mut shape = at(part.ranks.start);
        for (rank, &count) in counts.iter().enumerate().take(part.ranks.end as usize).skip(part.ranks.start as usize) {
            let winning_moves = winning_bites(count);
            show(&shape, winning_moves, if winning_moves == 0 { maxima.get(place) } else { values.get(rank) })?;
            place += usize::from(winning_moves == 0);
            shape.step();
        }
        Ok(())
    }
}

/// Takes as many parts as the cache can serve at once, and gives them with the chunks that they read.
fn next_batch(staircase: &Staircase, store: &Store, parts: &mut impl Iterator<Item = Part>) -> (Vec<Part>, Needs) {
    let (mut batch, mut needed) = (Vec::new(), std::collections::HashSet::new());
    let (mut bytes, mut children) = (0, Vec::new());
    while batch.len() < 32 * rayon::current_num_threads()
        && bytes <= store.batch_room() / 2
        && let Some(part) = parts.next()
    {
        if !store.holds_all_and(0) {
            staircase.children(&staircase.head(part.chunk), &mut children);
            let chunks = children.iter().map(|child| child.chunk).chain([part.chunk]);
            bytes += chunks.filter(|&chunk| needed.insert(chunk)).map(|chunk| store.bytes(chunk)).sum::<u64>();
        }
        batch.push(part);
    }
    (batch, Needs { chunks: needed.into_iter().collect(), fresh: 0 })
}

/// Has `describe` add each position to some text, on any thread, and shows `write` that text in order.
///
/// `describe` says whether it added the position, and the result is how many it did. Nothing is written
/// until the sweeps have matched the table.
pub fn list(
    table: &Table,
    listing: &Listing,
    options: &SolveOptions,
    describe: impl Fn(&Facts, &mut Vec<u8>) -> bool + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<u64> {
    let mut job = Job::survey(listing.arena, table.info().kind, options)?;
    let preference = (job.kind == Kind::Plies).then(|| BiteOrder::new(listing.arena, listing.transposed));
    if preference.is_some() {
        job.value_bytes = size_of::<u32>() as f64;
    }
    // The pieces that wait, and a compressor for them.
    job.spare_bytes += (3 * PIECES.0 * PIECES.1) as f64 + 2e6;
    job.shares = [0.05, if preference.is_some() { 0.2 } else { 0.0 }, if listing.only_lost { 0.03 } else { 0.75 }];
    with_run(&job, options, |run, geometry| {
        let (staircase, digesting) = (&job.staircase, Digesting::new(&job));
        run.sweep_outcomes(geometry, &digesting)?;
        if let Some(preference) = preference {
            run.store.start_plies(size_of::<u32>());
            run.sweep_plies(geometry, preference, &digesting)?;
        }
        digesting.check(table)?;
        let is_wanted = |part: &Part| {
            let head = staircase.head(part.chunk);
            let least: u32 = head.lengths.iter().sum();
            least <= *listing.cells.end() && least + head.tail_rows * head.tail_width >= *listing.cells.start()
        };
        let ranks = listing.ranks.iter().filter(|ranks| !ranks.is_empty());
        let mut parts = ranks.flat_map(|ranks| parts(staircase, ranks.clone())).filter(is_wanted);
        let (mut listed, mut done) = (0, 0);
        loop {
            let (batch, needs) = next_batch(staircase, &run.store, &mut parts);
            if batch.is_empty() {
                return Ok(listed);
            }
            run.store.prepare(&needs, &Needs::default())?;
            let store = &run.store;
            let lister = || {
                let plies = preference.map(|order| PliesWorker::new(staircase, order)).transpose()?;
                Ok(Lister { geometry, store, preference, counts: OutcomeWorker::new(staircase)?, plies })
            };
            let make = |lister: &mut Lister, part: usize, outlet: &Outlet<(Vec<u8>, u64)>| {
                store.check_stop()?;
                let (mut text, mut lines) = (Vec::new(), 0);
                lister.list(listing, &batch[part], |facts| {
                    lines += u64::from(describe(facts, &mut text));
                    if text.len() < PIECES.0 {
                        return Ok(());
                    }
                    store.check_stop()?;
                    let room = Vec::with_capacity(text.len() + text.len() / 16);
                    outlet.send((std::mem::replace(&mut text, room), std::mem::take(&mut lines)))
                })?;
                outlet.send((text, lines))
            };
            in_pieces(batch.len(), PIECES.1, lister, make, |(text, lines)| {
                listed += lines;
                write(&text)
            })?;
            done += batch.iter().map(|part| part.ranks.len() as u64).sum::<u64>();
            run.report(2, done as f64 / staircase.positions() as f64);
        }
    })
}
