//! Dense arrays with a cell for each shape in a box, and the passes that run along them.

use std::alloc::{Layout, handle_alloc_error};
use std::marker::PhantomData;

use memmap2::MmapMut;

use super::cpu::{Cpu, vectorised};
use super::half::Half;
use super::vector::LANES;
use crate::index::Shapes;

/// A cell for each shape of up to `rows` rows and `width` columns, in rank order.
pub struct Grid<'a, H> {
    /// The cells, between margins, so that passes need only whole vectors.
    padded: &'a mut [H],
    rows: u32,
    width: u32,
}

/// The space that a grid of this many cells takes.
#[inline(always)]
pub fn grid_space(cells: u64) -> usize {
    (cells as usize).next_multiple_of(LANES) + 3 * LANES
}

/// Space for grids. It is mapped, so that it starts on a cache line and is given back whole after a sweep.
pub struct Space<H>(MmapMut, PhantomData<H>);

impl<H: Half> Space<H> {
    pub fn new(len: usize) -> Self {
        let layout = Layout::array::<H>(len.max(1)).expect("a chunk has at most 2^30 cells");
        Self(MmapMut::map_anon(layout.size()).unwrap_or_else(|_| handle_alloc_error(layout)), PhantomData)
    }

    pub fn get(&mut self) -> &mut [H] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// The cells of the grid that was last made at its start.
    pub fn cells(&mut self) -> &mut [H] {
        &mut self.get()[LANES..]
    }
}

#[inline(always)]
fn zip_vectors<H: Half>(cells: &mut [H], others: &[H], len: usize, pick: impl Fn(H, H) -> H) {
    let len = len.next_multiple_of(LANES);
    let (cells, others) = (cells[..len].as_chunks_mut::<LANES>().0, others[..len].as_chunks::<LANES>().0);
    for (cells, others) in cells.iter_mut().zip(others) {
        let (mut picked, others) = (*cells, *others);
        for lane in 0..LANES {
            picked[lane] = pick(picked[lane], others[lane]);
        }
        *cells = picked;
        // Keeps the compiler from vectorising across iterations, which would take gathers.
        std::hint::black_box(());
    }
}

impl<'a, H: Half> Grid<'a, H> {
    /// The grid of a box with no width, whose one shape is empty.
    #[inline(always)]
    pub fn new(space: &'a mut [H], rows: u32, value: H) -> Self {
        space[1..][..LANES].fill(value);
        Self { padded: space, rows, width: 0 }
    }

    /// The cells of a box, each as `change` makes it.
    pub fn copied(space: &'a mut [H], rows: u32, width: u32, cells: &[H], change: impl Fn(H) -> H) -> Self {
        space[LANES..].iter_mut().zip(cells).for_each(|(copy, &cell)| *copy = change(cell));
        Self { padded: space, rows, width }
    }

    /// The cells, and whatever follows them.
    #[inline(always)]
    pub fn cells(&self) -> &[H] {
        &self.padded[LANES..]
    }

    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [H] {
        &mut self.padded[LANES..]
    }

    #[inline(always)]
    fn len(&self, shapes: &Shapes) -> usize {
        shapes.count(self.rows, self.width) as usize
    }

    /// Adds a column. Each new shape takes the value of what is left when that column is bitten off.
    ///
    /// The shapes with one row in the new column take the values of those with at least one row in the
    /// column before, and likewise for two rows, three and so on. Each of those groups ends the grid.
    #[inline(always)]
    pub(super) fn widen(&mut self, shapes: &Shapes) {
        let (old_end, width) = (LANES + self.len(shapes), self.width);
        self.width += 1;
        let mut end = LANES + self.len(shapes);
        let last: [H; LANES] = *self.padded[..old_end].last_chunk().expect("the grid is padded");
        // From the end, so that what a vector writes before its group is overwritten in turn.
        for free in 0..self.rows {
            let group = shapes.count(free, width) as usize;
            self.padded[end - LANES..end].copy_from_slice(&last);
            if group > LANES {
                self.padded.copy_within(old_end - group..old_end - LANES, end - group);
            }
            end -= group;
        }
        self.padded[old_end - LANES..old_end].copy_from_slice(&last);
    }

    /// Adds columns until the grid is this wide.
    pub fn widen_to(&mut self, cpu: Cpu, shapes: &Shapes, width: u32) {
        vectorised!(cpu, |_vector| {
            while self.width < width {
                self.widen(shapes);
            }
        })
    }

    /// Combines each of the first of `cells` with the grid's. An unmarked cell must change nothing.
    #[inline(always)]
    pub(super) fn lay_over(&mut self, shapes: &Shapes, cells: &mut [H], combine: impl Fn(H, H) -> H) {
        let len = self.len(shapes);
        self.cells_mut()[len..][..LANES].fill(H::UNMARKED);
        zip_vectors(cells, self.cells(), len, combine);
    }

    /// Raises each cell to at least the defence that the matching one of `cells` gives.
    #[inline(always)]
    pub(super) fn raise(&mut self, shapes: &Shapes, cells: &[H], defence: impl Fn(H) -> H) {
        let len = self.len(shapes);
        zip_vectors(self.cells_mut(), cells, len, |own, other| own.max(defence(other)));
    }

    /// Adds a column, and then raises each cell likewise.
    pub fn widen_and_raise(&mut self, cpu: Cpu, shapes: &Shapes, cells: &[H], defence: impl Fn(H) -> H) {
        vectorised!(cpu, |_vector| {
            self.widen(shapes);
            self.raise(shapes, cells, defence);
        })
    }
}
