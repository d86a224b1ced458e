//! Going through the blocks of a table that may hold positions of a box, in key order.

use std::ops::Range;

use super::Table;
use super::header::HEADER_LEN;
use super::key_order::KeyOrder;
use super::page::{Page, Pointer};
use crate::cancellation::Cancellation;
use crate::error::{Context, Result};
use crate::game::Arena;
use crate::index::Keys;

/// The most bytes that a walk asks a host for at once. The blocks under one page usually fit.
pub const MAX_READ_AHEAD: u64 = 8 << 20;

/// A walk fetches up to this many bytes that it has no use for, to save a request.
const MAX_SKIPPED: u64 = 1 << 20;

/// A block that a walk has reached, and has not read.
#[derive(Clone)]
pub struct Stop {
    /// What an error calls it.
    pub name: String,
    pub pointer: Pointer,
    /// All its keys are less than this.
    pub end: u64,
}

/// What a walk has passed.
pub struct Passed {
    pub blocks: u64,
    pub bytes: u64,
}

struct Walk<'a> {
    table: &'a Table,
    /// The box, turned to be at least as wide as tall.
    within: Arena,
    /// Every position in the box has a key less than this.
    end: u64,
    passed: Passed,
    progress: &'a mut dyn FnMut(f64),
    visit: &'a mut dyn FnMut(&Stop) -> Result<()>,
}

impl Walk<'_> {
    fn page(&mut self, pointer: Pointer, end: u64, levels: u32) -> Result<()> {
        // Reading ahead keeps the page, so lookups that follow the walk need not fetch it again.
        self.read_ahead(self.first_run([pointer].into_iter()).1)?;
        let bytes = self.table.read_page(pointer, end)?;
        let page =
            Page::new(&bytes).ok_or_else(|| self.table.damaged("the index", pointer, "it changed while in use"))?;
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
            KeyOrder::FromLastRow(keys) => keys.next_in(self.within, first).is_some_and(|key| key < end),
            KeyOrder::UpToTranspose(keys) if keys.arena().rows() == self.within.rows() => true,
            KeyOrder::UpToTranspose(keys) => {
                let (rows, [first, last]) =
                    (self.within.rows() as usize, [first, end - 1].map(|key| keys.position(key)));
                first.rows().len() <= rows || first.rows().get(..rows) != last.rows().get(..rows)
            }
        }
    }

    /// Whether the keys from `first` to `end` can be skipped, because their positions all start with the same rows
    /// and have more rows than the box.
    fn is_too_tall(&self, keys: &Keys, first: u64, end: u64) -> bool {
        let (rows, mut cursor) = (self.within.rows() as usize, keys.cursor());
        let (first, last) = (cursor.seek(first).clone(), cursor.seek(end - 1));
        first.height.min(last.height) > rows
            && first.width() as usize > first.height
            && first.rows[..rows] == last.rows[..rows]
    }

    /// Adds a part's length to the bytes seen. Parts never overlap, so the file's length bounds the work that a
    /// crafted index can cause.
    fn count(&mut self, pointer: Pointer) -> Result<()> {
        self.passed.bytes += u64::from(pointer.len);
        if self.passed.bytes > self.table.info().bytes {
            return Err(self.table.damaged("the index", pointer, "its parts overlap"));
        }
        Ok(())
    }

    fn block(&mut self, pointer: Pointer, end: u64) -> Result<()> {
        Cancellation::check()?;
        (self.visit)(&Stop { name: format!("block {}", self.passed.blocks), pointer, end })?;
        self.count(pointer)?;
        self.passed.blocks += 1;
        (self.progress)(pointer.first_key as f64 / self.end as f64);
        Ok(())
    }
}

impl Table {
    /// The most memory that a walk over the table holds of its file. Only a table at a URL holds more than a block.
    #[cfg(feature = "solve")]
    pub(crate) fn buffer_bytes(&self) -> u64 {
        if self.source.is_remote() { MAX_READ_AHEAD.min(self.info().bytes) + self.source.most_kept() } else { 0 }
    }

    /// Calls `visit` for each block that may hold a position of the box, and `progress` with the share that is done.
    pub(super) fn walk(
        &self,
        within: Arena,
        progress: &mut dyn FnMut(f64),
        visit: &mut dyn FnMut(&Stop) -> Result<()>,
    ) -> Result<Passed> {
        let within = within.turned();
        let end = match &self.keys {
            KeyOrder::FromFirstRow(keys) => keys.end_of_width(within.cols()),
            KeyOrder::UpToTranspose(keys) => keys.end_of_width(within.cols()),
            KeyOrder::FromLastRow(keys) => keys.rank(within.full_bar().rows().iter().copied()),
        };
        let passed = Passed { blocks: 0, bytes: HEADER_LEN as u64 };
        let mut walk = Walk { table: self, within, end, passed, progress, visit };
        walk.page(self.header.root, self.keys.end(), self.header.levels)?;
        Ok(walk.passed)
    }
}
