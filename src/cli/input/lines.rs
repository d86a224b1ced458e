//! Lines of text as people's tools save them: with a byte order mark, in UTF-16, with any line ending.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

/// The longest line. The longest position that any table can cover takes a sixteenth of this, and exponents
/// shorten those that rules cover.
pub const MAX_LINE: usize = 1 << 16;

pub struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    /// The line before ended with a carriage return, so a line feed now belongs to it.
    after_return: bool,
    /// The rest of a line that was too long is still to be skipped.
    skipping: bool,
    number: u64,
}

pub struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// Without its ending. If it is longer than [`MAX_LINE`], this is only its start.
    pub bytes: &'a [u8],
}

impl<'a> Line<'a> {
    /// Its text, or why it has none.
    pub fn text(&self) -> Result<&'a str, String> {
        if self.bytes.len() > MAX_LINE {
            return Err(format!("the line is longer than {MAX_LINE} bytes; write one position a line"));
        }
        let text = std::str::from_utf8(self.bytes).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| "the line is not text; save the file as UTF-8".to_owned())
    }
}

impl<'a> Lines<'a> {
    pub fn new(mut input: impl BufRead + 'a) -> io::Result<Self> {
        // Only then is the decoder used, since it waits for three bytes, and "1\n" from a terminal has two.
        let has_mark = matches!(input.fill_buf()?, [0xef | 0xfe | 0xff, ..]);
        let input: Box<dyn Read> = if has_mark { Box::new(DecodeReaderBytes::new(input)) } else { Box::new(input) };
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, input),
            line: Vec::new(),
            after_return: false,
            skipping: false,
            number: 0,
        })
    }

    /// The next line. `before_waiting` is called first if it has not arrived yet.
    pub fn next(&mut self, mut before_waiting: impl FnMut()) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        loop {
            if self.reader.buffer().is_empty() {
                before_waiting();
            }
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() && self.line.is_empty() {
                return Ok(None);
            } else if std::mem::take(&mut self.after_return) && buffer.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let (ended, skipped) = (end.is_some() || buffer.is_empty(), self.skipping);
            if !skipped {
                self.line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            }
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.skipping = !ended && (skipped || self.line.len() > MAX_LINE);
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.reader.consume(used);
            if !skipped && (ended || self.skipping) {
                self.number += 1;
                // Files that were joined have a mark at the start of each.
                let bytes = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
                return Ok(Some(Line { number: self.number, bytes }));
            }
        }
    }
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
