//! Files of positions, as people and their tools write them: titles, comments, CSV, JSON Lines and pictures.

use std::io::BufRead;

use super::exit::{Failure, say};
use super::lines::{Lines, MAX_LINE};
use crate::game::{Notation, Position, book, excerpt, picture};

/// What is done with a file's positions.
pub trait Reader {
    /// Called before waiting for more input.
    fn idle(&mut self);

    /// Takes the position that starts on a line, or the reason that there is none.
    fn take(&mut self, line: u64, text: &str, position: Result<Position, Failure>) -> Result<(), Failure>;
}

/// A header of several columns.
struct Header {
    text: String,
    separator: char,
    width: usize,
    /// Those that hold the position. If there are none, a line of this width cannot be read.
    columns: Vec<usize>,
}

fn fields(text: &str, separator: char) -> Vec<String> {
    if !text.contains('"') {
        return text.split(separator).map(str::to_owned).collect();
    }
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(separator as u8).from_reader(text.as_bytes());
    reader.records().flatten().next().map_or_else(Vec::new, |record| record.iter().map(str::to_owned).collect())
}

impl Header {
    fn new(text: &str) -> Option<Self> {
        let separator = ['\t', ';', ',', '|'].into_iter().find(|&separator| text.contains(separator))?;
        let plain = |name: &String| name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        let names: Vec<String> = fields(text, separator).iter().map(plain).collect();
        if names.iter().filter(|name| !name.is_empty()).count() < 2 && !names.first().is_some_and(String::is_empty) {
            return None;
        }
        let is_numbered = |name: &str| {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            stem != name && ["row", "r", "col", "column", "c", "length", "height"].contains(&stem)
        };
        let tests: [&dyn Fn(&str) -> bool; 3] =
            [&|name| ["position", "positions", "shape", "partition"].contains(&name), &is_numbered, &|name| {
                name.ends_with("row") || (name.len() == 1 && names.iter().all(|other| other.len() <= 1))
            }];
        let passing =
            |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&column| test(&names[column])).collect::<Vec<_>>();
        let columns = tests.into_iter().map(passing).find(|columns| !columns.is_empty()).unwrap_or_default();
        Some(Self { text: text.to_owned(), separator, width: names.len(), columns })
    }

    /// The part of a line that is the position.
    fn pick(&self, text: &str) -> Result<String, Failure> {
        let (fields, header) = (fields(text, self.separator), excerpt(&self.text));
        let picked: Vec<&str> = self.columns.iter().filter_map(|&column| Some(fields.get(column)?.as_str())).collect();
        let problem = match self.columns[..] {
            [] if fields.len() == self.width => {
                format!(
                    "{header:?} does not say which columns are the position; name them row_0, row_1, ... or position"
                )
            }
            [] => return Ok(text.to_owned()),
            _ if fields.len() > self.width => {
                format!("it has more fields than {header:?}; quote a position with commas")
            }
            _ => return Ok(picked.join(",")),
        };
        Err(Failure::BadLine(problem))
    }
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

/// The line without a comment at its end, or the empty cells that a spreadsheet pads with.
fn content(line: &str, notation: Notation) -> &str {
    let is_kept = matches!(notation, Notation::Picture { .. })
        && (picture::is_drawn(line) || !line.trim_start().starts_with('#'));
    let text = line.split_once('#').filter(|_| !is_kept).map_or(line, |(before, comment)| {
        let starts_it = before.trim_start().trim_start_matches('"').is_empty();
        let is_picture = !starts_it && picture::lengths(line, false).is_ok();
        let ends_it = before.ends_with(|c: char| c.is_whitespace() || c.is_ascii_digit()) && !comment.contains('"');
        if starts_it {
            ""
        } else if ends_it && !is_picture && !line.starts_with('{') {
            before
        } else {
            line
        }
    });
    if text.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c)).is_empty() { "" } else { text.trim_end() }
}

/// What has been learnt of a file so far.
struct File {
    notation: Notation,
    header: Option<Header>,
    /// The lines before the first position.
    titles: Vec<String>,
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
            Err(_) if !self.has_started && self.titles.len() < 20 && !text.starts_with('{') && is_title(text) => {
                self.header = Header::new(text);
                if self.header.as_ref().is_none_or(|header| header.columns.is_empty()) {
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
    match file
        .titles
        .first()
        .filter(|_| !file.has_started && file.header.is_none_or(|header| header.columns.is_empty()))
    {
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
        let files: [&[u8]; 14] = [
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
            ("position,plies\n4,2,2,7\n", "line 2: it has more fields"),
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
