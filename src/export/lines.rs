//! What each format writes for a position.

use super::Format;
use crate::game::{Bite, Outcome, book};
use crate::solve::chunks::survey::Facts;
use crate::text::write_numbers;

/// A fact that an export can have. In CSV and Parquet, a position and a best bite take several columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The row lengths.
    Position,
    /// The number of cells.
    Cells,
    /// Who wins.
    Outcome,
    /// The length of the game.
    Plies,
    /// The number of winning bites.
    WinningMoves,
    /// The best bite.
    Best,
    /// The Grundy value.
    Grundy,
}

crate::names::named!(
    Field,
    "field",
    Position = "position",
    Cells = "cells",
    Outcome = "outcome",
    Plies = "plies",
    WinningMoves = "winning_moves",
    Best = "best",
    Grundy = "grundy"
);

/// In the records that Parquet is made from, this stands for a value that is not known.
pub const UNKNOWN: u32 = u32::MAX;

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnType {
    Number,
    NumberIfKnown,
    /// In a record, it is 1 for P and 0 for N.
    Outcome,
}

/// Writes each position as a line of text or, for Parquet, as a binary record.
pub struct LineWriter<'a> {
    pub format: Format,
    pub fields: &'a [Field],
    /// How many rows the box has.
    pub rows: u32,
    /// What CSV and Parquet count rows and columns from.
    pub base: u32,
    pub has_best: bool,
}

fn add_number(text: &mut Vec<u8>, number: Option<u32>, unknown: &[u8]) {
    match number {
        Some(number) => text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        None => text.extend_from_slice(unknown),
    }
}

impl LineWriter<'_> {
    /// The columns of CSV and Parquet.
    pub fn columns(&self) -> Vec<(String, ColumnType)> {
        let named = |columns: &[(&str, ColumnType)]| {
            columns.iter().map(|&(name, column_type)| (name.to_owned(), column_type)).collect()
        };
        let columns_of = |field: &Field| -> Vec<(String, ColumnType)> {
            match field {
                Field::Position => {
                    (self.base..self.base + self.rows).map(|row| (format!("row_{row}"), ColumnType::Number)).collect()
                }
                Field::Cells => named(&[("cells", ColumnType::Number)]),
                Field::Outcome => named(&[("outcome", ColumnType::Outcome)]),
                Field::Plies => named(&[("plies", ColumnType::NumberIfKnown)]),
                Field::WinningMoves => named(&[("winning_moves", ColumnType::Number)]),
                Field::Grundy => named(&[("grundy", ColumnType::Number)]),
                Field::Best => named(&[
                    ("best_row", ColumnType::NumberIfKnown),
                    ("best_col", ColumnType::NumberIfKnown),
                    ("counted_from", ColumnType::Number),
                ]),
            }
        };
        self.fields.iter().flat_map(columns_of).collect()
    }

    pub fn header(&self) -> String {
        match self.format {
            Format::Csv => Vec::from_iter(self.columns().into_iter().map(|(name, _)| name)).join(",") + "\n",
            _ => String::new(),
        }
    }

    #[inline]
    pub fn add(&self, facts: &Facts, text: &mut Vec<u8>) {
        let facts = &Facts { best: facts.best.filter(|_| self.has_best), ..*facts };
        match self.format {
            Format::Chocoholic => add_book_line(facts, text),
            Format::Csv => self.add_csv(facts, text),
            Format::Jsonl => self.add_json(facts, text),
            Format::Parquet => self.add_record(facts, text),
        }
    }

    fn best_columns(&self, best: Option<Bite>) -> [Option<u32>; 3] {
        [best.map(|best| best.row + self.base), best.map(|best| best.col + self.base), Some(self.base)]
    }

    fn add_csv(&self, facts: &Facts, text: &mut Vec<u8>) {
        for field in self.fields {
            match field {
                Field::Position => {
                    write_numbers(text, facts.rows).expect("memory takes any write");
                    (facts.rows.len()..self.rows as usize).for_each(|_| text.extend_from_slice(b",0"));
                }
                Field::Cells => add_number(text, Some(facts.cells), b""),
                Field::Outcome => text.extend_from_slice(if facts.outcome() == Outcome::P { b"P" } else { b"N" }),
                Field::Plies => add_number(text, facts.plies, b""),
                Field::WinningMoves => add_number(text, Some(facts.winning_moves), b""),
                Field::Grundy => add_number(text, facts.grundy, b""),
                Field::Best => {
                    for number in self.best_columns(facts.best) {
                        add_number(text, number, b"");
                        text.push(b',');
                    }
                    text.pop();
                }
            }
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
    }

    /// The JSON is spliced by hand because that measures faster than `Serialize` types.
    fn add_json(&self, facts: &Facts, text: &mut Vec<u8>) {
        let add = |text: &mut Vec<u8>, name: &[u8], number| {
            text.extend_from_slice(name);
            add_number(text, number, b"null");
        };
        text.push(b'{');
        for field in self.fields {
            match (field, facts.best) {
                (Field::Position, _) => {
                    text.extend_from_slice(b"\"position\":[");
                    write_numbers(text, facts.rows).expect("memory takes any write");
                    text.push(b']');
                }
                (Field::Cells, _) => add(text, b"\"cells\":", Some(facts.cells)),
                (Field::Outcome, _) if facts.outcome() == Outcome::P => text.extend_from_slice(b"\"outcome\":\"P\""),
                (Field::Outcome, _) => text.extend_from_slice(b"\"outcome\":\"N\""),
                (Field::Plies, _) => add(text, b"\"plies\":", facts.plies),
                (Field::WinningMoves, _) => add(text, b"\"winning_moves\":", Some(facts.winning_moves)),
                (Field::Grundy, _) => add(text, b"\"grundy\":", facts.grundy),
                (Field::Best, None) => add(text, b"\"best\":", None),
                (Field::Best, Some(Bite { row, col })) => {
                    add(text, b"\"best\":{\"row\":", Some(row));
                    add(text, b",\"col\":", Some(col));
                    text.push(b'}');
                }
            }
            text.push(b',');
        }
        text.pop();
        text.extend_from_slice(b"}\n");
    }

    /// A record has four bytes for each column. The Parquet writer turns many of them into columns.
    fn add_record(&self, facts: &Facts, bytes: &mut Vec<u8>) {
        let mut add = |value: Option<u32>| bytes.extend_from_slice(&value.unwrap_or(UNKNOWN).to_ne_bytes());
        for field in self.fields {
            match field {
                Field::Position => {
                    (0..self.rows as usize).for_each(|row| add(Some(*facts.rows.get(row).unwrap_or(&0))))
                }
                Field::Cells => add(Some(facts.cells)),
                Field::Outcome => add(Some((facts.outcome() == Outcome::P).into())),
                Field::Plies => add(facts.plies),
                Field::WinningMoves => add(Some(facts.winning_moves)),
                Field::Grundy => add(facts.grundy),
                Field::Best => self.best_columns(facts.best).into_iter().for_each(&mut add),
            }
        }
    }
}

fn add_book_line(facts: &Facts, text: &mut Vec<u8>) {
    text.extend(facts.rows.iter().map(|&height| book::digit(height)));
    // The facts are of the transposed position, so its row is the book's column.
    if let Some(Bite { row, col }) = facts.best {
        text.extend_from_slice(&[b' ', b'P', book::digit(row), book::digit(col)]);
    }
    text.extend_from_slice(if facts.outcome() == Outcome::P { b" -" } else { b" " });
    add_number(text, facts.plies, b"");
    text.push(b' ');
    add_number(text, Some(facts.winning_moves), b"");
    text.push(b'\n');
}
