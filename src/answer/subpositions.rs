//! Solving every position that fits inside a given one, by trying every bite.
//!
//! This shares no code with the solver, so it can check the solver's tables.

use crate::game::{Bite, Position};
use crate::table::grundy::Nimbers;
use crate::table::{Analysis, Kind, Move};

/// The plies of every position that fits inside `top`.
pub struct Subpositions {
    top: Position,
    ranks: Ranks,
    /// By rank. Every bite leads to a lower rank.
    plies: Vec<u16>,
}

/// Numbers the positions inside one position, in the dictionary order of their rows.
struct Ranks {
    /// By row and length: how many ways there are to fill that row and those below, with that row shorter.
    shorter: Vec<Vec<usize>>,
}

impl Ranks {
    pub fn new(top: &Position) -> Self {
        let mut shorter: Vec<Vec<usize>> = Vec::new();
        for &longest in top.rows().iter().rev() {
            let mut counts = vec![0usize; longest as usize + 2];
            for length in 1..counts.len() {
                let below = shorter.last().map_or(1, |below| below[length.min(below.len() - 1)]);
                counts[length] = counts[length - 1].saturating_add(below);
            }
            shorter.push(counts);
        }
        shorter.reverse();
        Self { shorter }
    }

    pub fn of(&self, rows: &[u32]) -> usize {
        rows.iter().zip(&self.shorter).map(|(&length, shorter)| shorter[length as usize]).sum()
    }

    /// Calls `visit` with each bite of the position that has these rows and this rank, and the rank that it leaves.
    #[inline]
    pub fn each_child(&self, rows: &[u32], rank: usize, mut visit: impl FnMut(Bite, usize)) {
        let mut height = rows.len();
        for col in 0..rows.first().copied().unwrap_or(0) {
            while rows[height - 1] <= col {
                height -= 1;
            }
            let mut child = rank;
            for row in (0..height).rev() {
                child -= self.shorter[row][rows[row] as usize] - self.shorter[row][col as usize];
                visit(Bite { row: row as u32, col }, child);
            }
        }
    }
}

impl Subpositions {
    /// An upper bound on the number of bites that [`solve`](Self::solve) would try.
    pub fn cost(top: &Position) -> f64 {
        let cells = top.cells() as f64;
        if cells > f64::from(u16::MAX) {
            return f64::INFINITY;
        }
        Ranks::new(top).shorter.first().map_or(0.0, |counts| counts[counts.len() - 1] as f64 * cells)
    }

    /// Solves every position inside `top`. Calls `visit` with the rows and the plies of each but the empty one.
    pub fn solve<E>(top: &Position, mut visit: impl FnMut(&[u32], u32) -> Result<(), E>) -> Result<Self, E> {
        let (ranks, mut rows, mut plies) = (Ranks::new(top), Vec::new(), vec![0u16]);
        while advance(&mut rows, top.rows()) {
            let (mut fastest_win, mut longest) = (u16::MAX, 0);
            ranks.each_child(&rows, plies.len(), |_, child| {
                fastest_win = fastest_win.min(if plies[child] % 2 == 1 { plies[child] } else { u16::MAX });
                longest = longest.max(plies[child]);
            });
            let own = 1 + if fastest_win < u16::MAX { fastest_win } else { longest };
            plies.push(own);
            visit(&rows, own.into())?;
        }
        Ok(Self { top: top.clone(), ranks, plies })
    }

    pub fn covers(&self, position: &Position) -> bool {
        is_inside(position, &self.top)
    }

    /// Every bite of a covered position, in no particular order and without its reply.
    fn unordered_moves(&self, position: &Position) -> Vec<Move> {
        let mut moves = Vec::with_capacity(position.cells() as usize);
        self.ranks.each_child(position.rows(), self.ranks.of(position.rows()), |bite, child| {
            let plies = u32::from(self.plies[child]) + 1;
            moves.push(Move::new(bite, plies.is_multiple_of(2), Some(plies)));
        });
        moves
    }

    /// Analyses a covered position.
    pub fn analyse(&self, position: &Position) -> Analysis {
        let mut analysis = Analysis::of(&self.unordered_moves(position), Kind::Plies);
        analysis.winning_moves.sort_unstable_by_key(|m| m.bite);
        analysis
    }

    /// Every bite of a covered position, row by row, with the best reply to each that loses.
    pub fn moves(&self, position: &Position) -> Vec<Move> {
        let mut moves = self.unordered_moves(position);
        moves.sort_unstable_by_key(|m| m.bite);
        for losing in moves.iter_mut().filter(|m| !m.wins) {
            losing.reply = position.after(losing.bite).and_then(|left| self.analyse(&left).best);
        }
        moves
    }
}

/// The Grundy value of every position that fits inside `top`, by the definition.
pub struct PlainGrundy {
    top: Position,
    ranks: Ranks,
    /// By rank.
    values: Vec<u16>,
}

impl PlainGrundy {
    /// Tries up to [`Subpositions::cost`] bites. It calls `progress` now and then with the share that is done, and
    /// stops if that fails.
    pub fn solve<E>(top: &Position, mut progress: impl FnMut(f64) -> Result<(), E>) -> Result<Self, E> {
        let (ranks, mut rows) = (Ranks::new(top), Vec::new());
        let all = ranks.of(top.rows()) + 1;
        // The empty position gets a value that no other can have, since the poison is no move.
        let mut values = Vec::with_capacity(all);
        values.push(top.cells() as u16);
        // For each value, the rank of the latest position that had a child with it.
        let mut seen_by = vec![0; top.cells() as usize + 1];
        while advance(&mut rows, top.rows()) {
            let rank = values.len();
            ranks.each_child(&rows, rank, |_, child| seen_by[usize::from(values[child])] = rank);
            values.push(seen_by.iter().take(top.cells() as usize).take_while(|&&parent| parent == rank).count() as u16);
            if rank % 4096 == 0 {
                progress(rank as f64 / all as f64)?;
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

fn is_inside(position: &Position, top: &Position) -> bool {
    position.height() <= top.height() && position.rows().iter().zip(top.rows()).all(|(own, most)| own <= most)
}

/// Changes `rows` to the next position inside `top` in dictionary order. Returns false after the last.
fn advance(rows: &mut Vec<u32>, top: &[u32]) -> bool {
    if rows.len() < top.len() {
        rows.push(1);
        return true;
    }
    while let Some(length) = rows.pop() {
        if length < top[rows.len()] && rows.last().is_none_or(|&above| length < above) {
            rows.push(length + 1);
            return true;
        }
    }
    false
}
