//! A position, with what each bite leads to.

use chompbase::text::excerpt;
use chompbase::{Answer, Bite, Error, Outcome, Result};

use super::svg::{ACCENT, FAINT, INK, PALE, Pen, Svg, WHITE};
use crate::style::Style;
use crate::words::in_plies;

const CELL_SIDE: f64 = 32.0;
const MARGIN: f64 = 30.0;
const MAX_CELLS: u64 = 4096;

/// Draws a position with the length of the game after each bite. The answer must list every bite.
pub fn bites(answer: &Answer, style: Style) -> Result<String> {
    let Answer { position, outcome, analysis, moves, .. } = answer;
    if position.cells() > MAX_CELLS {
        return Err(Error::BadOption(format!("a figure can show at most {MAX_CELLS} cells")));
    }
    let (mut svg, height) = (Svg::default(), f64::from(position.height()));
    let (top, ruler) = if style.poison_at_bottom { (10.0, 22.0 + height * CELL_SIDE) } else { (MARGIN, MARGIN - 12.0) };
    let x = |col: u32| MARGIN + f64::from(col) * CELL_SIDE;
    let y = |row: u32| {
        top + CELL_SIDE * if style.poison_at_bottom { height - 1.0 - f64::from(row) } else { f64::from(row) }
    };
    (0..position.width())
        .for_each(|col| svg.text(x(col) + CELL_SIDE / 2.0, ruler, Pen::new(10.0, FAINT), col + style.base()));
    (0..position.height()).for_each(|row| {
        svg.text(MARGIN - 7.0, y(row) + CELL_SIDE / 2.0, Pen::new(10.0, FAINT).right(), row + style.base())
    });
    for m in moves.iter().flatten() {
        let Bite { row, col } = m.bite;
        svg.rect([x(col), y(row), CELL_SIDE, CELL_SIDE], if m.wins { ACCENT } else { PALE }, FAINT);
        let (x, y) = (x(col) + CELL_SIDE / 2.0, y(row) + CELL_SIDE / 2.0);
        match m.plies {
            _ if (row, col) == (0, 0) => [-8.0, 8.0]
                .into_iter()
                .for_each(|up| svg.line([(x - 8.0, y - up), (x + 8.0, y + up)], "none", INK, 2.5)),
            Some(plies) => {
                svg.text(x, y, if m.wins { Pen::new(13.0, WHITE).bold() } else { Pen::new(12.0, INK) }, plies)
            }
            None => {}
        }
    }
    let plies = analysis.as_ref().and_then(|analysis| analysis.plies);
    let verb = if *outcome == Outcome::N { "wins" } else { "loses" };
    let title = format!("{}: the player to move {verb}{}.", excerpt(&position.compact()), in_plies(plies));
    let key = [
        "The cross is the poison, and dark cells are winning bites.",
        "A number is the game's length in plies with that bite.",
    ];
    let mut lines = vec![title.clone()];
    lines.extend(key[..1 + usize::from(plies.is_some())].iter().map(|&line| line.to_owned()));
    lines.push(format!("Rows and columns count from {}.", style.base()));
    let (right, bottom) = svg.caption(MARGIN, MARGIN + height * CELL_SIDE + 20.0, &lines);
    Ok(svg.finish(right.max(x(position.width()) + 10.0), bottom, title))
}
