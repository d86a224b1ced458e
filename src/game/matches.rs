//! A match: the bites played so far from one position.

use super::{Bite, ParseError, Position};
use crate::names::named;

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    /// The player who moves first.
    First,
    /// The other player.
    Second,
}

impl Player {
    /// Whose turn it is after this many moves.
    pub fn after(moves: usize) -> Self {
        if moves.is_multiple_of(2) { Self::First } else { Self::Second }
    }
}

named!(Player, "player", First = "first", Second = "second");

/// A game from some position, as far as it has been played.
#[derive(Clone, Debug)]
pub struct Match {
    /// The starting position, and then the position after each bite.
    positions: Vec<Position>,
    bites: Vec<Bite>,
}

impl Match {
    /// The most cells in a starting position. A match is drawn as a grid of all of them.
    pub const MAX_CELLS: u64 = 4096;

    /// A match in which no move has been made. It fails for a position of over 4,096 cells.
    pub fn new(start: &Position) -> Result<Self, ParseError> {
        if start.cells() > Self::MAX_CELLS {
            let problem =
                format!("a game is played out only from up to {} cells; choose a smaller position", Self::MAX_CELLS);
            return Err(ParseError::new("position", &start.compact(), problem));
        }
        Ok(Self { positions: vec![start.clone()], bites: Vec::new() })
    }

    /// The position before the first move.
    pub fn start(&self) -> &Position {
        &self.positions[0]
    }

    /// The position after the last move.
    pub fn current(&self) -> &Position {
        &self.positions[self.bites.len()]
    }

    /// Whose turn it is.
    pub fn to_move(&self) -> Player {
        Player::after(self.bites.len())
    }

    /// Each bite, with the position that it was made in and the one that it left.
    pub fn moves(&self) -> impl ExactSizeIterator<Item = (&Position, Bite, &Position)> {
        self.positions.windows(2).zip(&self.bites).map(|(pair, &bite)| (&pair[0], bite, &pair[1]))
    }

    /// Plays the bite. Returns false, and changes nothing, if its cell is not in the current position.
    #[must_use]
    pub fn play(&mut self, bite: Bite) -> bool {
        let Some(left) = self.current().after(bite) else { return false };
        self.positions.push(left);
        self.bites.push(bite);
        true
    }

    /// Takes back the last bite, if there is one.
    pub fn undo(&mut self) -> Option<Bite> {
        self.positions.truncate(self.bites.len().max(1));
        self.bites.pop()
    }

    /// The winner, once the poison has been eaten or is the only cell left.
    pub fn winner(&self) -> Option<Player> {
        let cells = self.current().cells();
        (cells <= 1).then(|| Player::after(self.bites.len() + cells as usize))
    }

    /// For each cell of the start, the number of the move that ate it, from 1.
    pub fn grid(&self) -> Vec<Vec<Option<usize>>> {
        let mut grid: Vec<Vec<_>> = self.start().rows().iter().map(|&length| vec![None; length as usize]).collect();
        for (number, (before, bite, _)) in (1..).zip(self.moves()) {
            let rows = grid.iter_mut().zip(before.rows()).skip(bite.row as usize);
            for (cells, &length) in rows.take_while(|&(_, &length)| length > bite.col) {
                cells[bite.col as usize..length as usize].fill(Some(number));
            }
        }
        grid
    }
}
