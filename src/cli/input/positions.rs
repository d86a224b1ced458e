//! Files of positions, as people and their tools write them. `docs/positions.md` says what is read.

use std::io::BufRead;

use super::lines::{Line, Lines, MAX_LINE};
use super::lists::{self, Item, Splitter};
use super::preamble::{self, Layout, Preamble};
use super::prose::content;
use super::receiver::Receiver;
use super::records::Records;
use crate::cli::exit::Failure;
use crate::game::{Notation, Position, excerpt, picture};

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
        Layout::Csv(header, offered) => {
            Records { header, offered, is_inferred: columns.is_empty(), titles: &titles, notation }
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
        } else if matches!(self.notation, Notation::Picture | Notation::FlippedPicture) && picture::is_drawn(text) {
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
