//! The walk through a piece's tails that every kernel for bites in the tail shares.
//!
//! It takes a box one length of its top row at a time. The tails with one such length are a block of ranks, and
//! form a box with one row fewer. Side grids, over the shapes below the top row, hold what a bite in that row leads to.

use super::bits::LEAF;
use super::geometry::Geometry;
use super::grid::{Grid, grid_space};
use super::lists::raise_few;
use super::value::Value;
use super::vector::Vector;
use crate::game::Bite;
use crate::index::{Head, Shapes};

/// Every shape of up to `rows` rows and `width` columns, below some fixed rows. Their ranks begin at `start`.
#[derive(Clone, Copy)]
pub struct TailBox {
    pub start: usize,
    pub rows: u32,
    pub width: u32,
    /// The cells of the fixed rows.
    pub cells: u32,
}

impl TailBox {
    /// All the tails of a piece.
    pub fn of(head: &Head) -> Self {
        Self { start: 0, rows: head.tail_rows, width: head.tail_width, cells: head.lengths.iter().sum() }
    }

    /// The shapes whose top row has this length, as a box with one row fewer.
    #[inline(always)]
    pub fn block(self, shapes: &Shapes, length: u32) -> Self {
        let start = self.start + shapes.narrower(self.rows)[length as usize] as usize;
        Self {
            start,
            rows: self.rows - 1,
            width: length.min(shapes.longest(self.rows - 1)),
            cells: self.cells + length,
        }
    }
}

/// What a kernel does at each point of the walk. `values` has one value for each tail of the piece.
pub trait TailKernel {
    type Value: Value;
    type Error;

    /// Whether it finds the longest defences of P-positions, which takes a second side grid.
    const FINDS_DEFENCES: bool = false;

    /// Takes the bites inside a box into account.
    ///
    /// Each kernel writes this out as a `vectorised!` call of [`walk`], so that a profile shows the kernel's name.
    fn in_box(
        &mut self,
        geometry: &Geometry,
        values: &mut [Self::Value],
        tails: TailBox,
        scratch: &mut [Self::Value],
    ) -> Result<(), Self::Error>;

    /// Takes the bites inside a box into account, for a box that is no wider than a leaf.
    fn in_leaf(
        &mut self,
        vector: impl Vector,
        geometry: &Geometry,
        values: &mut [Self::Value],
        tails: TailBox,
    ) -> Result<(), Self::Error>;

    /// The ranks of the P-positions that the walk has passed.
    fn passed(&self) -> &[u32];

    /// The rank of the first P-position that it has not passed.
    fn next_loss(&self) -> Option<u32>;

    /// The value of a tail from which this bite leaves the passed P-position with this index.
    fn win(&self, bite: Bite, index: usize) -> Self::Value;

    /// The value of a tail that has the winning bites of both values.
    #[inline(always)]
    fn combine(own: Self::Value, other: Self::Value) -> Self::Value {
        own.min(other)
    }

    /// What a bite that leaves an N-position with this value is worth to the loser.
    #[inline(always)]
    fn defence(&self, _bite: Bite, win: Self::Value) -> Self::Value {
        win
    }

    /// The ranks of the P-positions that the walk has not passed, and their longest defences so far.
    #[inline(always)]
    fn upcoming(&mut self) -> (&[u32], &mut [Self::Value]) {
        (&[], &mut [])
    }
}

#[inline(always)]
pub(super) fn walk<K: TailKernel>(
    kernel: &mut K,
    vector: impl Vector,
    geometry: &Geometry,
    values: &mut [K::Value],
    tails: TailBox,
    scratch: &mut [K::Value],
) -> Result<(), K::Error> {
    let (TailBox { start, rows, width, .. }, shapes) = (tails, &geometry.pieces.shapes);
    let leaf_width = geometry.leaves.with_rows(rows).width;
    let mut next_loss = kernel.passed().len();
    kernel.in_leaf(vector, geometry, values, TailBox { width: width.min(leaf_width), ..tails })?;
    if width <= leaf_width {
        return Ok(());
    } else if rows == 1 {
        return finish_long_row(kernel, vector, geometry, values, tails, next_loss);
    }

    let grid_len = grid_space(shapes.count(rows - 1, width));
    let (for_wins, scratch) = scratch.split_at_mut(grid_len);
    let (for_defences, scratch) = scratch.split_at_mut(if K::FINDS_DEFENCES { grid_len } else { 0 });
    let mut wins = Grid::new(for_wins, rows - 1, K::Value::UNMARKED);
    let mut defences = if K::FINDS_DEFENCES { Some(Grid::new(for_defences, rows - 1, K::Value::ZERO)) } else { None };
    let block_start = |length: u32| start + shapes.narrower(rows)[length as usize] as usize;

    let (leaf_below, widenings) = (geometry.leaves.with_rows(rows - 1), geometry.widenings.with_rows(rows - 1));
    for length in 1..width + 1 {
        // This bite shortens the top row by one, which leads into the block before.
        let bite = Bite { row: geometry.pieces.rows() - rows, col: length - 1 };
        let (before, block) = (block_start(length - 1), block_start(length));
        // A P-position has no winning bite, so its entry in the side grid is still unmarked.
        while let Some(&rank) = kernel.passed().get(next_loss)
            && (rank as usize) < block
        {
            wins.values_mut()[rank as usize - before] = kernel.win(bite, next_loss);
            next_loss += 1;
        }
        if let Some(defences) = &mut defences {
            defences.raise(shapes, &values[before..], |win| kernel.defence(bite, win));
        }
        if K::FINDS_DEFENCES && length > leaf_width {
            leaf_below.prefetch(kernel.upcoming().0, block);
        }
        if let Some(copies) = widenings.get(length as usize - 1) {
            wins.widen_with(defences.as_mut(), copies);
        } else {
            wins.widen(shapes);
            if let Some(defences) = &mut defences {
                defences.widen(shapes);
            }
        }
        if length <= leaf_width {
            continue;
        }

        wins.lay_over(shapes, values, block, K::combine);
        if let Some(defences) = &defences {
            let (ranks, maxima) = kernel.upcoming();
            raise_few(vector, defences.values(), ranks, block..block_start(length + 1), maxima);
        }
        let below = tails.block(shapes, length);
        if below.width <= leaf_below.width {
            kernel.in_leaf(vector, geometry, values, below)?;
        } else {
            kernel.in_box(geometry, values, below, scratch)?;
        }
    }
    Ok(())
}

/// Goes on past the leaf of a box with one row. Such a box has at most one P-position, so it needs no side grids.
/// If the leaf had it, it is the passed one with the index `loss`.
#[inline(always)]
fn finish_long_row<K: TailKernel>(
    kernel: &mut K,
    vector: impl Vector,
    geometry: &Geometry,
    values: &mut [K::Value],
    tails: TailBox,
    loss: usize,
) -> Result<(), K::Error> {
    let (row, end) = (geometry.pieces.rows() - 1, tails.start + tails.width as usize + 1);
    let Some(rank) = kernel.passed().get(loss).copied().or(kernel.next_loss()).filter(|&rank| (rank as usize) < end)
    else {
        return Ok(());
    };
    let col = rank - tails.start as u32;
    if kernel.passed().len() == loss {
        if K::FINDS_DEFENCES {
            let mut longest = K::Value::ZERO;
            for (col, &win) in (0..col).zip(&values[tails.start..]) {
                longest = longest.max(kernel.defence(Bite { row, col }, win));
            }
            let maximum = &mut kernel.upcoming().1[0];
            *maximum = longest.max(*maximum);
        }
        kernel.in_leaf(vector, geometry, values, tails.block(&geometry.pieces.shapes, col))?;
    }
    let win = kernel.win(Bite { row, col }, loss);
    for value in &mut values[(rank as usize + 1).max(tails.start + LEAF)..end] {
        *value = K::combine(*value, win);
    }
    Ok(())
}
