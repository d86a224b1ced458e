//! A way to look at each chunk while a sweep has it dense.

use super::valuation::Valuation;
use crate::index::ChunkId;
use crate::solve::chunks::store::LossesView;
use crate::solve::kernel::Geometry;

/// A chunk that sweep 2 has just solved.
pub struct SolvedChunk<'a, V> {
    pub id: ChunkId,
    /// A value for each position. Those of the P-positions mean nothing, and may be overwritten.
    pub values: &'a mut [V],
    /// The value of each P-position.
    pub maxima: &'a [V],
}

/// Sees each chunk once in each sweep, on the thread that has just solved it.
pub trait Observer: Sync {
    fn found_losses(&self, _geometry: &Geometry, _view: LossesView, _chunk: ChunkId) {}

    fn found_plies<M: Valuation>(&self, _geometry: &Geometry, _view: LossesView, _chunk: SolvedChunk<M::Value>) {}

    /// Sweep 2 starts again with wider values, so every chunk will be seen again.
    fn restarted(&self) {}
}

/// The observer of a plain solve.
pub struct Unobserved;

impl Observer for Unobserved {}
