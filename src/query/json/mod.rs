//! The JSON that the commands print and the server sends. Bites in it always count from 0.

mod bulk;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::bulk::{Basics, write_numbers};
use super::{Answer, Opening, Review, Rule};
use crate::game::{Bite, Count, Match, Player};
use crate::table::{Info, Move};

/// Writes a value as one line.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

#[derive(Serialize)]
pub struct BiteJson {
    row: u32,
    col: u32,
}

impl From<Bite> for BiteJson {
    fn from(Bite { row, col }: Bite) -> Self {
        Self { row, col }
    }
}

fn bites(bites: &[Bite]) -> Vec<BiteJson> {
    bites.iter().copied().map(BiteJson::from).collect()
}

/// A count as an integer if it fits 64 bits, and otherwise as a float.
#[derive(Serialize)]
#[serde(untagged)]
pub enum CountJson {
    Exact(u64),
    Approximate(f64),
}

impl From<Count> for CountJson {
    fn from(count: Count) -> Self {
        let exact = count.exact().and_then(|exact| u64::try_from(exact).ok());
        exact.map_or_else(|| Self::Approximate(count.approximate()), Self::Exact)
    }
}

/// A table's path and header.
#[derive(Serialize)]
pub struct InfoJson {
    path: String,
    rows: u32,
    cols: u32,
    kind: &'static str,
    positions: CountJson,
    p_positions: u64,
    p_plies_sum: Option<u64>,
    p_plies_max: Option<u32>,
    entries: u64,
    blocks: u64,
    bytes: u64,
    cut: u32,
    digest: String,
    format_version: u32,
    written_by: String,
}

impl InfoJson {
    pub fn new(path: &Path, info: &Info) -> Self {
        Self {
            path: path.to_string_lossy().into_owned(),
            rows: info.arena.rows(),
            cols: info.arena.cols(),
            kind: info.kind.name(),
            positions: info.arena.positions().into(),
            p_positions: info.p_positions,
            p_plies_sum: info.p_plies_sum,
            p_plies_max: info.p_plies_max,
            entries: info.entries,
            blocks: info.blocks,
            bytes: info.bytes,
            cut: info.cut,
            digest: info.digest.to_string(),
            format_version: info.format_version,
            written_by: info.written_by.to_string(),
        }
    }
}

#[derive(Serialize)]
pub struct OpeningJson {
    rows: u32,
    cols: u32,
    plies: Option<u32>,
    moves: Vec<BiteJson>,
}

impl From<&Opening> for OpeningJson {
    fn from(opening: &Opening) -> Self {
        Self { rows: opening.bar.rows(), cols: opening.bar.cols(), plies: opening.plies, moves: bites(&opening.bites) }
    }
}

#[derive(Serialize)]
struct MoveJson {
    row: u32,
    col: u32,
    wins: bool,
    plies: Option<u32>,
    reply: Option<BiteJson>,
}

impl From<&Move> for MoveJson {
    fn from(&Move { bite: Bite { row, col }, wins, plies, reply }: &Move) -> Self {
        Self { row, col, wins, plies, reply: reply.map(BiteJson::from) }
    }
}

/// For each cell of a match's start, the number of the move that ate it.
type Grid = Vec<Vec<Option<usize>>>;

#[derive(Serialize)]
struct AnswerJson<'a> {
    position: &'a [u32],
    cells: u64,
    outcome: &'static str,
    plies: Option<u32>,
    winning_moves: usize,
    best: Option<BiteJson>,
    source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<MoveJson>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<Vec<BiteJson>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<Grid>,
}

/// Writes an answer as one line.
pub fn write_answer(out: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let Answer { position, source, outcome, analysis, moves, line } = answer;
    let Some(analysis) = analysis else {
        return bulk::write_outcome(out, position.rows(), *outcome);
    };
    let json = AnswerJson {
        position: position.rows(),
        cells: position.cells(),
        outcome: outcome.letter(),
        plies: analysis.plies,
        winning_moves: analysis.winning_moves.len(),
        best: analysis.best.map(BiteJson::from),
        source: source.name(),
        rule: Rule::of(position).map(Rule::name),
        moves: moves.as_ref().map(|moves| moves.iter().map(MoveJson::from).collect()),
        line: line.as_ref().map(|line| line.moves().map(|(_, bite, _)| bite.into()).collect()),
        grid: line.as_ref().map(Match::grid),
    };
    write_line(out, &json)
}

/// A match and its review.
#[derive(Serialize)]
pub struct MatchJson<'a> {
    position: &'a [u32],
    moves: Vec<PlayedJson<'a>>,
    grid: Grid,
    winner: Option<&'static str>,
    /// The numbers of the moves that threw away a win, from 1.
    mistakes: Vec<usize>,
}

/// One move of a match.
#[derive(Serialize)]
struct PlayedJson<'a> {
    row: u32,
    col: u32,
    player: &'static str,
    leaves: &'a [u32],
    /// `None` if nothing covers the position that the move was made in.
    mistake: Option<bool>,
    better: Option<Vec<BiteJson>>,
}

impl<'a> MatchJson<'a> {
    pub fn new(game: &'a Match, review: &Review) -> Self {
        let moves = game.moves().enumerate().map(|(index, (_, Bite { row, col }, left))| {
            let mistake = review.mistakes.iter().find(|mistake| mistake.index == index);
            PlayedJson {
                row,
                col,
                player: Player::after(index).name(),
                leaves: left.rows(),
                mistake: (!review.unjudged.contains(&index)).then_some(mistake.is_some()),
                better: mistake.map(|mistake| bites(&mistake.better)),
            }
        });
        Self {
            position: game.start().rows(),
            moves: moves.collect(),
            grid: game.grid(),
            winner: game.winner().map(Player::name),
            mistakes: review.mistakes.iter().map(|mistake| mistake.index + 1).collect(),
        }
    }
}
