//! The known strategies, which answer for some positions at any size.

use crate::game::{Bite, Position};
#[cfg(feature = "commands")]
use crate::game::{Outcome, Style};
use crate::table::{Analysis, Kind, Move};

/// A position that a strategy covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// An L, with this many cells beside the poison and below it. One row is an L with an empty arm.
    L {
        right: u32,
        down: u32,
    },
    /// Two rows of these lengths or, if `turned`, two columns.
    Two {
        long: u32,
        short: u32,
        turned: bool,
    },
    Square {
        side: u32,
    },
}

/// The bite diagonally next to the poison, which leaves an L.
const DIAGONAL: Bite = Bite { row: 1, col: 1 };

impl Rule {
    pub fn of(position: &Position) -> Option<Self> {
        let (rows, width, height) = (position.rows(), position.width(), position.height());
        Some(match *rows {
            [] => return None,
            [_] | [_, 1, ..] => Self::L { right: width - 1, down: height - 1 },
            _ if width == height && rows[rows.len() - 1] == width => Self::Square { side: width },
            [long, short] => Self::Two { long, short, turned: false },
            [2, ..] => {
                Self::Two { long: height, short: rows.partition_point(|&length| length == 2) as u32, turned: true }
            }
            _ => return None,
        })
    }

    /// The rule's name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::L { right: 0, .. } | Self::L { down: 0, .. } => "one_row",
            Self::L { .. } => "l",
            Self::Two { .. } => "two_rows",
            Self::Square { .. } => "square",
        }
    }

    /// The strategy, as the end of a sentence.
    #[cfg(feature = "commands")]
    pub fn in_words(self, style: Style) -> String {
        match self {
            Self::L { down: 0, .. } => "one row: leave only the poison".to_owned(),
            Self::L { right: 0, .. } => "one row, on its end: leave only the poison".to_owned(),
            Self::L { .. } => "an L: even the arms, and keep them even".to_owned(),
            Self::Two { turned: false, .. } => "two rows: keep the poison's row one longer".to_owned(),
            Self::Two { .. } => "two rows, on their end: keep the poison's column one longer".to_owned(),
            Self::Square { .. } => {
                format!("a square: bite {}, then mirror each bite in the other arm", style.shown(DIAGONAL))
            }
        }
    }

    /// The winning bite, if there is one, and the plies.
    ///
    /// No such position has two winning bites. In a square, any bite but (1,1) leaves either a rectangle or
    /// the bite (1,1), so the next player wins. The plies follow because the loser can eat one cell at a
    /// time, and then so must the winner.
    fn value(self) -> (Option<Bite>, u32) {
        match self {
            Self::L { right, down } if right == down => (None, 2 * right + 1),
            Self::L { right, down } => {
                (Some(Bite { row: 0, col: right.min(down) + 1 }.turned_if(down > right)), 2 * right.min(down) + 2)
            }
            Self::Two { long, short, .. } if long == short + 1 => (None, 2 * short + 1),
            Self::Two { long, short, turned } if long == short => {
                (Some(Bite { row: 1, col: short - 1 }.turned_if(turned)), 2 * short)
            }
            Self::Two { short, turned, .. } => (Some(Bite { row: 0, col: short + 1 }.turned_if(turned)), 2 * short + 2),
            Self::Square { side } => (Some(DIAGONAL), 2 * side),
        }
    }

    /// What a bite other than the poison leaves, if a rule covers that too.
    fn after(self, bite: Bite) -> Option<Self> {
        Some(match self {
            Self::L { down, .. } if bite.row == 0 => Self::L { right: bite.col - 1, down },
            Self::L { right, .. } => Self::L { right, down: bite.row - 1 },
            Self::Two { long, short, turned } => {
                let Bite { row, col } = bite.turned_if(turned);
                Self::Two { long: if row == 0 { col } else { long }, short: short.min(col), turned }
            }
            Self::Square { side } if bite == DIAGONAL => Self::L { right: side - 1, down: side - 1 },
            Self::Square { .. } => return None,
        })
    }

    #[cfg(feature = "commands")]
    pub fn outcome(self) -> Outcome {
        if self.value().0.is_some() { Outcome::N } else { Outcome::P }
    }

    /// Whether the rule gives the plies and the reply of every bite.
    pub fn knows_every_bite(self) -> bool {
        !matches!(self, Self::Square { .. })
    }

    /// How the game goes after a bite, as far as the rule knows.
    pub fn judge(self, bite: Bite) -> Move {
        let value = if bite == Bite::POISON { Some((None, 0)) } else { self.after(bite).map(Self::value) };
        let plies = value.map(|(_, plies)| plies + 1);
        let wins = plies.is_some_and(|plies| plies.is_multiple_of(2));
        Move { reply: value.and_then(|(reply, _)| reply), ..Move::new(bite, wins, plies) }
    }

    /// Analyses `position`, which must be the one that [`Rule::of`] gave this rule for.
    pub fn analyse(self, position: &Position) -> Analysis {
        let moves: Vec<Move> = match self.value().0 {
            Some(bite) => vec![self.judge(bite)],
            None => position.bites().map(|bite| self.judge(bite)).collect(),
        };
        Analysis::of(&moves, Kind::Plies)
    }
}

#[cfg(all(test, feature = "commands"))]
mod tests {
    use super::*;
    use crate::query::Subpositions;

    #[test]
    fn every_rule_agrees_with_the_tables() {
        let mut seen = std::collections::BTreeMap::new();
        for (arena, top) in [("9x9", "9x9"), ("2x40", "2x40"), ("40x2", "40x2"), ("13x13", "13,1^12")] {
            let table = crate::solve_in_memory(arena.parse().unwrap(), &Default::default()).unwrap();
            let check = |rows: &[u32], _| {
                let position = Position::new(rows).unwrap();
                let Some(rule) = Rule::of(&position) else { return Ok(()) };
                *seen.entry(rule.name()).or_insert(0) += 1;
                assert_eq!(
                    (rule.outcome(), rule.analyse(&position)),
                    (table.outcome(&position)?, table.analyse(&position)?)
                );
                for known in table.moves(&position)? {
                    let judged = rule.judge(known.bite);
                    let unknown = Move { plies: None, reply: None, ..known };
                    assert!(judged == known || !rule.knows_every_bite() && judged == unknown, "{position}: {judged:?}");
                }
                Ok::<_, crate::Error>(())
            };
            Subpositions::solve(&top.parse().unwrap(), check).unwrap();
        }
        assert_eq!(seen.keys().copied().collect::<Vec<_>>(), ["l", "one_row", "square", "two_rows"]);
    }
}
