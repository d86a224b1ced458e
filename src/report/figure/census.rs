//! An arena's counts, in up to four panels.

use std::collections::BTreeMap;

use super::svg::{ACCENT, FAINT, INK, Pen, RULE, Svg, TINT};
use crate::solve::survey::Census;

/// A panel's width and height, and those of its plot.
const PANEL: (f64, f64) = (400.0, 280.0);
const PLOT: (f64, f64) = (320.0, 190.0);

/// Some axes. Across, each whole number from 0 has a slot.
struct Plot {
    left: f64,
    bottom: f64,
    across: u32,
    up: (f64, f64),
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
    fn new(place: u32, across: u32, up: (f64, f64)) -> Self {
        Self {
            left: 62.0 + PANEL.0 * f64::from(place % 2),
            bottom: 36.0 + PLOT.1 + PANEL.1 * f64::from(place / 2),
            across,
            up,
        }
    }

    fn slot(&self) -> f64 {
        PLOT.0 / f64::from(self.across + 1)
    }

    fn x(&self, across: u32) -> f64 {
        self.left + (f64::from(across) + 0.5) * self.slot()
    }

    fn y(&self, up: f64) -> f64 {
        self.bottom - PLOT.1 * (up - self.up.0) / (self.up.1 - self.up.0)
    }

    fn axes(&self, svg: &mut Svg, [title, across, up]: [&str; 3], ticks: impl Iterator<Item = (f64, String)>) {
        let (left, bottom, small) = (self.left, self.bottom, Pen::new(10.5, INK));
        svg.text(left, bottom - PLOT.1 - 18.0, Pen::new(12.5, INK).bold().left(), title);
        svg.text(left + PLOT.0 / 2.0, bottom + 31.0, Pen::new(11.5, INK), across);
        svg.text(left - 45.0, bottom - PLOT.1 / 2.0, Pen::new(11.5, INK).turned(), up);
        for (value, label) in ticks {
            svg.line([(left, self.y(value)), (left + PLOT.0, self.y(value))], "none", RULE, 0.5);
            svg.text(left - 5.0, self.y(value), small.right(), label);
        }
        for value in (0..=self.across).step_by(step(self.across)) {
            svg.line([(self.x(value), bottom), (self.x(value), bottom + 4.0)], "none", INK, 0.8);
            svg.text(self.x(value), bottom + 13.0, small, value);
        }
        svg.line([(left, bottom - PLOT.1), (left, bottom), (left + PLOT.0, bottom)], "none", INK, 0.8);
    }
}

/// Bars on a logarithmic scale. Those that `is_dark` picks stand out.
fn bars(svg: &mut Svg, place: u32, names: [&str; 3], counts: &BTreeMap<u32, u64>, is_dark: impl Fn(u32) -> bool) {
    let powers = counts.values().max().map_or(0, |most| most.ilog10()) + 1;
    let plot = Plot::new(place, counts.keys().next_back().copied().unwrap_or(0), (-0.4, powers.into()));
    plot.axes(
        svg,
        names,
        (0..=powers).step_by(powers.div_ceil(9) as usize).map(|power| (power.into(), power_of_ten(power))),
    );
    let width = plot.slot() * if plot.across < 60 { 0.8 } else { 1.0 };
    // The dark ones last, so that they are whole where bars are thin.
    for dark in [false, true] {
        for (&value, &count) in counts.iter().filter(|&(&value, _)| is_dark(value) == dark) {
            let top = plot.y((count as f64).log10());
            svg.rect(
                [plot.x(value) - width / 2.0, top, width, plot.bottom - top],
                if dark { ACCENT } else { TINT },
                "none",
            );
        }
    }
}

fn plies_against_cells(svg: &mut Svg, census: &Census) {
    let longest = census.longest.first().map_or(1, |&(_, plies)| plies);
    let plot = Plot::new(3, census.arena.rows() * census.arena.cols(), (0.0, f64::from(longest) * 1.05));
    let ticks = (0..=longest).step_by(step(longest)).map(|plies| (plies.into(), plies.to_string()));
    plot.axes(svg, ["(d) Plies against cells", "cells", "plies"], ticks);
    let curve = |of: fn(&BTreeMap<u32, u64>) -> f64| -> Vec<(f64, f64)> {
        census.plies_by_cells.iter().map(|(&cells, counts)| (plot.x(cells), plot.y(of(counts)))).collect()
    };
    let least = curve(|counts| counts.keys().next().map_or(0.0, |&plies| plies.into()));
    let most = curve(|counts| counts.keys().next_back().map_or(0.0, |&plies| plies.into()));
    svg.line(most.into_iter().chain(least.into_iter().rev()), TINT, "none", 0.0);
    svg.line(curve(|counts| Census::mean(counts.iter())), "none", ACCENT, 1.6);
}

pub fn census(census: &Census) -> String {
    let (mut svg, complete, has_plies) =
        (Svg::default(), census.complete_up_to_cells(), !census.plies_by_cells.is_empty());
    bars(
        &mut svg,
        0,
        ["(a) Positions by winning bites", "winning bites", "positions"],
        &census.by_winning_moves,
        |moves| moves == 0,
    );
    bars(&mut svg, 1, ["(b) P-positions by cells", "cells", "P-positions"], &census.p_by_cells, |_| true);
    let edge = Plot::new(1, census.p_by_cells.keys().next_back().copied().unwrap_or(0).max(1), (0.0, 1.0));
    let x = (edge.x(complete) + edge.slot() / 2.0).min(edge.left + PLOT.0);
    svg.line([(x, edge.y(0.0)), (x, edge.y(1.0))], "none", FAINT, 0.8);
    let title = format!("The {} positions of {}.", census.arena.positions(), census.arena);
    let mut lines = vec![format!(
        "{title} Dark bars are P-positions. Up to the line in (b), at {complete}, the arena holds every shape."
    )];
    if has_plies {
        bars(&mut svg, 2, ["(c) Positions by plies", "plies", "positions"], &census.by_plies(), |plies| plies % 2 == 1);
        plies_against_cells(&mut svg, census);
        lines.push("In (d), the band runs from the shortest game to the longest, and the line is the mean.".to_owned());
    }
    let (right, bottom) = svg.caption(20.0, PANEL.1 * if has_plies { 2.0 } else { 1.0 } + 6.0, &lines);
    svg.finish(right.max(2.0 * PANEL.0), bottom, title)
}
