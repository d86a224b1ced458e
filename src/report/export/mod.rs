//! Writing out an arena's positions with their facts.

mod format;
mod lines;
#[cfg(feature = "parquet")]
mod parquet;
mod selection;

use std::ops::RangeInclusive;
use std::sync::Mutex;

pub use format::Format;
pub use lines::Field;
use lines::LineWriter;
pub use selection::Selection;

use crate::error::{Error, Result};
use crate::game::{Outcome, Position, Style};
use crate::index::Keys;
use crate::solve::chunks::survey;
use crate::solve::chunks::survey::{Facts, Listing};
use crate::solve::run::{Allotment, MEBIBYTE, Means};
use crate::solve::sys::memory;
use crate::solve::{SolveOptions, held_bytes};
use crate::table::{Kind, SolvedBy, Table};

pub struct Export {
    pub selection: Selection,
    pub format: Format,
    /// There is at least one, and none is repeated.
    pub fields: Vec<Field>,
    pub style: Style,
    pub has_best: bool,
    pub sorted: bool,
}

/// Text from the stored entries is passed on in pieces of about this many bytes.
const PIECE_BYTES: usize = 128 << 10;

/// The memory for listing stored entries, besides the code and the table: a block, the text, a compressor and the stacks.
const STORED_LISTING_BYTES: f64 = 4e6;

/// Fails unless the budget allows a table's entries to be listed.
fn check_memory(table: &Table, options: &SolveOptions) -> Result<()> {
    let arena = table.info().arena;
    let table_bytes = if table.is_solved_here() { held_bytes(table) } else { table.buffer_bytes() as f64 };
    // The reader keeps a count of shapes for each box within the arena.
    let counts = 8.0 * f64::from(arena.rows() + 1) * f64::from(arena.cols() + 2);
    let least =
        ((memory::code_bytes() as f64 + STORED_LISTING_BYTES + table_bytes + counts) / MEBIBYTE).ceil() * MEBIBYTE;
    let means = Means::of(options, &Allotment::WHOLE_MACHINE);
    means.check(least, 1, arena, "its P-positions are listed one block at a time").map(drop)
}

impl Export {
    /// Fails if the table or the format cannot give what is asked for.
    pub fn check(&self, table: &Table) -> Result<()> {
        if let Some(reason) = self.selection.why_empty() {
            return Err(Error::BadOption(format!("nothing can be listed: {reason}")));
        }
        let bounding_box = self.selection.bounding_box();
        self.format.check(bounding_box)?;
        if !Keys::can_index(bounding_box) && (!self.selection.has_only_p() || self.sorted) {
            return Err(Error::BadOption(format!(
                "{bounding_box} is too large to sweep again, as this export needs; use --only p without --sorted, or a smaller --arena"
            )));
        }
        match table.info().kind {
            Kind::Plies => Ok(()),
            _ if self.format == Format::Chocoholic => Err(table.needs_plies("a Chocoholic book")),
            _ if self.selection.plies.is_some() => Err(table.needs_plies("--plies")),
            _ => Ok(()),
        }
    }

    /// What must be swept again for this export, or `None` if the table's own entries are enough.
    pub fn listing(&self, is_strip: bool) -> Option<Listing> {
        let (only_lost, transposed) = (self.selection.has_only_p(), self.format.lists_columns());
        let arena = if transposed { self.selection.bounding_box().transposed() } else { self.selection.bounding_box() };
        // A strip's table has no plies, so a sweep would find no best bite.
        (!only_lost || self.has_best && !is_strip || self.sorted).then(|| Listing {
            arena,
            transposed,
            ranks: self.format.order(arena),
            only_lost,
            cells: self.selection.cells.clone(),
            is_sparse: self.selection.is_sparse(),
        })
    }

    /// Passes the file's bytes to `write`, and returns the number of positions.
    ///
    /// `progress` is called only if no sweep is needed.
    pub fn run(
        &self,
        table: &Table,
        options: &SolveOptions,
        progress: impl FnMut(f64),
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<u64> {
        let table = &table.with_cancellation(&options.cancellation);
        let writer = LineWriter {
            format: self.format,
            fields: &self.fields,
            rows: self.selection.arena.rows(),
            base: self.style.base(),
            has_best: self.has_best,
        };
        #[cfg(feature = "parquet")]
        if self.format == Format::Parquet {
            let mut file = parquet::ParquetWriter::new(&writer.columns())?;
            let listed = self.list(table, options, progress, &writer, |records| write(&file.add(records)?))?;
            return write(&file.finish()?).map(|()| listed);
        }
        // The header waits for the first line, so that a refused export writes nothing.
        let mut header = Some(writer.header());
        let mut write =
            |text: &[u8]| header.take().map_or(Ok(()), |header| write(header.as_bytes())).and_then(|()| write(text));
        let listed = self.list(table, options, progress, &writer, &mut write)?;
        write(&[]).map(|()| listed)
    }

    /// Gives `write` the lines of the selected positions, some at a time.
    fn list(
        &self,
        table: &Table,
        options: &SolveOptions,
        progress: impl FnMut(f64),
        writer: &LineWriter,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<u64> {
        let Some(listing) = self.listing(table.info().engine() == SolvedBy::Strip) else {
            return self.list_stored(table, options, progress, writer, write);
        };
        // A lookup that fails ends the export before its line is written.
        let failure = Mutex::new(None);
        let fail = |error| drop(failure.lock().expect("no thread panicked").replace(error));
        let check = || failure.lock().expect("no thread panicked").take().map_or(Ok(()), Err);
        let grundy = |facts: &Facts| match facts.outcome() {
            Outcome::P => Some(0),
            Outcome::N => table.grundy(&Position::from_sorted(facts.rows.to_vec())).map_err(fail).ok(),
        };
        let is_selected = |facts: &Facts, transposed| {
            let has_value = |wanted: &RangeInclusive<u32>| grundy(facts).is_some_and(|value| wanted.contains(&value));
            self.selection.has(facts, transposed) && self.selection.grundy.as_ref().is_none_or(has_value)
        };
        let has_grundy = self.fields.contains(&Field::Grundy);
        let describe = |facts: &Facts, text: &mut Vec<u8>| match has_grundy {
            true => writer.add(&Facts { grundy: grundy(facts), ..*facts }, text),
            false => writer.add(facts, text),
        };
        let listed =
            survey::list(table, &listing, options, is_selected, describe, |text| check().and_then(|()| write(text)))?;
        check().map(|()| listed)
    }

    /// Lists the P-positions straight from the table, where each entry also stands for its transpose.
    fn list_stored(
        &self,
        table: &Table,
        options: &SolveOptions,
        progress: impl FnMut(f64),
        writer: &LineWriter,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u64> {
        let (bounding_box, has_plies) = (self.selection.bounding_box(), table.info().kind == Kind::Plies);
        let arena = if self.format.lists_columns() { bounding_box.transposed() } else { bounding_box };
        check_memory(table, options)?;
        let has_zero = self.selection.grundy.as_ref().is_none_or(|wanted| wanted.contains(&0));
        let (mut text, mut listed) = (Vec::new(), 0);
        table.each_entry(arena, progress, |rows, plies| {
            arena.each_way_round(rows, |rows| {
                let (cells, plies) = (rows.iter().sum(), has_plies.then_some(plies));
                let facts = Facts { rows, cells, winning_moves: 0, plies, best: None, grundy: Some(0) };
                if has_zero && self.selection.has(&facts, self.format.lists_columns()) {
                    writer.add(&facts, &mut text);
                    listed += 1;
                }
            });
            if text.len() >= PIECE_BYTES {
                write(&text)?;
                text.clear();
            }
            Ok::<(), Error>(())
        })?;
        write(&text).map(|()| listed)
    }
}
