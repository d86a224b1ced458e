//! Files of positions, as people and their tools write them: titles, comments, CSV, JSON Lines and pictures.

use std::io::BufRead;

use super::columns::{Header, is_routine};
use super::lines::{Lines, MAX_LINE};
use crate::cli::exit::{Failure, say};
use crate::game::{Notation, Position, book, excerpt, picture};

const MAX_TITLES: usize = 20;

/// What is done with a file's positions.
pub trait Reader {
    /// Called before waiting for more input.
    fn idle(&mut self);

    /// Takes the position that starts on a line, or the reason that there is none.
    fn take(&mut self, line: u64, text: &str, position: Result<Position, Failure>) -> Result<(), Failure>;
}

/// Whether a line that is no position is words, and not a slip in typing one.
pub fn is_title(text: &str) -> bool {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_word = |word: &&&str| word.starts_with(char::is_alphabetic);
    let long_words = words.iter().filter(is_word).filter(|word| word.len() > 2).count();
    let is_wordy =
        words.first().is_some_and(|first| is_word(&first)) || (2 * long_words >= words.len() && !text.contains(','));
    is_wordy
        && book::position(text).is_err()
        && book::Line::read(text).is_err()
        && picture::lengths(text, false).is_err()
}

fn from_json(text: &str) -> Result<Position, Failure> {
    let object: serde_json::Value =
        serde_json::from_str(text).map_err(|error| Failure::BadLine(format!("bad JSON: {error}")))?;
    match &object["position"] {
        serde_json::Value::Null => Err(Failure::BadLine("the JSON has no \"position\", such as [4,2,2]".to_owned())),
        position => Ok(position.to_string().parse()?),
    }
}

/// What a spreadsheet shows in a cell that it could not compute. These are no comments.
const FAILED_CELLS: [&str; 6] = ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?"];

fn without_comment(line: &str, notation: Notation) -> &str {
    let Some((before, comment)) = line.split_once('#') else { return line };
    let starts_it = before.trim_start().trim_start_matches('"').is_empty();
    let is_drawn = match notation {
        Notation::Picture { .. } => !starts_it || picture::is_drawn(line),
        _ => !starts_it && picture::lengths(line, false).is_ok(),
    };
    let has_failed = FAILED_CELLS.iter().any(|failed| line[before.len()..].starts_with(failed));
    let ends_it = before.ends_with(|c: char| c.is_whitespace() || c.is_ascii_digit()) && !comment.contains('"');
    if !is_drawn && !has_failed && (starts_it || ends_it) { before } else { line }
}

/// The line without its comment. A row of empty cells has no content, and nor has a Markdown fence.
fn content(line: &str, notation: Notation) -> &str {
    let text = without_comment(line, notation).trim_end();
    if text.starts_with("```") || text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)) { "" } else { text }
}

/// What has been learnt of a file so far.
struct File {
    notation: Notation,
    header: Option<Header>,
    /// The lines before the first position.
    titles: Vec<String>,
    /// Whether a position or its header has come, after which nothing is a title.
    has_started: bool,
    /// The picture being collected, and its first line.
    picture: Option<(u64, String)>,
}

impl File {
    fn end_picture(&mut self, reader: &mut impl Reader) -> Result<(), Failure> {
        let Some((line, text)) = self.picture.take() else { return Ok(()) };
        self.has_started = true;
        reader.take(line, &text, self.notation.read(&text).map_err(Failure::from))
    }

    fn position(&self, text: &str) -> Result<Position, Failure> {
        match &self.header {
            _ if text.trim_start().starts_with('{') && text.contains(':') => from_json(text),
            Some(header) => Ok(self.notation.read(&header.pick(text)?)?),
            None => Ok(self.notation.read(text)?),
        }
    }

    fn line(&mut self, number: u64, line: &str, reader: &mut impl Reader) -> Result<(), Failure> {
        // Batches are mostly such lines.
        if self.has_started
            && self.header.is_none()
            && self.notation == Notation::Rows
            && let Ok(position) = line.parse()
        {
            return reader.take(number, line, Ok(position));
        }
        let text = content(line, self.notation);
        if matches!(self.notation, Notation::Picture { .. }) && !text.is_empty() && picture::is_drawn(text) {
            let (_, picture) = self.picture.get_or_insert_with(|| (number, String::new()));
            if picture.len() > MAX_LINE {
                return Err(Failure::BadLine(format!("line {number}: a picture may have {MAX_LINE} bytes at most")));
            }
            picture.extend([text, "\n"]);
            return Ok(());
        } else if text.is_empty() {
            return if line.trim().is_empty() { self.end_picture(reader) } else { Ok(()) };
        }
        self.end_picture(reader)?;
        match self.position(text) {
            // Files that were joined have the same titles again.
            Err(_) if self.titles.iter().any(|title| title == text) => {}
            Err(_) if ["[", "{", "[{"].contains(&text) => {
                let remedy = "write one position or object a line, as `jq -c` does";
                return Err(Failure::BadLine(format!("line {number}: this JSON runs over several lines; {remedy}")));
            }
            Err(_)
                if !self.has_started
                    && self.titles.len() < MAX_TITLES
                    && !text.contains(['{', '#'])
                    && is_title(text) =>
            {
                self.header = Header::new(text);
                self.has_started = self.header.as_ref().is_some_and(Header::names_the_position);
                if !self.has_started && !is_routine(text) {
                    say(format_args!("chomp: line {number}: skipped {:?} as a title", excerpt(text)));
                }
                self.titles.push(text.to_owned());
            }
            position => {
                self.has_started = true;
                reader.take(number, line, position)?;
            }
        }
        Ok(())
    }
}

/// Shows `reader` each position of a file, in order.
pub fn read_all(input: impl BufRead, notation: Notation, reader: &mut impl Reader) -> Result<(), Failure> {
    let mut lines = Lines::new(input).map_err(Failure::Input)?;
    let mut file = File { notation, header: None, titles: Vec::new(), has_started: false, picture: None };
    while let Some(line) = lines.next(|| reader.idle()).map_err(Failure::Input)? {
        let problem = match line.text() {
            Ok(text) => {
                file.line(line.number, text, reader)?;
                continue;
            }
            Err(problem) => problem,
        };
        let lossy = String::from_utf8_lossy(line.bytes);
        // A title or a comment in an old encoding does no harm.
        if line.bytes.len() <= MAX_LINE
            && !lossy.contains('\0')
            && (lossy.contains('#') || !file.has_started && is_title(&lossy))
        {
            file.line(line.number, &lossy, reader)?;
        } else {
            reader.take(line.number, &excerpt(&lossy), Err(Failure::BadLine(problem)))?;
        }
    }
    file.end_picture(reader)?;
    match file.titles.first().filter(|_| !file.has_started) {
        Some(title) => Err(notation
            .read(title)
            .err()
            .map_or_else(|| Failure::BadLine("no line is a position".to_owned()), Failure::from)),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Reader for Vec<String> {
        fn idle(&mut self) {}

        fn take(&mut self, line: u64, _: &str, position: Result<Position, Failure>) -> Result<(), Failure> {
            self.push(
                position.map_or_else(|failure| format!("line {line}: {failure}"), |position| position.to_string()),
            );
            Ok(())
        }
    }

    fn read(text: impl AsRef<[u8]>, notation: Notation) -> Vec<String> {
        let mut found = Vec::new();
        if let Err(failure) = read_all(text.as_ref(), notation, &mut found) {
            found.push(failure.to_string());
        }
        found
    }

    #[test]
    fn files_as_people_save_them_give_the_clean_files_positions() {
        let files: [&[u8]; 15] = [
            b"4,2,2\n3,1\n",
            b"Chomp positions, to check\n\nposition\n4,2,2\n3,1",
            b"12x12 positions\n4 2 2  # P\n  # next\n3 1#N\n",
            b"Pr\xfcfung\n# caf\xe9\n4,2,2\n3,1 # \xe9\n",
            b"\"# a, b\",,\n4,2,2\n,,\n3,1,\n",
            b"sep=;\nrow 1;row 2;row 3\n4;2;2\n3;1;\n",
            b"a\tb\tc\n4\t2\t2\n3\t1\t0\n",
            b",row_0,row_1,row_2,cells\n7,4,2,2,8\n8,3.0,1.0,,4\n",
            b"row_0,row_1,row_2,cells,best_row\n4,2,2,8,0\nrow_0,row_1,row_2,cells,best_row\n3,1,0,4,0\n",
            b"id,Position,note\n9,\"4,2,2\",\"see #2, later\"\n8,\"(3, 1)\",\n",
            b"position,,\n4,2,2\n3,1,\n",
            b"top row,middle row,bottom row\n4,2,2\n3,1\n",
            b"{\"position\":[4,2,2],\"note\":\"a # b\"}\n{\"cells\":4, \"position\": \"3,1\"}\n",
            b"```csv\nrow_2,note,row_0,row_1\n2,x,4,2\n0,y,3,1\n```\n",
            b"{4,2,2}\n{3,1}\n",
        ];
        for file in files {
            assert_eq!(read(file, Notation::Rows), ["4,2,2", "3,1"], "{}", String::from_utf8_lossy(file));
        }
        let pictures = "Two bars\n# the first\nX###\n##\n##\n\n#\nX##\n";
        assert_eq!(read(pictures, Notation::Picture { poison_last: false }), ["4,2,2", "3,1"]);
        assert_eq!(read("my book\n3311 P20 -7 0\n211\n", Notation::Chocoholic), ["4,2,2", "3,1"]);
    }

    #[test]
    fn what_could_mean_two_things_is_refused_by_line() {
        let cases = [
            ("rows,cols\n6,4\n", "line 2: \"rows,cols\" does not say which columns"),
            ("position,plies\n4,2,2,7\n", "line 2: \"position,plies\" has fewer fields"),
            ("row,col\n3,1\n", "does not say which columns"),
            ("row_0,row_1\nn/a,1\n", "line 2: position"),
            ("#VALUE!,1\n", "line 1: position"),
            ("[\n  4,\n  2\n]\n", "line 1: this JSON runs over several lines"),
            ("4,2,two\n", "line 1: position"),
            ("4,2\nthe end\n", "line 2: position"),
            ("CCBBA76411 P39 54 7\n", "--notation chocoholic"),
            ("X###\n", "--notation picture"),
            ("hello\n", "not a row length"),
            ("{\"input\":\"3,5\"}\n", "no \"position\""),
        ];
        for (file, expected) in cases {
            let found = read(file, Notation::Rows);
            assert!(found.last().is_some_and(|last| last.contains(expected)), "{file}: {found:?}");
        }
    }
}
