//! What sweep 2 works out for each position: its plies alone, or its best bite too.

use crate::game::Bite;
use crate::solve::kernel;
use crate::solve::kernel::{
    BiteOrder, Cpu, FindBest, FindPlies, Geometry, PliesError, TailBox, TailKernel, Targets, Value,
};

/// A piece whose values so far come from the bites in its head.
pub struct Unsettled<'a, V> {
    pub tails: TailBox,
    pub values: &'a mut [V],
    pub losses: &'a [u32],
    pub maxima: &'a mut [V],
    pub cells: &'a mut [u16],
    pub scratch: &'a mut [V],
}

pub trait Valuation: Copy + Send + Sync {
    type Value: Value;

    /// Whether a value depends on the bite that reaches it.
    const KEEPS_BITES: bool;

    /// Lowers the value of each tail that wins by one of these bites.
    fn mark(self, cpu: Cpu, values: &mut [Self::Value], bites: &[Targets<Self::Value>]);

    /// Takes the bites in the tail into account, which makes every value final.
    fn settle(self, geometry: &Geometry, piece: Unsettled<Self::Value>) -> Result<(), PliesError>;

    /// What a bite that leaves an N-position with this value is worth to the loser.
    fn defence(self, bite: Bite, win: Self::Value) -> Self::Value;

    /// The plies in a value, halved and rounded down.
    fn half_plies(value: Self::Value) -> u32;
}

/// Values that are half the plies and nothing else.
#[derive(Clone, Copy)]
pub struct PliesOnly<V> {
    /// A value that reaches this is an overflow.
    pub limit: V,
}

impl<V: Value> Valuation for PliesOnly<V> {
    type Value = V;
    const KEEPS_BITES: bool = false;

    #[inline]
    fn mark(self, cpu: Cpu, values: &mut [V], bites: &[Targets<V>]) {
        kernel::mark(cpu, values, bites);
    }

    fn settle(self, geometry: &Geometry, piece: Unsettled<V>) -> Result<(), PliesError> {
        let Unsettled { tails, values, losses, maxima, cells, scratch } = piece;
        FindPlies { losses, maxima, cells, finished: 0, limit: self.limit }.in_box(geometry, values, tails, scratch)
    }

    #[inline(always)]
    fn defence(self, _bite: Bite, win: V) -> V {
        win
    }

    fn half_plies(value: V) -> u32 {
        value.into()
    }
}

impl Valuation for &BiteOrder {
    type Value = u32;
    const KEEPS_BITES: bool = true;

    fn mark(self, _cpu: Cpu, values: &mut [u32], bites: &[Targets<u32>]) {
        kernel::each_run(bites, |run| {
            for (&offset, &loss) in run.offsets.iter().zip(run.marks) {
                let value = &mut values[run.base.wrapping_add(offset.into())];
                *value = self.win(run.bite, loss).min(*value);
            }
        });
    }

    fn settle(self, geometry: &Geometry, piece: Unsettled<u32>) -> Result<(), PliesError> {
        let Unsettled { tails, values, losses, maxima, cells, scratch } = piece;
        let Ok(()) =
            FindBest { order: self, losses, maxima, cells, finished: 0 }.in_box(geometry, values, tails, scratch);
        Ok(())
    }

    #[inline(always)]
    fn defence(self, bite: Bite, win: u32) -> u32 {
        BiteOrder::defence(self, bite, win)
    }

    fn half_plies(value: u32) -> u32 {
        value >> 16
    }
}
