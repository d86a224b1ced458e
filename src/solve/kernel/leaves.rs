//! Leaves: boxes so small that each shape's children and parents are a few words of bits.

use rayon::prelude::*;

use super::cpu::LANES;
use crate::index::Shapes;

/// The vectors in the largest leaf. Larger leaves cost more for each P-position; smaller, more passes.
pub const LEAF_VECTORS: usize = 16;
pub const LEAF: usize = LEAF_VECTORS * LANES;

/// One shape's children, up to the word that holds its own bit, and then its parents, from that word on.
type Related = [u64; LEAF_VECTORS + 1];

/// The widest leaf with some number of rows. Narrower ones are its first shapes.
pub struct Leaf {
    pub width: u32,
    related: Vec<Related>,
}

pub struct Leaves(Vec<Leaf>);

impl Leaf {
    fn new(shapes: &Shapes, rows: u32, cols: u32) -> Self {
        let width = (1..=cols).take_while(|&width| shapes.count(rows, width) <= LEAF as u64).count() as u32;
        let mut related = vec![[0; _]; shapes.count(rows, width) as usize];
        for rank in 0..related.len() {
            let lengths: Vec<u32> = shapes.unrank(rows, rank as u64).collect();
            for col in 0..lengths.first().copied().unwrap_or(0) {
                let mut child = rank;
                for (row, &length) in lengths.iter().enumerate().rev().filter(|&(_, &length)| length > col) {
                    let narrower = shapes.narrower(rows - row as u32);
                    child -= (narrower[length as usize] - narrower[col as usize]) as usize;
                    related[rank][child / LANES] |= 1 << (child % LANES);
                    related[child][rank / LANES + 1] |= 1 << (rank % LANES);
                }
            }
        }
        Self { width, related }
    }

    /// The bits of a shape's children from the first word on, and of its parents from word `rank / LANES` on.
    #[inline(always)]
    pub fn related(&self, rank: usize) -> (&[u64], &[u64]) {
        self.related[rank].split_at(rank / LANES % LEAF_VECTORS + 1)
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
