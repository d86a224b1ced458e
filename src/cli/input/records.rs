//! The records of a CSV file of positions.

use std::io::{self, Read};

use super::columns::{self, Columns};
use super::header::Header;
use super::lines::{Lines, MAX_LINE};
use super::prose::{content, without_comment};
use super::receiver::Receiver;
use crate::cli::exit::Failure;
use crate::game::{Notation, Position};
use crate::units::counted;

/// Gives the `csv` crate one line at a time, so that it neither waits for a line after the record that it is
/// reading, nor collects an endless record.
struct Feed<'a, 'input, R> {
    lines: &'a mut Lines<'input>,
    receiver: &'a mut R,
    header: &'a Header,
    notation: Notation,
    /// The lines of the current record, each with a line feed.
    text: String,
    /// The number of the current record's first line.
    first_line: u64,
    /// How many bytes of `text` have been read.
    offset: usize,
    /// Why there are no more lines, once that is so.
    end: Option<End>,
}

enum End {
    OfFile,
    RecordTooLong,
}

impl<R: Receiver> Feed<'_, '_, R> {
    /// Adds a line to the record, or sets `end`. Comments and empty lines between records are skipped.
    fn add_line(&mut self) -> io::Result<()> {
        while let Some(line) = self.lines.next(|| self.receiver.idle())? {
            let whole = line.lossy();
            let mut text = &*whole;
            if self.text.is_empty() {
                self.first_line = line.number;
                let is_markdown_rule = text.starts_with('|') && text.chars().all(|c| "|-: ".contains(c));
                if is_markdown_rule || content(text, self.notation).is_empty() {
                    continue;
                }
                // A # before the last field is part of a note, and starts no comment.
                let before_comment = without_comment(text, self.notation);
                if before_comment.len() < text.len() && self.header.fits(self.header.split(before_comment).len()) {
                    text = before_comment;
                }
            }
            match line.is_too_long() || self.text.len() + text.len() > MAX_LINE {
                true => self.end = Some(End::RecordTooLong),
                false => self.text.extend([text, "\n"]),
            }
            return Ok(());
        }
        self.end = Some(End::OfFile);
        Ok(())
    }
}

impl<R: Receiver> Read for Feed<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset == self.text.len() && self.end.is_none() {
            self.add_line()?;
        }
        let len = (&self.text.as_bytes()[self.offset..]).read(buffer)?;
        self.offset += len;
        Ok(len)
    }
}

/// A CSV file whose header has been read.
pub struct Records<'a> {
    pub header: &'a Header,
    /// Each set of columns that holds the position.
    pub offered: &'a [Columns],
    /// Whether the header's names chose those, and not `--columns`.
    pub is_inferred: bool,
    /// The lines before the header.
    pub titles: &'a [String],
    pub notation: Notation,
}

impl Records<'_> {
    /// Gives `receiver` the position of each record, in order.
    pub fn read_all(&self, lines: &mut Lines, receiver: &mut impl Receiver) -> Result<(), Failure> {
        let Self { header, notation, .. } = *self;
        let feed = Feed { lines, receiver, header, notation, text: String::new(), first_line: 0, offset: 0, end: None };
        let (mut csv, mut record) = (header.csv_reader(feed), csv::StringRecord::new());
        // The fields before the header's first column: 1 if there are row names. The first record decides.
        let mut leading_fields = None;
        loop {
            let has_record = csv.read_record(&mut record).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => Failure::Input(error),
                other => unreachable!("records are UTF-8, and of any length: {other:?}"),
            })?;
            let feed = csv.get_mut();
            let (line, text) = (feed.first_line, feed.text.trim_end_matches('\n'));
            let stop = |problem: &str| Err(Failure::BadLine(format!("line {line}: {problem}")));
            match feed.end {
                Some(End::RecordTooLong) => {
                    return stop(&format!(
                        "the record is longer than {MAX_LINE} bytes; close its quote, or shorten it"
                    ));
                }
                // Every line ends with a line feed, so only an open quote makes a record reach the end.
                Some(End::OfFile) if has_record => return stop("a quote is never closed; close it, or remove it"),
                Some(End::OfFile) => return Ok(()),
                None => {}
            }
            let fields = header.fields(&record);
            let is_repeat =
                text.trim_end() == header.text.trim_end() || self.titles.iter().any(|title| title == text.trim_end());
            if !is_repeat {
                let is_first = leading_fields.is_none();
                let leading = *leading_fields.get_or_insert_with(|| usize::from(header.has_row_names(text, &fields)));
                let position = match fields.get(leading..).filter(|fields| header.fits(fields.len())) {
                    Some(fields) => match self.agreed_position(fields) {
                        Some(position) => position,
                        None if is_first => return Err(columns::ambiguous(header, fields, notation)),
                        None => Err(columns::ambiguous(header, fields, notation)),
                    },
                    None => Err(wrong_count(fields.len(), leading + header.names.len())),
                };
                if is_first && self.is_inferred {
                    columns::announce(header, &self.offered[0]);
                }
                if position.is_err() && is_header(line, text) {
                    return stop("this is the header of another CSV file; read each file on its own");
                }
                feed.receiver.receive(line, text, position)?;
            }
            feed.text.clear();
            feed.offset = 0;
        }
    }

    /// The position in a record, or `None` if two sets of columns differ about it.
    fn agreed_position(&self, fields: &[&str]) -> Option<Result<Position, Failure>> {
        let mut readings = self.offered.iter().map(|columns| columns::read(columns, fields, self.notation));
        let first = readings.next()?;
        readings.all(|other| other.as_ref().ok() == first.as_ref().ok()).then(|| first.map_err(Failure::from))
    }
}

/// Whether a record is a header. The records after it would be read by the wrong columns.
fn is_header(line: u64, text: &str) -> bool {
    let has_position_name = || text.split(|c: char| !c.is_alphabetic()).any(columns::is_position_name);
    text.contains(char::is_alphabetic) && {
        let header = Header::new(line, text);
        columns::like_sizes(&header).is_some()
            || columns::offered(&header).iter().any(|columns| columns.len() > 1 || has_position_name())
    }
}

fn wrong_count(found: usize, expected: usize) -> Failure {
    Failure::BadLine(match found < expected {
        true => format!("the record has {found} of {expected} fields; complete it, with 0 for a row that is gone"),
        false => format!(
            "the record has {}, and the header has {expected}; name every column, and quote a position with commas",
            counted(found, "field")
        ),
    })
}
