//! Leaves: boxes so small that each shape's children and parents are a few words of bits.

use rayon::prelude::*;

use super::cpu::LANES;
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
    /// By rank.
    pub children: Vec<Bits>,
    /// These include the shape itself, so that one step closes a P-position and its parents.
    pub parents: Vec<Bits>,
}

pub struct Leaves(Vec<Leaf>);

impl Leaf {
    fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        let width = (1..=cols).take_while(|&width| shapes.count(rows, width) <= LEAF as u64).count() as u32;
        let mut children = vec![Bits([0; LEAF_VECTORS]); shapes.count(rows, width) as usize];
        let mut parents = children.clone();
        for rank in 0..children.len() {
            parents[rank].0[rank / LANES] |= 1 << (rank % LANES);
            let lengths: Vec<u32> = shapes.unrank(rows, rank as u64).collect();
            for col in 0..lengths.first().copied().unwrap_or(0) {
                let mut child = rank;
                for (row, &length) in lengths.iter().enumerate().rev().filter(|&(_, &length)| length > col) {
                    let narrower = shapes.narrower(rows - row as u32);
                    child -= (narrower[length as usize] - narrower[col as usize]) as usize;
                    children[rank].0[child / LANES] |= 1 << (child % LANES);
                    parents[child].0[rank / LANES] |= 1 << (rank % LANES);
                }
            }
        }
        Self { width, children, parents }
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
