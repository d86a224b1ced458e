//! Everything about a position, from which of it and its children a table stores.

use super::reader::{BLOCK, Found};
use super::{Kind, Table};
use crate::error::{Error, Result};
use crate::game::{Bite, Outcome, Position};

/// Who wins a position, how soon, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Analysis {
    /// Who wins.
    pub outcome: Outcome,
    /// The moves left when the winner hurries and the loser delays, the poison bite included.
    /// `None` if the table has no plies.
    pub plies: Option<u32>,
    /// Every bite that wins, row by row.
    pub winning_moves: Vec<Move>,
    /// From N the fastest win, and from P the longest defence; among equals, the one in the smallest
    /// column, and then the smallest row. `None` if the table has no plies or the position is empty.
    pub best: Option<Bite>,
}

/// One bite, and how the game goes after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The bite.
    pub bite: Bite,
    /// Whether it wins for the player who makes it.
    pub wins: bool,
    /// The length of the game from here, this bite included. `None` if the table has no plies.
    pub plies: Option<u32>,
    /// The other player's best bite after a losing one, or without plies, their first that wins.
    /// `None` after a winning bite or the poison.
    pub reply: Option<Bite>,
}

/// A position to look up, and the caller's number for it.
struct Wanted {
    key: u64,
    cells: u32,
    number: u32,
}

/// The move that does best by `score`; among equals, the smallest column and then the smallest row.
fn best_by(moves: &[Move], score: impl Fn(u32) -> i64) -> Option<Move> {
    let order = |m: &Move| Some((score(m.plies?), m.bite.col, m.bite.row));
    moves.iter().copied().filter(|m| m.plies.is_some()).min_by_key(order)
}

impl Move {
    /// Takes this winning reply, which gives the game this length, if it is the best so far.
    fn meet(&mut self, reply: Bite, plies: Option<u32>) {
        if self.reply.is_none_or(|old| (plies, reply.col, reply.row) < (self.plies, old.col, old.row)) {
            (self.plies, self.reply) = (plies, Some(reply));
        }
    }
}

impl Analysis {
    /// From a position's bites: all of them or, if some win, at least those.
    pub(crate) fn of(moves: &[Move], has_plies: bool) -> Self {
        let winning_moves: Vec<Move> = moves.iter().copied().filter(|m| m.wins).collect();
        let (outcome, best) = match winning_moves.is_empty() && !moves.is_empty() {
            true => (Outcome::P, best_by(moves, |plies| -i64::from(plies))),
            false => (Outcome::N, best_by(&winning_moves, i64::from)),
        };
        let plies = has_plies.then(|| best.and_then(|best| best.plies).unwrap_or(0));
        Self { outcome, plies, winning_moves, best: best.map(|best| best.bite) }
    }
}

impl Table {
    fn check_covers(&self, position: &Position) -> Result<()> {
        if self.info().arena.covers(position) { Ok(()) } else { Err(Error::Uncovered { position: position.clone() }) }
    }

    fn wanted(&self, number: usize, position: &Position) -> Option<Wanted> {
        Some(Wanted { key: self.keys.of(position)?, cells: position.cells() as u32, number: number as u32 })
    }

    /// Shows `found` the number and the plies of each that is P. In key order, so that no block is decoded twice.
    fn look_up(&self, mut wanted: Vec<Wanted>, mut found: impl FnMut(usize, Option<u32>)) -> Result<()> {
        wanted.sort_unstable_by_key(|wanted| wanted.key);
        let (mut rest, mut fetched_to) = (&wanted[..], 0);
        while let Some(first) = rest.first() {
            if first.key >= fetched_to {
                fetched_to = self.fetch_ahead(rest.iter().map(|wanted| wanted.key))?;
            }
            let Found { block, pointer, end } = self.find(first.key)?;
            let inside;
            (inside, rest) = rest.split_at(rest.partition_point(|wanted| wanted.key < end).max(1));
            for wanted in inside {
                let Ok(place) = block.keys.binary_search(&wanted.key) else { continue };
                let bad = || self.damaged(BLOCK, pointer, "its plies cannot be decoded");
                let plies = (self.info().kind == Kind::Plies).then(|| block.plies(place, wanted.cells).ok_or_else(bad));
                found(wanted.number as usize, plies.transpose()?);
            }
        }
        Ok(())
    }

    /// `None` if the position is N. Otherwise its plies, if the table has them.
    pub(crate) fn stored(&self, position: &Position) -> Result<Option<Option<u32>>> {
        self.check_covers(position)?;
        let mut stored = None;
        self.look_up(self.wanted(0, position).into_iter().collect(), |_, plies| stored = Some(plies))?;
        Ok(stored)
    }

    /// Who wins the position. This takes one lookup.
    pub fn outcome(&self, position: &Position) -> Result<Outcome> {
        self.check_covers(position)?;
        let Some(key) = self.keys.of(position) else { return Ok(Outcome::N) };
        Ok(if self.find(key)?.block.keys.binary_search(&key).is_ok() { Outcome::P } else { Outcome::N })
    }

    /// Every bite, with the plies of those that win.
    fn judge_bites(&self, position: &Position) -> Result<Vec<Move>> {
        let cells = position.cells() as usize;
        let (mut moves, mut wanted) = (Vec::with_capacity(cells), Vec::with_capacity(cells));
        position.each_child(|bite, child| {
            wanted.extend(self.wanted(moves.len(), child));
            moves.push(Move { bite, wins: false, plies: None, reply: None });
        });
        self.look_up(wanted, |number, plies| {
            (moves[number].wins, moves[number].plies) = (true, plies.map(|plies| plies + 1));
        })?;
        Ok(moves)
    }

    /// Every bite, row by row, with whether it wins, how long the game then lasts, and the reply.
    ///
    /// This looks two bites ahead, which is up to a quarter of the square of the cells in lookups.
    pub fn moves(&self, position: &Position) -> Result<Vec<Move>> {
        self.check_covers(position)?;
        let mut moves = self.judge_bites(position)?;
        let starts: Vec<usize> = (0..moves.len()).filter(|&number| moves[number].bite.col == 0).collect();
        // Two bites of which neither eats the other's cell leave the same in either order, so one lookup serves both.
        let (mut wanted, mut pairs, mut first) = (Vec::new(), Vec::new(), 0);
        position.each_child(|bite, child| {
            child.each_child_from(bite.row + 1, |other, left| {
                let second = starts[other.row as usize] + other.col as usize;
                if !moves[first].wins && !moves[second].wins {
                    wanted.extend(self.wanted(pairs.len(), left));
                    pairs.push((first as u32, second as u32));
                }
            });
            first += 1;
        });
        self.look_up(wanted, |place, plies| {
            let (first, second) = (pairs[place].0 as usize, pairs[place].1 as usize);
            for (own, other) in [(first, second), (second, first)] {
                let reply = moves[other].bite;
                moves[own].meet(reply, plies.map(|plies| plies + 2));
            }
        })?;
        // A reply that would have eaten the bite's cell leaves what it leaves alone.
        for won in moves.iter().copied().filter(|m| m.wins).collect::<Vec<_>>() {
            let eaten =
                moves.iter_mut().filter(|m| !m.wins && m.bite.row >= won.bite.row && m.bite.col >= won.bite.col);
            eaten.for_each(|m| m.meet(won.bite, won.plies.map(|plies| plies + 1)));
        }
        if let Some(poison) = moves.first_mut().filter(|_| self.info().kind == Kind::Plies) {
            poison.plies = Some(1);
        }
        match moves.iter().skip(1).find(|m| !m.wins && m.reply.is_none()) {
            Some(m) => {
                Err(self.wrong(format!("it says that {} loses from {position}, but has no reply to it", m.bite)))
            }
            None => Ok(moves),
        }
    }

    /// Who wins the position, in how many plies, and by which bites.
    ///
    /// An N-position takes a lookup for each cell, and a P-position as many as [`moves`](Self::moves).
    pub fn analyse(&self, position: &Position) -> Result<Analysis> {
        let stored = self.stored(position)?;
        let moves = if stored.flatten().is_some() { self.moves(position)? } else { self.judge_bites(position)? };
        self.checked_analysis(position, stored, &moves)
    }

    /// Both [`analyse`](Self::analyse) and [`moves`](Self::moves), with each bite looked up once.
    pub(crate) fn analyse_with_moves(&self, position: &Position) -> Result<(Analysis, Vec<Move>)> {
        let (stored, moves) = (self.stored(position)?, self.moves(position)?);
        Ok((self.checked_analysis(position, stored, &moves)?, moves))
    }

    fn checked_analysis(&self, position: &Position, stored: Option<Option<u32>>, moves: &[Move]) -> Result<Analysis> {
        let analysis = Analysis::of(moves, self.info().kind == Kind::Plies);
        // The children have been read anyway, so a table that contradicts itself is caught for nothing.
        if stored != (analysis.outcome == Outcome::P).then_some(analysis.plies) {
            return Err(
                self.wrong(format!("what it says of {position} does not follow from what it says of its bites"))
            );
        }
        Ok(analysis)
    }

    pub(crate) fn wrong(&self, problem: String) -> Error {
        Error::Wrong { path: self.path().into(), problem }
    }

    /// The refusal of something that a table of outcomes cannot give.
    pub(crate) fn needs_plies(&self, what: &str) -> Error {
        let (path, arena) = (self.path().display(), self.info().arena);
        Error::BadOption(format!("{what} needs plies, which {path} lacks; solve {arena} without --no-plies"))
    }
}
