//! One task of either sweep: a chunk, dense while it is solved, and the bites into and out of it.

use std::ops::Range;

use super::measure::{Measure, Unsettled};
use crate::game::Bite;
use crate::index::{Child, ChunkId, Head, ParentFamily, Parents, Staircase};
use crate::solve::kernel::geometry::{Geometry, spaces};
use crate::solve::kernel::{self, CountWins, Counted, FindLosses, Grid, Half, Space, Tally, Unmeasured};
use crate::solve::store::Store;

/// The bites in a chunk's head.
#[derive(Default)]
struct HeadBites {
    children: Vec<Child>,
    /// For each child, the places of the trimmed tails among its P-positions.
    spans: Vec<Range<usize>>,
}

impl HeadBites {
    /// Makes a grid of what each tail wins by one of them, a column at a time.
    fn gather_wins<'a, T: Tally>(
        &mut self,
        geometry: &Geometry,
        store: &Store,
        head: &Head,
        space: &'a mut Space<T::Cell>,
        mark: impl Fn(Bite, &mut [T::Cell], &[u32], u32, &[T]),
    ) -> Grid<'a, T::Cell> {
        let &Geometry { staircase, cpu, .. } = geometry;
        staircase.children(head, &mut self.children);
        // All the searches first, so that their cache misses overlap.
        self.spans.clear();
        self.spans.extend(self.children.iter().map(|child| {
            let losses = store.losses(child.chunk);
            let place = |rank| losses.partition_point(|&loss| loss < rank);
            child.ranks.as_ref().map_or(0..losses.len(), |ranks| place(ranks.start)..place(ranks.end))
        }));
        let mut grid = Grid::new(space.get(), head.tail_rows, T::Cell::UNMARKED);
        let lists = self.children.iter().zip(&self.spans).filter(|(_, span)| !span.is_empty());
        let lists = lists.map(|(child, span)| {
            (child, &store.losses(child.chunk)[span.clone()], &store.values::<T>(child.chunk)[span.clone()])
        });
        let mut lists = lists.peekable();
        while let Some((child, ranks, values)) = lists.next() {
            if let Some((_, ranks, values)) = lists.peek() {
                kernel::prefetch(ranks);
                kernel::prefetch(values);
            }
            grid.widen_to(cpu, &staircase.shapes, child.width);
            mark(child.bite, grid.cells_mut(), ranks, child.ranks.as_ref().map_or(0, |ranks| ranks.start), values);
        }
        grid.widen_to(cpu, &staircase.shapes, head.tail_width);
        if head.lengths.is_empty() {
            // The empty position: the other player has eaten the poison.
            grid.cells_mut()[0] = bytemuck::Zeroable::zeroed();
        }
        grid
    }
}

/// One thread's scratch space for sweep 1.
pub struct OutcomeWorker {
    bites: HeadBites,
    chunk: Space<u8>,
    rows: Space<u8>,
    losses: Vec<u32>,
}

impl OutcomeWorker {
    pub fn new(staircase: &Staircase) -> Self {
        let (chunk, rows) = spaces(staircase);
        Self { bites: HeadBites::default(), chunk: Space::new(chunk), rows: Space::new(rows), losses: Vec::new() }
    }

    /// Finds the ranks of a chunk's P-positions.
    pub fn solve(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId) -> &[u32] {
        let &Geometry { staircase, cpu, ref leaves } = geometry;
        let head = staircase.head(chunk);
        let mark = |_, cells: &mut _, ranks: &_, start, values: &[()]| kernel::mark(cpu, cells, ranks, start, values);
        let mut grid = self.bites.gather_wins(geometry, store, &head, &mut self.chunk, mark);
        self.losses.clear();
        let mut find =
            FindLosses { cpu, shapes: &staircase.shapes, leaves, cells: grid.cells_mut(), losses: &mut self.losses };
        find.in_box(0, head.tail_rows, head.tail_width, self.rows.get());
        &self.losses
    }
}

/// One thread's scratch space for counting winning bites.
pub struct CountWorker {
    bites: HeadBites,
    chunk: Space<u8>,
    rows: Space<u8>,
}

impl CountWorker {
    pub fn new(staircase: &Staircase) -> Self {
        let (chunk, rows) = spaces(staircase);
        Self { bites: HeadBites::default(), chunk: Space::new(chunk), rows: Space::new(rows) }
    }

    /// A cell for each position of a solved chunk, from which [`kernel::counted`] reads its winning bites.
    pub fn count(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId) -> &[u8] {
        let &Geometry { staircase, cpu, ref leaves } = geometry;
        let head = staircase.head(chunk);
        let mark =
            |_, cells: &mut _, ranks: &_, start, values: &[Counted]| kernel::mark(cpu, cells, ranks, start, values);
        let mut grid = self.bites.gather_wins(geometry, store, &head, &mut self.chunk, mark);
        if head.lengths.is_empty() {
            grid.cells_mut()[0] = u8::UNMARKED;
        }
        let mut count =
            CountWins { cpu, shapes: &staircase.shapes, leaves, cells: grid.cells_mut(), losses: store.losses(chunk) };
        count.in_box(0, head.tail_rows, head.tail_width, self.rows.get());
        &self.chunk.cells()[..staircase.size(&head) as usize]
    }
}

/// One thread's scratch space for sweep 2.
pub struct PliesWorker<M: Measure> {
    bites: HeadBites,
    chunk: Space<M::Cell>,
    /// For the rows' grids while a chunk is measured, and then for its offers.
    spare: Space<M::Cell>,
    maxima: Vec<M::Cell>,
    /// The chunk whose final values are in `chunk`, so that another share of its offers need not solve it again.
    measured: Option<(ChunkId, Head)>,
    parents: Parents,
}

impl<M: Measure> PliesWorker<M> {
    pub fn new(staircase: &Staircase) -> Self {
        let (chunk, rows) = spaces(staircase);
        Self {
            bites: HeadBites::default(),
            chunk: Space::new(chunk),
            spare: Space::new(chunk.max(2 * rows)),
            maxima: Vec::new(),
            measured: None,
            parents: Parents::default(),
        }
    }

    /// Fills in a chunk's cells, and takes `self.maxima` from the offers so far to their final values.
    fn settle(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId, measure: M) -> Result<Head, Unmeasured> {
        self.measured = None;
        let head = geometry.staircase.head(chunk);
        let mark = |bite, cells: &mut _, ranks: &_, start, values: &[M::Cell]| {
            measure.mark(geometry, bite, cells, ranks, start, values)
        };
        let mut grid = self.bites.gather_wins(geometry, store, &head, &mut self.chunk, mark);
        let (cells, losses, maxima) = (grid.cells_mut(), store.losses(chunk), &mut self.maxima[..]);
        measure.settle(geometry, Unsettled { head: &head, cells, losses, maxima, space: self.spare.get() })?;
        Ok(head)
    }

    /// Gives every position of a chunk its plies. Doing so again, on any thread, changes nothing.
    pub fn measure(
        &mut self,
        geometry: &Geometry,
        store: &Store,
        chunk: ChunkId,
        measure: M,
    ) -> Result<(), Unmeasured> {
        if self.measured.as_ref().is_some_and(|(measured, _)| *measured == chunk) {
            return Ok(());
        }
        // A copy, so that other shares of this chunk do not wait.
        self.maxima.clear();
        store.raise(chunk, |maxima| self.maxima.extend_from_slice(maxima));
        let head = self.settle(geometry, store, chunk, measure)?;
        store.raise(chunk, |maxima| maxima.copy_from_slice(&self.maxima));
        geometry.staircase.parents(&head, &mut self.parents);
        self.measured = Some((chunk, head));
        Ok(())
    }

    /// The chunk just measured: a cell for each position, of which the P-positions' are free, and their values.
    pub fn values(&mut self, staircase: &Staircase) -> (&mut [M::Cell], &[M::Cell]) {
        let (_, head) = self.measured.as_ref().expect("a chunk is measured before it is read");
        (&mut self.chunk.cells()[..staircase.size(head) as usize], &self.maxima)
    }

    /// The cells of a chunk that the sweep has left behind.
    pub fn again(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId, measure: M) -> &[M::Cell] {
        store.values::<M::Cell>(chunk)[..store.count(chunk)].clone_into(&mut self.maxima);
        self.settle(geometry, store, chunk, measure).expect("the sweep has measured it");
        self.chunk.cells()
    }

    /// Offers the chunk just measured to those of its parents that have these places in the list of them.
    pub fn offer(&mut self, geometry: &Geometry, store: &Store, share: Range<usize>, measure: M) {
        let (_, head) = self.measured.as_ref().expect("a chunk is measured before it is offered");
        for family in &self.parents.families {
            let members = family.members.start.max(share.start)..family.members.end.min(share.end);
            if members.is_empty() {
                continue;
            }
            let cells = offers_to(geometry, measure, family, head, self.chunk.cells(), &mut self.spare);
            for place in members {
                if let Some(&next) = self.parents.chunks[..share.end].get(place + 1) {
                    store.prefetch(next);
                }
                let parent = self.parents.chunks[place];
                store.raise(parent, |maxima| kernel::offer(geometry.cpu, cells, store.losses(parent), maxima));
            }
        }
    }
}

/// For each tail of the family, its longest defence by a bite into the chunk with this head and these cells.
fn offers_to<'a, M: Measure>(
    geometry: &Geometry,
    measure: M,
    family: &ParentFamily,
    head: &Head,
    cells: &'a [M::Cell],
    space: &'a mut Space<M::Cell>,
) -> &'a [M::Cell] {
    let &Geometry { staircase, cpu, .. } = geometry;
    let (first, last) = family.trims.clone().into_inner();
    if !M::KEEPS_BITES
        && (family.tail_rows, family.tail_width, first) == (head.tail_rows, head.tail_width, head.tail_width)
    {
        return cells;
    }
    let trimmed = |width| staircase.squared_off(head.tail_rows, width, family.tail_rows);
    let defence =
        |width: u32| move |win| measure.defence(Bite { col: family.bite.col + width - first, ..family.bite }, win);
    let narrowest = &cells[trimmed(first).start as usize..trimmed(first).end as usize];
    let mut offers = Grid::copied(space.get(), family.tail_rows, first, narrowest, defence(first));
    for width in first + 1..=last {
        offers.widen_and_raise(cpu, &staircase.shapes, &cells[trimmed(width).start as usize..], defence(width));
    }
    offers.widen_to(cpu, &staircase.shapes, family.tail_width);
    space.cells()
}
