//! Grundy values by their definition. This shares no code with the solver, so it can check the solver's tables.

use super::subpositions::{Ranks, advance, is_inside};
use crate::game::Position;
use crate::table::grundy::Nimbers;

/// The Grundy value of every position that fits inside one.
pub struct PlainGrundy {
    top: Position,
    ranks: Ranks,
    /// By rank.
    values: Vec<u16>,
}

impl PlainGrundy {
    /// It tries as many bites as [`Subpositions::cost`](super::Subpositions::cost) says, and calls `go_on` now and then with the share that is done.
    pub fn solve<E>(top: &Position, mut go_on: impl FnMut(f64) -> Result<(), E>) -> Result<Self, E> {
        let (ranks, mut rows) = (Ranks::new(top), Vec::new());
        let all = ranks.of(top.rows()) + 1;
        // The empty position gets a value that no other can have, since the poison is no move.
        let mut values = Vec::with_capacity(all);
        values.push(top.cells() as u16);
        // By value, the last rank that has a child with it.
        let mut seen_by = vec![0; top.cells() as usize + 1];
        while advance(&mut rows, top.rows()) {
            let rank = values.len();
            ranks.each_child(&rows, rank, |_, child| seen_by[usize::from(values[child])] = rank);
            values.push(seen_by.iter().take(top.cells() as usize).take_while(|&&parent| parent == rank).count() as u16);
            if rank % 4096 == 0 {
                go_on(rank as f64 / all as f64)?;
            }
        }
        Ok(Self { top: top.clone(), ranks, values })
    }

    pub fn covers(&self, position: &Position) -> bool {
        is_inside(position, &self.top)
    }

    /// The value of a covered position that is not empty.
    pub fn value(&self, rows: &[u32]) -> u32 {
        self.values[self.ranks.of(rows)].into()
    }

    pub fn nimbers(&self, position: &Position) -> Nimbers {
        let mut left = Vec::new();
        self.ranks.each_child(position.rows(), self.ranks.of(position.rows()), |bite, child| {
            left.push((bite, (child > 0).then(|| self.values[child].into())));
        });
        left.sort_unstable();
        let left = left.into_iter().map(|(_, value)| value).collect();
        Nimbers { own: self.value(position.rows()), left }
    }
}
