//! Going over a match: which moves threw away a win.

use super::Resolver;
use crate::error::{Error, Result};
use crate::game::{Bite, Match, Outcome};

/// A losing bite from a position that was won.
pub struct Mistake {
    /// The move's place in the match, from 0.
    pub place: usize,
    pub bite: Bite,
    /// The bites that would have won.
    pub better: Vec<Bite>,
}

pub struct Review {
    pub mistakes: Vec<Mistake>,
    /// The places of the moves from positions that nothing covers.
    pub unjudged: Vec<usize>,
    /// For the player to move in a match that is not over, if it is known.
    pub outlook: Option<Outcome>,
}

impl Resolver {
    pub fn review(&self, game: &Match) -> Result<Review> {
        let known = |position| match self.analyse(position) {
            Err(Error::Uncovered { .. }) => Ok(None),
            analysis => analysis.map(Some),
        };
        let mut review = Review { mistakes: Vec::new(), unjudged: Vec::new(), outlook: None };
        for (place, (position, bite, _)) in game.moves().enumerate() {
            let Some(analysis) = known(position)? else {
                review.unjudged.push(place);
                continue;
            };
            let better: Vec<Bite> = analysis.winning_moves.iter().map(|winning| winning.bite).collect();
            if !better.is_empty() && !better.contains(&bite) {
                review.mistakes.push(Mistake { place, bite, better });
            }
        }
        if game.winner().is_none() {
            review.outlook = known(game.current())?.map(|analysis| analysis.outcome);
        }
        Ok(review)
    }
}
