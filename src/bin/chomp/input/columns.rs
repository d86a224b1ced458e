//! The header of a CSV file: how its fields are separated, what its columns are called, and which of them hold the
//! position. `docs/positions.md` states the rule.

use std::collections::BTreeMap;

use chompbase::text::excerpt;
use chompbase::{Notation, ParseError, Position};

use crate::exit::{Failure, say};

/// As a delimiter, this stands for any run of spaces.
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
fn normalised(name: &str) -> String {
    let bare: String = name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    // pandas calls an unnamed column "Unnamed: 0" when it reads one.
    if name.starts_with("Unnamed: ") { String::new() } else { bare }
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
    /// One field too many is not proof, since it may be a typo. The row name must also be quoted like the header,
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

/// What a column that holds a whole position may be called, in order of preference.
const POSITION_NAMES: [&str; 4] = ["position", "positions", "partition", "shape"];

/// Letters that commonly stand for a bar's side or a cell's coordinate, as in `m,n`, `i,j` and `x,y,z`.
const SIZE_LETTERS: &[u8] = b"hijklmnwxyz";

/// Words that stand for a bar's side, alone or with a number after them.
const SIZE_WORDS: [&str; 9] = ["rows", "cols", "columns", "width", "height", "side", "size", "dim", "dimension"];

/// The indexes of the columns that hold a position: one with all of it, or one for each row.
pub type Columns = Vec<usize>;

/// What the names in a sequence of columns, such as `r1,r2,r3` or `a,b,c`, have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stem {
    /// The text before the number, as in `row_0` or `V1`. It is empty for plain numbers.
    Numbered(String),
    Letter,
}

/// Columns with one stem, each as its number or letter and its index, in order.
struct Sequence {
    stem: Stem,
    members: Vec<(u32, usize)>,
}

impl Sequence {
    fn all_in(names: &[String]) -> Vec<Self> {
        let mut by_stem = BTreeMap::<Stem, Vec<(u32, usize)>>::new();
        for (index, name) in names.iter().enumerate() {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            match (name[stem.len()..].parse(), name.as_bytes()) {
                (Ok(number), _) => by_stem.entry(Stem::Numbered(stem.to_owned())).or_default().push((number, index)),
                (_, &[letter]) => by_stem.entry(Stem::Letter).or_default().push((letter.into(), index)),
                _ => {}
            }
        }
        by_stem.values_mut().for_each(|members| members.sort_unstable());
        by_stem.into_iter().map(|(stem, members)| Self { stem, members }).collect()
    }

    /// The longest stretch with no gap and no repeat.
    fn longest_run(&self) -> Columns {
        let runs = self.members.chunk_by(|a, b| b.0 - a.0 == 1);
        runs.rev().max_by_key(|run| run.len()).into_iter().flatten().map(|&(_, index)| index).collect()
    }

    /// The columns, if none is missing or repeated. Numbers must start from 0 or 1.
    fn complete(&self) -> Option<Columns> {
        let starts_well = self.stem == Stem::Letter || self.members[0].0 <= 1;
        Some(self.longest_run()).filter(|run| starts_well && run.len() == self.members.len())
    }

    /// Whether the names are as likely to be a bar's sides or a cell's coordinates as row lengths.
    fn may_be_sizes(&self) -> bool {
        self.members.len() <= 3
            && match &self.stem {
                Stem::Letter => self.members.iter().any(|&(letter, _)| SIZE_LETTERS.contains(&(letter as u8))),
                Stem::Numbered(stem) => SIZE_WORDS.contains(&stem.as_str()),
            }
    }

    fn is_plain_from_1(&self) -> bool {
        self.stem == Stem::Numbered(String::new()) && self.members[0].0 == 1
    }

    fn is_of_rows(&self) -> bool {
        matches!(&self.stem, Stem::Numbered(stem) if stem == "row" || stem == "r")
    }
}

pub fn is_position_name(name: &str) -> bool {
    POSITION_NAMES.contains(&normalised(name).as_str())
}

/// Each set of columns whose names say that it holds the position. If there are several, they must agree.
pub fn candidates(header: &Header) -> Vec<Columns> {
    let names: Vec<String> = header.names.iter().map(|name| normalised(name)).collect();
    let named: Columns = (0..names.len()).filter(|&index| !names[index].is_empty()).collect();
    let (of_rows, others): (Vec<_>, Vec<_>) = Sequence::all_in(&names).into_iter().partition(Sequence::is_of_rows);

    // In the title "Chomp positions", the second word is not the name of a column.
    let whole = POSITION_NAMES.iter().find(|&whole| names.contains(&whole.to_string()) && !header.is_like_a_sentence());
    let whole = named.iter().filter(|&&index| whole == Some(&names[index].as_str())).map(|&index| vec![index]);
    let mut candidates: Vec<Columns> = whole.chain(of_rows.iter().filter_map(Sequence::complete)).collect();
    if candidates.is_empty() && of_rows.is_empty() {
        let sequences = others
            .iter()
            .filter(|sequence| !sequence.may_be_sizes())
            .filter_map(|sequence| Some((sequence, sequence.complete()?)));
        // Beside other named columns, one column is no sequence, and "x,1,2" may be "0,1,2" with a typo in it.
        let is_clear = |(sequence, columns): &(&Sequence, Columns)| {
            columns.len() == named.len() || columns.len() > 1 && !sequence.is_plain_from_1()
        };
        candidates.extend(sequences.filter(is_clear).map(|(_, columns)| columns));
    }
    if candidates.is_empty() && named.len() > 1 && named.iter().all(|&index| names[index].ends_with("row")) {
        candidates.push(named);
    }
    candidates
}

/// The columns whose names suggest a bar's sides or a cell's coordinates, if there are any.
pub fn like_sizes(header: &Header) -> Option<Columns> {
    let names: Vec<String> = header.names.iter().map(|name| normalised(name)).collect();
    let is_like_sizes =
        |sequence: &Sequence| sequence.may_be_sizes() && (sequence.members.len() <= 2 || sequence.complete().is_some());
    let mut columns: Columns = match Sequence::all_in(&names).into_iter().find(is_like_sizes) {
        Some(sequence) => sequence.members.iter().map(|&(_, index)| index).collect(),
        None => (0..names.len()).filter(|&index| SIZE_WORDS.contains(&names[index].as_str())).collect(),
    };
    columns.sort_unstable();
    (columns.len() > 1).then_some(columns)
}

/// The columns that `--columns` names, or the first name that the header lacks.
///
/// A name that is given twice means two columns of that name.
pub fn find<'a>(header: &Header, wanted: &'a [String]) -> Result<Columns, &'a str> {
    let normalised_names: Vec<String> = header.names.iter().map(|name| normalised(name)).collect();
    let (mut columns, mut is_taken) = (Columns::new(), vec![false; normalised_names.len()]);
    for name in wanted {
        let among = |names: &[String], name: &str| {
            (0..names.len()).find(|&index| !is_taken[index] && !name.is_empty() && names[index] == name)
        };
        let index =
            among(&header.names, name).or_else(|| among(&normalised_names, &normalised(name))).ok_or(name.as_str())?;
        is_taken[index] = true;
        columns.push(index);
    }
    Ok(columns)
}

/// The position in these columns of a record.
pub fn read(columns: &[usize], fields: &[impl AsRef<str>], notation: Notation) -> Result<Position, ParseError> {
    if let &[whole] = columns {
        return notation.read(fields[whole].as_ref());
    }
    let mut lengths = String::with_capacity(4 * columns.len());
    for &index in columns {
        let cell = fields[index].as_ref();
        // A comma may be a decimal comma, as in "4,0".
        let length = cell.strip_suffix(",0").or(cell.strip_suffix(",00")).unwrap_or(cell);
        // Nothing else in one cell may start another row.
        if length.contains(|c: char| c == ',' || c.is_whitespace()) {
            return Err(ParseError::new("row length", cell, "write one whole number, with no comma or space in it"));
        }
        lengths.push_str(length);
        lengths.push(',');
    }
    notation.read(lengths.trim_end_matches(','))
}

/// The likeliest columns that give a position in this record.
fn suggestion(header: &Header, fields: &[impl AsRef<str>], notation: Notation) -> Option<Columns> {
    let names: Vec<String> = header.names.iter().map(|name| normalised(name)).collect();
    let named = || (0..names.len()).filter(|&index| !names[index].is_empty());
    let number = |index: usize| fields[index].as_ref().parse::<f64>().ok();
    let numeric: Columns = named().filter(|&index| number(index).is_some()).collect();

    let mut runs: Vec<Columns> = Sequence::all_in(&names).iter().map(Sequence::longest_run).collect();
    runs.retain(|run| run.len() > 1);
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let texts = named().filter(|&index| number(index).is_none()).map(|index| vec![index]);
    let descending = numeric.chunk_by(|&a, &b| number(a) >= number(b)).max_by_key(|run| run.len()).map(Vec::from);
    let mut guesses = candidates(header).into_iter().chain(runs).chain(texts).chain([numeric]).chain(descending);
    guesses.find(|columns| !columns.is_empty() && read(columns, fields, notation).is_ok())
}

/// The columns as `--columns` would name them.
fn as_argument(header: &Header, columns: &[usize]) -> String {
    // A normalised name needs no quotes in any shell, and `find` accepts it.
    let typed = |&index: &usize| match &header.names[index] {
        name if name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)) => name.clone(),
        name => normalised(name),
    };
    columns.iter().map(typed).collect::<Vec<_>>().join(",")
}

/// Tells the user which columns were chosen for them.
pub fn announce(header: &Header, columns: &[usize]) {
    let names = match *columns {
        [_] => format!("column {}", as_argument(header, columns)),
        [first, _, _, _, _, _, _, _, .., last] => {
            format!("{} columns {} to {}", columns.len(), as_argument(header, &[first]), as_argument(header, &[last]))
        }
        _ => format!("columns {}", as_argument(header, columns)),
    };
    say(format_args!("chomp: line {}: reading positions from the {names}; --columns chooses others", header.line));
}

/// The refusal of a header that does not settle which columns to read. `fields` are those of a record under it.
pub fn ambiguous(header: &Header, fields: &[impl AsRef<str>], notation: Notation) -> Failure {
    let suggested = header.fits(fields.len()).then(|| suggestion(header, fields, notation)).flatten();
    // A column of whole positions is a likelier source than the sizes beside it.
    let has_whole = suggested.as_ref().is_some_and(|columns| match columns[..] {
        [only] => fields[only].as_ref().parse::<f64>().is_err(),
        _ => false,
    });
    let remedy = match (like_sizes(header).filter(|_| !has_whole), suggested) {
        (Some(columns), _) => format!(
            "The columns {0} may be the sides of bars, or cells. For bars, write one such as 3x2 on each line, with no header. \
             If they are row lengths, add --columns {0}",
            as_argument(header, &columns)
        ),
        (None, suggested) => format!(
            "If it is only a title, start it with \"# \". Otherwise name the columns{}",
            match suggested {
                Some(columns) => format!(", as in --columns {}", as_argument(header, &columns)),
                None => " with --columns, and give each record one field for each column".to_owned(),
            }
        ),
    };
    let (line, header) = (header.line, header.quoted());
    Failure::BadLine(format!("line {line}: the header {header} does not say which columns hold the position. {remedy}"))
}
