//! Between a list of P-positions and a dense grid: marks go one way, and offers the other.

use bytemuck::Pod;

use super::cpu::{Cpu, Half, Vector, vectorised};

/// What is known of a P-position, and what that tells the positions that can bite down to it.
pub trait Tally: Pod + Send + Sync {
    /// One position of a dense grid.
    type Cell: Half;

    /// The values in the store's cells for a chunk. There may be more than it has P-positions.
    fn of_cells(cells: &[u16]) -> &[Self];

    fn credit(self, vector: impl Vector, parent: &mut Self::Cell);
}

/// Sweep 1 knows only that the position is P, so its parents are N.
impl Tally for () {
    type Cell = u8;

    fn of_cells(_cells: &[u16]) -> &[()] {
        &[(); u32::MAX as usize]
    }

    #[inline(always)]
    fn credit(self, _vector: impl Vector, parent: &mut u8) {
        *parent = 0;
    }
}

/// Sweep 2 knows its plies, so its parents win in at most one more.
impl<H: Half> Tally for H {
    type Cell = H;

    fn of_cells(cells: &[u16]) -> &[H] {
        bytemuck::cast_slice(cells)
    }

    #[inline(always)]
    fn credit(self, vector: impl Vector, parent: &mut H) {
        *parent = H::truncated(vector.min((*parent).into(), self.into() + 1));
    }
}

/// Each P-position credits the cell at its rank less `start`.
pub fn mark<T: Tally>(cpu: Cpu, cells: &mut [T::Cell], ranks: &[u32], start: u32, values: &[T]) {
    vectorised!(cpu, |vector| {
        let mut credit = |(&rank, &value): (&u32, &T)| value.credit(vector, &mut cells[(rank - start) as usize]);
        let ((ranks, last_ranks), (values, last_values)) = (ranks.as_chunks::<8>(), values.as_chunks::<8>());
        for (ranks, values) in ranks.iter().zip(values) {
            ranks.iter().zip(values).for_each(&mut credit);
        }
        last_ranks.iter().zip(last_values).for_each(credit);
    })
}

/// Each P-position's longest defence is raised to the cell at its rank.
pub fn offer<H: Half>(cpu: Cpu, cells: &[H], ranks: &[u32], maxima: &mut [H]) {
    vectorised!(cpu, |vector| H::raise_from(vector, cells, ranks, 0, maxima))
}
