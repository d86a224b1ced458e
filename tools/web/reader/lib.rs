//! The table reader, for a worker in a browser.
//!
//! WebAssembly cannot wait for a fetch. So a question that lacks bytes fails with a list of them, and the worker
//! supplies those and asks again. The blocks that were decoded on the way are kept.

mod exports;
mod fetched;
mod question;

use std::collections::HashMap;
use std::sync::Arc;

use chompbase::web::{OnTheSpot, rule_name};
use chompbase::{Analysis, Error, Kind, Move, OpenOptions, Outcome, Position, Table};
use serde_json::{Value, json};

use self::fetched::Fetched;
use self::question::{Detail, Question, Refusal};

#[derive(Default)]
struct Reader {
    /// Both are by the worker's number for the table.
    bytes: HashMap<u32, Arc<Fetched>>,
    tables: HashMap<u32, Table>,
    on_the_spot: OnTheSpot,
}

/// An answer with the server's fields. Without `moves`, it lists the winning bites, as `/api/wins` does.
fn answer(position: &Position, analysis: &Analysis, moves: Option<&[Move]>) -> Value {
    json!({
        "position": position.rows(),
        "outcome": analysis.outcome.letter(),
        "plies": analysis.plies,
        "best": analysis.best,
        "grundy": analysis.grundy,
        "rule": rule_name(position),
        "moves": moves.unwrap_or(&analysis.winning_moves),
    })
}

/// What one lookup tells.
fn verdict(table: &Table, position: &Position) -> Result<Value, Error> {
    let outcome = table.outcome(position)?;
    let has_plies = outcome == Outcome::P && table.info().kind == Kind::Plies;
    let plies = if has_plies { table.p_plies(position)? } else { None };
    Ok(json!({ "position": position.rows(), "outcome": outcome.letter(), "plies": plies, "best": null, "moves": [] }))
}

impl Reader {
    fn open(&mut self, number: u32, name: &str, len: u64) -> Result<Value, Error> {
        let bytes = self.bytes.entry(number).or_insert_with(|| Fetched::new(len).into());
        let table = Table::from_reader(name, Arc::clone(bytes), &OpenOptions::default())?;
        let info = table.info();
        let listed = json!({
            "rows": info.arena.rows(),
            "cols": info.arena.cols(),
            "kind": info.kind.name(),
            "positions": info.arena.positions(),
            "digest": info.digest.to_string(),
        });
        self.tables.insert(number, table);
        Ok(listed)
    }

    fn probe(&mut self, number: Option<u32>, position: &Position, detail: Detail) -> Result<Value, Refusal> {
        let with_moves = detail == Detail::Moves;
        let (analysis, moves) =
            match number.map(|number| self.tables.get(&number).ok_or(Refusal::CLOSED)).transpose()? {
                Some(table) if detail == Detail::Verdict => return Ok(verdict(table, position)?),
                Some(table) => (table.analyse(position)?, with_moves.then(|| table.moves(position)).transpose()?),
                None => self.on_the_spot.analyse(position, with_moves).ok_or(Refusal::UNCOVERED)?,
            };
        Ok(answer(position, &analysis, moves.as_deref()))
    }

    fn work_out(&mut self, question: Question) -> Result<Value, Refusal> {
        Ok(match question {
            Question::Parse { text } => json!(text.parse::<Position>().map_err(Error::from)?.rows()),
            Question::Open { table, name, len } => self.open(table, &name, len)?,
            Question::Probe { table, position, detail } => self.probe(table, &position, detail)?,
            Question::Close { table } => {
                self.tables.remove(&table);
                self.bytes.remove(&table);
                Value::Null
            }
            Question::Rest => {
                self.bytes.values().for_each(|bytes| bytes.clear());
                Value::Null
            }
        })
    }

    /// The reply to a question in JSON. It has `answer`, or `missing`, or else `code` and `error`.
    fn reply(&mut self, question: &[u8]) -> Value {
        let result = self.work_out(serde_json::from_slice(question).expect("the worker is built with this reader"));
        let missing: Vec<(u64, u64)> = self.bytes.values().flat_map(|bytes| bytes.take_missing()).collect();
        match result {
            Ok(answer) => json!({ "answer": answer }),
            Err(_) if !missing.is_empty() => json!({ "missing": missing }),
            Err(refusal) => json!(refusal),
        }
    }
}
