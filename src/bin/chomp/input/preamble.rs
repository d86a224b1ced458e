//! The parts of a file that hold no position: comments, and the titles and CSV header before the first position.

use chompbase::Notation;
use chompbase::text::is_drawn;

use super::columns::{Columns, Header};
use super::lines::Lines;
use super::{columns, lists};
use crate::exit::{Failure, say};

const MAX_TITLES: usize = 20;

pub struct Preamble {
    /// The lines that were skipped. Files that were joined have them again further down.
    pub titles: Vec<String>,
    pub layout: Layout,
}

/// How the rest of a file is written.
pub enum Layout {
    Lines,
    /// Records under a header, with each set of columns that holds the position.
    Csv(Header, Vec<Columns>),
}

/// Reads up to the first line that holds a position, and leaves that line unread.
///
/// `wanted` are the names from `--columns`, if it was given.
pub fn read(
    lines: &mut Lines,
    notation: Notation,
    wanted: &[String],
    mut before_waiting: impl FnMut(),
) -> Result<Preamble, Failure> {
    let (mut titles, mut first) = (Vec::<Header>::new(), None);
    while let Some(line) = lines.next(&mut before_waiting).map_err(Failure::Input)? {
        let whole = line.lossy();
        let text = content(&whole, notation);
        if !line.is_too_long()
            && let Some(layout) = as_header(line.number, &whole, notation, wanted)
        {
            return Ok(Preamble { titles: skip(titles), layout });
        } else if text.is_empty() && !line.is_too_long() {
            continue;
        }
        let is_data = notation.read(text).is_ok() || lists::starts(text) || text.contains(['{', '#']);
        let title = Header::new(line.number, text);
        let has_unnamed_index = title.names.len() > 2 && title.names[0].is_empty();
        if is_data || !(is_words(text) || has_unnamed_index) || line.is_too_long() || titles.len() == MAX_TITLES {
            first = Some(text.to_owned());
            lines.unread();
            break;
        }
        titles.push(title);
    }
    if !wanted.is_empty() && (first.is_some() || !titles.is_empty()) {
        return Err(no_such_columns(&titles, wanted));
    }
    if let Some(header) = titles.pop_if(|last| first.as_ref().is_some_and(|first| is_one_column_from_r(last, first))) {
        return Ok(Preamble { titles: skip(titles), layout: Layout::Csv(header, vec![vec![0]]) });
    }
    refuse_unclear_header(&titles, first.as_deref(), notation)?;
    match (titles.first(), first) {
        (Some(title), None) => Err(notation.read(&title.text).expect_err("a title is not a position").into()),
        _ => Ok(Preamble { titles: skip(titles), layout: Layout::Lines }),
    }
}

/// The layout under this line, if it is a header that says where the position is.
fn as_header(number: u64, line: &str, notation: Notation, wanted: &[String]) -> Option<Layout> {
    // A column of line numbers may be called "#".
    let is_numbered = ["#,", "#;", "#\t"].iter().any(|start| line.starts_with(start));
    let text = if is_numbered { line } else { content(line, notation) };
    if !wanted.is_empty() {
        // NumPy writes its header as a comment.
        let header = Header::new(number, if text.is_empty() { line.strip_prefix("# ")? } else { text });
        let columns = columns::find(&header, wanted).ok()?;
        let is_one_column = header.unpadded_len() == 1 && !text.starts_with('"');
        return Some(if is_one_column { Layout::Lines } else { Layout::Csv(header, vec![columns]) });
    }
    if text.is_empty() || notation.read(text).is_ok() || lists::starts(text) || text.trim_start().starts_with('{') {
        return None;
    }
    // The whole line is split, since `content` trims the tabs before empty names.
    let header = Header::new(number, if line.contains('#') { text } else { line });
    // "1,2,3" is likelier to be a position written backwards than a header.
    let is_backwards =
        text.trim_start().starts_with(|c| ('1'..='9').contains(&c)) && !text.contains(char::is_alphabetic);
    let candidates = columns::candidates(&header);
    (header.unpadded_len() > 1 && !candidates.is_empty() && !is_backwards).then_some(Layout::Csv(header, candidates))
}

/// Whether a supposed title is the name of a file's only column, which R has written with row names.
fn is_one_column_from_r(title: &Header, first: &str) -> bool {
    title.names.len() == 1 && title.has_row_names(first, &title.split(first))
}

fn has_open_quote(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

/// Whether `text` would be a record if `header` were its header.
fn is_record(header: &Header, text: &str, notation: Notation) -> bool {
    let fields = header.split(text);
    // The position "4, 2, 2" has three words, but they are not the fields of a three-word title.
    let is_one_position = header.is_like_a_sentence()
        && (lists::starts(text) || text.trim_start().starts_with('{') || notation.read(text).is_ok())
        && fields.iter().any(|field| field.parse::<f64>().is_err());
    let has_its_fields = header.fits(fields.len()) || header.has_row_names(text, &fields) || has_open_quote(text);
    header.unpadded_len() > 1 && !is_one_position && (has_its_fields || !header.text.contains(' '))
}

/// Fails if the lines that were taken for titles end with a header, and perhaps records that start with words.
fn refuse_unclear_header(titles: &[Header], first: Option<&str>, notation: Notation) -> Result<(), Failure> {
    let texts: Vec<&str> = titles.iter().map(|title| title.text.as_str()).chain(first).collect();
    let pairs = titles.iter().zip(texts.iter().skip(1));
    let Some((header, text)) = pairs.rev().take_while(|(header, text)| is_record(header, text, notation)).last() else {
        return Ok(());
    };
    let mut fields = header.split(text);
    if has_open_quote(text) {
        // The record goes on in the next line.
        fields.resize(header.names.len(), String::new());
    }
    Err(columns::ambiguous(header, &fields[usize::from(header.has_row_names(text, &fields))..], notation))
}

fn no_such_columns(titles: &[Header], wanted: &[String]) -> Failure {
    let widest = titles.iter().rev().max_by_key(|title| title.unpadded_len());
    Failure::Usage(match widest.and_then(|header| Some((header, columns::find(header, wanted).err()?))) {
        Some((header, name)) => format!(
            "line {}: the header {} has no column {name:?}; give --columns names from the header",
            header.line,
            header.quoted()
        ),
        None => {
            "the file has no header with the names that --columns gives; add one, or leave --columns out".to_owned()
        }
    })
}

/// Tells the user of each title, in case it was meant as something else. Returns their texts.
fn skip(titles: Vec<Header>) -> Vec<String> {
    // Excel reads its delimiter from a first line such as "sep=;".
    for title in
        titles.iter().filter(|title| !columns::is_position_name(&title.text) && !title.text.starts_with("sep="))
    {
        say(format_args!("chomp: line {}: skipped {} as a title", title.line, title.quoted()));
    }
    titles.into_iter().map(|title| title.text).collect()
}

/// What a spreadsheet shows in a cell that it could not compute. These do not start a comment.
const FAILED_CELLS: [&str; 6] = ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?"];

/// The line up to its comment. In a picture, `#` is a cell and starts no comment.
pub fn without_comment(line: &str, notation: Notation) -> &str {
    let Some((before, comment)) = line.split_once('#') else { return line };
    let starts_line = before.trim_start().trim_start_matches('"').is_empty();
    let is_drawn = match notation {
        Notation::Picture | Notation::FlippedPicture => !starts_line || is_drawn(line),
        _ => !starts_line && Notation::Picture.read(line).is_ok(),
    };
    let is_failed_cell = FAILED_CELLS.iter().any(|failed| line[before.len()..].starts_with(failed));
    let ends_line = before.ends_with(|c: char| c.is_whitespace() || c.is_ascii_digit()) && !comment.contains('"');
    if !is_drawn && !is_failed_cell && (starts_line || ends_line) { before } else { line }
}

/// The line without its comment. A row of empty cells has no content, and nor has a Markdown fence.
pub fn content(line: &str, notation: Notation) -> &str {
    let text = without_comment(line, notation).trim_end();
    if text.starts_with("```") || text.chars().all(|c| c.is_whitespace() || ",;\"".contains(c)) { "" } else { text }
}

/// Whether a line is words, as opposed to a position that is mistyped or in another notation.
pub fn is_words(text: &str) -> bool {
    let tokens: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty()).collect();
    let is_word = |token: &str| token.starts_with(char::is_alphabetic);
    let long_words = tokens.iter().filter(|token| is_word(token) && token.len() > 2).count();
    let is_mostly_words = 2 * long_words >= tokens.len() && !text.contains(',');
    (tokens.first().is_some_and(|first| is_word(first)) || is_mostly_words)
        && Notation::Chocoholic.read(text).is_err()
        && Notation::Picture.read(text).is_err()
}
