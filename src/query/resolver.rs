//! Choosing where a position's answer comes from, and getting it.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use super::{Rule, Subpositions, Tables};
use crate::error::{Error, Result};
use crate::game::{Match, Outcome, Position};
use crate::table::{Analysis, Move, Table};

/// Trying this many bites costs less than starting the solver, and the second takes about a second.
const BITES: (f64, f64) = (1e5, 1.5e9);

/// The most bites that are listed.
const MAX_MOVES: u64 = 1 << 20;

/// How much to find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Outcome,
    Analysis,
    /// Every bite too.
    Moves,
}

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Table,
    Solved,
    Rule,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Solved => "solved",
            Self::Rule => "rule",
        }
    }
}

pub struct Answer {
    pub position: Position,
    pub source: Source,
    pub outcome: Outcome,
    /// These are there if they were asked for.
    pub analysis: Option<Analysis>,
    pub moves: Option<Vec<Move>>,
    /// Best play to the end.
    pub line: Option<Match>,
}

enum Oracle {
    Table(Arc<Table>),
    Subpositions(Arc<Subpositions>),
    Rule(Rule),
}

/// Answers from the tables that the user named or, if they named none, by whatever is quick.
pub struct Resolver {
    tables: Tables,
    last_solved: Mutex<Option<Arc<Subpositions>>>,
}

impl Resolver {
    pub fn new(tables: Tables) -> Self {
        Self { tables, last_solved: Mutex::default() }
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
        let mut last = self.last_solved.lock().expect("no thread panicked");
        if let Some(solved) = last.as_ref().filter(|solved| solved.covers(position)) {
            return Ok(Oracle::Subpositions(Arc::clone(solved)));
        }
        let cost = Subpositions::cost(position);
        if cost > BITES.0 {
            match self.tables.covering(position) {
                Err(Error::Uncovered { .. }) if cost <= BITES.1 => {}
                Err(error @ Error::Uncovered { .. }) => return rule.map(Oracle::Rule).ok_or(error),
                table => return table.map(Oracle::Table),
            }
        }
        let Ok(solved) = Subpositions::solve(position, |_, _| Ok::<_, Infallible>(()));
        Ok(Oracle::Subpositions(Arc::clone(last.insert(Arc::new(solved)))))
    }

    pub fn answer(&self, position: Position, detail: Detail) -> Result<Answer> {
        let oracle = self.oracle(&position, detail)?;
        let (analyses, lists) = (detail >= Detail::Analysis, detail == Detail::Moves);
        if lists && position.cells() > MAX_MOVES {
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
                let moves = solved.moves(&position, lists);
                let analysis = Analysis::of(&moves, true);
                (Source::Solved, analysis.outcome, analyses.then_some(analysis), lists.then_some(moves))
            }
            Oracle::Rule(rule) => {
                let moves = lists.then(|| position.bites().map(|bite| rule.judge(bite)).collect());
                (Source::Rule, rule.outcome(), analyses.then(|| rule.analyse(&position)), moves)
            }
        };
        Ok(Answer { position, source, outcome, analysis, moves, line: None })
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

    /// Best play from a position until the poison is eaten. Before each bite, `go_on` can end it.
    pub fn line(&self, position: &Position, go_on: impl Fn() -> Result<()>) -> Result<Match> {
        let mut line = Match::new(position)?;
        while line.current().cells() > 0 {
            go_on()?;
            let Some(best) = self.analyse(line.current())?.best else {
                return Err(self.tables.covering(line.current())?.needs_plies("best play"));
            };
            assert!(line.play(best), "a best bite is a cell of the position");
        }
        Ok(line)
    }
}
