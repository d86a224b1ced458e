//! Reviewing a match, to find the moves that threw away a win.

use super::Resolver;
use crate::error::{Error, Result};
use crate::game::{Bite, Match, Outcome};

/// A losing bite from a position that was won.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// The move's index in the match, from 0.
    pub index: usize,
    /// The bite that was made.
    pub bite: Bite,
    /// The bites that would have won.
    pub better: Vec<Bite>,
}

/// A match, and the moves in it that threw away a win.
///
/// It serializes as `chomp replay --json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Review {
    /// The match that was reviewed.
    pub game: Match,
    /// The mistakes of both players, in the order played.
    pub mistakes: Vec<Mistake>,
    /// The indexes of the moves that were made in positions that nothing covers.
    pub unjudged: Vec<usize>,
    /// The outcome of the last position, if the match is not over and the outcome is known.
    pub outlook: Option<Outcome>,
}

impl Resolver {
    /// Judges every move of a match. A position that nothing covers is no error, and its move is left unjudged.
    pub fn review(&self, game: &Match) -> Result<Review> {
        let known = |position| match self.analyse(position) {
            Err(Error::Uncovered { .. }) => Ok(None),
            analysis => analysis.map(Some),
        };
        let mut review = Review { game: game.clone(), mistakes: Vec::new(), unjudged: Vec::new(), outlook: None };
        for (index, (position, bite, _)) in game.moves().enumerate() {
            let Some(analysis) = known(position)? else {
                review.unjudged.push(index);
                continue;
            };
            let better: Vec<Bite> = analysis.winning_moves.iter().map(|winning| winning.bite).collect();
            if !better.is_empty() && !better.contains(&bite) {
                review.mistakes.push(Mistake { index, bite, better });
            }
        }
        if game.winner().is_none() {
            review.outlook = known(game.current())?.map(|analysis| analysis.outcome);
        }
        Ok(review)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Review {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use crate::game::Player;

        #[derive(serde::Serialize)]
        struct Played<'a> {
            row: u32,
            col: u32,
            player: Player,
            leaves: &'a [u32],
            /// `None` if the move is unjudged.
            mistake: Option<bool>,
            better: Option<&'a [Bite]>,
        }

        #[derive(serde::Serialize)]
        struct Reviewed<'a> {
            position: &'a [u32],
            moves: Vec<Played<'a>>,
            grid: Vec<Vec<Option<usize>>>,
            winner: Option<Player>,
            /// Moves are numbered from 1 here, as in the grid.
            mistakes: Vec<usize>,
        }

        let moves = self.game.moves().enumerate().map(|(index, (_, Bite { row, col }, left))| {
            let mistake = self.mistakes.iter().find(|mistake| mistake.index == index);
            Played {
                row,
                col,
                player: Player::after(index),
                leaves: left.rows(),
                mistake: (!self.unjudged.contains(&index)).then_some(mistake.is_some()),
                better: mistake.map(|mistake| &mistake.better[..]),
            }
        });
        let reviewed = Reviewed {
            position: self.game.start().rows(),
            moves: moves.collect(),
            grid: self.game.grid(),
            winner: self.game.winner(),
            mistakes: self.mistakes.iter().map(|mistake| mistake.index + 1).collect(),
        };
        reviewed.serialize(serializer)
    }
}
