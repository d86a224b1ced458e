//! Listing a table's P-positions, a block at a time.

use std::borrow::Borrow;

use super::reader::BLOCK;
use super::walk::MAX_READ_AHEAD;
use super::{Selector, Table};
use crate::error::{Context, Result};
use crate::game::Position;

/// Each P-position that fits a table's arena without being turned, with its plies if the table has them.
///
/// The order is not promised. It reads each block once, and holds one at a time. After an error it ends.
#[derive(Debug)]
pub struct PPositions<T> {
    table: T,
    /// The first key of the next block, or `None` after the last.
    next_key: Option<u64>,
    /// How far the file has been asked for from a host.
    fetched_to: u64,
    listed: u64,
    waiting: std::vec::IntoIter<(Position, Option<u32>)>,
}

impl Table {
    /// Goes through the P-positions.
    ///
    /// ```
    /// # #[cfg(feature = "solve")] {
    /// let table = chompbase::solve_in_memory("3x4".parse()?, &Default::default())?;
    /// for found in table.p_positions() {
    ///     let (position, plies) = found?;
    ///     assert_eq!(table.p_plies(&position)?, plies);
    /// }
    /// # }
    /// # Ok::<(), chompbase::Error>(())
    /// ```
    pub fn p_positions(&self) -> PPositions<&Self> {
        PPositions::new(self)
    }
}

impl<T: Borrow<Table>> PPositions<T> {
    /// As [`Table::p_positions`], for a table that is owned or shared, such as an `Arc<Table>`.
    pub fn new(table: T) -> Self {
        Self { table, next_key: Some(0), fetched_to: 0, listed: 0, waiting: Default::default() }
    }

    /// Calls `visit` with the rows and the plies of the next few thousand, and makes no `Position` for any.
    /// Returns false if none were left. If it fails, what it has just visited must not be used.
    pub fn visit_some(&mut self, mut visit: impl FnMut(&[u32], Option<u32>)) -> Result<bool> {
        if self.waiting.len() > 0 {
            self.waiting.by_ref().for_each(|(position, plies)| visit(position.rows(), plies));
            return Ok(true);
        }
        let (table, Some(key)) = (self.table.borrow(), self.next_key.take()) else { return Ok(false) };
        table.cancellation.check()?;
        let (info, node) = (table.info(), table.node_holding(key, table.header.levels)?);
        let offset = node.pointer.offset;
        if (self.fetched_to.saturating_sub(node.pointer.len.into())..info.bytes).contains(&offset) {
            self.fetched_to = info.bytes.min(offset.saturating_add(MAX_READ_AHEAD));
            table.source.read_ahead(offset..self.fetched_to, &table.cancellation).trying("read", table.path())?;
        }
        let block = table.read_raw(BLOCK, node)?;
        let positions = Selector::of_positions(info.arena, info.arena);
        table.each_entry_of(&block, info.kind.of_p_positions(), |entry, plies| {
            positions.each(entry, |rows| {
                self.listed += 1;
                visit(rows, info.kind.has_plies().then_some(plies));
            });
        })?;
        let is_last = node.end == table.format.end();
        if self.listed > info.p_positions || is_last && self.listed < info.p_positions {
            let problem = format!("it counts {} P-positions, but the blocks give {}", info.p_positions, self.listed);
            return Err(table.damaged("the header", 0, problem));
        }
        self.next_key = (!is_last).then_some(node.end);
        Ok(true)
    }
}

impl PPositions<Table> {
    /// Has this flag end the rest of the listing, in place of the table's own.
    pub fn set_cancellation(&mut self, cancellation: &crate::Cancellation) {
        self.table.cancellation = cancellation.clone();
    }
}

impl<T: Borrow<Table>> Iterator for PPositions<T> {
    type Item = Result<(Position, Option<u32>)>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.waiting.len() == 0 {
            let mut found = Vec::new();
            match self.visit_some(|rows, plies| found.push((Position::from_sorted(rows.to_vec()), plies))) {
                Ok(true) => self.waiting = found.into_iter(),
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
        self.waiting.next().map(Ok)
    }
}

impl<T: Borrow<Table>> std::iter::FusedIterator for PPositions<T> {}
