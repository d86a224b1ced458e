//! The openings of a long strip, as a plot for each of its heights.

use std::collections::BTreeSet;

use chompbase::{Arena, Opening};

use super::plot::{PANEL_HEIGHT, PANEL_WIDTH, PLOT_HEIGHT, Plot};
use super::svg::{INK, Pen, Svg};
use crate::style::Style;

/// One for each row that a bite can be in. Neighbours differ in lightness too, for printing in black and white.
const SHADES: [&str; 7] = ["#1f4e79", "#e69f00", "#007a5a", "#e58fb8", "#1a1a1a", "#6db6e8", "#a33b00"];

/// The caption names no more bars than this.
const MOST_NAMED: usize = 8;

/// Draws the bars that lie the same way round as `longest`, by their length and the place of their winning bites.
pub fn strip(openings: &[Opening], longest: Arena, style: Style) -> String {
    let (is_tall, length) = (longest != longest.turned(), longest.turned().cols());
    let [short, long] = if is_tall { ["column", "row"] } else { ["row", "column"] };
    let sides = |bar: Arena| if is_tall { (bar.cols(), bar.rows()) } else { (bar.rows(), bar.cols()) };
    let heights: BTreeSet<u32> =
        openings.iter().map(|opening| sides(opening.bar).0).filter(|&height| height > 1).collect();
    let heights = if heights.is_empty() { vec![1] } else { Vec::from_iter(heights) };
    let (mut svg, size) = (Svg::default(), (320.0 / f64::from(length)).clamp(1.2, 3.0));
    for (panel, &height) in (0..).zip(&heights) {
        let plot = Plot::new(panel, length, 0.0..f64::from(length));
        let title = format!("Bars of {}", crate::words::counted(height, short));
        plot.whole_axes(&mut svg, [&title, &format!("{long}s in the bar"), &format!("{long} of a winning bite")]);
        let bars = || openings.iter().filter(|opening| sides(opening.bar).0 == height);
        let bites = |opening: &'_ Opening| {
            let across = sides(opening.bar).1;
            Vec::from_iter(opening.bites.iter().map(|&bite| (across, style.shown(bite).turned_if(is_tall))))
        };
        let rows: BTreeSet<u32> = bars().flat_map(bites).map(|(_, bite)| bite.row).collect();
        for (index, &row) in (0..).zip(&rows) {
            let shade = SHADES[(row - style.base()).saturating_sub(1) as usize % SHADES.len()];
            let in_row = bars().flat_map(bites).filter(|(_, bite)| bite.row == row);
            plot.scatter(&mut svg, in_row.map(|(across, bite)| (across, f64::from(bite.col))), size, shade);
            let y = plot.bottom - PLOT_HEIGHT + 8.0 + 11.0 * f64::from(index);
            svg.rect([plot.left + 8.0, y - 3.0, 6.0, 6.0], shade, "none");
            svg.text(plot.left + 18.0, y, Pen::new(10.0, INK).left(), format!("in {short} {row}"));
        }
        for (across, bite) in bars().filter(|opening| opening.bites.len() > 1).flat_map(bites) {
            svg.rect([plot.x(across) - 4.0, plot.y(f64::from(bite.col)) - 4.0, 8.0, 8.0], "none", INK);
        }
        for (across, bite) in bars().filter(|opening| opening.bites.len() > 2).flat_map(bites) {
            svg.rect([plot.x(across) - 7.0, plot.y(f64::from(bite.col)) - 7.0, 14.0, 14.0], "none", INK);
        }
    }
    let with_at_least = |bites: usize| {
        Vec::from_iter(
            openings.iter().filter(|opening| opening.bites.len() >= bites).map(|opening| opening.bar.to_string()),
        )
    };
    let (several, triples) = (with_at_least(2), with_at_least(3));
    let mut lines = vec![
        format!("Each bar's winning first bites. Rows and columns count from {}.", style.base()),
        match several.len() {
            0 => "No bar has more than one.".to_owned(),
            1..=MOST_NAMED => format!("Boxes mark the bars that have several: {}.", several.join(", ")),
            count => format!("Boxes mark the {count} bars that have several."),
        },
    ];
    if !triples.is_empty() {
        lines.push(format!("Double boxes mark those that have three or more: {}.", triples.join(", ")));
    }
    let panels = heights.len() as u32;
    let (right, bottom) = svg.caption(62.0, PANEL_HEIGHT * f64::from(panels.div_ceil(2)) + 8.0, &lines);
    svg.finish(right.max(PANEL_WIDTH * f64::from(panels.min(2)) + 10.0), bottom, "Winning first bites of long bars")
}
