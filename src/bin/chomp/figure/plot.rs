//! A panel with axes.

use std::ops::Range;

use super::svg::{GRID, INK, Pen, Svg};

/// Points are placed on a grid of this many pixels.
const FINEST: f64 = 0.5;

/// The size of a panel: a plot with its title and labels.
pub const PANEL_WIDTH: f64 = 400.0;
pub const PANEL_HEIGHT: f64 = 280.0;

/// The size of the area inside a plot's axes.
pub const PLOT_WIDTH: f64 = 320.0;
pub const PLOT_HEIGHT: f64 = 190.0;

/// The axes of one panel. Each whole number on the x axis has a slot of equal size.
pub struct Plot {
    pub left: f64,
    pub bottom: f64,
    /// The x axis runs from 0 to this.
    pub max_x: u32,
    y_range: Range<f64>,
}

/// A round step that gives at most eight ticks.
pub fn step(most: u32) -> usize {
    (0..9)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)))
        .find(|step| most as usize / step < 8)
        .unwrap_or(1)
}

impl Plot {
    /// Panels are numbered from 0, in rows of two.
    pub fn new(panel: u32, max_x: u32, y_range: Range<f64>) -> Self {
        Self {
            left: 62.0 + PANEL_WIDTH * f64::from(panel % 2),
            bottom: 36.0 + PLOT_HEIGHT + PANEL_HEIGHT * f64::from(panel / 2),
            max_x,
            y_range,
        }
    }

    pub fn slot(&self) -> f64 {
        PLOT_WIDTH / f64::from(self.max_x + 1)
    }

    pub fn x(&self, across: u32) -> f64 {
        self.left + (f64::from(across) + 0.5) * self.slot()
    }

    pub fn y(&self, up: f64) -> f64 {
        self.bottom - PLOT_HEIGHT * (up - self.y_range.start) / (self.y_range.end - self.y_range.start)
    }

    pub fn axes(
        &self,
        svg: &mut Svg,
        [title, x_label, y_label]: [&str; 3],
        ticks: impl Iterator<Item = (f64, String)>,
    ) {
        let (left, bottom, small) = (self.left, self.bottom, Pen::new(10.5, INK));
        svg.text(left, bottom - PLOT_HEIGHT - 18.0, Pen::new(12.5, INK).bold().left(), title);
        svg.text(left + PLOT_WIDTH / 2.0, bottom + 31.0, Pen::new(11.5, INK), x_label);
        svg.text(left - 50.0, bottom - PLOT_HEIGHT / 2.0, Pen::new(11.5, INK).turned(), y_label);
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

    /// Draws axes for a plot whose heights run from 0 in whole numbers.
    pub fn whole_axes(&self, svg: &mut Svg, names: [&str; 3]) {
        let most = self.y_range.end as u32;
        self.axes(svg, names, (0..=most).step_by(step(most)).map(|value| (f64::from(value), value.to_string())));
    }

    /// Draws points as squares of this size. Any that would nearly coincide are drawn once, and those outside not at all.
    pub fn scatter(&self, svg: &mut Svg, points: impl Iterator<Item = (u32, f64)>, size: f64, fill: &str) {
        let inside = points.filter(|(across, up)| *across <= self.max_x && *up <= self.y_range.end);
        let cell = |(across, up): (u32, f64)| [self.y(up), self.x(across)].map(|at| (at / FINEST).round() as u32);
        svg.dots(&inside.map(cell).collect(), FINEST, size, fill);
    }
}
