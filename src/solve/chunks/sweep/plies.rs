//! One task of sweep 2: giving a chunk's positions their plies, and offering those to the chunk's parents.

use std::ops::Range;

use super::head_bites::HeadBites;
use super::reach::Evidence;
use super::tasks::Ending;
use super::valuation::{Unsettled, Valuation};
use crate::error::Result;
use crate::game::Bite;
use crate::index::{ChunkId, Head, ParentFamily, Parents, Reach, Staircase};
use crate::solve::chunks::store::PliesView;
use crate::solve::kernel;
use crate::solve::kernel::{Geometry, Grid, PliesError, STRIPE, Scratch, ScratchSizes, TailBox};

/// All parents take their offers from this much of a grid before any goes on, so that it stays in the processor's cache.
const BYTES_PER_PASS: usize = 1 << 18;

/// A pass is longer if a parent would otherwise have fewer P-positions in it than this, as in a very long arena.
const LOSSES_PER_PASS: usize = 200;

/// One thread's scratch space for sweep 2.
pub struct PliesWorker<M: Valuation> {
    valuation: M,
    bites: HeadBites,
    chunk: Scratch<M::Value>,
    /// For the side grids while a chunk is solved, and then for its offers.
    spare: Scratch<M::Value>,
    losses: Vec<u32>,
    maxima: Vec<M::Value>,
    cells: Vec<u16>,
    /// The chunk whose final values are in `chunk`, so that another share of its offers need not solve it again.
    solved: Option<(ChunkId, Head)>,
    parents: Parents,
}

impl<M: Valuation> PliesWorker<M> {
    pub fn new(staircase: &Staircase, valuation: M) -> Result<Self> {
        let sizes = ScratchSizes::of(staircase);
        Ok(Self {
            valuation,
            bites: HeadBites::default(),
            chunk: Scratch::new(sizes.padded_chunk())?,
            spare: Scratch::new(sizes.beside_plies())?,
            losses: Vec::new(),
            maxima: Vec::new(),
            cells: Vec::new(),
            solved: None,
            parents: Parents::default(),
        })
    }

    /// Fills in a chunk's values, and takes `self.maxima` from the offers so far to their final values.
    fn settle(&mut self, geometry: &Geometry, view: PliesView<M::Value>, chunk: ChunkId) -> Result<Head, PliesError> {
        self.solved = None;
        let (head, valuation) = (geometry.staircase.head(chunk), self.valuation);
        self.bites.gather_wins(
            geometry,
            view.losses_view(),
            &head,
            &mut self.chunk,
            |child| view.final_values(child),
            |values, bites| valuation.mark(geometry.cpu, values, bites),
        );
        view.losses(chunk).ranks_into(&mut self.losses);
        self.cells.resize(self.losses.len(), 0);
        let unsettled = Unsettled {
            tails: TailBox::of(&head),
            values: self.chunk.grid_values(),
            losses: &self.losses,
            maxima: &mut self.maxima,
            cells: &mut self.cells,
            scratch: self.spare.get(),
        };
        valuation.settle(geometry, unsettled).map(|()| head)
    }

    /// Gives every position of a chunk its plies. Doing so again, on any thread, changes nothing.
    pub fn solve(
        &mut self,
        geometry: &Geometry,
        view: PliesView<M::Value>,
        evidence: &Evidence,
        chunk: ChunkId,
    ) -> Result<Ending, PliesError> {
        if self.holds(chunk) {
            return Ok(Ending::Done);
        }
        // Working on a copy lets the chunk's other shares run at the same time.
        let is_final = view.copy_values(chunk, &mut self.maxima);
        let head = self.settle(geometry, view, chunk)?;
        if !is_final {
            let halves = self.maxima.iter().map(|&value| M::half_plies(value));
            let needed = evidence.record_and_required_reach(self.cells.iter().map(|&cells| cells.into()).zip(halves));
            let is_lacking = |(child, eaten)| eaten <= needed && view.losses_view().lacks_offer(chunk, child, eaten);
            if geometry.staircase.child_chunks(&head).any(is_lacking) {
                return Ok(Ending::Lacks(needed));
            }
            view.finish(chunk, &self.maxima);
        }
        self.solved = Some((chunk, head));
        Ok(Ending::Done)
    }

    fn holds(&self, chunk: ChunkId) -> bool {
        self.solved.as_ref().is_some_and(|(solved, _)| *solved == chunk)
    }

    /// For the chunk just solved, a value for each position, and the values of its P-positions.
    ///
    /// In the first list, the entries of the P-positions mean nothing, and may be overwritten.
    pub fn values(&mut self, staircase: &Staircase) -> (&mut [M::Value], &[M::Value]) {
        let (_, head) = self.solved.as_ref().expect("a chunk is solved before it is read");
        (&mut self.chunk.grid_values()[..staircase.size(head) as usize], &self.maxima)
    }

    /// Works out again the values of a chunk that the sweep has finished.
    pub fn revisit(&mut self, geometry: &Geometry, view: PliesView<M::Value>, chunk: ChunkId) -> &[M::Value] {
        if !self.holds(chunk) {
            view.final_values(chunk).clone_into(&mut self.maxima);
            self.solved = Some((chunk, self.settle(geometry, view, chunk).expect("the sweep has solved it")));
        }
        self.chunk.grid_values()
    }

    /// Offers a finished chunk to one parent, which eats this much to reach it.
    pub fn reoffer(&mut self, geometry: &Geometry, view: PliesView<M::Value>, chunk: ChunkId, to: (ChunkId, Reach)) {
        self.revisit(geometry, view, chunk);
        geometry.staircase.parents(&geometry.staircase.head(chunk), to.1, &mut self.parents);
        let index = self.parents.chunks.iter().position(|&parent| parent == to.0).expect("it is within that reach");
        self.offer_to_listed(geometry, view, index..index + 1);
    }

    /// Offers the chunk just solved to those of the parents within its reach that have these indices in the list of them.
    pub fn offer(&mut self, geometry: &Geometry, view: PliesView<M::Value>, share: Range<usize>) {
        let (chunk, head) = self.solved.as_ref().expect("a chunk is solved before it is offered");
        geometry.staircase.parents(head, view.reach(*chunk), &mut self.parents);
        self.offer_to_listed(geometry, view, share);
    }

    fn offer_to_listed(&mut self, geometry: &Geometry, view: PliesView<M::Value>, share: Range<usize>) {
        let (_, head) = self.solved.as_ref().expect("a chunk is solved before it is offered");
        for family in &self.parents.families {
            let members = family.members.start.max(share.start)..family.members.end.min(share.end);
            if members.is_empty() {
                continue;
            }
            let offers = offers_to(geometry, self.valuation, family, head, self.chunk.grid_values(), &mut self.spare);
            let parents = &self.parents.chunks[members];
            let stripes =
                (geometry.staircase.shapes.count(family.tail_rows, family.tail_width) as usize).div_ceil(STRIPE);
            let worthwhile = stripes * LOSSES_PER_PASS / view.losses(parents[parents.len() - 1]).len().max(1);
            let stripes_per_pass = (BYTES_PER_PASS / STRIPE / size_of::<M::Value>()).max(worthwhile);
            for first in (0..stripes).step_by(stripes_per_pass) {
                for (index, &parent) in parents.iter().enumerate() {
                    if let Some(&next) = parents.get(index + 1) {
                        view.prefetch(next, first);
                    }
                    let (losses, stripes) = (view.losses(parent), first..first + stripes_per_pass);
                    if first < losses.stripes() {
                        view.with_maxima(parent, |maxima| kernel::offer(geometry.cpu, offers, losses, stripes, maxima));
                    }
                }
            }
        }
    }
}

/// For each tail of the family, its longest defence by a bite into the chunk with this head and these values.
fn offers_to<'a, M: Valuation>(
    geometry: &Geometry,
    valuation: M,
    family: &ParentFamily,
    head: &Head,
    values: &'a [M::Value],
    scratch: &'a mut Scratch<M::Value>,
) -> &'a [M::Value] {
    let (staircase, cpu) = (geometry.staircase, geometry.cpu);
    let (first, last) = family.trims.clone().into_inner();
    let has_same_tails =
        (family.tail_rows, family.tail_width, first) == (head.tail_rows, head.tail_width, head.tail_width);
    if has_same_tails && !M::KEEPS_BITES {
        return values;
    }
    let trimmed = |width| staircase.squared_off(head.tail_rows, width, family.tail_rows);
    let defence =
        |width: u32| move |win| valuation.defence(Bite { col: family.bite.col + width - first, ..family.bite }, win);
    let narrowest = &values[trimmed(first).start as usize..trimmed(first).end as usize];
    let mut offers = Grid::copied(scratch.get(), family.tail_rows, first, narrowest, defence(first));
    for width in first + 1..=last {
        offers.widen_and_raise(cpu, &staircase.shapes, &values[trimmed(width).start as usize..], defence(width));
    }
    offers.widen_to(cpu, &staircase.shapes, family.tail_width);
    scratch.grid_values()
}
