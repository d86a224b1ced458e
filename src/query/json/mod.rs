//! The JSON that the commands print and the server sends. Bites in it always count from 0.

mod bulk;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::bulk::write_numbers;
use super::{Answer, Review, Rule};
use crate::game::{Bite, Count, Match, Player};
use crate::table::{Info, Move};

/// Writes a value as one line.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// A table's path and header.
#[derive(Serialize)]
pub struct InfoJson {
    path: String,
    rows: u32,
    cols: u32,
    kind: &'static str,
    positions: Count,
    p_positions: u64,
    p_plies_sum: Option<u64>,
    p_plies_max: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grundy_sum: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grundy_max: Option<u32>,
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
            positions: info.arena.positions(),
            p_positions: info.p_positions,
            p_plies_sum: info.p_plies_sum,
            p_plies_max: info.p_plies_max,
            grundy_sum: info.grundy_sum,
            grundy_max: info.grundy_max,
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

/// For each cell of a match's start, the number of the move that ate it.
type Grid = Vec<Vec<Option<usize>>>;

#[derive(Serialize)]
struct AnswerJson<'a> {
    position: &'a [u32],
    cells: u64,
    outcome: &'static str,
    plies: Option<u32>,
    winning_moves: usize,
    best: Option<Bite>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grundy: Option<u32>,
    source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<&'a [Move]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<Vec<Bite>>,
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
        best: analysis.best,
        grundy: analysis.grundy,
        source: source.name(),
        rule: Rule::of(position).map(Rule::name),
        moves: moves.as_deref(),
        line: line.as_ref().map(|line| line.moves().map(|(_, bite, _)| bite).collect()),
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
    better: Option<&'a [Bite]>,
}

impl<'a> MatchJson<'a> {
    pub fn new(game: &'a Match, review: &'a Review) -> Self {
        let moves = game.moves().enumerate().map(|(index, (_, Bite { row, col }, left))| {
            let mistake = review.mistakes.iter().find(|mistake| mistake.index == index);
            PlayedJson {
                row,
                col,
                player: Player::after(index).name(),
                leaves: left.rows(),
                mistake: (!review.unjudged.contains(&index)).then_some(mistake.is_some()),
                better: mistake.map(|mistake| &mistake.better[..]),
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
