//! Choosing where a position's answer comes from, and getting it.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use super::three_rows::ThreeRows;
use super::{PlainGrundy, Rule, Subpositions, Tables};
use crate::error::{Error, Result};
use crate::game::{Match, Outcome, Position};
use crate::table::grundy::{Nimbers, no_value_for_empty};
use crate::table::{Analysis, Move, ScannedBars, Table, play_out};

/// Trying up to this many bites with [`Subpositions`] costs less than starting the solver.
const CHEAP_BITES: f64 = 1e5;

/// As that, for Grundy values, which the solver takes longer over.
const CHEAP_GRUNDY_BITES: f64 = 1e7;

/// The most bites that are tried when the bounding box is too large to solve. They take about a second.
const MAX_TRIED_BITES: f64 = 1.5e9;

/// The most bites that an answer may list.
const MAX_MOVES: u64 = 1 << 20;

/// How much to find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only who wins.
    Outcome,
    /// The outcome, the plies and the winning bites.
    Analysis,
    /// The analysis, and how the game goes after every bite.
    Moves,
}

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Table,
    Solved,
    Rule,
    Family,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Solved => "solved",
            Self::Rule => "rule",
            Self::Family => "family",
        }
    }
}

pub struct Answer {
    pub position: Position,
    pub source: Source,
    pub outcome: Outcome,
    /// `None` with [`Detail::Outcome`].
    pub analysis: Option<Analysis>,
    /// Every bite, with [`Detail::Moves`].
    pub moves: Option<Vec<Move>>,
    /// Best play to the end, if the caller has added it from [`Resolver::line`].
    pub line: Option<Match>,
}

impl Answer {
    fn lacks_grundy(&self) -> bool {
        self.position.width() > 0 && self.analysis.as_ref().is_some_and(|analysis| analysis.grundy.is_none())
    }

    /// Adds Grundy values, and says whether they agree with the rest.
    fn add(&mut self, nimbers: &Nimbers) -> bool {
        self.moves.iter_mut().for_each(|moves| nimbers.label(moves));
        self.analysis.as_mut().is_none_or(|analysis| nimbers.add_to(analysis, &self.position))
    }
}

/// Something that can answer for a position.
enum Oracle {
    Table(Arc<Table>),
    Subpositions(Arc<Subpositions>),
    Rule(Rule),
    Family,
}

/// Answers from the tables that the user named or, if they named none, from a rule, a small solve or a family.
pub struct Resolver {
    tables: Tables,
    last_solved: Mutex<Option<Arc<Subpositions>>>,
    last_grundy: Mutex<Option<PlainGrundy>>,
    three_rows: Mutex<ThreeRows>,
    pub(super) scanned_bars: ScannedBars,
}

impl Resolver {
    pub fn new(tables: Tables) -> Self {
        Self {
            tables,
            last_solved: Mutex::default(),
            last_grundy: Mutex::default(),
            three_rows: Mutex::default(),
            scanned_bars: ScannedBars::default(),
        }
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    fn oracle(&self, position: &Position, detail: Detail) -> Result<Oracle> {
        if !self.tables.solves() {
            return self.tables.covering(position).map(Oracle::Table);
        }
        let rule = Rule::of(position);
        if let Some(rule) = rule.filter(|rule| detail < Detail::Moves || rule.knows_every_bite()) {
            return Ok(Oracle::Rule(rule));
        }
        // The lock is never held during a solve, which would make quick answers on other threads wait.
        let last_solved = || self.last_solved.lock().expect("no thread panicked");
        if let Some(solved) = last_solved().clone().filter(|solved| solved.covers(position)) {
            return Ok(Oracle::Subpositions(solved));
        }
        let has_family = ThreeRows::covers(position);
        if has_family && detail == Detail::Outcome {
            return Ok(Oracle::Family);
        }
        let cost = Subpositions::cost(position);
        if cost > CHEAP_BITES {
            match self.tables.covering(position) {
                Err(Error::Uncovered { .. }) if cost <= MAX_TRIED_BITES => {}
                Err(Error::Uncovered { .. }) if has_family => return Ok(Oracle::Family),
                Err(error @ Error::Uncovered { .. }) => return rule.map(Oracle::Rule).ok_or(error),
                table => return table.map(Oracle::Table),
            }
        }
        let Ok(solved) = Subpositions::solve(position, |_, _| Ok::<_, Infallible>(()));
        Ok(Oracle::Subpositions(Arc::clone(last_solved().insert(Arc::new(solved)))))
    }

    pub fn answer(&self, position: Position, detail: Detail) -> Result<Answer> {
        let oracle = self.oracle(&position, detail)?;
        let (wants_analysis, wants_moves) = (detail >= Detail::Analysis, detail == Detail::Moves);
        if wants_moves && position.cells() > MAX_MOVES {
            return Err(Error::BadOption(format!("every bite is listed only for up to {MAX_MOVES} cells")));
        }
        let (source, outcome, analysis, moves) = match oracle {
            Oracle::Table(table) => {
                let read = match detail {
                    Detail::Outcome => table.outcome(&position).map(|outcome| (outcome, None, None)),
                    Detail::Analysis => table.analyse(&position).map(|found| (found.outcome, Some(found), None)),
                    Detail::Moves => table
                        .analyse_with_moves(&position)
                        .map(|(found, moves)| (found.outcome, Some(found), Some(moves))),
                };
                let (outcome, analysis, moves) = read.inspect_err(|_| self.tables.reopen(&table))?;
                (if table.is_solved_here() { Source::Solved } else { Source::Table }, outcome, analysis, moves)
            }
            Oracle::Subpositions(solved) => {
                let (analysis, moves) = (solved.analyse(&position), wants_moves.then(|| solved.moves(&position)));
                (Source::Solved, analysis.outcome, wants_analysis.then_some(analysis), moves)
            }
            Oracle::Rule(rule) => {
                let moves = wants_moves.then(|| position.bites().map(|bite| rule.judge(bite)).collect());
                (Source::Rule, rule.outcome(), wants_analysis.then(|| rule.analyse(&position)), moves)
            }
            Oracle::Family => {
                let mut families = self.three_rows.lock().expect("no thread panicked");
                let outcome = if families.is_p(&position) { Outcome::P } else { Outcome::N };
                let winning = if wants_analysis { families.winning_bites(&position) } else { Vec::new() };
                let judged = |bite| Move::new(bite, winning.contains(&bite), None);
                let winning_moves = winning.iter().copied().map(judged).collect();
                let analysis = wants_analysis.then_some(Analysis {
                    outcome,
                    plies: None,
                    winning_moves,
                    best: None,
                    grundy: None,
                });
                (Source::Family, outcome, analysis, wants_moves.then(|| position.bites().map(judged).collect()))
            }
        };
        let mut answer = Answer { position, source, outcome, analysis, moves, line: None };
        if answer.lacks_grundy()
            && let Some(table) = self.tables.with_grundy(&answer.position)?
        {
            let nimbers = table.nimbers(&answer.position).inspect_err(|_| self.tables.reopen(&table))?;
            if !answer.add(&nimbers) {
                return Err(
                    table.wrong(format!("it and another table differ on which bites of {} win", answer.position))
                );
            }
        }
        Ok(answer)
    }

    /// As [`answer`](Self::answer), but fails unless that has a Grundy value.
    pub fn answer_with_grundy(&self, position: Position, detail: Detail) -> Result<Answer> {
        let (nimbers, mut answer) = (self.needed_nimbers(&position)?, self.answer(position, detail)?);
        if answer.add(&nimbers) { Ok(answer) } else { Err(Error::Contradiction) }
    }

    /// A position's Grundy values from a table or, if the user named none, from a small solve.
    pub(super) fn needed_nimbers(&self, position: &Position) -> Result<Nimbers> {
        if position.width() == 0 {
            return Err(no_value_for_empty());
        }
        let mut last = self.last_grundy.lock().expect("no thread panicked");
        if !last.as_ref().is_some_and(|solved| solved.covers(position)) {
            let cost = if self.tables.solves() { Subpositions::cost(position) } else { f64::INFINITY };
            if cost > CHEAP_GRUNDY_BITES
                && let Some(table) = self.tables.solving_for_grundy(position)?
            {
                return table.nimbers(position);
            } else if cost > MAX_TRIED_BITES {
                return Err(Error::NeedsGrundy { arena: position.bounding_box() });
            }
            let Ok(solved) = PlainGrundy::solve(position, |_| Ok::<_, Infallible>(()));
            *last = Some(solved);
        }
        Ok(last.as_ref().expect("it covers the position").nimbers(position))
    }

    pub fn analyse(&self, position: &Position) -> Result<Analysis> {
        Ok(self.answer(position.clone(), Detail::Analysis)?.analysis.expect("it was asked for"))
    }

    /// Fails unless every position that this one can become has an answer.
    pub fn check_covers_all_of(&self, position: &Position) -> Result<()> {
        match self.oracle(position, Detail::Moves)? {
            Oracle::Rule(rule) if !rule.knows_every_bite() => Err(Error::Uncovered { position: position.clone() }),
            _ => Ok(()),
        }
    }

    /// Best play from a position until the poison is eaten.
    pub fn line(&self, position: &Position) -> Result<Match> {
        let mut line = Match::new(position)?;
        let bites = play_out(position, |position| match self.analyse(position)?.best {
            Some(best) => Ok(best),
            None => Err(self.tables.covering(position)?.needs_plies("best play")),
        })?;
        assert!(bites.into_iter().all(|bite| line.play(bite)), "each bite is a cell of its position");
        Ok(line)
    }
}
