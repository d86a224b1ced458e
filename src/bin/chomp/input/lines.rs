//! Lines of text as people's tools save them: with a byte order mark, in UTF-16, with any line ending.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

/// The most bytes in a line. The longest position that a table can cover takes a sixteenth of this, and
/// exponents shorten the longer ones that rules cover.
pub const MAX_LINE: usize = 1 << 16;

/// The first bytes of every table.
pub const TABLE_MAGIC: &[u8; 8] = b"CHOMPTBL";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The error inside an [`io::Error`] for input that is not text. It says what the input is, and how to get text from it.
#[derive(Debug, thiserror::Error)]
#[error("it is not text{0}")]
pub struct NotText(&'static str);

impl NotText {
    /// The error for input that starts with these bytes.
    fn starting_with(start: &[u8]) -> Self {
        Self(match start {
            [0x1f, 0x8b, ..] => " but a gzip file; unpack it with `gzip -dc FILE`, and pipe that in",
            [0x28, 0xb5, 0x2f, 0xfd, ..] => " but a zstd file; unpack it with `zstd -dc FILE`, and pipe that in",
            [0xfd, b'7', b'z', b'X', ..] => " but an xz file; unpack it with `xz -dc FILE`, and pipe that in",
            [b'B', b'Z', b'h', ..] => " but a bzip2 file; unpack it with `bzip2 -dc FILE`, and pipe that in",
            [b'P', b'K', 3, 4, ..] => {
                " but a spreadsheet or a zip archive; save the sheet as CSV, or pipe in `unzip -p FILE`"
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => " but a spreadsheet or a document; save it as CSV or plain text",
            [b'P', b'A', b'R', b'1', ..] => {
                " but a Parquet file; convert it to CSV, as pandas does with `read_parquet(FILE).to_csv(NAME)`"
            }
            [0x93, b'N', b'U', b'M', ..] => {
                " but a NumPy array; convert it with `numpy.savetxt(NAME, numpy.load(FILE))`"
            }
            _ if start.starts_with(TABLE_MAGIC) => {
                " but a table; name a table with -t, or list its positions with `chomp export`"
            }
            _ => "; unpack it, or save it as text in UTF-8",
        })
    }

    pub fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Self>())
    }
}

/// Passes text on, and fails at the first read that brings a control character which no text has.
struct TextOnly<R> {
    input: R,
    /// The input's first bytes, which tell its format.
    start: Vec<u8>,
}

impl<R: Read> Read for TextOnly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const MAGIC_LEN: usize = 8;
        let len = self.input.read(buffer)?;
        self.start.extend(buffer[..len].iter().take(MAGIC_LEN - self.start.len()));
        // Text can have tabs, line and page breaks, DOS's end of file (26) and a terminal's escapes (27).
        let is_control = |byte: u8| matches!(byte, 0..=8 | 14..=25 | 28..=31);
        // Unlike `any`, a fold is vectorised.
        match buffer[..len].iter().fold(false, |found, &byte| found | is_control(byte)) {
            true => Err(io::Error::new(io::ErrorKind::InvalidData, NotText::starting_with(&self.start))),
            false => Ok(len),
        }
    }
}

/// Reads lines of any length in bounded memory. A call fails with [`NotText`] if the input is not text.
pub struct Lines<'a> {
    reader: BufReader<TextOnly<Box<dyn Read + 'a>>>,
    line: Vec<u8>,
    number: u64,
    cursor: Cursor,
    /// Whether `line` is to be returned again.
    is_unread: bool,
}

/// Where reading has got to.
#[derive(Clone, Copy, PartialEq)]
enum Cursor {
    LineStart,
    /// After a carriage return. If a line feed follows, it is part of the same line ending.
    AfterReturn,
    InsideLine,
}

pub struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// The line without its ending, or only its start if it is too long.
    pub bytes: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn is_too_long(&self) -> bool {
        self.bytes.len() > MAX_LINE
    }

    /// The line's text, or the reason that it has none.
    pub fn text(&self) -> Result<&'a str, String> {
        if self.is_too_long() {
            return Err(format!("the line is longer than {MAX_LINE} bytes; write repeated lengths as in 1^1000"));
        }
        std::str::from_utf8(self.bytes).map_err(|_| "the line is not UTF-8; save the file in that encoding".to_owned())
    }

    /// The line's text, with what is not UTF-8 replaced. A title or a note in an old encoding does no harm.
    pub fn lossy(&self) -> Cow<'a, str> {
        // `from_utf8` is the quicker of the two on valid text.
        std::str::from_utf8(self.bytes).map_or_else(|_| String::from_utf8_lossy(self.bytes), Cow::Borrowed)
    }
}

impl<'a> Lines<'a> {
    pub fn new(mut input: impl BufRead + 'a) -> io::Result<Self> {
        // The decoder waits for three bytes, and "1\n" from a terminal has two. So only input that starts
        // like a byte order mark goes through it.
        let has_mark = matches!(input.fill_buf()?, [0xef | 0xfe | 0xff, ..]);
        let input: Box<dyn Read> = if has_mark { Box::new(DecodeReaderBytes::new(input)) } else { Box::new(input) };
        let reader = BufReader::with_capacity(1 << 16, TextOnly { input, start: Vec::new() });
        Ok(Self { reader, line: Vec::new(), number: 0, cursor: Cursor::LineStart, is_unread: false })
    }

    /// The next line. If it has not arrived yet, `before_waiting` is called first.
    pub fn next(&mut self, mut before_waiting: impl FnMut()) -> io::Result<Option<Line<'_>>> {
        if !std::mem::take(&mut self.is_unread) {
            while self.rest_of_line(&mut before_waiting)?.is_some() {}
            if self.cursor == Cursor::AfterReturn && fill(&mut self.reader, &mut before_waiting)?.starts_with(b"\n") {
                self.reader.consume(1);
            }
            self.cursor = Cursor::LineStart;
            if fill(&mut self.reader, &mut before_waiting)?.is_empty() {
                return Ok(None);
            }
            self.line.clear();
            self.number += 1;
            self.cursor = Cursor::InsideLine;
            while self.cursor == Cursor::InsideLine && self.line.len() <= MAX_LINE + BYTE_ORDER_MARK.len() {
                self.extend_line(&mut before_waiting)?;
            }
        }
        // Files that were joined have a mark at the start of each.
        let bytes = self.line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.line);
        Ok(Some(Line { number: self.number, bytes }))
    }

    /// Makes [`next`](Self::next) return its last line again.
    pub fn unread(&mut self) {
        self.is_unread = true;
    }

    /// The next piece of a line that was too long to be returned whole, or `None` once it has ended.
    pub fn rest_of_line(&mut self, before_waiting: impl FnMut()) -> io::Result<Option<&[u8]>> {
        if self.cursor != Cursor::InsideLine {
            return Ok(None);
        }
        self.line.clear();
        self.extend_line(before_waiting)?;
        Ok(Some(&self.line))
    }

    /// Adds what has arrived of the current line to `line`.
    fn extend_line(&mut self, before_waiting: impl FnMut()) -> io::Result<()> {
        let buffer = fill(&mut self.reader, before_waiting)?;
        let end = memchr::memchr2(b'\n', b'\r', buffer);
        self.line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
        self.cursor = match end {
            Some(end) if buffer[end] == b'\r' => Cursor::AfterReturn,
            None if !buffer.is_empty() => Cursor::InsideLine,
            _ => Cursor::LineStart,
        };
        let used = end.map_or(buffer.len(), |end| end + 1);
        self.reader.consume(used);
        Ok(())
    }
}

/// The bytes that have arrived. There are none only at the end of the input.
fn fill<R: Read>(reader: &mut BufReader<R>, mut before_waiting: impl FnMut()) -> io::Result<&[u8]> {
    if reader.buffer().is_empty() {
        before_waiting();
    }
    reader.fill_buf()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Vec<(u64, String)> {
        let (mut lines, mut all) = (Lines::new(bytes).unwrap(), Vec::new());
        while let Some(line) = lines.next(|| {}).unwrap() {
            all.push((line.number, String::from_utf8(line.bytes.to_vec()).unwrap()));
        }
        all
    }

    #[test]
    fn encodings_and_line_endings_give_the_same_lines() {
        let expected = [(1, "4,2".to_owned()), (2, String::new()), (3, "2×3".to_owned())];
        for text in ["4,2\n\n2×3\n", "4,2\r\n\r\n2×3", "4,2\r\r2×3\r", "\u{feff}4,2\n\n\u{feff}2×3\r\n"] {
            assert_eq!(read(text.as_bytes()), expected, "{text:?}");
        }
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = "\u{feff}4,2\r\n\r\n2×3\r\n".encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(read(&bytes), expected);
        }
    }

    #[test]
    fn an_endless_line_is_cut_short_and_the_next_is_whole() {
        let lines = read(format!("{}\n2,1\n", "1,".repeat(10 * MAX_LINE)).as_bytes());
        assert!((MAX_LINE + 1..=2 * MAX_LINE).contains(&lines[0].1.len()));
        assert_eq!(lines[1..], [(2, "2,1".to_owned())]);
    }
}
