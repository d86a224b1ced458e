//! The grid of rectangles, with the winning first bites of each.

use chompbase::{Bite, Opening};

use super::svg::{ACCENT, FAINT, GRID, HIGHLIGHT, INK, PALE, Pen, Svg, WHITE};
use crate::style::Style;

/// A grid with a longer side would be too large to read, so its bars are plotted.
const MOST_IN_GRID: u32 = 48;

const MARGIN: f64 = 48.0;
const LINE_HEIGHT: f64 = 12.0;

pub fn openings(openings: &[Opening], style: Style) -> String {
    let most = |of: fn(&Opening) -> u32| openings.iter().map(of).max().unwrap_or(1);
    let (rows, cols) = (most(|opening| opening.bar.rows()), most(|opening| opening.bar.cols()));
    if rows.max(cols) > MOST_IN_GRID
        && let Some(longest) = openings.iter().map(|opening| opening.bar).max_by_key(|bar| bar.turned().cols())
    {
        return super::strip::strip(openings, longest, style);
    }
    let has_plies = openings.iter().any(|opening| opening.plies.is_some());
    let cell_width = 14.0 + 6.0 * (rows.to_string().len() + cols.to_string().len()) as f64;
    let cell_height =
        6.0 + LINE_HEIGHT * f64::from(most(|opening| opening.bites.len() as u32).max(1) + u32::from(has_plies));
    let first_rows = openings.first().map_or(1, |opening| opening.bar.rows());
    let x = |cols: u32| MARGIN + f64::from(cols - 1) * cell_width;
    let y = |rows: u32| MARGIN + f64::from(rows - first_rows) * cell_height;
    let mut svg = Svg::default();
    svg.text((MARGIN + x(cols + 1)) / 2.0, 14.0, Pen::new(12.0, INK), "columns");
    svg.text(12.0, (MARGIN + y(rows + 1)) / 2.0, Pen::new(12.0, INK).turned(), "rows");
    (1..=cols).for_each(|cols| svg.text(x(cols) + cell_width / 2.0, MARGIN - 11.0, Pen::new(11.0, INK).bold(), cols));
    (first_rows..=rows)
        .for_each(|rows| svg.text(MARGIN - 6.0, y(rows) + cell_height / 2.0, Pen::new(11.0, INK).bold().right(), rows));
    for Opening { bar, plies, bites, .. } in openings {
        let (fill, pen, small) = match bites.len() {
            3.. => (HIGHLIGHT, Pen::new(10.5, INK).bold(), Pen::new(9.0, INK)),
            2 => (ACCENT, Pen::new(10.5, WHITE).bold(), Pen::new(9.0, WHITE)),
            _ => (if bar.rows() == bar.cols() { PALE } else { WHITE }, Pen::new(10.5, INK), Pen::new(9.0, FAINT)),
        };
        svg.rect([x(bar.cols()), y(bar.rows()), cell_width, cell_height], fill, GRID);
        let shown = bites.iter().map(|&bite| style.shown(bite)).map(|Bite { row, col }| (pen, format!("{row},{col}")));
        let none = bites.is_empty().then(|| (pen, "–".to_owned()));
        let lines: Vec<(Pen, String)> =
            shown.chain(none).chain(plies.map(|plies| (small, plies.to_string()))).collect();
        let top = y(bar.rows()) + (cell_height - LINE_HEIGHT * (lines.len() - 1) as f64) / 2.0;
        (0..).zip(lines).for_each(|(index, (pen, text))| {
            svg.text(x(bar.cols()) + cell_width / 2.0, top + LINE_HEIGHT * f64::from(index), pen, text)
        });
    }
    // Frames come last, so that no neighbour covers them. They tell three from two in black and white.
    let triples = || openings.iter().filter(|opening| opening.bites.len() > 2);
    for Opening { bar, .. } in triples() {
        for out in [0.0, 1.0, 2.0] {
            let (left, top) = (x(bar.cols()) - out, y(bar.rows()) - out);
            svg.rect([left, top, cell_width + 2.0 * out, cell_height + 2.0 * out], "none", INK);
        }
    }
    let lines = [
        format!("Each rectangle's winning first bites, as {}.", style.legend()),
        format!(
            "Dark cells have two{}; grey are squares.{}",
            if triples().next().is_some() { ", and framed ones more" } else { "" },
            if has_plies { " Small numbers are game lengths in plies." } else { "" }
        ),
    ];
    let (right, bottom) = svg.caption(MARGIN, y(rows + 1) + 20.0, &lines);
    svg.finish(right.max(x(cols + 1) + 10.0), bottom, "Winning first bites of rectangles")
}
