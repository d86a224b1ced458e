//! `chomp play`.

use std::io::{self, IsTerminal, Write};

use chompbase::{Bite, Kind, Match, Outcome, Player, Resolver};

use crate::exit::Failure;
use crate::input::lines::{Lines, NotText};
use crate::input::notation::NotationArgs;
use crate::input::tables::TableArgs;
use crate::output::describe::{Names, either};
use crate::output::draw::Numbering;
use crate::output::{describe, draw, json};
use crate::style::Style;
use crate::words::in_plies;

/// Play in the terminal
///
/// Type a bite as ROW,COL, or hint, undo or quit. Whoever is left with the poison loses.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp play 4x6
  chomp play 5x8 --opponent easy --first computer
  chomp play 20x22 -t 22x22.chomp --opponent human")]
pub struct Args {
    /// Where the match starts
    #[arg(value_name = "POSITION", default_value = "4x6")]
    start: String,

    /// Whom to play against
    #[arg(long, value_enum, ignore_case = true, default_value = "perfect")]
    opponent: Opponent,

    /// Who bites first
    #[arg(long, value_enum, ignore_case = true, default_value = "you")]
    first: First,

    /// Seed the easy opponent's random choices, so that a match can be repeated
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    tables: TableArgs,

    #[command(flatten)]
    notation: NotationArgs,

    /// In the final grid, number only the cell that each move bit
    #[arg(long)]
    sparse: bool,

    /// Play on stderr, and print the finished match as one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Opponent {
    /// Wins as fast as it can, and loses as slowly
    Perfect,
    /// Bites at random half of the time
    Easy,
    /// Another person at this keyboard
    #[value(alias = "person")]
    Human,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum First {
    #[value(alias = "me", alias = "human")]
    You,
    #[value(alias = "opponent")]
    Computer,
}

/// What the player is shown after a line of input.
enum Response {
    NewPosition,
    Message(String),
}

struct Session<'a> {
    game: Match,
    resolver: &'a Resolver,
    opponent: Opponent,
    computer: Option<Player>,
    random: fastrand::Rng,
    style: Style,
}

impl Args {
    pub fn run(self, out: &mut impl Write, style: Style) -> Result<(), Failure> {
        let game = self.notation.start(&self.start, style)?;
        let resolver = self.tables.answerer()?;
        let (computer, names) = match (self.opponent, self.first) {
            (Opponent::Human, _) => (None, describe::PLAYERS),
            (_, First::You) => (Some(Player::Second), Names { first: "You", second: "The computer" }),
            (_, First::Computer) => (Some(Player::First), Names { first: "The computer", second: "You" }),
        };
        if computer.is_some() {
            resolver
                .check_covers_all_of(game.start())
                .map_err(|error| self.tables.refusal(error, game.start(), Kind::Outcomes))?;
        }
        let random = fastrand::Rng::with_seed(self.seed.unwrap_or_else(|| std::process::id().into()));
        let mut session = Session { game, resolver: &resolver, opponent: self.opponent, computer, random, style };
        if self.json { session.play(&mut io::stderr()) } else { session.play(out) }?;
        let (game, review) = (&session.game, resolver.review(&session.game)?);
        match self.json {
            true => json::write_line(out, &review)?,
            false => describe::write_match(out, game, &review, names, Numbering::from_sparse(self.sparse), style)?,
        }
        Ok(())
    }
}

impl Session<'_> {
    fn computers_bite(&mut self) -> Result<Bite, Failure> {
        let position = self.game.current();
        let analysis = self.resolver.analyse(position)?;
        let safe: Vec<Bite> = position.bites().skip(1).collect();
        if self.opponent == Opponent::Easy && self.random.bool() {
            return Ok(safe[self.random.usize(..safe.len())]);
        }
        // A table without plies has no best bite. In a lost game, the smallest bite is then a fair way to delay.
        Ok(analysis.best.or(analysis.winning_moves.first().map(|m| m.bite)).unwrap_or(safe[safe.len() - 1]))
    }

    fn hint(&self) -> String {
        match self.resolver.analyse(self.game.current()) {
            Ok(analysis) if analysis.outcome == Outcome::N => {
                let fastest = analysis.winning_moves.iter().filter(|m| m.plies == analysis.plies).map(|m| m.bite);
                format!("Hint: {} wins{}.", either(fastest, self.style), in_plies(analysis.plies))
            }
            Ok(analysis) => {
                let longest = analysis.best.map(|best| format!("; {} lasts longest", self.style.shown(best)));
                format!("Hint: every bite loses to best play{}.", longest.unwrap_or_default())
            }
            Err(error) => format!("No hint: {}.", Failure::from(error)),
        }
    }

    /// Takes back the last bite that a person made, and says whether there was one.
    fn undo(&mut self) -> bool {
        let steps = if self.computer.is_some() { 2 } else { 1 };
        self.game.moves().len() >= steps && (0..steps).all(|_| self.game.undo().is_some())
    }

    /// Does what a line of input says.
    fn obey(&mut self, line: &str) -> Response {
        Response::Message(match line {
            "hint" | "h" => self.hint(),
            "undo" | "u" if self.undo() => return Response::NewPosition,
            "undo" | "u" => "There is nothing to undo.".to_owned(),
            "" | "help" | "?" => self.help(),
            _ => match self.style.read_bite(line) {
                Ok(bite) if self.game.play(bite) => return Response::NewPosition,
                Ok(bite) => format!("{} is not a cell of the bar; try again.", self.style.shown(bite)),
                Err(error) => format!("{error}; or type hint, undo or quit."),
            },
        })
    }

    fn help(&self) -> String {
        let (legend, way) = (self.style.legend(), if self.style.poison_at_bottom { "above" } else { "below" });
        format!(
            "A bite eats its cell, and all {way} and to the right.\nWhoever is left with X, the poison, loses.\n\
             Type a bite as {legend}, or hint, undo or quit."
        )
    }

    fn play(&mut self, out: &mut impl Write) -> Result<(), Failure> {
        writeln!(out, "{}", self.help())?;
        // `Lines::new` waits for the first byte of input, so it is called only after the first prompt.
        let (mut lines, mut response) = (None, Response::NewPosition);
        while self.game.winner().is_none() {
            if self.computer == Some(self.game.to_move()) {
                let bite = self.computers_bite()?;
                assert!(self.game.play(bite), "the computer bites a cell");
                writeln!(out, "The computer bites {}.", self.style.shown(bite))?;
                continue;
            }
            match (&response, self.game.current()) {
                (Response::Message(message), _) => writeln!(out, "{message}")?,
                (Response::NewPosition, position) if draw::fits(position) => draw::bar(out, position, &[], self.style)?,
                (Response::NewPosition, position) => writeln!(out, "The rows are {}.", position.compact())?,
            }
            let whose =
                self.computer.map_or_else(|| format!("The {} player's", self.game.to_move()), |_| "Your".to_owned());
            write!(out, "{whose} bite: ").and_then(|()| out.flush())?;
            let lines = match &mut lines {
                Some(lines) => lines,
                None => lines.insert(Lines::new(io::stdin().lock()).map_err(Failure::Input)?),
            };
            let line = match lines.next(|| {}) {
                // A stray control key must not end a person's match.
                Err(error) if NotText::is_cause_of(&error) && io::stdin().is_terminal() => Some("?"),
                line => line.map_err(Failure::Input)?.map(|line| line.text().unwrap_or("?")),
            };
            let line = line.map(|line| line.split('#').next().unwrap_or("").trim().to_lowercase());
            if line.is_none() || !io::stdin().is_terminal() {
                writeln!(out, "{}", line.as_deref().unwrap_or("").escape_debug())?;
            }
            let Some(line) = line.filter(|line| !["quit", "q", "exit"].contains(&line.as_str())) else { break };
            response = self.obey(&line);
        }
        Ok(writeln!(out)?)
    }
}
