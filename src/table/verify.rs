//! Reading a whole table: its entries, their digest, and whether these are the bytes that were written.

use super::block::Block;
use super::key_order::KeyOrder;
use super::page::Pointer;
use super::walk::{Passed, Stop};
use super::{Digest, Kind, StripTotals, Table, Totals};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::index::{Keys, ROOM, Reached, Shape, StripKeys, StripRows};

/// Is called for each entry that lies in the box, with its rows and its plies, which are 0 in a table of outcomes.
type Visit<'a> = Option<&'a mut dyn FnMut(&[u32], u32) -> Result<()>>;

/// Adds up the entries that lie in a box.
struct Adder<'t, 'v> {
    table: &'t Table,
    totals: Totals,
    visit: Visit<'v>,
}

impl Adder<'_, '_> {
    fn add_swept(&mut self, keys: &Keys, stop: &Stop) -> Result<()> {
        let block = self.table.read_block(&stop.name, stop.pointer, stop.end)?;
        self.table.each_shape(keys, stop, &block, |shape, plies| {
            if self.totals.arena.holds(shape.height as u32, shape.width()) {
                self.totals.add(shape, plies);
                if let Some(visit) = &mut self.visit {
                    let rows: [u32; ROOM] = shape.rows.map(u32::from);
                    visit(&rows[..shape.height], plies)?;
                }
            }
            Ok(())
        })
    }

    fn add_strip(&mut self, keys: &StripKeys, stop: &Stop) -> Result<()> {
        let (block, mut cursor) = (self.table.read_block(&stop.name, stop.pointer, stop.end)?, keys.cursor());
        let (within, mut totals) = (self.totals.arena, StripTotals::new(self.totals.arena));
        // The entries of the present family that have not been added.
        let (mut firsts, mut seconds) = (vec![0; block.keys.len()], vec![0; block.keys.len()]);
        let (mut family, mut len) = (StripRows::default(), 0);
        for &key in &block.keys {
            if cursor.seek(key) == Reached::AnyFamily {
                totals.add_family((&firsts[..len], &seconds[..len]), family, |_| None);
                (family, len) = (*cursor.padded_rows(), 0);
            }
            let (rows, &[first, second, ..]) = (cursor.rows(), cursor.padded_rows());
            check_strip_entry(self.table, stop, rows)?;
            if first <= within.cols() && rows.len() as u32 <= within.rows() {
                (firsts[len], seconds[len]) = (first, second);
                len += 1;
                if let Some(visit) = &mut self.visit {
                    visit(rows, 0)?;
                }
            }
        }
        totals.add_family((&firsts[..len], &seconds[..len]), family, |_| None);
        self.totals.merge(&totals.take());
        Ok(())
    }
}

/// Fails unless these rows are of the position that lookups ask for, and not of its transpose.
#[inline]
pub(super) fn check_strip_entry(table: &Table, stop: &Stop, rows: &[u32]) -> Result<()> {
    match StripKeys::may_be_entry(rows) {
        true => Ok(()),
        false => Err(table.damaged(&stop.name, stop.pointer, "it holds a position that no lookup would find")),
    }
}

impl Table {
    /// Calls `visit` with each entry of a block of format 1, and its plies, which are 0 in a table of outcomes.
    pub(super) fn each_shape(
        &self,
        keys: &Keys,
        stop: &Stop,
        block: &Block,
        mut visit: impl FnMut(&Shape, u32) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = keys.cursor();
        block.keys.iter().enumerate().try_for_each(|(index, &key)| {
            let shape = cursor.seek(key);
            let plies = match self.info().kind {
                Kind::Plies => block.plies(index, shape.cells),
                Kind::Outcomes => Some(0),
            };
            visit(shape, plies.ok_or_else(|| self.damaged(&stop.name, stop.pointer, "its plies cannot be decoded"))?)
        })
    }

    fn add_up(&self, arena: Arena, progress: &mut dyn FnMut(f64), visit: Visit) -> Result<(Totals, Passed)> {
        let mut adder = Adder { table: self, totals: Totals::new(self.info().kind, arena), visit };
        let passed = self.walk(arena, progress, &mut |stop| match &self.keys {
            KeyOrder::FromFirstRow(keys) => adder.add_swept(keys, stop),
            KeyOrder::FromLastRow(keys) => adder.add_strip(keys, stop),
        })?;
        Ok((adder.totals, passed))
    }

    /// Checks every checksum, and recomputes the digest and the totals in the header.
    ///
    /// `progress` is called often, with the share that is done.
    pub fn verify(&self, mut progress: impl FnMut(f64)) -> Result<()> {
        self.walk_and_check(self.info().arena, &mut progress, None)
    }

    /// Calls `visit` for each entry that lies in a box, and reads each block once. If the box is the whole arena,
    /// this verifies the table too.
    pub(crate) fn each_entry(
        &self,
        arena: Arena,
        mut progress: impl FnMut(f64),
        mut visit: impl FnMut(&[u32], u32) -> Result<()>,
    ) -> Result<()> {
        self.walk_and_check(arena, &mut progress, Some(&mut visit))
    }

    fn walk_and_check(&self, arena: Arena, progress: &mut dyn FnMut(f64), visit: Visit) -> Result<()> {
        let info = self.info();
        let (totals, Passed { blocks, bytes }) = self.add_up(arena, progress, visit)?;
        if arena.turned() != info.arena.turned() {
            return Ok(());
        }
        let checks = [
            ("digest", info.digest.to_string(), totals.digest().to_string()),
            ("length", info.bytes.to_string(), bytes.to_string()),
            ("block count", info.blocks.to_string(), blocks.to_string()),
            ("entry count", info.entries.to_string(), totals.entries.to_string()),
            ("P-position count", info.p_positions.to_string(), totals.p_positions.to_string()),
            ("sum of plies", info.p_plies_sum.unwrap_or(0).to_string(), totals.plies_sum.to_string()),
            ("largest plies", info.p_plies_max.unwrap_or(0).to_string(), totals.plies_max.to_string()),
        ];
        let Some((what, stated, found)) = checks.into_iter().find(|(_, stated, found)| stated != found) else {
            return Ok(());
        };
        let problem = format!("its {what} is {stated}, but the blocks give {found}");
        Err(self.damaged("the header", Pointer { offset: 0, ..self.header.root }, problem))
    }

    /// The digest of the part of the table that lies in a smaller box. It equals that of the box's own table.
    ///
    /// `progress` is called often, with the share that is done.
    pub fn digest_of(&self, arena: Arena, mut progress: impl FnMut(f64)) -> Result<Digest> {
        Ok(self.add_up(self.box_or_arena(Some(arena))?, &mut progress, None)?.0.digest())
    }

    /// A box, which must fit the table's arena, or else that arena.
    pub(crate) fn box_or_arena(&self, within: Option<Arena>) -> Result<Arena> {
        match within.unwrap_or(self.info().arena) {
            arena if self.info().arena.holds(arena.rows(), arena.cols()) => Ok(arena),
            arena => Err(Error::Uncovered { position: arena.full_bar() }),
        }
    }

    /// A stored P-position of a box, from the block where `near` would be, if that has any. `pick` chooses its index,
    /// given how many there are.
    #[cfg(feature = "solve")]
    pub(crate) fn stored_near(
        &self,
        near: &crate::game::Position,
        within: Arena,
        pick: impl FnOnce(usize) -> usize,
    ) -> Result<Option<crate::game::Position>> {
        let Some(key) = self.keys.of(near) else { return Ok(None) };
        let (found, position) = (self.find(key)?, |&key: &u64| self.keys.position(key));
        let mut keys = found.block.keys.clone();
        if within.turned() != self.info().arena.turned() {
            keys.retain(|key| within.covers(&position(key)));
        }
        Ok((!keys.is_empty()).then(|| position(&keys[pick(keys.len())])))
    }
}
