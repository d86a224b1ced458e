//! Leaves: boxes so small that each shape's children and parents are a few words of bits.

use rayon::prelude::*;

use super::vector::LANES;
use crate::index::Shapes;

/// The vectors in the largest leaf. Larger leaves cost more for each P-position; smaller, more passes.
pub const LEAF_VECTORS: usize = 16;
pub const LEAF: usize = LEAF_VECTORS * LANES;

/// One bit for each shape of a leaf, in whole cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Bits(pub [u64; LEAF_VECTORS]);

/// The widest leaf with some number of rows. Narrower ones are its first shapes.
pub struct Leaf {
    pub width: u32,
    /// By rank, the shapes that each one's bites leave.
    pub children: Vec<Bits>,
    /// By rank, the shapes with a bite to each one, and that shape itself, so that one step marks them all.
    pub parents: Vec<Bits>,
    /// By rank, the number of cells.
    pub cells: Vec<u16>,
    /// The row lengths of each shape in turn.
    lengths: Vec<u32>,
    rows: usize,
}

pub struct Leaves(Vec<Leaf>);

/// Boxes with more rows have only the empty shape as a leaf, or a tall arena's leaves would fill its budget.
const MAX_ROWS: u32 = 44;

impl Leaf {
    fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        let fits = |&width: &u32| rows <= MAX_ROWS && shapes.count(rows, width) <= LEAF as u64;
        let width = (1..=cols).take_while(fits).count() as u32;
        let mut children = vec![Bits([0; LEAF_VECTORS]); shapes.count(rows, width) as usize];
        let (mut parents, mut cells, mut lengths) = (children.clone(), Vec::new(), Vec::new());
        for (rank, children) in children.iter_mut().enumerate() {
            parents[rank].0[rank / LANES] |= 1 << (rank % LANES);
            lengths.extend(shapes.unrank(rows, rank as u64));
            let lengths = &lengths[rank * rows as usize..];
            cells.push(lengths.iter().sum::<u32>() as u16);
            shapes.each_child(lengths, rank as u64, |_, _, child| {
                let child = child as usize;
                children.0[child / LANES] |= 1 << (child % LANES);
                parents[child].0[rank / LANES] |= 1 << (rank % LANES);
            });
        }
        Self { width, children, parents, cells, lengths, rows: rows as usize }
    }

    #[inline(always)]
    pub fn lengths(&self, rank: usize) -> &[u32] {
        &self.lengths[rank * self.rows..][..self.rows]
    }
}

impl Leaves {
    pub fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        Self((0..=rows).into_par_iter().map(|rows| Leaf::new(shapes, rows, cols)).collect())
    }

    #[inline(always)]
    pub fn with_rows(&self, rows: u32) -> &Leaf {
        &self.0[rows as usize]
    }
}
