//! The header of a CSV file of positions, and which of its columns are the position.

use crate::cli::exit::Failure;
use crate::game::excerpt;

/// What a column that holds a whole position may be called.
const WHOLE: [&str; 4] = ["position", "positions", "shape", "partition"];

/// What columns with one length each may be called, before their numbers.
const STEMS: [&str; 7] = ["row", "r", "col", "column", "c", "length", "height"];

/// A header of several columns.
pub struct Header {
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

fn plain(name: &str) -> String {
    name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether the line is only the name of a file's one column, or a spreadsheet's note of the separator.
pub fn is_routine(line: &str) -> bool {
    WHOLE.contains(&plain(line).as_str()) || line.starts_with("sep=")
}

fn columns_of(names: &[String]) -> Vec<usize> {
    if let Some(whole) = names.iter().position(|name| WHOLE.contains(&name.as_str())) {
        return vec![whole];
    }
    let number = |name: &str| STEMS.iter().find_map(|stem| name.strip_prefix(stem)?.parse::<u32>().ok());
    let mut numbered: Vec<(u32, usize)> =
        (0..).zip(names).filter_map(|(column, name)| Some((number(name)?, column))).collect();
    numbered.sort_unstable();
    // Such as "a,b,c" or "top row,bottom row".
    let named = || (0..names.len()).filter(|&column| !names[column].is_empty());
    match named().all(|column| names[column].len() == 1) || named().all(|column| names[column].ends_with("row")) {
        true => named().collect(),
        false => numbered.into_iter().map(|(_, column)| column).collect(),
    }
}

impl Header {
    pub fn new(text: &str) -> Option<Self> {
        let separator = ['\t', ';', ',', '|'].into_iter().find(|&separator| text.contains(separator))?;
        let names: Vec<String> = fields(text, separator).iter().map(|name| plain(name)).collect();
        // A spreadsheet pads a title with empty cells.
        let has_several = names.iter().skip(1).any(|name| !name.is_empty());
        has_several.then(|| Self { text: text.to_owned(), separator, width: names.len(), columns: columns_of(&names) })
    }

    pub fn names_the_position(&self) -> bool {
        !self.columns.is_empty()
    }

    /// The part of a line that is the position.
    pub fn pick(&self, text: &str) -> Result<String, Failure> {
        let fields = fields(text, self.separator);
        let problem = match self.names_the_position() {
            false if fields.len() != self.width => return Ok(text.to_owned()),
            false => "does not say which columns are the position; name them row_0, row_1, ... or position",
            true if fields.len() > self.width => "has fewer fields than this line; quote a position with commas",
            true => {
                let picked = self.columns.iter().map(|&column| fields.get(column).map_or("", String::as_str));
                return Ok(picked.collect::<Vec<_>>().join(","));
            }
        };
        Err(Failure::BadLine(format!("{:?} {problem}", excerpt(&self.text))))
    }
}
