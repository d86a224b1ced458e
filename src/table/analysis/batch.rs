//! Answering for many positions at once. Their keys are sorted, so that a block is decoded once for all of them.

use super::lookup::Series;
use crate::error::Result;
use crate::game::{Outcome, Position};
use crate::table::Table;

/// The most lookups that are sorted together, which take 40 bytes each.
const LOOKUPS_PER_PASS: usize = 1 << 20;

/// What the lookups for one position have found.
#[derive(Clone, Copy, Default)]
struct Tally {
    is_p: bool,
    winning_bites: u32,
    /// A P-position's own plies, or those of an N-position's fastest win. It is 0 if the table has no plies.
    plies: u32,
}

/// Whether a lookup is of a position itself, or of what a bite of it leaves.
#[derive(Clone, Copy)]
enum Of {
    Position(u32),
    Child(u32),
}

impl Table {
    /// Who wins each position. For many, this is far faster than [`outcome`](Self::outcome), above all in a large table.
    ///
    /// A position is a [`Position`] or any row lengths, which may end in zeros.
    ///
    /// ```
    /// # #[cfg(feature = "solve")] {
    /// use chompbase::Outcome::{N, P};
    ///
    /// let table = chompbase::solve_in_memory("3x4".parse()?, &Default::default())?;
    /// let positions = [[4, 2, 2], [4, 4, 4], [2, 1, 0]];
    /// assert_eq!(table.outcomes(positions)?, [P, N, P]);
    /// assert_eq!(table.game_lengths(positions)?, [7, 8, 3]);
    /// assert_eq!(table.winning_move_counts(positions)?, [0, 1, 0]);
    /// # }
    /// # Ok::<(), chompbase::Error>(())
    /// ```
    pub fn outcomes(&self, positions: impl IntoIterator<Item = impl AsRef<[u32]>>) -> Result<Vec<Outcome>> {
        self.tally(positions, false, |tally| if tally.is_p { Outcome::P } else { Outcome::N })
    }

    /// Each position's plies. It takes a lookup for each of their cells, and a table with plies.
    pub fn game_lengths(&self, positions: impl IntoIterator<Item = impl AsRef<[u32]>>) -> Result<Vec<u32>> {
        if !self.info().kind.has_plies() {
            return Err(self.needs_plies("a game's length"));
        }
        self.tally(positions, true, |tally| tally.plies)
    }

    /// Each position's number of winning bites. It takes a lookup for each of their cells.
    pub fn winning_move_counts(&self, positions: impl IntoIterator<Item = impl AsRef<[u32]>>) -> Result<Vec<u32>> {
        self.tally(positions, true, |tally| tally.winning_bites)
    }

    fn tally<T>(
        &self,
        positions: impl IntoIterator<Item = impl AsRef<[u32]>>,
        with_bites: bool,
        answer: fn(Tally) -> T,
    ) -> Result<Vec<T>> {
        let (mut positions, mut answers) = (positions.into_iter().peekable(), Vec::new());
        let mut position = Position::from_sorted(Vec::new());
        while positions.peek().is_some() {
            let (mut wanted, mut kept, mut count) = (Vec::new(), Vec::new(), 0);
            while wanted.len().max(count) < LOOKUPS_PER_PASS
                && let Some(rows) = positions.next()
            {
                self.cancellation.check()?;
                position.set_rows(rows.as_ref())?;
                self.check_covers(&position)?;
                wanted.extend(self.single(&position, Of::Position(count as u32)));
                if with_bites {
                    let wide = if self.format.is_quicker_transposed(&position) {
                        position.transposed()
                    } else {
                        position.clone()
                    };
                    wide.each_child_from(0, |_, child| wanted.extend(self.single(child, Of::Child(count as u32))));
                    kept.push(wide);
                }
                count += 1;
            }
            let tallies = self.add_up_lookups(wanted, count)?;
            let contradicts = |(position, tally): &(&Position, &Tally)| {
                position.width() > 0 && tally.is_p == (tally.winning_bites > 0)
            };
            if let Some((position, _)) = kept.iter().zip(&tallies).find(contradicts) {
                return Err(self.contradiction(position));
            }
            answers.extend(tallies.into_iter().map(answer));
        }
        Ok(answers)
    }

    fn add_up_lookups(&self, wanted: Vec<Series<'_, Of>>, positions: usize) -> Result<Vec<Tally>> {
        let mut tallies = vec![Tally::default(); positions];
        self.look_up(wanted, |of, _, plies| match of {
            Of::Position(index) => {
                let tally = &mut tallies[index as usize];
                (tally.is_p, tally.plies) = (true, plies.unwrap_or(0));
            }
            Of::Child(index) => {
                let (tally, plies) = (&mut tallies[index as usize], plies.map_or(0, |plies| plies + 1));
                tally.plies = if tally.winning_bites == 0 { plies } else { tally.plies.min(plies) };
                tally.winning_bites += 1;
            }
        })?;
        Ok(tallies)
    }
}
