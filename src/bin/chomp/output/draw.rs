//! Bars and matches as text.

use std::io::{self, Write};

use chompbase::{Bite, Match, Position};

use crate::style::Style;

/// The longest side that is drawn. A longer one would wrap on a terminal.
const MAX_DRAWN_SIDE: u32 = 64;

/// Which cells of a match's grid show a move's number.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbering {
    /// Every cell that the move ate.
    Eaten,
    /// Only the cell that was bitten. The others that went with it are dots.
    Bitten,
}

impl Numbering {
    /// The numbering that the flag `--sparse` asks for.
    pub fn from_sparse(sparse: bool) -> Self {
        if sparse { Self::Bitten } else { Self::Eaten }
    }
}

/// Whether a position is small enough for [`bar`] to draw on a terminal.
pub fn fits(position: &Position) -> bool {
    position.width().max(position.height()) <= MAX_DRAWN_SIDE
}

/// Draws a position between blank lines, with its rows and columns numbered.
pub fn bar(out: &mut impl Write, position: &Position, starred: &[Bite], style: Style) -> io::Result<()> {
    let (base, pad) = (style.base(), if position.width() + style.base() > 10 { 3 } else { 2 });
    let ruler = format!("    {}", (0..position.width()).map(|col| format!("{:>pad$}", col + base)).collect::<String>());
    let rows = (0..).zip(position.rows()).map(|(row, &length)| {
        let cell = |col| match (row, col) {
            (0, 0) => 'X',
            _ if starred.contains(&Bite { row, col }) => '*',
            _ => '#',
        };
        format!("{:>3} {}", row + base, (0..length).map(|col| format!("{:>pad$}", cell(col))).collect::<String>())
    });
    writeln!(out, "\n{}\n", style.top_down([ruler].into_iter().chain(rows)).join("\n"))
}

/// Draws each cell as the number of the move that ate it, or as `#` if it is still there.
pub fn grid(out: &mut impl Write, game: &Match, numbering: Numbering, style: Style) -> io::Result<()> {
    let bites: Vec<Bite> = game.moves().map(|(_, bite, _)| bite).collect();
    let pad = bites.iter().filter(|&&bite| bite != Bite::POISON).count().to_string().len();
    let rows = (0..).zip(game.grid()).map(|(row, numbers)| {
        let cell = |(col, number): (u32, Option<usize>)| match number {
            _ if (row, col) == (0, 0) => format!("{:>pad$}", 'X'),
            Some(number) if numbering == Numbering::Eaten || bites[number - 1] == Bite { row, col } => {
                format!("{number:>pad$}")
            }
            _ => format!("{:>pad$}", if number.is_some() { '.' } else { '#' }),
        };
        (0..).zip(numbers).map(cell).collect::<Vec<_>>().join(" ")
    });
    style.top_down(rows).iter().try_for_each(|row| writeln!(out, "{row}"))
}
