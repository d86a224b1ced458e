//! Files of positions, as people and their tools write them. `docs/positions.md` says what is read.

use std::io::{self, BufRead, Read};

use chompbase::text::{excerpt, is_drawn};
use chompbase::{Notation, Position};

use super::columns::{Columns, Header};
use super::lines::{Line, Lines, MAX_LINE};
use super::lists::{Item, Splitter};
use super::preamble::{Layout, Preamble, content, without_comment};
use super::{columns, lists, preamble};
use crate::exit::Failure;
use crate::words::counted;

/// Takes a file's positions as they are read.
pub trait Receiver {
    /// Called before waiting for more input.
    fn idle(&mut self);

    /// Takes the position that starts on a line, or the reason that `text` is not one.
    fn receive(&mut self, line: u64, text: &str, position: Result<Position, Failure>) -> Result<(), Failure>;
}

/// Gives `receiver` each position of a file, in order. `columns` are the names from `--columns`, if any.
///
/// A fault in one position goes to `receiver`. An error means that the rest of the file cannot be read.
pub fn read_all(
    input: impl BufRead,
    notation: Notation,
    columns: &[String],
    receiver: &mut impl Receiver,
) -> Result<(), Failure> {
    let mut lines = Lines::new(input).map_err(Failure::Input)?;
    let Preamble { titles, layout } = preamble::read(&mut lines, notation, columns, || receiver.idle())?;
    match &layout {
        Layout::Csv(header, candidates) => {
            Records { header, candidates, is_inferred: columns.is_empty(), titles: &titles, notation }
                .read_all(&mut lines, receiver)
        }
        Layout::Lines => {
            PlainFile { notation, titles, receiver, list: Splitter::default(), picture: None }.read_all(&mut lines)
        }
    }
}

fn from_json(text: &str) -> Result<Position, Failure> {
    let object: serde_json::Value = serde_json::from_str(text).map_err(|error| {
        Failure::BadLine(format!("bad JSON: {error}; write lines such as {{\"position\":[4,2,2]}}"))
    })?;
    match &object["position"] {
        serde_json::Value::Null => Err(Failure::BadLine("the JSON has no \"position\", such as [4,2,2]".to_owned())),
        position => Ok(position.to_string().parse()?),
    }
}

/// A file with no header. Each line is a position, an object of JSON, or part of a list or of a picture.
struct PlainFile<'a, R> {
    notation: Notation,
    /// The lines that were skipped before the first position.
    titles: Vec<String>,
    receiver: &'a mut R,
    list: Splitter,
    /// The picture whose lines are being collected.
    picture: Option<Item>,
}

impl<R: Receiver> PlainFile<'_, R> {
    fn read_all(mut self, lines: &mut Lines) -> Result<(), Failure> {
        while let Some(line) = lines.next(|| self.receiver.idle()).map_err(Failure::Input)? {
            let (number, text) = (line.number, line.lossy());
            if !line.is_too_long() {
                self.read_line(&line, &text)?;
            } else if self.list.is_open() || lists::starts(&text) && !is_json(&text) {
                let start = excerpt(&text);
                self.list.add_line(number, &text);
                while let Some(more) = lines.rest_of_line(|| self.receiver.idle()).map_err(Failure::Input)? {
                    self.deliver_items()?;
                    self.list.add(number, more);
                }
                self.end_list_line(number, &start)?;
            } else {
                let problem = line.text().expect_err("the line is too long");
                self.receiver.receive(number, &excerpt(&text), Err(Failure::BadLine(problem)))?;
            }
        }
        self.end_picture()?;
        self.list.finish()
    }

    fn read_line(&mut self, line: &Line, whole: &str) -> Result<(), Failure> {
        // Large batches consist of such lines.
        if self.notation == Notation::Rows
            && !self.list.is_open()
            && let Ok(position) = whole.parse()
        {
            return self.receiver.receive(line.number, whole, Ok(position));
        }
        let text = content(whole, self.notation);
        if text.is_empty() {
            return if whole.trim().is_empty() { self.end_picture() } else { Ok(()) };
        } else if matches!(self.notation, Notation::Picture | Notation::FlippedPicture) && is_drawn(text) {
            return self.add_to_picture(line.number, text);
        }
        self.end_picture()?;
        let position = match self.notation.read(text) {
            _ if self.list.is_open() => return self.read_list_line(line.number, text),
            Ok(position) => Ok(position),
            Err(_) if is_json(text) => from_json(text),
            Err(_) if lists::starts(text) => return self.read_list_line(line.number, text),
            Err(_) if self.titles.iter().any(|title| title == text) => return Ok(()),
            Err(error) => Err(line.text().map_or_else(Failure::BadLine, |_| error.into())),
        };
        self.receiver.receive(line.number, whole, position)
    }

    fn read_list_line(&mut self, number: u64, text: &str) -> Result<(), Failure> {
        self.list.add_line(number, text);
        self.end_list_line(number, text)
    }

    fn end_list_line(&mut self, number: u64, text: &str) -> Result<(), Failure> {
        match self.list.end_line(number)? {
            Some(refusal) => self.receiver.receive(number, text, Err(refusal)),
            None => self.deliver_items(),
        }
    }

    fn deliver_items(&mut self) -> Result<(), Failure> {
        self.list.take_items().into_iter().try_for_each(|item| self.deliver(item))
    }

    fn deliver(&mut self, Item { line, text }: Item) -> Result<(), Failure> {
        self.receiver.receive(line, &text, self.notation.read(&text).map_err(Failure::from))
    }

    fn add_to_picture(&mut self, line: u64, text: &str) -> Result<(), Failure> {
        let picture = self.picture.get_or_insert_with(|| Item { line, text: String::new() });
        if picture.text.len() > MAX_LINE {
            let remedy = "leave a blank line between pictures";
            return Err(Failure::BadLine(format!(
                "line {line}: a picture may have {MAX_LINE} bytes at most; {remedy}"
            )));
        }
        picture.text.extend([text, "\n"]);
        Ok(())
    }

    fn end_picture(&mut self) -> Result<(), Failure> {
        self.picture.take().map_or(Ok(()), |picture| self.deliver(picture))
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{') && text.contains(':')
}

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
struct Records<'a> {
    header: &'a Header,
    /// Each set of columns that holds the position.
    candidates: &'a [Columns],
    /// Whether the header's names chose those, and not `--columns`.
    is_inferred: bool,
    /// The lines before the header.
    titles: &'a [String],
    notation: Notation,
}

impl Records<'_> {
    /// Gives `receiver` the position of each record, in order.
    fn read_all(&self, lines: &mut Lines, receiver: &mut impl Receiver) -> Result<(), Failure> {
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
                    columns::announce(header, &self.candidates[0]);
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
        let mut readings = self.candidates.iter().map(|columns| columns::read(columns, fields, self.notation));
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
            || columns::candidates(&header).iter().any(|columns| columns.len() > 1 || has_position_name())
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
