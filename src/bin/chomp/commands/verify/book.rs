//! `chomp verify --book`: checking each line of a Chocoholic book against a table.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use chompbase::text::excerpt;
use chompbase::{Arena, BookLine, Count, Error, Result, Table};
use rayon::prelude::*;
use serde::Serialize;

use crate::exit::{Context, Failure};
use crate::input::lines::{Lines, NotText};
use crate::input::preamble::is_words;
use crate::words::counted;

/// Lines are checked in parallel, in batches that end at this many lines or this many bytes.
const LINES_PER_BATCH: usize = 1 << 15;
const BYTES_PER_BATCH: usize = 4 << 20;

/// Differences past this many are counted, but not listed.
const MAX_LISTED: usize = 100;

/// The result of checking a book. It serializes as the field `book` of `chomp verify --json`.
#[derive(Default, Serialize)]
pub struct Checked {
    lines: u64,
    differing: u64,
    differences: Vec<Difference>,
    /// With `--arena`, the lines that were passed over because they are outside it. `lines` does not count them.
    #[serde(skip_serializing_if = "Option::is_none")]
    outside: Option<u64>,
    /// The rows of the smallest arena that holds every line that agrees.
    #[serde(skip)]
    rows: u32,
    /// The columns of the smallest arena that holds every line that agrees.
    #[serde(skip)]
    cols: u32,
}

#[derive(Serialize)]
struct Difference {
    line: u64,
    problem: String,
}

/// Counts the bytes that are read, before they are decompressed.
struct Counting<'a, R> {
    input: R,
    bytes: &'a AtomicU64,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&len| _ = self.bytes.fetch_add(len as u64, Relaxed))
    }
}

fn decompressed<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut magic = Vec::new();
    input.by_ref().take(4).read_to_end(&mut magic)?;
    let input = BufReader::new(io::Cursor::new(magic.clone()).chain(input));
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(input))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(BufReader::new(zstd::Decoder::with_buffer(input)?))
        }
        _ => Box::new(input),
    })
}

/// Checks the book, or those of its lines that lie `within` a box.
pub fn check(
    table: &Table,
    within: Option<Arena>,
    path: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Checked, Failure> {
    table.require_plies("checking a book")?;
    let (input, name, len): (Box<dyn Read>, _, _) = match path == Path::new("-") {
        true => (Box::new(io::stdin().lock()), Path::new("standard input"), 0),
        false => {
            (Box::new(File::open(path).trying("open", path)?), path, path.metadata().map_or(0, |found| found.len()))
        }
    };
    // Left to its first use, a pool that the system refuses would be a panic.
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Failure::Threads)?;
    let read = AtomicU64::new(0);
    let unreadable = |source: io::Error| match NotText::is_cause_of(&source) {
        true => Failure::Usage(format!("cannot read the book in {}: {source} (--book - reads a pipe)", name.display())),
        false => Error::io("read", name, source).into(),
    };
    let mut lines = decompressed(Counting { input, bytes: &read }).and_then(Lines::new).map_err(unreadable)?;
    let (mut checked, mut batch, mut bytes) = (Checked::default(), Vec::new(), 0);
    checked.outside = within.map(|_| 0);
    while let Some(line) = lines.next(|| {}).map_err(unreadable)? {
        if matches!(line.bytes.trim_ascii_start(), [] | [b'#', ..]) {
            continue;
        }
        let text = line.text();
        if checked.lines + checked.outside.unwrap_or(0) == 0
            && batch.is_empty()
            && text.as_ref().is_ok_and(|text| is_words(text) && !looks_like_a_line(text))
        {
            continue;
        }
        bytes += line.bytes.len();
        batch.push((line.number, text.map(str::to_owned)));
        if batch.len() == LINES_PER_BATCH || bytes >= BYTES_PER_BATCH {
            pool.install(|| checked.add(table, within, &std::mem::take(&mut batch)))?;
            bytes = 0;
            progress(if len > 0 { read.load(Relaxed) as f64 / len as f64 } else { 0.0 });
        }
    }
    pool.install(|| checked.add(table, within, &batch))?;
    match (checked.lines, within.filter(|_| checked.outside > Some(0))) {
        (0, Some(arena)) => {
            Err(Failure::Usage(format!("{} has no line within {arena}; name a larger --arena", name.display())))
        }
        (0, None) => {
            Err(Failure::Usage(format!("{} has no line of a book, such as \"A88877655542 P27 54 7\"", name.display())))
        }
        _ => Ok(checked),
    }
}

/// Whether the text is like a book's line, so that a first line with a typo in it is not skipped as a title.
fn looks_like_a_line(text: &str) -> bool {
    text.split_whitespace().skip(1).any(|field| field.parse::<i64>().is_ok()) && text.contains(" P")
}

enum Verdict {
    /// The line is right, and its position has this many rows and columns.
    Agrees {
        rows: u32,
        cols: u32,
    },
    Differs(String),
    Outside,
}

fn check_line(table: &Table, within: Option<Arena>, text: &str) -> Result<Verdict> {
    let problem = match BookLine::read(text) {
        Ok(line) if within.is_some_and(|arena| !arena.covers(&line.position)) => return Ok(Verdict::Outside),
        Ok(line) => match line.difference(table)? {
            None => return Ok(Verdict::Agrees { rows: line.position.height(), cols: line.position.width() }),
            Some(problem) => problem,
        },
        Err(problem) => problem,
    };
    Ok(Verdict::Differs(format!("{:?}: {problem}", excerpt(text))))
}

impl Checked {
    /// Checks a batch of numbered lines. Each is its text, or the reason that it has none.
    fn add(&mut self, table: &Table, within: Option<Arena>, batch: &[(u64, Result<String, String>)]) -> Result<()> {
        let verdicts = batch.par_iter().map(|(_, text)| match text {
            Ok(text) => check_line(table, within, text),
            Err(problem) => Ok(Verdict::Differs(problem.clone())),
        });
        for (&(line, _), verdict) in batch.iter().zip(verdicts.collect::<Result<Vec<_>>>()?) {
            self.lines += u64::from(!matches!(verdict, Verdict::Outside));
            match verdict {
                Verdict::Outside => *self.outside.get_or_insert(0) += 1,
                Verdict::Agrees { rows, cols } => (self.rows, self.cols) = (self.rows.max(rows), self.cols.max(cols)),
                Verdict::Differs(problem) => {
                    self.differing += 1;
                    if self.differences.len() < MAX_LISTED {
                        self.differences.push(Difference { line, problem });
                    }
                }
            }
        }
        Ok(())
    }

    pub fn in_words(&self) -> String {
        let lines = counted(Count::from(self.lines), "line");
        if let (0, Ok(arena)) = (self.differing, Arena::new(self.rows, self.cols)) {
            let in_box = self.outside.map(|more| format!(" in the box, and has {} more", Count::from(more)));
            let in_box = in_box.unwrap_or_default();
            return format!(
                "ok: the book agrees in its {lines}{in_box}; a whole book of {arena} has {}",
                arena.positions()
            );
        }
        let listed: String =
            self.differences.iter().map(|Difference { line, problem }| format!("\n  line {line}: {problem}")).collect();
        let more = self.differing - self.differences.len() as u64;
        format!(
            "the book differs:{listed}{}",
            if more > 0 { format!("\n  and {} more", Count::from(more)) } else { String::new() }
        )
    }

    pub fn verdict(&self) -> Result<(), Failure> {
        match self.differing {
            0 => Ok(()),
            count => Err(Failure::Differs(format!(
                "the book differs in {} of its {}",
                Count::from(count),
                counted(Count::from(self.lines), "line")
            ))),
        }
    }
}
