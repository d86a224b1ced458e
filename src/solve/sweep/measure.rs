//! What sweep 2 keeps for a position: its plies alone, or its best bite too.

use crate::game::Bite;
use crate::index::Head;
use crate::solve::kernel::geometry::Geometry;
use crate::solve::kernel::{self, FindBest, Half, MeasureLosses, Preference, Unmeasured};

/// A chunk whose cells hold what the bites in its head win.
pub struct Unsettled<'a, H> {
    pub head: &'a Head,
    pub cells: &'a mut [H],
    pub losses: &'a [u32],
    pub maxima: &'a mut [H],
    pub space: &'a mut [H],
}

pub trait Measure: Copy + Sync {
    type Cell: Half;

    /// Whether a value depends on the bite that reaches it.
    const KEEPS_BITES: bool;

    /// Has P-positions credit the cells, at their ranks less `start`, that reach them by this bite.
    fn mark(
        self,
        geometry: &Geometry,
        bite: Bite,
        cells: &mut [Self::Cell],
        ranks: &[u32],
        start: u32,
        values: &[Self::Cell],
    );

    /// Takes the bites in the tail into account, which makes every value final.
    fn settle(self, geometry: &Geometry, chunk: Unsettled<Self::Cell>) -> Result<(), Unmeasured>;

    /// What a bite down to an N-position with this value is worth to the loser.
    fn defence(self, bite: Bite, win: Self::Cell) -> Self::Cell;

    /// Half the plies in a value.
    fn half(value: Self::Cell) -> u32;
}

/// Half the plies, which must stay under this limit.
#[derive(Clone, Copy)]
pub struct Under<H>(pub H);

impl<H: Half> Measure for Under<H> {
    type Cell = H;
    const KEEPS_BITES: bool = false;

    #[inline]
    fn mark(self, geometry: &Geometry, _bite: Bite, cells: &mut [H], ranks: &[u32], start: u32, values: &[H]) {
        kernel::mark(geometry.cpu, cells, ranks, start, values);
    }

    fn settle(self, geometry: &Geometry, chunk: Unsettled<H>) -> Result<(), Unmeasured> {
        let (&Geometry { staircase, cpu, ref leaves }, Unsettled { head, cells, losses, maxima, space }) =
            (geometry, chunk);
        MeasureLosses { cpu, shapes: &staircase.shapes, leaves, cells, losses, maxima, measured: 0, limit: self.0 }
            .in_box(0, head.tail_rows, head.tail_width, space)
    }

    #[inline(always)]
    fn defence(self, _bite: Bite, win: H) -> H {
        win
    }

    fn half(value: H) -> u32 {
        value.into()
    }
}

impl Measure for Preference {
    type Cell = u32;
    const KEEPS_BITES: bool = true;

    fn mark(self, _geometry: &Geometry, bite: Bite, cells: &mut [u32], ranks: &[u32], start: u32, values: &[u32]) {
        for (&rank, &value) in ranks.iter().zip(values) {
            let cell = &mut cells[(rank - start) as usize];
            *cell = self.win(bite, value).min(*cell);
        }
    }

    fn settle(self, geometry: &Geometry, chunk: Unsettled<u32>) -> Result<(), Unmeasured> {
        let (&Geometry { staircase, cpu, ref leaves }, Unsettled { head, cells, losses, maxima, space }) =
            (geometry, chunk);
        let (shapes, all_rows) = (&staircase.shapes, staircase.rows());
        let mut find = FindBest { cpu, shapes, leaves, preference: self, all_rows, cells, losses, maxima, measured: 0 };
        find.in_box(0, head.tail_rows, head.tail_width, space);
        Ok(())
    }

    #[inline(always)]
    fn defence(self, bite: Bite, win: u32) -> u32 {
        Preference::defence(self, bite, win)
    }

    fn half(value: u32) -> u32 {
        value >> 16
    }
}
