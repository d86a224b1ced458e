//! Judging every bite of a position, by looking one and two bites ahead.

use super::Move;
use super::lookup::{Offset, Series};
use crate::error::Result;
use crate::game::{Bite, Position};
use crate::table::{Kind, Table};

/// The bites of one position, with what is known of each so far.
pub struct Bites<'a> {
    table: &'a Table,
    /// The position, transposed if it is taller than wide. Keys are quickest to compute with few rows.
    wide: Position,
    /// In the order of the bites of `wide`. Each holds its bite in the position as it was given.
    moves: Vec<Move>,
}

/// Two bites, of which neither eats the other's cell, by their indexes in [`Bites::moves`].
#[derive(Clone, Copy)]
struct Pair {
    upper: u32,
    lower: u32,
}

impl Move {
    /// Records a winning reply that makes the game last `plies`, unless a better one is known.
    fn offer_reply(&mut self, reply: Bite, plies: Option<u32>) {
        if self.reply.is_none_or(|old| (plies, reply.col, reply.row) < (self.plies, old.col, old.row)) {
            (self.plies, self.reply) = (plies, Some(reply));
        }
    }
}

impl<'a> Bites<'a> {
    /// Finds the winning bites of a position that the table covers, and their plies.
    pub fn new(table: &'a Table, position: &Position) -> Result<Self> {
        let is_tall = position.height() > position.width();
        let wide = if is_tall { position.transposed() } else { position.clone() };
        let cells = wide.cells() as usize;
        let (mut moves, mut wanted) = (Vec::with_capacity(cells), Vec::with_capacity(cells));
        wide.each_child_from(0, |bite, child| {
            wanted.extend(table.single(child, moves.len() as u32));
            moves.push(Move { bite: bite.turned_if(is_tall), wins: false, plies: None, reply: None });
        });
        table.look_up(wanted, |index, _, plies| {
            let winning = &mut moves[index as usize];
            (winning.wins, winning.plies) = (true, plies.map(|plies| plies + 1));
        })?;
        Ok(Self { table, wide, moves })
    }

    /// Every bite, row by row, with what is known of it.
    pub fn judged(mut self) -> Vec<Move> {
        self.moves.sort_by_key(|m| m.bite);
        self.moves
    }

    /// Every bite, row by row. A losing bite has its plies and its best reply, if the table has a reply to it.
    pub fn with_replies(mut self) -> Result<Vec<Move>> {
        let offsets = self.offsets();
        let pairs = self.pairs(&offsets);
        let moves = &mut self.moves;
        // The bites of a pair leave the same position in either order, so one lookup serves both.
        self.table.look_up(pairs, |pair, index, plies| {
            let (upper, lower) = (pair.upper as usize, pair.lower as usize + index);
            if !moves[lower].wins {
                for (own, other) in [(upper, lower), (lower, upper)] {
                    let reply = moves[other].bite;
                    moves[own].offer_reply(reply, plies.map(|plies| plies + 2));
                }
            }
        })?;
        // A reply that would have eaten the first bite's cell too leaves what it leaves as a first bite.
        let winning: Vec<Move> = moves.iter().copied().filter(|m| m.wins).collect();
        for won in winning {
            let is_eaten = |m: &Move| m.bite.row >= won.bite.row && m.bite.col >= won.bite.col;
            for losing in moves.iter_mut().filter(|m| !m.wins && is_eaten(m)) {
                losing.offer_reply(won.bite, won.plies.map(|plies| plies + 1));
            }
        }
        if let Some(poison) = moves.first_mut().filter(|_| self.table.info().kind == Kind::Plies) {
            poison.plies = Some(1);
        }
        Ok(self.judged())
    }

    /// Whether the position is wider than the arena's short side.
    ///
    /// The key of such a position is a sum with a term for each row, which depends only on that row's index
    /// and length. So the keys that the bites in one row leave are the same distances apart, whatever the
    /// rows above it are.
    fn has_additive_key(&self, position: &Position) -> bool {
        position.width() > self.table.info().arena.turned().rows()
    }

    /// The key and the cells of a position that is wider than tall.
    fn key_and_cells(&self, position: &Position) -> (u64, u32) {
        (self.table.keys.of(position).expect("a wide position has a key"), position.cells() as u32)
    }

    /// By row and column, what a bite leaves beyond the rows above it. The poison's row has no offsets.
    fn offsets(&self) -> Vec<Vec<Offset>> {
        let mut offsets = vec![Vec::new(); self.wide.rows().len()];
        if self.has_additive_key(&self.wide) {
            let (mut base_key, mut base_cells) = (0, 0);
            self.wide.each_child_from(1, |bite, child| {
                let (key, cells) = self.key_and_cells(child);
                if bite.col == 0 {
                    (base_key, base_cells) = (key, cells);
                }
                offsets[bite.row as usize].push(Offset { key: key - base_key, cells: cells - base_cells });
            });
        }
        offsets
    }

    /// What each losing bite leaves when a bite in a lower row follows it. Where keys are additive, all the
    /// lower bites in one row are one series, so a long row costs little more than a short one.
    fn pairs<'o>(&self, offsets: &'o [Vec<Offset>]) -> Vec<Series<'o, Pair>> {
        let row_starts: Vec<u32> =
            (0..).zip(self.wide.bites()).filter(|(_, bite)| bite.col == 0).map(|at| at.0).collect();
        let mut pairs = Vec::new();
        self.wide.each_child_from(0, |first, child| {
            let upper = row_starts[first.row as usize] + first.col;
            if self.moves[upper as usize].wins {
                return;
            }
            if self.has_additive_key(child) {
                for row in first.row as usize + 1..child.rows().len() {
                    let (key, cells) = self.key_and_cells(&Position::from_sorted(child.rows()[..row].to_vec()));
                    let offsets = &offsets[row][..child.rows()[row] as usize];
                    pairs.push(Series { key, cells, offsets, tag: Pair { upper, lower: row_starts[row] } });
                }
            } else {
                child.each_child_from(first.row + 1, |second, left| {
                    let lower = row_starts[second.row as usize] + second.col;
                    if !self.moves[lower as usize].wins {
                        pairs.extend(self.table.single(left, Pair { upper, lower }));
                    }
                });
            }
        });
        pairs
    }
}
