//! One task of sweep 2: giving a chunk's positions their plies, and offering those to the chunk's parents.

use std::ops::Range;

use super::head_bites::HeadBites;
use super::valuation::{Unsettled, Valuation};
use crate::error::Result;
use crate::game::Bite;
use crate::index::{ChunkId, Head, ParentFamily, Parents, Staircase};
use crate::solve::kernel::{self, Geometry, Grid, PliesError, STRIPE, Scratch, ScratchSizes, TailBox};
use crate::solve::store::PliesView;

/// All parents take their offers from this much of a grid before any goes on, so that it stays in the processor's cache.
const BYTES_PER_PASS: usize = 1 << 18;

/// One thread's scratch space for sweep 2.
pub struct PliesWorker<M: Valuation> {
    valuation: M,
    bites: HeadBites,
    chunk: Scratch<M::Value>,
    /// For the side grids while a chunk is solved, and then for its offers.
    spare: Scratch<M::Value>,
    losses: Vec<u32>,
    maxima: Vec<M::Value>,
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
        let unsettled = Unsettled {
            tails: TailBox::of(&head),
            values: self.chunk.grid_values(),
            losses: &self.losses,
            maxima: &mut self.maxima,
            scratch: self.spare.get(),
        };
        valuation.settle(geometry, unsettled).map(|()| head)
    }

    /// Gives every position of a chunk its plies. Doing so again, on any thread, changes nothing.
    pub fn solve(&mut self, geometry: &Geometry, view: PliesView<M::Value>, chunk: ChunkId) -> Result<(), PliesError> {
        if self.solved.as_ref().is_some_and(|(solved, _)| *solved == chunk) {
            return Ok(());
        }
        // Working on a copy lets the chunk's other shares run at the same time.
        self.maxima.clear();
        view.with_maxima(chunk, |maxima| self.maxima.extend_from_slice(maxima));
        let head = self.settle(geometry, view, chunk)?;
        view.with_maxima(chunk, |maxima| maxima.copy_from_slice(&self.maxima));
        geometry.staircase.parents(&head, &mut self.parents);
        self.solved = Some((chunk, head));
        Ok(())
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
        view.final_values(chunk).clone_into(&mut self.maxima);
        self.settle(geometry, view, chunk).expect("the sweep has solved it");
        self.chunk.grid_values()
    }

    /// Offers the chunk just solved to those of its parents that have these indices in the list of them.
    pub fn offer(&mut self, geometry: &Geometry, view: PliesView<M::Value>, share: Range<usize>) {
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
            let stripes_per_pass = BYTES_PER_PASS / STRIPE / size_of::<M::Value>();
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
