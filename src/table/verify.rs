//! Reading a whole table: its entries, their digest, and whether these are the bytes that were written.

use std::ops::Range;

use super::block::Block;
use super::header::HEADER_LEN;
use super::key_order::KeyOrder;
use super::page::{Page, Pointer};
use super::{Digest, Kind, StripTotals, Table, Totals};
use crate::error::{Context, Error, Result};
use crate::game::Arena;
use crate::index::{Keys, ROOM, Reached, StripKeys, StripRows};

/// The most bytes that a walk asks a host for at once. The blocks under one page usually fit.
const MAX_READ_AHEAD: u64 = 8 << 20;

/// A walk fetches up to this many bytes that it has no use for, to save a request.
const MAX_SKIPPED: u64 = 1 << 20;

/// A walk over the blocks in key order.
struct Walk<'a> {
    table: &'a Table,
    totals: Totals,
    /// Every position in the box has a key less than this.
    end: u64,
    blocks: u64,
    bytes: u64,
    progress: &'a mut dyn FnMut(f64),
    visit: Visit<'a>,
}

/// Is called for each entry that lies in the box, with its rows and its plies, which are 0 in a table of outcomes.
type Visit<'a> = Option<&'a mut dyn FnMut(&[u32], u32) -> Result<()>>;

impl Walk<'_> {
    fn page(&mut self, pointer: Pointer, end: u64, levels: u32) -> Result<()> {
        // Reading ahead keeps the page, so lookups that follow the walk need not fetch it again.
        self.read_ahead(self.first_run([pointer].into_iter()).1)?;
        let bytes = self.table.read_page(pointer, end)?;
        let page = Page::new(&bytes).expect("the page was checked");
        self.count(pointer)?;
        let children = (0..page.len()).map(|index| page.get(index, end));
        let in_box =
            |&(child, end): &(Pointer, u64)| child.first_key < self.end && self.may_reach_box(child.first_key, end);
        let children: Vec<(Pointer, u64)> = children.filter(in_box).collect();
        if levels > 1 {
            return children.into_iter().try_for_each(|(child, end)| self.page(child, end, levels - 1));
        }
        let mut rest = &children[..];
        while !rest.is_empty() {
            let (count, range) = self.first_run(rest.iter().map(|&(block, _)| block));
            self.read_ahead(range)?;
            rest[..count].iter().try_for_each(|&(block, end)| self.block(block, end))?;
            rest = &rest[count..];
        }
        Ok(())
    }

    fn read_ahead(&self, range: Range<u64>) -> Result<()> {
        self.table.source.read_ahead(range).trying("read", self.table.path())
    }

    /// How many of the first parts are worth fetching in one request, which is at least one, and their range.
    fn first_run(&self, parts: impl Iterator<Item = Pointer>) -> (usize, Range<u64>) {
        let (mut count, mut run) = (0, 0..0);
        for part in parts.map_while(|part| self.table.source.range(part.offset, part.len)) {
            let start = if count == 0 { part.start } else { run.start };
            let is_near = count == 0 || part.start.checked_sub(run.end).is_some_and(|gap| gap <= MAX_SKIPPED);
            if !is_near || part.end - start > MAX_READ_AHEAD {
                break;
            }
            (count, run) = (count + 1, start..part.end);
        }
        // A first part that is out of bounds is not fetched, and reading it reports the damage.
        (count.max(1), run)
    }

    /// Whether some key from `first` to `end` may be that of a position in the box.
    fn may_reach_box(&self, first: u64, end: u64) -> bool {
        match &self.table.keys {
            KeyOrder::FromFirstRow(keys) => !self.is_too_tall(keys, first, end),
            KeyOrder::FromLastRow(keys) => keys.next_in(self.totals.arena, first).is_some_and(|key| key < end),
        }
    }

    /// Whether the keys from `first` to `end` can be skipped, because their positions all start with the same rows
    /// and have more rows than the box.
    fn is_too_tall(&self, keys: &Keys, first: u64, end: u64) -> bool {
        let (rows, mut cursor) = (self.totals.arena.rows() as usize, keys.cursor());
        let (first, last) = (cursor.seek(first).clone(), cursor.seek(end - 1));
        first.height.min(last.height) > rows
            && first.width() as usize > first.height
            && first.rows[..rows] == last.rows[..rows]
    }

    /// Adds a part's length to the bytes seen. Parts never overlap, so the file's length bounds the work that a
    /// crafted index can cause.
    fn count(&mut self, pointer: Pointer) -> Result<()> {
        self.bytes += u64::from(pointer.len);
        if self.bytes > self.table.info().bytes {
            return Err(self.table.damaged("the index", pointer, "its parts overlap"));
        }
        Ok(())
    }

    fn block(&mut self, pointer: Pointer, end: u64) -> Result<()> {
        let (table, name) = (self.table, format!("block {}", self.blocks));
        let block = table.read_block(&name, pointer, end)?;
        self.count(pointer)?;
        let added = match &table.keys {
            KeyOrder::FromFirstRow(keys) => self.add_swept(keys, &block)?,
            KeyOrder::FromLastRow(keys) => self.add_strip(keys, &block)?,
        };
        added.map_err(|problem| table.damaged(&name, pointer, problem))?;
        self.blocks += 1;
        (self.progress)(pointer.first_key as f64 / self.end as f64);
        Ok(())
    }

    /// Adds up and visits a block's entries. The inner error says what is wrong with the block.
    fn add_swept(&mut self, keys: &Keys, block: &Block) -> Result<Result<(), &'static str>> {
        let mut cursor = keys.cursor();
        for (index, &key) in block.keys.iter().enumerate() {
            let shape = cursor.seek(key);
            let plies = match self.totals.kind {
                Kind::Plies => block.plies(index, shape.cells),
                Kind::Outcomes => Some(0),
            };
            let Some(plies) = plies else { return Ok(Err("its plies cannot be decoded")) };
            if self.totals.arena.holds(shape.height as u32, shape.width()) {
                self.totals.add(shape, plies);
                if let Some(visit) = &mut self.visit {
                    let rows: [u32; ROOM] = shape.rows.map(u32::from);
                    visit(&rows[..shape.height], plies)?;
                }
            }
        }
        Ok(Ok(()))
    }

    /// As [`add_swept`](Self::add_swept), for a strip.
    fn add_strip(&mut self, keys: &StripKeys, block: &Block) -> Result<Result<(), &'static str>> {
        let (mut cursor, mut totals) = (keys.cursor(), StripTotals::new(self.totals.arena));
        let (mut family, mut firsts, mut seconds) = (StripRows::default(), Vec::new(), Vec::new());
        for &key in &block.keys {
            if cursor.seek(key) == Reached::AnyFamily {
                totals.add_family((&firsts, &seconds), std::mem::replace(&mut family, *cursor.padded_rows()), |_| None);
                firsts.clear();
                seconds.clear();
            }
            let [first, second, ..] = *cursor.padded_rows();
            if !StripKeys::may_be_entry(cursor.rows()) {
                return Ok(Err("it holds a position that no lookup would find"));
            } else if self.totals.arena.holds(cursor.rows().len() as u32, first) {
                firsts.push(first);
                seconds.push(second);
                if let Some(visit) = &mut self.visit {
                    visit(cursor.rows(), 0)?;
                }
            }
        }
        totals.add_family((&firsts, &seconds), family, |_| None);
        self.totals.merge(&totals.take());
        Ok(Ok(()))
    }
}

impl Table {
    /// The most memory that a walk over the table holds of its file. Only a table at a URL holds more than a block.
    #[cfg(feature = "solve")]
    pub(crate) fn buffer_bytes(&self) -> u64 {
        if self.source.is_remote() { MAX_READ_AHEAD.min(self.info().bytes) + self.source.most_kept() } else { 0 }
    }

    fn walk<'a>(&'a self, arena: Arena, progress: &'a mut dyn FnMut(f64), visit: Visit<'a>) -> Result<Walk<'a>> {
        let (totals, wide) = (Totals::new(self.info().kind, arena), arena.turned());
        let end = match &self.keys {
            KeyOrder::FromFirstRow(keys) => keys.end_of_width(wide.cols()),
            KeyOrder::FromLastRow(keys) => keys.rank(wide.full_bar().rows().iter().copied()),
        };
        let mut walk = Walk { table: self, totals, end, blocks: 0, bytes: HEADER_LEN as u64, progress, visit };
        walk.page(self.header.root, self.keys.end(), self.header.levels)?;
        Ok(walk)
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

    fn walk_and_check<'a>(&'a self, arena: Arena, progress: &'a mut dyn FnMut(f64), visit: Visit<'a>) -> Result<()> {
        let info = self.info();
        let Walk { totals, blocks, bytes, .. } = self.walk(arena, progress, visit)?;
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
        if !self.info().arena.holds(arena.rows(), arena.cols()) {
            return Err(Error::Uncovered { position: arena.full_bar() });
        }
        Ok(self.walk(arena, &mut progress, None)?.totals.digest())
    }

    /// A stored P-position from the block that holds `key`. `pick` chooses its index, given the number of entries.
    #[cfg(feature = "solve")]
    pub(crate) fn stored_near(&self, key: u64, pick: impl FnOnce(usize) -> usize) -> Result<crate::game::Position> {
        let found = self.find(key)?;
        Ok(self.keys.position(found.block.keys[pick(found.block.keys.len())]))
    }
}
