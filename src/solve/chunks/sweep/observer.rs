//! A way to look at each piece while a sweep has it dense.

use super::valuation::Valuation;
use crate::index::Piece;
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel::Geometry;

/// A piece that sweep 2 has just solved.
pub struct SolvedPiece<'a, V> {
    pub piece: &'a Piece,
    /// A value for each position. Those of the P-positions mean nothing, and may be overwritten.
    pub values: &'a mut [V],
    /// The rank of each P-position, and its value.
    pub losses: &'a [u32],
    pub maxima: &'a [V],
}

/// Sees each piece once in each sweep, on the thread that has just solved it.
pub trait Observer: Sync {
    fn found_losses(&self, _geometry: &Geometry, _view: LossesView, _pieces: impl Iterator<Item = Piece>) {}

    fn found_plies<M: Valuation>(&self, _geometry: &Geometry, _view: LossesView, _solved: SolvedPiece<M::Value>) {}

    /// Sweep 2 starts again with wider values, so every piece will be seen again.
    fn restarted(&self) {}
}

/// The observer of a plain solve.
pub struct Unobserved;

impl Observer for Unobserved {}
