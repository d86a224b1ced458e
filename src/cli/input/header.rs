//! The header of a CSV file: how its fields are separated, and what its columns are called.

use crate::game::excerpt;

/// Stands for any run of spaces.
const SPACES: u8 = b' ';

/// A line that is, or may be, the header of a CSV file.
#[derive(Clone)]
pub struct Header {
    /// Counted from 1.
    pub line: u64,
    pub text: String,
    pub names: Vec<String>,
    delimiter: u8,
}

fn csv_builder(delimiter: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    // R's `write.table` separates with spaces, and writes a quote inside a field as `\"`.
    builder.delimiter(delimiter).escape((delimiter == SPACES).then_some(b'\\'));
    // Fields are counted by the caller, which knows of row names and can name the line.
    builder.has_headers(false).flexible(true);
    builder
}

fn fields(record: &csv::StringRecord, delimiter: u8) -> Vec<&str> {
    record.iter().filter(|field| delimiter != SPACES || !field.is_empty()).map(str::trim).collect()
}

fn split(text: &str, delimiter: u8) -> Vec<String> {
    let record = csv_builder(delimiter).from_reader(text.as_bytes()).into_records().flatten().next();
    fields(&record.unwrap_or_default(), delimiter).into_iter().map(str::to_owned).collect()
}

/// A name without its case, spaces and punctuation. It is empty for a column that has no name.
pub fn plain(name: &str) -> String {
    let plain: String = name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    // pandas calls an unnamed column "Unnamed: 0" when it reads one.
    if name.starts_with("Unnamed: ") { String::new() } else { plain }
}

impl Header {
    /// Splits the line at the delimiter that gives the most fields, or at spaces if it has none.
    pub fn new(line: u64, text: &str) -> Self {
        let delimiters = [b'|', b',', b';', b'\t'].into_iter().filter(|delimiter| text.as_bytes().contains(delimiter));
        let splits =
            delimiters.map(|delimiter| (delimiter, split(text, delimiter))).filter(|(_, names)| names.len() > 1);
        let (delimiter, names) =
            splits.max_by_key(|(_, names)| names.len()).unwrap_or_else(|| (SPACES, split(text, SPACES)));
        Self { line, text: text.to_owned(), names, delimiter }
    }

    pub fn csv_reader<R: std::io::Read>(&self, input: R) -> csv::Reader<R> {
        csv_builder(self.delimiter).from_reader(input)
    }

    /// The fields of a record that [`csv_reader`](Self::csv_reader) has read.
    pub fn fields<'a>(&self, record: &'a csv::StringRecord) -> Vec<&'a str> {
        fields(record, self.delimiter)
    }

    /// The fields of one line under this header.
    pub fn split(&self, text: &str) -> Vec<String> {
        split(text, self.delimiter)
    }

    /// Whether the fields are unquoted words with spaces between them, as in any sentence.
    pub fn is_like_a_sentence(&self) -> bool {
        self.delimiter == SPACES && !self.text.starts_with('"')
    }

    /// The number of columns, without the empty ones that a spreadsheet adds on the right.
    pub fn unpadded_len(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether a record may have this many fields.
    pub fn fits(&self, fields: usize) -> bool {
        (self.unpadded_len()..=self.names.len()).contains(&fields)
    }

    /// Whether the first record starts with a row name, for which R and pandas leave no field in the header.
    ///
    /// One field too many is not proof, since it may be a slip. The row name must also be quoted like the header,
    /// or, in text that is aligned with spaces or tabs, start a count or stand under the header's indent.
    pub fn has_row_names(&self, text: &str, fields: &[impl AsRef<str>]) -> bool {
        let is_quoted = self.text.starts_with('"') && text.starts_with('"');
        let is_aligned = [SPACES, b'\t'].contains(&self.delimiter) && self.names.len() > 1;
        fields.len() == self.names.len() + 1
            && (is_quoted || is_aligned && (["0", "1"].contains(&fields[0].as_ref()) || self.text.starts_with(' ')))
    }

    /// The header as a message shows it.
    pub fn quoted(&self) -> String {
        format!("{:?}", excerpt(self.text.trim()))
    }
}
