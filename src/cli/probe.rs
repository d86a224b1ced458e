//! `chomp probe`.

use std::io::Write;

use chompbase::{Error, Position, Tables};
use serde_json::json;

use super::args::TableArgs;
use super::describe::Answer;
use super::exit::{Failure, Status, say};
use super::lines::{Lines, MAX_LINE};

/// Say who wins a position, in how many plies, and by which bites
///
/// With no table, a position whose bounding box takes about a second or less is solved on the spot.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp probe 4,2,2 4x6                   small positions need no table
  chomp probe -t 16x16.chomp 12,12,11,11,10,7,6,4,1,1
  chomp probe -t tables/ --moves --json 6x13
  chomp probe -t 16x16.chomp --outcome-only --json - < positions.txt")]
pub struct Args {
    /// Row lengths such as 4,2,2, or a full bar such as 4x6; - reads one a line from standard input
    #[arg(value_name = "POSITION", required = true)]
    positions: Vec<String>,

    #[command(flatten)]
    tables: TableArgs,

    /// List every bite, and how the game goes after it
    #[arg(long, conflicts_with = "outcome_only")]
    moves: bool,

    /// Say only who wins, which takes one lookup
    #[arg(long)]
    outcome_only: bool,

    /// Print one line of JSON for each position
    #[arg(long)]
    json: bool,
}

struct Prober<'a, W> {
    args: &'a Args,
    tables: Tables,
    out: &'a mut W,
    status: &'a mut Status,
    answered: bool,
}

impl Args {
    pub fn run(self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        self.catch_slips()?;
        let tables = match &self.tables.paths(&[])[..] {
            [] => Tables::on_the_spot(),
            paths => Tables::open(paths, &self.tables.open_options())?,
        };
        let mut prober = Prober { args: &self, tables, out, status, answered: false };
        self.positions
            .iter()
            .try_for_each(|text| if text == "-" { prober.probe_stdin() } else { prober.probe(text, None) })
    }

    /// Refuses arguments that would be answered, but are not what was meant.
    fn catch_slips(&self) -> Result<(), Failure> {
        let bare: Vec<&str> = self.positions.iter().map(|text| text.trim_end_matches(',')).collect();
        let is_number = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if bare.len() > 1 && bare.iter().all(is_number) {
            let meant = bare.join(",");
            return Err(Failure::Usage(format!("write a position as one argument, with commas: chomp probe {meant}")));
        }
        match self.positions.iter().find(|text| text.ends_with(".chomp")) {
            Some(table) => Err(Failure::Usage(format!("{table:?} is not a position; name a table with -t"))),
            None => Ok(()),
        }
    }
}

impl<W: Write> Prober<'_, W> {
    fn probe_stdin(&mut self) -> Result<(), Failure> {
        let mut lines = Lines::new(std::io::stdin().lock()).map_err(Failure::Input)?;
        // A program that writes a line and waits must get its answer. A failed flush shows at the next write.
        while let Some(line) = lines.next(|| drop(self.out.flush())).map_err(Failure::Input)? {
            let text = std::str::from_utf8(line.bytes).ok().filter(|text| !text.contains('\0'));
            let problem = match text {
                _ if line.bytes.len() > MAX_LINE => {
                    format!("the line is longer than {MAX_LINE} bytes; write one position a line")
                }
                _ if matches!(line.bytes.trim_ascii_start(), [] | [b'#', ..]) => continue,
                None => "the line is not text; save the file as UTF-8".to_owned(),
                Some(text) => {
                    self.probe(text, Some(line.number))?;
                    continue;
                }
            };
            let start = String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(60)]);
            self.refuse(&start, Some(line.number), &Failure::BadLine(problem))?;
        }
        Ok(())
    }

    fn answer(&self, text: &str) -> Result<(Position, Answer), Error> {
        let position: Position = text.parse()?;
        let table = self.tables.covering(&position)?;
        let answer = if self.args.outcome_only {
            Answer::Outcome(table.outcome(&position)?)
        } else {
            Answer::Full(table.analyse(&position)?, self.args.moves.then(|| table.moves(&position)).transpose()?)
        };
        Ok((position, answer))
    }

    fn probe(&mut self, text: &str, line: Option<u64>) -> Result<(), Failure> {
        match self.answer(text) {
            Ok((position, answer)) if self.args.json => answer.write_json(self.out, &position)?,
            Ok((position, answer)) => {
                if std::mem::replace(&mut self.answered, true) && !self.args.outcome_only {
                    writeln!(self.out)?;
                }
                answer.write_text(self.out, &position)?;
            }
            Err(error) => self.refuse(text, line, &error.into())?,
        }
        Ok(())
    }

    /// Says why one input has no answer, in its place.
    fn refuse(&mut self, input: &str, line: Option<u64>, failure: &Failure) -> Result<(), Failure> {
        self.status.note(failure);
        if self.args.json {
            writeln!(self.out, "{}", json!({"input": input, "code": failure.code(), "error": failure.to_string()}))?;
        }
        // A script reading a batch has the message in its place. Anyone else looks on stderr.
        if !self.args.json || line.is_none() {
            self.out.flush()?;
            say(format_args!("chomp: {}{failure}", line.map(|line| format!("line {line}: ")).unwrap_or_default()));
        }
        Ok(())
    }
}
