//! Reading a whole table: its entries, their digest, and whether these are the bytes that were written.

use super::block::Block;
use super::key_order::KeyOrder;
use super::page::Pointer;
use super::walk::{Passed, Stop};
use super::{Digest, Kind, StripTotals, Table, Totals};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::index::{GrundyKeys, Keys, ROOM, Reached, Shape, StripKeys, StripRows};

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

    fn add_zeros(&mut self, keys: &GrundyKeys, stop: &Stop) -> Result<()> {
        for key in self.table.read_block(&stop.name, stop.pointer, stop.end)?.keys {
            let position = keys.position(key);
            if self.totals.arena.covers(&position) {
                self.totals.add(&Shape::new(position.rows()), 0);
                self.visit.as_mut().map_or(Ok(()), |visit| visit(position.rows(), 0))?;
            }
        }
        Ok(())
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
                _ => Some(0),
            };
            visit(shape, plies.ok_or_else(|| self.damaged(&stop.name, stop.pointer, "its plies cannot be decoded"))?)
        })
    }

    /// The totals of the P-positions in a box.
    fn add_up(&self, arena: Arena, progress: &mut dyn FnMut(f64), visit: Visit) -> Result<(Totals, Passed)> {
        let mut adder = Adder { table: self, totals: Totals::new(self.info().kind.of_p_positions(), arena), visit };
        let passed = self.walk(arena, progress, &mut |stop| match &self.keys {
            KeyOrder::FromFirstRow(keys) => adder.add_swept(keys, stop),
            KeyOrder::FromLastRow(keys) => adder.add_strip(keys, stop),
            KeyOrder::UpToTranspose(keys) => adder.add_zeros(keys, stop),
        })?;
        Ok((adder.totals, passed))
    }

    /// Checks every checksum, and recomputes the digest and the totals in the header.
    ///
    /// `progress` is called often, with the share that is done.
    pub fn verify(&self, mut progress: impl FnMut(f64)) -> Result<()> {
        self.check_header(match self.info().kind {
            Kind::Grundy => self.add_up_values(&mut progress),
            _ => self.add_up(self.info().arena, &mut progress, None),
        }?)
    }

    /// Calls `visit` for each stored P-position that lies in a box, and reads each block once. If the box is the whole
    /// arena, and those are all that the table holds, this verifies it too.
    pub(crate) fn each_entry(
        &self,
        arena: Arena,
        mut progress: impl FnMut(f64),
        mut visit: impl FnMut(&[u32], u32) -> Result<()>,
    ) -> Result<()> {
        let (info, added) = (self.info(), self.add_up(arena, &mut progress, Some(&mut visit))?);
        let has_seen_all = arena.turned() == info.arena.turned() && info.kind != Kind::Grundy;
        if has_seen_all { self.check_header(added) } else { Ok(()) }
    }

    fn check_header(&self, (totals, Passed { blocks, bytes }): (Totals, Passed)) -> Result<()> {
        let info = self.info();
        let [sum, max] = if info.kind == Kind::Grundy {
            ["sum of values", "largest value"]
        } else {
            ["sum of plies", "largest plies"]
        };
        let checks = [
            ("digest", info.digest.to_string(), totals.digest().to_string()),
            ("length", info.bytes.to_string(), bytes.to_string()),
            ("block count", info.blocks.to_string(), blocks.to_string()),
            ("entry count", info.entries.to_string(), totals.entries.to_string()),
            ("P-position count", info.p_positions.to_string(), totals.p_positions.to_string()),
            (sum, info.sum().to_string(), totals.sum.to_string()),
            (max, info.max().to_string(), totals.max.to_string()),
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
        let arena = self.box_or_arena(Some(arena))?;
        match self.info().kind {
            Kind::Grundy => self.digest_of_values(arena, progress),
            _ => Ok(self.add_up(arena, &mut progress, None)?.0.digest()),
        }
    }

    /// The digest of a box's P-positions, with their plies if the table has them.
    #[cfg(feature = "solve")]
    pub(crate) fn digest_of_p_positions(&self, arena: Arena) -> Result<Digest> {
        let info = self.info();
        let is_stated = arena.turned() == info.arena.turned() && info.kind != Kind::Grundy;
        Ok(if is_stated { info.digest } else { self.add_up(arena, &mut |_| {}, None)?.0.digest() })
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
