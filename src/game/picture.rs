//! Positions drawn as text: a mark for each cell, with the poison in a left corner.

/// The marks for an ordinary cell.
const CELLS: &str = "#*oO0@█■□▓▒🍫🍪";
/// The marks for the poison.
const POISON: &str = "XxPp!☠💀";
/// The marks for a cell that has been eaten.
const GONE: &str = ".-_·";

/// Which row of a picture the poison is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poison {
    FirstRow,
    LastRow,
}

/// Whether the line is only the column numbers above a drawing.
fn is_ruler(line: &str) -> bool {
    let mut numbers = line.split_whitespace().map(str::parse::<u32>);
    let first = numbers.next().and_then(Result::ok).filter(|&first| first <= 1);
    first.is_some_and(|first| (first + 1..).zip(numbers).all(|(next, number)| number == Ok(next)))
}

/// The marks of one row, without blanks or a row's number before them.
fn marks(line: &str) -> impl Iterator<Item = char> {
    let line = line.trim();
    let is_numbered =
        |(number, rest): &(&str, &str)| number.parse::<u32>().is_ok() && !rest.trim_start().starts_with('0');
    let row = line.split_once(char::is_whitespace).filter(is_numbered).map_or(line, |(_, rest)| rest);
    row.chars().filter(|&c| !c.is_whitespace() && c != '\u{fe0f}')
}

/// Whether the line could be part of a picture of a position. A `#` before other text starts a comment.
pub fn is_drawn(line: &str) -> bool {
    is_ruler(line) || marks(line).all(|mark| [CELLS, POISON, GONE].iter().any(|known| known.contains(mark)))
}

/// The row lengths from the poison's row on. Rows end at line ends or at `/`.
///
/// If the poison has no mark of its own, it is taken to be where `unmarked` says.
pub fn lengths(text: &str, unmarked: Poison) -> Result<Vec<u32>, String> {
    let lines = text.split(['\n', '\r', '/']).filter(|line| !line.trim().is_empty() && !is_ruler(line));
    let mut rows: Vec<Vec<char>> = lines.map(|line| marks(line).collect()).collect();
    for row in &mut rows {
        while row.pop_if(|mark| GONE.contains(*mark)).is_some() {}
        match row.iter().find(|&&mark| !CELLS.contains(mark) && !POISON.contains(mark)) {
            Some(&mark) if GONE.contains(mark) => {
                return Err("a row has a gap; the poison's column is on the left".into());
            }
            Some(mark) => return Err(format!("{mark:?} is not a cell; draw X for the poison and # for the others")),
            None => {}
        }
    }
    let poisons = rows.iter().flatten().filter(|&&mark| POISON.contains(mark)).count();
    let has_poison =
        |row: Option<&Vec<char>>| row.and_then(|row| row.first()).is_some_and(|&mark| POISON.contains(mark));
    let poison = match poisons {
        _ if rows.is_empty() => return Err("it is empty; draw rows such as X###/##/##".into()),
        1 if has_poison(rows.first()) => Poison::FirstRow,
        1 if has_poison(rows.last()) => Poison::LastRow,
        _ if poisons == 0 || poisons == rows.iter().map(Vec::len).sum::<usize>() => unmarked,
        _ => return Err("it needs one poison, in a left corner; leave a blank line between pictures".into()),
    };
    if poison == Poison::LastRow {
        rows.reverse();
    }
    if !rows.is_sorted_by(|a, b| a.len() >= b.len()) {
        let is_upside_down = poisons != 1 && rows.is_sorted_by_key(Vec::len);
        let remedy = if is_upside_down { "mark the poison with X" } else { "no bite leaves such a shape" };
        return Err(format!("a row is longer than the one nearer the poison; {remedy}"));
    }
    Ok(rows.iter().map(|row| row.len() as u32).collect())
}
