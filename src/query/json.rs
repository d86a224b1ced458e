//! The JSON that the commands print and the server sends. Bites in it always count from 0.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::{Answer, Opening, Review, Rule};
use crate::game::{Bite, Count, Match, Outcome, Player};
use crate::table::{Info, Move};

pub fn bite(Bite { row, col }: Bite) -> Value {
    json!({"row": row, "col": col})
}

/// A count as an integer if it fits 64 bits, and otherwise as a float.
pub fn count(count: Count) -> Value {
    count.exact().and_then(|exact| u64::try_from(exact).ok()).map_or_else(|| json!(count.approximate()), Value::from)
}

pub fn info(path: &Path, info: &Info) -> Value {
    json!({
        "path": path.to_string_lossy(),
        "rows": info.arena.rows(),
        "cols": info.arena.cols(),
        "kind": info.kind.name(),
        "positions": count(info.arena.positions()),
        "p_positions": info.p_positions,
        "p_plies_sum": info.p_plies_sum,
        "p_plies_max": info.p_plies_max,
        "entries": info.entries,
        "blocks": info.blocks,
        "bytes": info.bytes,
        "cut": info.cut,
        "digest": info.digest.to_string(),
        "format_version": info.format_version,
    })
}

/// Writes numbers with commas between. Batches write millions, so this avoids `fmt`.
#[inline]
pub fn write_numbers(out: &mut impl Write, numbers: &[u32]) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (place, &number) in numbers.iter().enumerate() {
        let (tens, ones) = (b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
        match number {
            _ if place == 0 => out.write_all(digits.format(number).as_bytes())?,
            ..10 => out.write_all(&[b',', ones])?,
            10..100 => out.write_all(&[b',', tens, ones])?,
            _ => out.write_all(b",").and_then(|()| out.write_all(digits.format(number).as_bytes()))?,
        }
    }
    Ok(())
}

fn write_field(out: &mut impl Write, name: &str, number: Option<u64>) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    out.write_all(name.as_bytes())?;
    out.write_all(number.map_or("null", |number| digits.format(number)).as_bytes())
}

fn write_bite(out: &mut impl Write, name: &str, bite: Option<Bite>) -> io::Result<()> {
    let Some(Bite { row, col }) = bite else { return write_field(out, name, None) };
    out.write_all(name.as_bytes())?;
    write_field(out, "{\"row\":", Some(row.into()))?;
    write_field(out, ",\"col\":", Some(col.into()))?;
    out.write_all(b"}")
}

/// What is said of every position, in an export as in an answer.
pub struct Basics<'a> {
    pub rows: &'a [u32],
    pub cells: u64,
    pub outcome: Outcome,
    pub plies: Option<u32>,
    pub winning_moves: u32,
    pub best: Option<Bite>,
}

impl Basics<'_> {
    /// Writes an object with these fields, and leaves it open.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{\"position\":[")?;
        write_numbers(out, self.rows)?;
        write_field(out, "],\"cells\":", Some(self.cells))?;
        out.write_all(if self.outcome == Outcome::P { b",\"outcome\":\"P\"" } else { b",\"outcome\":\"N\"" })?;
        write_field(out, ",\"plies\":", self.plies.map(u64::from))?;
        write_field(out, ",\"winning_moves\":", Some(self.winning_moves.into()))?;
        write_bite(out, ",\"best\":", self.best)
    }
}

/// Writes an answer as one line.
pub fn write_answer(out: &mut impl Write, answer: &Answer) -> io::Result<()> {
    let Answer { position, outcome, .. } = answer;
    let Some(analysis) = &answer.analysis else {
        out.write_all(b"{\"position\":[")?;
        write_numbers(out, position.rows())?;
        return out.write_all(if *outcome == Outcome::P {
            b"],\"outcome\":\"P\"}\n"
        } else {
            b"],\"outcome\":\"N\"}\n"
        });
    };
    let (plies, winning_moves, best) = (analysis.plies, analysis.winning_moves.len() as u32, analysis.best);
    Basics { rows: position.rows(), cells: position.cells(), outcome: *outcome, plies, winning_moves, best }
        .write(out)?;
    write!(out, r#","source":"{}""#, answer.source.name())?;
    if let Some(rule) = Rule::of(position) {
        write!(out, r#","rule":"{}""#, rule.name())?;
    }
    if let Some(moves) = &answer.moves {
        out.write_all(b",\"moves\":[")?;
        for (place, &Move { bite: Bite { row, col }, wins, plies, reply }) in moves.iter().enumerate() {
            write!(out, r#"{}{{"row":{row},"col":{col},"wins":{wins}"#, if place > 0 { "," } else { "" })?;
            write_field(out, ",\"plies\":", plies.map(u64::from))?;
            write_bite(out, ",\"reply\":", reply)?;
            out.write_all(b"}")?;
        }
        out.write_all(b"]")?;
    }
    if let Some(line) = &answer.line {
        let bites: Value = line.moves().map(|(_, made, _)| bite(made)).collect();
        write!(out, r#","line":{bites},"grid":{}"#, json!(line.grid()))?;
    }
    out.write_all(b"}\n")
}

pub fn opening(opening: &Opening) -> Value {
    let Opening { bar, plies, bites } = opening;
    json!({"rows": bar.rows(), "cols": bar.cols(), "plies": plies, "moves": bites.iter().copied().map(bite).collect::<Value>()})
}

pub fn reviewed_match(game: &Match, review: &Review) -> Value {
    let moves = game.moves().enumerate().map(|(place, (_, Bite { row, col }, left))| {
        let mistake = review.mistakes.iter().find(|mistake| mistake.place == place);
        json!({
            "row": row,
            "col": col,
            "player": Player::after(place).name(),
            "leaves": left.rows(),
            "mistake": (!review.unjudged.contains(&place)).then_some(mistake.is_some()),
            "better": mistake.map(|mistake| mistake.better.iter().copied().map(bite).collect::<Value>()),
        })
    });
    json!({
        "position": game.start().rows(),
        "moves": moves.collect::<Value>(),
        "grid": game.grid(),
        "winner": game.winner().map(Player::name),
        "mistakes": review.mistakes.iter().map(|mistake| mistake.place + 1).collect::<Value>(),
    })
}
