//! One task of either sweep: a chunk, dense while it is solved, and the bites into and out of it.

use std::ops::Range;

use super::kernel::{self, Cpu, FindLosses, Grid, Half, Leaves, MeasureLosses, Space, Tally, Unmeasured, grid_space};
use super::store::Store;
use crate::index::{Child, ChunkId, Cut, Family, Head, Parents};

/// What all workers share, and never change.
pub struct Geometry<'a> {
    pub cut: &'a Cut,
    cpu: Cpu,
    leaves: Leaves,
}

impl<'a> Geometry<'a> {
    pub fn new(cut: &'a Cut, cpu: Cpu) -> Self {
        Self { cut, cpu, leaves: Leaves::new(&cut.shapes, cut.rows(), cut.cols()) }
    }
}

/// The space for the largest chunk, and for one grid at each of its rows.
fn spaces(cut: &Cut) -> (usize, usize) {
    (0..=cut.rows()).fold((0, 0), |(chunk, rows), depth| {
        let space = |rows| grid_space(cut.shapes.count(rows, cut.step(depth)));
        (space(cut.rows() - depth).max(chunk), (0..cut.rows() - depth).map(space).sum::<usize>().max(rows))
    })
}

/// The most cells that a worker holds.
pub fn scratch_cells(cut: &Cut) -> u64 {
    let (chunk, rows) = spaces(cut);
    (chunk + chunk.max(2 * rows)) as u64
}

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
    ) -> Grid<'a, T::Cell> {
        let &Geometry { cut, cpu, .. } = geometry;
        cut.children(head, &mut self.children);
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
            grid.widen_to(cpu, &cut.shapes, child.width);
            kernel::mark(cpu, grid.cells_mut(), ranks, child.ranks.as_ref().map_or(0, |ranks| ranks.start), values);
        }
        grid.widen_to(cpu, &cut.shapes, head.tail_width);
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
    pub fn new(cut: &Cut) -> Self {
        let (chunk, rows) = spaces(cut);
        Self { bites: HeadBites::default(), chunk: Space::new(chunk), rows: Space::new(rows), losses: Vec::new() }
    }

    /// Finds the ranks of a chunk's P-positions.
    pub fn solve(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId) -> &[u32] {
        let &Geometry { cut, cpu, ref leaves } = geometry;
        let head = cut.head(chunk);
        let mut grid = self.bites.gather_wins::<()>(geometry, store, &head, &mut self.chunk);
        self.losses.clear();
        let mut find =
            FindLosses { cpu, shapes: &cut.shapes, leaves, cells: grid.cells_mut(), losses: &mut self.losses };
        find.in_box(0, head.tail_rows, head.tail_width, self.rows.get());
        &self.losses
    }
}

/// One thread's scratch space for sweep 2.
pub struct PliesWorker<H> {
    bites: HeadBites,
    chunk: Space<H>,
    /// For the rows' grids while a chunk is measured, and then for its offers.
    spare: Space<H>,
    maxima: Vec<H>,
    /// The chunk whose final values are in `chunk`, so that another share of its offers need not solve it again.
    measured: Option<(ChunkId, Head)>,
    parents: Parents,
}

impl<H: Half> PliesWorker<H> {
    pub fn new(cut: &Cut) -> Self {
        let (chunk, rows) = spaces(cut);
        Self {
            bites: HeadBites::default(),
            chunk: Space::new(chunk),
            spare: Space::new(chunk.max(2 * rows)),
            maxima: Vec::new(),
            measured: None,
            parents: Parents::default(),
        }
    }

    /// Gives every position of a chunk its plies. Doing so again, on any thread, changes nothing.
    pub fn measure(&mut self, geometry: &Geometry, store: &Store, chunk: ChunkId, limit: H) -> Result<(), Unmeasured> {
        if self.measured.as_ref().is_some_and(|(measured, _)| *measured == chunk) {
            return Ok(());
        }
        self.measured = None;
        let &Geometry { cut, cpu, ref leaves } = geometry;
        let head = cut.head(chunk);
        let mut grid = self.bites.gather_wins::<H>(geometry, store, &head, &mut self.chunk);
        // A copy, so that other shares of this chunk do not wait.
        self.maxima.clear();
        store.raise(chunk, |maxima| self.maxima.extend_from_slice(maxima));
        let (cells, losses, maxima) = (grid.cells_mut(), store.losses(chunk), &mut self.maxima[..]);
        let mut measure = MeasureLosses { cpu, shapes: &cut.shapes, leaves, cells, losses, maxima, measured: 0, limit };
        measure.in_box(0, head.tail_rows, head.tail_width, self.spare.get())?;
        store.raise(chunk, |maxima| maxima.copy_from_slice(&self.maxima));
        cut.parents(&head, &mut self.parents);
        self.measured = Some((chunk, head));
        Ok(())
    }

    /// Offers the chunk just measured to those of its parents that have these places in the list of them.
    pub fn offer(&mut self, geometry: &Geometry, store: &Store, share: Range<usize>) {
        let (_, head) = self.measured.as_ref().expect("a chunk is measured before it is offered");
        for family in &self.parents.families {
            let members = family.members.start.max(share.start)..family.members.end.min(share.end);
            if members.is_empty() {
                continue;
            }
            let cells = offers_to(geometry, family, head, self.chunk.cells(), &mut self.spare);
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
fn offers_to<'a, H: Half>(
    geometry: &Geometry,
    family: &Family,
    head: &Head,
    cells: &'a [H],
    space: &'a mut Space<H>,
) -> &'a [H] {
    let &Geometry { cut, cpu, .. } = geometry;
    let (first, last) = family.trims.clone().into_inner();
    if (family.tail_rows, family.tail_width, first) == (head.tail_rows, head.tail_width, head.tail_width) {
        return cells;
    }
    let trimmed = |width| cut.squared_off(head.tail_rows, width, family.tail_rows);
    let narrowest = &cells[trimmed(first).start as usize..trimmed(first).end as usize];
    let mut offers = Grid::copied(space.get(), family.tail_rows, first, narrowest);
    for width in first + 1..=last {
        offers.widen_and_raise(cpu, &cut.shapes, &cells[trimmed(width).start as usize..]);
    }
    offers.widen_to(cpu, &cut.shapes, family.tail_width);
    space.cells()
}
