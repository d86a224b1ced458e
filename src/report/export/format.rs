//! The lines of each format, and their order.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::game::{Arena, Bite, Outcome, book};
use crate::index::Shapes;
use crate::query::json::{Basics, write_numbers};
use crate::solve::survey::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Chocoholic's cheat book
    Chocoholic,
    /// A header, and a column for each row's length
    Csv,
    /// One line of JSON for each position
    Jsonl,
}

impl Format {
    /// Whether a line starts with column heights.
    pub fn lists_columns(self) -> bool {
        self == Self::Chocoholic
    }

    pub(super) fn check(self, arena: Arena) -> Result<()> {
        if self == Self::Chocoholic && arena.rows().max(arena.cols()) > book::MAX_SIDE {
            let most = book::MAX_SIDE;
            return Err(Error::BadOption(format!(
                "Chocoholic's digits end at {most}, and {arena} has a longer side; use --format csv, or a smaller --arena"
            )));
        }
        Ok(())
    }

    /// The ranks of a box's positions, in the order of their lines.
    pub(super) fn order(self, arena: Arena) -> Vec<Range<u64>> {
        let (shapes, mut ranks) = (Shapes::new(arena.rows(), arena.cols()), Vec::new());
        match self {
            Self::Chocoholic => add_in_byte_order(&shapes, arena.rows(), arena.cols(), 0, &mut ranks),
            _ => add(0..shapes.count(arena.rows(), arena.cols()), &mut ranks),
        }
        ranks[0].start = 1;
        ranks
    }
}

fn add(more: Range<u64>, ranks: &mut Vec<Range<u64>>) {
    match ranks.last_mut() {
        _ if more.is_empty() => {}
        Some(last) if last.end == more.start => last.end = more.end,
        _ => ranks.push(more),
    }
}

/// Adds the shapes of a box whose ranks begin at `start`. As bytes, 62 (`-`) sorts before 1, and 63 (`_`) before 36.
fn add_in_byte_order(shapes: &Shapes, rows: u32, width: u32, start: u64, ranks: &mut Vec<Range<u64>>) {
    if rows == 0 {
        return add(start..start + 1, ranks);
    }
    let first_with = |length: u32| start + shapes.narrower(rows)[length.min(width + 1) as usize];
    add(start..first_with(1), ranks);
    for (early, lengths) in [(62, 1..36), (63, 36..62)] {
        if early <= width {
            add_in_byte_order(shapes, rows - 1, early, first_with(early), ranks);
        }
        add(first_with(lengths.start)..first_with(lengths.end), ranks);
    }
}

pub(super) struct Lines {
    pub format: Format,
    /// How many rows the box has.
    pub rows: u32,
    /// What CSV counts rows and columns from.
    pub base: u32,
    pub has_best: bool,
}

fn add_number(text: &mut Vec<u8>, before: &[u8], number: Option<u32>) {
    text.extend_from_slice(before);
    if let Some(number) = number {
        text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

impl Lines {
    pub fn header(&self) -> String {
        if self.format != Format::Csv {
            return String::new();
        }
        let rows: String = (self.base..self.base + self.rows).map(|row| format!("row_{row},")).collect();
        rows + "cells,outcome,plies,winning_moves,best_row,best_col,counted_from\n"
    }

    #[inline]
    pub fn add(&self, facts: &Facts, text: &mut Vec<u8>) {
        let &Facts { rows, cells, winning_moves, plies, best } = facts;
        let (outcome, best) = (facts.outcome(), best.filter(|_| self.has_best));
        match self.format {
            Format::Chocoholic => {
                text.extend(rows.iter().map(|&height| book::digit(height)));
                // The facts are of the transposed position, so its row is the book's column.
                if let Some(Bite { row, col }) = best {
                    text.extend_from_slice(&[b' ', b'P', book::digit(row), book::digit(col)]);
                }
                add_number(text, if outcome == Outcome::P { b" -" } else { b" " }, plies);
                add_number(text, b" ", Some(winning_moves));
            }
            Format::Csv => {
                write_numbers(text, rows).expect("memory takes any write");
                (rows.len()..self.rows as usize).for_each(|_| text.extend_from_slice(b",0"));
                add_number(text, b",", Some(cells));
                add_number(text, if outcome == Outcome::P { b",P," } else { b",N," }, plies);
                let [row, col] = [best.map(|best| best.row + self.base), best.map(|best| best.col + self.base)];
                [Some(winning_moves), row, col, Some(self.base)]
                    .into_iter()
                    .for_each(|number| add_number(text, b",", number));
            }
            Format::Jsonl => {
                Basics { rows, cells: cells.into(), outcome, plies, winning_moves, best }
                    .write(text)
                    .expect("memory takes any write");
                text.push(b'}');
            }
        }
        text.push(b'\n');
    }
}
