//! Reviewing a match, to find the moves that threw away a win.

use super::Resolver;
use crate::error::{Error, Result};
use crate::game::{Bite, Match, Outcome};

/// A losing bite from a position that was won.
pub struct Mistake {
    /// The move's index in the match, from 0.
    pub index: usize,
    pub bite: Bite,
    /// The bites that would have won.
    pub better: Vec<Bite>,
}

pub struct Review {
    pub mistakes: Vec<Mistake>,
    /// The indexes of the moves that were made in positions that nothing covers.
    pub unjudged: Vec<usize>,
    /// The outcome of the last position, if the match is not over and the outcome is known.
    pub outlook: Option<Outcome>,
}

impl Resolver {
    pub fn review(&self, game: &Match) -> Result<Review> {
        let known = |position| match self.analyse(position) {
            Err(Error::Uncovered { .. }) => Ok(None),
            analysis => analysis.map(Some),
        };
        let mut review = Review { mistakes: Vec::new(), unjudged: Vec::new(), outlook: None };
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
