//! The statistics of an arena, in up to four panels.

use std::collections::BTreeMap;
use std::ops::Range;

use super::svg::{ACCENT, FAINT, GRID, INK, Pen, Svg, TINT};
use crate::solve::survey::{Census, Spread};

/// The size of a panel: a plot with its title and labels.
const PANEL_WIDTH: f64 = 400.0;
const PANEL_HEIGHT: f64 = 280.0;

/// The size of the area inside a plot's axes.
const PLOT_WIDTH: f64 = 320.0;
const PLOT_HEIGHT: f64 = 190.0;

/// The axes of one panel. Each whole number on the x axis has a slot of equal size.
struct Plot {
    left: f64,
    bottom: f64,
    /// The x axis runs from 0 to this.
    max_x: u32,
    y_range: Range<f64>,
}

/// A round step that gives at most eight ticks.
fn step(most: u32) -> usize {
    (0..9)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)))
        .find(|step| most as usize / step < 8)
        .unwrap_or(1)
}

fn power_of_ten(power: u32) -> String {
    let raised = |digit: char| ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize - '0' as usize];
    if power < 2 {
        10u32.pow(power).to_string()
    } else {
        format!("10{}", power.to_string().chars().map(raised).collect::<String>())
    }
}

impl Plot {
    /// Panels are numbered from 0, in rows of two.
    fn new(panel: u32, max_x: u32, y_range: Range<f64>) -> Self {
        Self {
            left: 62.0 + PANEL_WIDTH * f64::from(panel % 2),
            bottom: 36.0 + PLOT_HEIGHT + PANEL_HEIGHT * f64::from(panel / 2),
            max_x,
            y_range,
        }
    }

    fn slot(&self) -> f64 {
        PLOT_WIDTH / f64::from(self.max_x + 1)
    }

    fn x(&self, across: u32) -> f64 {
        self.left + (f64::from(across) + 0.5) * self.slot()
    }

    fn y(&self, up: f64) -> f64 {
        self.bottom - PLOT_HEIGHT * (up - self.y_range.start) / (self.y_range.end - self.y_range.start)
    }

    fn axes(&self, svg: &mut Svg, [title, x_label, y_label]: [&str; 3], ticks: impl Iterator<Item = (f64, String)>) {
        let (left, bottom, small) = (self.left, self.bottom, Pen::new(10.5, INK));
        svg.text(left, bottom - PLOT_HEIGHT - 18.0, Pen::new(12.5, INK).bold().left(), title);
        svg.text(left + PLOT_WIDTH / 2.0, bottom + 31.0, Pen::new(11.5, INK), x_label);
        svg.text(left - 45.0, bottom - PLOT_HEIGHT / 2.0, Pen::new(11.5, INK).turned(), y_label);
        for (value, label) in ticks {
            svg.line([(left, self.y(value)), (left + PLOT_WIDTH, self.y(value))], "none", GRID, 0.5);
            svg.text(left - 5.0, self.y(value), small.right(), label);
        }
        for value in (0..=self.max_x).step_by(step(self.max_x)) {
            svg.line([(self.x(value), bottom), (self.x(value), bottom + 4.0)], "none", INK, 0.8);
            svg.text(self.x(value), bottom + 13.0, small, value);
        }
        svg.line([(left, bottom - PLOT_HEIGHT), (left, bottom), (left + PLOT_WIDTH, bottom)], "none", INK, 0.8);
    }
}

/// Draws a bar chart on a logarithmic scale. `is_dark` chooses the bars that stand out.
fn bars(svg: &mut Svg, panel: u32, names: [&str; 3], counts: &BTreeMap<u32, u64>, is_dark: impl Fn(u32) -> bool) {
    let powers = counts.values().max().map_or(0, |most| most.ilog10()) + 1;
    let plot = Plot::new(panel, counts.keys().next_back().copied().unwrap_or(0), -0.4..powers.into());
    plot.axes(
        svg,
        names,
        (0..=powers).step_by(powers.div_ceil(9) as usize).map(|power| (power.into(), power_of_ten(power))),
    );
    let bar_width = plot.slot() * if plot.max_x < 60 { 0.8 } else { 1.0 };
    // Dark bars are drawn last, so that thin neighbours do not cover them.
    for dark in [false, true] {
        for (&value, &count) in counts.iter().filter(|&(&value, _)| is_dark(value) == dark) {
            let top = plot.y((count as f64).log10());
            svg.rect(
                [plot.x(value) - bar_width / 2.0, top, bar_width, plot.bottom - top],
                if dark { ACCENT } else { TINT },
                "none",
            );
        }
    }
}

fn plies_against_cells(svg: &mut Svg, census: &Census, spreads: &BTreeMap<u32, Spread>) {
    let longest = census.longest.first().map_or(1, |&(_, plies)| plies);
    let plot = Plot::new(3, census.arena.rows() * census.arena.cols(), 0.0..f64::from(longest) * 1.05);
    let ticks = (0..=longest).step_by(step(longest)).map(|plies| (plies.into(), plies.to_string()));
    plot.axes(svg, ["(d) Plies against cells", "cells", "plies"], ticks);
    let curve = |of: fn(Spread) -> f64| -> Vec<(f64, f64)> {
        spreads.iter().map(|(&cells, &spread)| (plot.x(cells), plot.y(of(spread)))).collect()
    };
    let (least, most) = (curve(|spread| spread.least.into()), curve(|spread| spread.most.into()));
    svg.line(most.into_iter().chain(least.into_iter().rev()), TINT, "none", 0.0);
    svg.line(curve(Spread::mean), "none", ACCENT, 1.6);
}

pub fn census(census: &Census) -> String {
    let (mut svg, complete, has_plies) =
        (Svg::default(), census.complete_up_to_cells(), census.plies_by_cells.is_some());
    bars(
        &mut svg,
        0,
        ["(a) Positions by winning bites", "winning bites", "positions"],
        &census.by_winning_moves,
        |moves| moves == 0,
    );
    bars(&mut svg, 1, ["(b) P-positions by cells", "cells", "P-positions"], &census.p_by_cells, |_| true);
    let edge = Plot::new(1, census.p_by_cells.keys().next_back().copied().unwrap_or(0).max(1), 0.0..1.0);
    let x = (edge.x(complete) + edge.slot() / 2.0).min(edge.left + PLOT_WIDTH);
    svg.line([(x, edge.y(0.0)), (x, edge.y(1.0))], "none", FAINT, 0.8);
    let title = format!("The {} positions of {}.", census.arena.positions(), census.arena);
    let mut lines = vec![format!(
        "{title} Dark bars are P-positions. Up to the line in (b), at {complete}, the arena holds every shape."
    )];
    if let Some(counts) = &census.plies_by_cells {
        bars(&mut svg, 2, ["(c) Positions by plies", "plies", "positions"], &counts.by_plies(), |plies| plies % 2 == 1);
        plies_against_cells(&mut svg, census, &counts.spreads());
        lines.push("In (d), the band runs from the shortest game to the longest, and the line is the mean.".to_owned());
    }
    let (right, bottom) = svg.caption(20.0, PANEL_HEIGHT * if has_plies { 2.0 } else { 1.0 } + 6.0, &lines);
    svg.finish(right.max(2.0 * PANEL_WIDTH), bottom, title)
}
