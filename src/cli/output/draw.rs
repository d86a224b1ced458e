//! Bars and matches as text.

use std::io::{self, Write};

use crate::game::{Bite, Match, Position, Style};

/// Larger positions would wrap on a terminal.
pub const MAX_DRAWN: u32 = 64;

/// Draws a position between blank lines, with its rows and columns numbered. Says whether it was small enough.
pub fn bar(out: &mut impl Write, position: &Position, starred: &[Bite], style: Style) -> io::Result<bool> {
    if position.width().max(position.height()) > MAX_DRAWN {
        return Ok(false);
    }
    let (base, width) = (style.base(), if position.width() + style.base() > 10 { 3 } else { 2 });
    let ruler =
        format!("    {}", (0..position.width()).map(|col| format!("{:>width$}", col + base)).collect::<String>());
    let rows = (0..).zip(position.rows()).map(|(row, &length)| {
        let cell = |col| match (row, col) {
            (0, 0) => 'X',
            _ if starred.contains(&Bite { row, col }) => '*',
            _ => '#',
        };
        format!("{:>3} {}", row + base, (0..length).map(|col| format!("{:>width$}", cell(col))).collect::<String>())
    });
    writeln!(out, "\n{}\n", style.top_down([ruler].into_iter().chain(rows)).join("\n")).map(|()| true)
}

/// Draws each cell as the number of the move that ate it, or `#`. If `sparse`, a cell that went with another is a dot.
pub fn grid(out: &mut impl Write, game: &Match, sparse: bool, style: Style) -> io::Result<()> {
    let bites: Vec<Bite> = game.moves().map(|(_, bite, _)| bite).collect();
    let width = bites.iter().filter(|&&bite| bite != Bite { row: 0, col: 0 }).count().to_string().len();
    let rows = (0..).zip(game.grid()).map(|(row, numbers)| {
        let cell = |(col, number): (u32, Option<usize>)| match number {
            _ if (row, col) == (0, 0) => format!("{:>width$}", 'X'),
            Some(number) if !sparse || bites[number - 1] == Bite { row, col } => format!("{number:>width$}"),
            _ => format!("{:>width$}", if number.is_some() { '.' } else { '#' }),
        };
        (0..).zip(numbers).map(cell).collect::<Vec<_>>().join(" ")
    });
    style.top_down(rows).iter().try_for_each(|row| writeln!(out, "{row}"))
}
