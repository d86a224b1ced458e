//! Leaves: boxes so small that each shape's children and parents are a few words of bits.

use std::sync::Arc;

use rayon::prelude::*;

use super::bits::{Bits, LEAF};
use super::cpu::prefetch_at;
use super::vector::LANES;
use crate::index::Shapes;

/// How boxes split into leaves. A box's narrowest shapes are one leaf, and each longer top row starts a smaller box.
/// A box of one row is simply cut into whole leaves.
pub struct LeafLayout {
    /// By rows, the width of the widest leaf.
    widths: Vec<u32>,
    /// By rows and then by width, the leaves in a box.
    counts: Vec<usize>,
    stride: usize,
}

impl LeafLayout {
    pub fn new(shapes: &Shapes) -> Self {
        let steps = shapes.steps(LEAF as u64).into_iter().rev();
        let widths: Vec<u32> = (0..).zip(steps).map(|(rows, step)| step.min(shapes.longest(rows))).collect();
        let stride = shapes.cols() as usize + 1;
        let mut counts = vec![1usize; widths.len() * stride];
        for at in (0..counts.len()).filter(|at| at % stride > widths[at / stride] as usize) {
            let more = match at / stride {
                rows if at % stride > shapes.longest(rows as u32) as usize => 0,
                1 => usize::from((at % stride).is_multiple_of(LEAF)),
                _ => counts[at - stride],
            };
            counts[at] = counts[at - 1].saturating_add(more);
        }
        Self { widths, counts, stride }
    }

    #[inline(always)]
    pub fn width(&self, rows: u32) -> u32 {
        self.widths[rows as usize]
    }

    #[inline(always)]
    pub fn count(&self, rows: u32, width: u32) -> usize {
        self.counts[rows as usize * self.stride + width as usize]
    }
}

/// The widest leaf with some number of rows. Narrower ones are its first shapes.
pub struct Leaf {
    pub width: u32,
    /// By rank, the shapes that each one's bites leave.
    pub children: Vec<Bits>,
    /// By rank, the shapes with a bite to each one, and that shape itself, so that one step marks them all.
    pub parents: Vec<Bits>,
    /// By rank, the number of cells.
    pub cells: Vec<u16>,
    /// The row lengths of each shape in turn. In a single column, each shape's start one place before the last's.
    lengths: Vec<u32>,
    rows: usize,
}

impl Leaf {
    fn new(shapes: &Shapes, rows: u32, width: u32) -> Self {
        let len = shapes.count(rows, width) as usize;
        let lengths = match width {
            1 => [vec![1; rows as usize], vec![0; rows as usize]].concat(),
            _ => (0..len as u64).flat_map(|rank| shapes.unrank(rows, rank)).collect(),
        };
        let mut leaf =
            Self { width, children: Vec::new(), parents: Vec::new(), cells: Vec::new(), lengths, rows: rows as usize };
        let (mut children, mut parents) = (vec![Bits::NONE; len], (0..len).map(Bits::only).collect::<Vec<_>>());
        for (rank, children) in children.iter_mut().enumerate() {
            shapes.each_child(leaf.lengths(rows, rank), rank as u64, |_, _, child| {
                let child = child as usize;
                children.0[child / LANES] |= 1 << (child % LANES);
                parents[child].0[rank / LANES] |= 1 << (rank % LANES);
            });
        }
        leaf.cells = (0..len).map(|rank| leaf.lengths(rows, rank).iter().sum::<u32>() as u16).collect();
        Self { children, parents, ..leaf }
    }

    /// Starts loading the children and parents of the first few of these ranks, in case they are in a leaf at `start`.
    #[inline(always)]
    pub fn prefetch(&self, ranks: &[u32], start: usize) {
        for &rank in ranks.first_chunk::<3>().into_iter().flatten() {
            let at = (rank as usize - start).min(self.cells.len() - 1) * size_of::<Bits>();
            for line in (0..size_of::<Bits>()).step_by(64) {
                prefetch_at(&self.children, at + line);
                prefetch_at(&self.parents, at + line);
            }
        }
    }

    /// The row lengths of a shape, for a box with this many rows.
    #[inline(always)]
    pub fn lengths(&self, rows: u32, rank: usize) -> &[u32] {
        let start = if self.width == 1 { self.rows - rank } else { rank * self.rows };
        &self.lengths[start..][..rows as usize]
    }
}

pub struct Leaves {
    pub layout: LeafLayout,
    /// By rows. Single columns have the same ranks however tall they may be, so the tallest serves for all of those.
    tables: Vec<Arc<Leaf>>,
}

impl Leaves {
    pub fn new(shapes: &Shapes) -> Self {
        let layout = LeafLayout::new(shapes);
        let tallest_column = (0..=shapes.rows()).rfind(|&rows| layout.width(rows) == 1);
        let column = tallest_column.map(|rows| Arc::new(Leaf::new(shapes, rows, 1)));
        let table = |rows| match &column {
            Some(column) if layout.width(rows) == 1 => Arc::clone(column),
            _ => Leaf::new(shapes, rows, layout.width(rows)).into(),
        };
        Self { tables: (0..=shapes.rows()).into_par_iter().map(table).collect(), layout }
    }

    #[inline(always)]
    pub fn with_rows(&self, rows: u32) -> &Leaf {
        &self.tables[rows as usize]
    }
}
