//! Answers and matches in words.

use std::io::{self, Write};

use chompbase::sum::{Part, Sum, Valued, WinningMove};
use chompbase::{Analysis, Answer, Bite, Match, Move, Outcome, Player, Position, Review, Rule};

use super::draw;
use super::draw::Numbering;
use crate::style::Style;
use crate::words::{counted, in_plies};

/// What the players are called, at the start of a sentence.
#[derive(Clone, Copy)]
pub struct Names {
    pub first: &'static str,
    pub second: &'static str,
}

pub const PLAYERS: Names = Names { first: "The first player", second: "The second player" };

/// Bites with "or" between them.
pub fn either(bites: impl IntoIterator<Item = Bite>, style: Style) -> String {
    bites.into_iter().map(|bite| style.shown(bite).to_string()).collect::<Vec<_>>().join(" or ")
}

fn left_by(position: &Position, bite: Bite) -> String {
    if bite == Bite::POISON { "nothing".to_owned() } else { position.compact_after(bite) }
}

pub fn write_answer(out: &mut impl Write, answer: &Answer, style: Style) -> io::Result<()> {
    let Answer { position, outcome, .. } = answer;
    let Some(analysis) = &answer.analysis else {
        chompbase::text::write_numbers(out, if position.rows().is_empty() { &[0] } else { position.rows() })?;
        return out.write_all(match outcome {
            Outcome::P => b" P: the player to move loses\n",
            Outcome::N => b" N: the player to move wins\n",
        });
    };
    if position.rows().is_empty() {
        return writeln!(out, "0 is N: the other player has eaten the poison, so the player to move has won.");
    }
    let verb = if *outcome == Outcome::N { "wins" } else { "loses" };
    writeln!(out, "{} is {}: the player to move {verb}{}.", position.compact(), outcome, in_plies(analysis.plies))?;
    if let Some(value) = analysis.grundy {
        writeln!(out, "Its Grundy value is {value}.")?;
    }
    if let Some(rule) = Rule::of(position) {
        writeln!(out, "The rule is that of {}.", rule.strategy(style.one_based))?;
    }
    let winning: Vec<Bite> = analysis.winning_moves.iter().map(|m| m.bite).collect();
    if draw::fits(position) {
        draw::bar(out, position, &winning, style)?;
        writeln!(out, "X is the poison{}.", if winning.is_empty() { "" } else { ", and * a winning bite" })?;
    }
    write_bites(out, position, analysis, answer.moves.as_deref(), style)?;
    let Some(line) = &answer.line else { return Ok(()) };
    let bites: Vec<String> = line.moves().map(|(_, bite, _)| style.shown(bite).to_string()).collect();
    writeln!(out, "\nBest play: {}\nEach cell has the number of the move that eats it:\n", bites.join(" "))?;
    draw::grid(out, line, Numbering::Eaten, style)
}

fn write_bites(
    out: &mut impl Write,
    position: &Position,
    analysis: &Analysis,
    moves: Option<&[Move]>,
    style: Style,
) -> io::Result<()> {
    let (title, listed) = match (moves, analysis.best) {
        (Some(moves), _) => ("Every bite", moves),
        (None, _) if analysis.outcome == Outcome::N => ("Winning bites", &analysis.winning_moves[..]),
        (None, Some(best)) => {
            let (shown, legend, left) = (style.shown(best), style.legend(), left_by(position, best));
            return writeln!(out, "Every bite loses. The longest defence is {shown}, as {legend}, leaving {left}.");
        }
        (None, None) => return writeln!(out, "Every bite loses."),
    };
    writeln!(out, "{title}, as {}:", style.legend())?;
    listed.iter().try_for_each(|m| {
        let (verb, left) = (if m.wins { "wins" } else { "loses" }, left_by(position, m.bite));
        let reply = m.reply.map(|reply| format!(", to the reply {}", style.shown(reply))).unwrap_or_default();
        let best = if analysis.best == Some(m.bite) { " (best)" } else { "" };
        let value = m.grundy.filter(|_| moves.is_some()).map(|value| format!(" of value {value}")).unwrap_or_default();
        writeln!(out, "  {} {verb}{}{reply}, leaving {left}{value}{best}", style.shown(m.bite), in_plies(m.plies))
    })
}

pub fn write_sum(out: &mut impl Write, sum: &Sum, style: Style) -> io::Result<()> {
    let name = |part: &Part| match part {
        Part::Bar(position) => position.compact(),
        Part::Heap(size) => format!("nim:{size}"),
    };
    let verb = if sum.outcome == Outcome::N { "wins" } else { "loses" };
    writeln!(out, "The sum is {}: the player to move {verb}. Its Grundy value is {}.", sum.outcome, sum.grundy)?;
    for (number, Valued { part, grundy }) in (1..).zip(&sum.parts) {
        writeln!(out, "  part {number}: {} has the value {grundy}", name(part))?;
    }
    if sum.moves.is_empty() {
        return writeln!(out, "Every move loses.");
    }
    writeln!(out, "Winning moves, with bites as {}:", style.legend())?;
    sum.moves.iter().try_for_each(|&WinningMove { part, bite, grundy }| match (&sum.parts[part].part, bite) {
        (Part::Bar(position), Some(bite)) => {
            let (shown, left) = (style.shown(bite), left_by(position, bite));
            writeln!(out, "  part {}: bite {shown}, leaving {left} of value {grundy}", part + 1)
        }
        _ => writeln!(out, "  part {}: take {}, leaving nim:{grundy}", part + 1, sum.parts[part].grundy - grundy),
    })
}

/// Writes the grid of a match, who won, and the mistakes.
pub fn write_match(
    out: &mut impl Write,
    game: &Match,
    review: &Review,
    names: Names,
    numbering: Numbering,
    style: Style,
) -> io::Result<()> {
    let name = |player| if player == Player::First { names.first } else { names.second };
    draw::grid(out, game, numbering, style)?;
    let (moves, to_move) = (counted(game.moves().len(), "move"), name(game.to_move()));
    match (game.winner(), review.outlook) {
        (Some(winner), _) if game.current().cells() == 0 => {
            writeln!(out, "\n{} won: move {} ate the poison.", name(winner), game.moves().len())
        }
        (Some(winner), _) => writeln!(out, "\n{} won: after {moves}, only the poison is left.", name(winner)),
        (None, Some(Outcome::N)) => {
            writeln!(out, "\nThe match is not over after {moves}. {to_move} would move next, and can win.")
        }
        (None, Some(Outcome::P)) => {
            writeln!(out, "\nThe match is not over after {moves}. {to_move} would move next, and lose to best play.")
        }
        (None, None) => writeln!(out, "\nThe match is not over after {moves}."),
    }?;
    if !review.mistakes.is_empty() {
        writeln!(out, "Moves that threw away a win, with bites as {}:", style.legend())?;
    } else if review.unjudged.is_empty() {
        writeln!(out, "No move threw away a win.")?;
    }
    for mistake in &review.mistakes {
        let (player, better) =
            (name(Player::after(mistake.index)).to_lowercase(), either(mistake.better.iter().copied(), style));
        writeln!(out, "  move {}: {player} bit {}, where {better} wins", mistake.index + 1, style.shown(mistake.bite))?;
    }
    if !review.unjudged.is_empty() {
        let numbers: Vec<String> = review.unjudged.iter().map(|index| (index + 1).to_string()).collect();
        writeln!(
            out,
            "No table covers these moves, so they are not judged: {}. Name one with -t.",
            numbers.join(", ")
        )?;
    }
    Ok(())
}
