//! An answer about one position, as JSON or in words.

use std::io::{self, Write};

use chompbase::{Analysis, Bite, Move, Outcome, Position};

/// Larger positions would wrap on a terminal.
const MAX_DRAWN: u32 = 64;

pub enum Answer {
    Outcome(Outcome),
    Full(Analysis, Option<Vec<Move>>),
}

/// Writes row lengths with commas between. Batches write millions, so this avoids `fmt`.
fn write_rows(out: &mut impl Write, position: &Position) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (row, &length) in position.rows().iter().enumerate() {
        let (tens, ones) = (b'0' + (length / 10 % 10) as u8, b'0' + (length % 10) as u8);
        match length {
            _ if row == 0 => out.write_all(digits.format(length).as_bytes())?,
            ..10 => out.write_all(&[b',', ones])?,
            10..100 => out.write_all(&[b',', tens, ones])?,
            _ => write!(out, ",{length}")?,
        }
    }
    Ok(())
}

fn or_null(number: Option<u32>) -> String {
    number.map_or_else(|| "null".to_owned(), |number| number.to_string())
}

fn plies(count: u32) -> String {
    if count == 1 { "1 ply".to_owned() } else { format!("{count} plies") }
}

fn in_plies(count: Option<u32>) -> String {
    count.map(|count| format!(" in {}", plies(count))).unwrap_or_default()
}

impl Answer {
    pub fn write_json(&self, out: &mut impl Write, position: &Position) -> io::Result<()> {
        out.write_all(b"{\"position\":[")?;
        write_rows(out, position)?;
        let (analysis, moves) = match self {
            Self::Outcome(Outcome::P) => return out.write_all(b"],\"outcome\":\"P\"}\n"),
            Self::Outcome(Outcome::N) => return out.write_all(b"],\"outcome\":\"N\"}\n"),
            Self::Full(analysis, moves) => (analysis, moves),
        };
        let (cells, outcome, plies) = (position.cells(), analysis.outcome.letter(), or_null(analysis.plies));
        write!(
            out,
            r#"],"cells":{cells},"outcome":"{outcome}","plies":{plies},"winning_moves":{}"#,
            analysis.winning_moves.len()
        )?;
        match analysis.best {
            Some(Bite { row, col }) => write!(out, r#","best":{{"row":{row},"col":{col}}}"#)?,
            None => write!(out, r#","best":null"#)?,
        }
        if let Some(moves) = moves {
            let one = |&Move { bite: Bite { row, col }, wins, plies, .. }| {
                format!(r#"{{"row":{row},"col":{col},"wins":{wins},"plies":{}}}"#, or_null(plies))
            };
            write!(out, r#","moves":[{}]"#, moves.iter().map(one).collect::<Vec<_>>().join(","))?;
        }
        writeln!(out, "}}")
    }

    pub fn write_text(&self, out: &mut impl Write, position: &Position) -> io::Result<()> {
        if position.rows().is_empty() { out.write_all(b"0") } else { write_rows(out, position) }?;
        let (analysis, moves) = match self {
            Self::Outcome(Outcome::P) => return out.write_all(b" P: the player to move loses\n"),
            Self::Outcome(Outcome::N) => return out.write_all(b" N: the player to move wins\n"),
            Self::Full(analysis, moves) => (analysis, moves),
        };
        if position.rows().is_empty() {
            return writeln!(out, " is N: the other player has eaten the poison, so the player to move has won.");
        }
        let verb = if analysis.outcome == Outcome::N { "wins" } else { "loses" };
        writeln!(out, " is {}: the player to move {verb}{}.", analysis.outcome.letter(), in_plies(analysis.plies))?;
        draw(out, position, &analysis.winning_moves)?;
        let line = |m: &Move| {
            let (verb, best) =
                (if m.wins { "wins" } else { "loses" }, if analysis.best == Some(m.bite) { " (best)" } else { "" });
            format!("  {} {verb}{}, leaving {}{best}", m.bite, in_plies(m.plies), left_by(position, m.bite))
        };
        let (title, listed) = match (moves, analysis.best) {
            (Some(moves), _) => ("Every bite", moves),
            (None, _) if analysis.outcome == Outcome::N => ("Winning bites", &analysis.winning_moves),
            (None, Some(best)) => {
                let left = left_by(position, best);
                return writeln!(
                    out,
                    "Every bite loses. The longest defence is {best}, as (row,column) from 0, leaving {left}."
                );
            }
            (None, None) => return writeln!(out, "Every bite loses."),
        };
        writeln!(out, "{title}, as (row,column) from 0:")?;
        listed.iter().try_for_each(|m| writeln!(out, "{}", line(m)))
    }
}

fn left_by(position: &Position, bite: Bite) -> String {
    position.after(bite).filter(|left| left.cells() > 0).map_or_else(|| "nothing".to_owned(), |left| left.to_string())
}

fn draw(out: &mut impl Write, position: &Position, winning: &[Move]) -> io::Result<()> {
    if position.width().max(position.height()) > MAX_DRAWN {
        return Ok(());
    }
    let width = if position.width() > 10 { 3 } else { 2 };
    writeln!(out, "\n    {}", (0..position.width()).map(|col| format!("{col:>width$}")).collect::<String>())?;
    for (row, &length) in (0..).zip(position.rows()) {
        let cell = |col| match (row, col) {
            (0, 0) => 'X',
            _ if winning.iter().any(|m| m.bite == Bite { row, col }) => '*',
            _ => '#',
        };
        writeln!(out, "{row:>3} {}", (0..length).map(|col| format!("{:>width$}", cell(col))).collect::<String>())?;
    }
    writeln!(out, "\nX is the poison{}.", if winning.is_empty() { "" } else { ", and * a winning bite" })
}
