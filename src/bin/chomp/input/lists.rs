//! Lists of positions in brackets, as Python, NumPy, Sage and Mathematica print them, on one line or several.
//!
//! Each innermost pair of brackets is a position. Only the current one is kept, so a list can have any length.

use chompbase::text::excerpt;

use super::lines::MAX_LINE;
use crate::exit::Failure;

const OPENING: [u8; 3] = *b"[({";
const CLOSING: [u8; 3] = *b"])}";

/// Names that are printed around a list, as in `array([4, 2, 2])`.
const LIST_TYPES: [&str; 4] = ["array", "np.array", "matrix", "Partition"];

/// The starts of the names that NumPy prints around one number, as in `np.int64(4)`.
const NUMBER_TYPES: [&str; 3] = ["np.int", "np.uint", "np.float"];

/// The text of one position in a list.
pub struct Item {
    /// The number of the line on which it starts.
    pub line: u64,
    pub text: String,
}

/// What a pair of brackets encloses.
#[derive(Clone, Copy)]
enum Enclosed {
    List,
    /// The 3 of `2^{3}`.
    Exponent,
    /// The 4 of `np.int64(4)`.
    Number,
}

struct Bracket {
    /// The index in [`OPENING`] and [`CLOSING`].
    kind: usize,
    encloses: Enclosed,
    line: u64,
}

/// Why a line of a list is refused.
enum Fault {
    /// Text that is neither in a position nor a separator.
    Stray(String),
    /// A key of a JSON object, and the `jq` filter that would put each object on its own line.
    JsonKey(&'static str),
    Unclosed,
    TooLong,
}

/// Splits lists into items, a line or a part of a line at a time.
#[derive(Default)]
pub struct Splitter {
    open: Vec<Bracket>,
    /// What has come since the last bracket of a list.
    text: Vec<u8>,
    /// Whether the last bracket of a list was an opening one, so that `text` may be a position.
    is_innermost: bool,
    items: Vec<Item>,
    /// The first fault in the current line.
    fault: Option<Fault>,
}

/// The line without the `Out[1]=` or `Out[1]:` of a notebook.
fn without_prompt(text: &str) -> &str {
    let after = || text.strip_prefix("Out[")?.split_once(']')?.1.strip_prefix(['=', ':']);
    after().unwrap_or(text).trim_start()
}

/// Whether a line starts a list. A title in brackets does not.
pub fn starts(text: &str) -> bool {
    let text = without_prompt(text.trim_start());
    let mut pieces = text.split(|c: char| c.is_ascii() && OPENING.contains(&(c as u8))).map(str::trim);
    let is_list_type = |piece: &str| piece.is_empty() || LIST_TYPES.contains(&piece);
    let is_word = |piece: &str| piece.starts_with(char::is_alphabetic) && !piece.starts_with("np.");
    pieces.next().is_some_and(is_list_type)
        && text.bytes().any(|byte| OPENING.contains(&byte))
        && !pieces.find(|piece| !is_list_type(piece)).is_some_and(is_word)
}

/// The positions in a text that is a whole, faultless list.
pub fn split(text: &str) -> Option<Vec<String>> {
    let mut splitter = Splitter::default();
    let is_faultless = starts(text)
        && text.lines().all(|line| {
            splitter.add_line(1, line);
            matches!(splitter.end_line(1), Ok(None))
        });
    (is_faultless && !splitter.is_open()).then(|| splitter.take_items().into_iter().map(|item| item.text).collect())
}

impl Splitter {
    /// Whether a list goes on in the next line.
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Adds a line, or the start of a long one.
    pub fn add_line(&mut self, line: u64, text: &str) {
        // Mathematica's terminal starts each further line with ">".
        let text =
            if self.is_open() { text.strip_prefix('>').unwrap_or(text) } else { without_prompt(text.trim_start()) };
        self.add(line, text.as_bytes());
    }

    /// Adds more of the current line.
    pub fn add(&mut self, line: u64, bytes: &[u8]) {
        for &byte in bytes {
            if self.text.len() + self.open.len() > MAX_LINE {
                self.fault = Some(Fault::TooLong);
                return;
            } else if let Some(kind) = OPENING.iter().position(|&opening| opening == byte) {
                self.open_bracket(kind, line);
            } else if let Some(kind) = CLOSING.iter().position(|&closing| closing == byte) {
                self.close_bracket(kind);
            } else if byte == b':' && self.text.ends_with(b"\"") && self.is_open() {
                self.fault = Some(Fault::JsonKey(if OPENING[self.open[0].kind] == b'[' { "'.[]'" } else { "." }));
            } else {
                self.text.push(byte);
            }
        }
    }

    fn open_bracket(&mut self, kind: usize, line: u64) {
        let name_len = self.text.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'.').count();
        let name_start = self.text.len() - name_len;
        let name = &self.text[name_start..];
        let encloses = if self.text.ends_with(b"^") {
            self.text.push(OPENING[kind]);
            Enclosed::Exponent
        } else if NUMBER_TYPES.iter().any(|start| name.starts_with(start.as_bytes())) {
            self.text.truncate(name_start);
            Enclosed::Number
        } else {
            if LIST_TYPES.iter().any(|known| name == known.as_bytes()) {
                self.text.truncate(name_start);
            }
            self.end_gap();
            self.is_innermost = true;
            Enclosed::List
        };
        self.open.push(Bracket { kind, encloses, line });
    }

    fn close_bracket(&mut self, kind: usize) {
        let closing = char::from(CLOSING[kind]);
        let Some(Bracket { encloses, line, .. }) = self.open.pop().filter(|bracket| bracket.kind == kind) else {
            self.fault.get_or_insert(Fault::Stray(closing.to_string()));
            self.text.clear();
            self.is_innermost = false;
            return;
        };
        match encloses {
            Enclosed::Exponent => self.text.push(CLOSING[kind]),
            Enclosed::Number => {}
            Enclosed::List if self.is_innermost => {
                let text = format!("{}{}{closing}", char::from(OPENING[kind]), String::from_utf8_lossy(&self.text));
                self.items.push(Item { line, text });
                self.text.clear();
                self.is_innermost = false;
            }
            Enclosed::List => self.end_gap(),
        }
    }

    /// Checks and drops the text between two positions.
    fn end_gap(&mut self) {
        let gap = String::from_utf8_lossy(&self.text);
        let mut words = gap.split(|c: char| c == ',' || c == ';' || c.is_whitespace());
        // The OEIS ends a list with a full stop, and NumPy with the type of its numbers.
        if let Some(stray) = words.find(|word| !["", "."].contains(word) && !word.starts_with("dtype=")) {
            self.fault.get_or_insert(Fault::Stray(excerpt(stray)));
        }
        self.text.clear();
    }

    /// Ends the current line, and returns why it is refused, if it is. An error ends the file, since the lines
    /// that follow would be fragments.
    pub fn end_line(&mut self, line: u64) -> Result<Option<Failure>, Failure> {
        let first_line = self.open.first().map_or(line, |bracket| bracket.line);
        let is_mid_item = self.text.contains(&b',') && !matches!(self.text.trim_ascii_end().last(), Some(b',' | b'\\'));
        if !self.is_open() || !self.is_innermost && !self.text.ends_with(b"\\") {
            self.end_gap();
        } else if self.open.len() == 1 && first_line == line && is_mid_item {
            // No tool breaks a line here, so "(4,2,2" is refused without waiting for the next line.
            self.fault.get_or_insert(Fault::Unclosed);
        } else if self.text.pop_if(|&mut last| last == b'\\').is_none() {
            // Only Mathematica's backslash joins two lines without a space.
            self.text.push(b' ');
        }
        let Some(fault) = self.fault.take() else { return Ok(None) };
        self.items.clear();
        let (problem, ends_file) = match fault {
            Fault::Stray(text) => {
                let problem = format!("{text:?} is not a position in brackets; write a list such as [[2,1],[3,2]]");
                return Ok(Some(Failure::BadLine(problem)));
            }
            Fault::JsonKey(filter) => {
                (format!("JSON must have one object on each line; pipe it through `jq -c {filter}`"), self.is_open())
            }
            Fault::Unclosed => ("a bracket is never closed; close it".to_owned(), false),
            Fault::TooLong => {
                let remedy = "close its bracket, or write repeated lengths as in 1^1000";
                (format!("a position is longer than {MAX_LINE} bytes; {remedy}"), first_line < line)
            }
        };
        *self = Self::default();
        match ends_file {
            true => Err(Failure::BadLine(format!("line {first_line}: {problem}"))),
            false => Ok(Some(Failure::BadLine(problem))),
        }
    }

    /// The items that have ended since the last call. A line with a fault has none.
    pub fn take_items(&mut self) -> Vec<Item> {
        let items = std::mem::take(&mut self.items);
        if self.fault.is_none() { items } else { Vec::new() }
    }

    /// Fails if the file ends inside a list.
    pub fn finish(&self) -> Result<(), Failure> {
        match self.open.first() {
            Some(Bracket { line, .. }) => {
                Err(Failure::BadLine(format!("line {line}: a bracket is never closed; is the file cut short?")))
            }
            None => Ok(()),
        }
    }
}
