//! The few SVG elements that the figures use.

use std::collections::BTreeSet;
use std::fmt::Display;

pub const INK: &str = "#1a1a1a";
pub const FAINT: &str = "#666666";
pub const GRID: &str = "#c8c8c8";
pub const PALE: &str = "#f2f2f2";
pub const ACCENT: &str = "#1f4e79";
pub const HIGHLIGHT: &str = "#ffc933";
pub const TINT: &str = "#8fb0cf";
pub const WHITE: &str = "#ffffff";

/// The size, colour and alignment of some text.
#[derive(Clone, Copy)]
pub struct Pen {
    size: f64,
    fill: &'static str,
    anchor: &'static str,
    weight: &'static str,
    is_upright: bool,
}

impl Pen {
    /// A pen for centred text.
    pub const fn new(size: f64, fill: &'static str) -> Self {
        Self { size, fill, anchor: "middle", weight: "normal", is_upright: true }
    }

    pub const fn left(self) -> Self {
        Self { anchor: "start", ..self }
    }

    pub const fn right(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub const fn bold(self) -> Self {
        Self { weight: "bold", ..self }
    }

    /// Turns the text so that it reads upwards.
    pub const fn turned(self) -> Self {
        Self { is_upright: false, ..self }
    }
}

#[derive(Default)]
pub struct Svg(String);

fn escaped(text: impl Display) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;")
}

impl Svg {
    pub fn rect(&mut self, [x, y, width, height]: [f64; 4], fill: &str, stroke: &str) {
        self.0 += &format!(
            r#"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="{fill}" stroke="{stroke}"/>"#
        );
        self.0.push('\n');
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, fill: &str, stroke: &str, thickness: f64) {
        let points = points.into_iter().map(|(x, y)| format!("{x:.2},{y:.2}")).collect::<Vec<_>>().join(" ");
        self.0 +=
            &format!(r#"<polyline points="{points}" fill="{fill}" stroke="{stroke}" stroke-width="{thickness}"/>"#);
        self.0.push('\n');
    }

    /// Draws a square of this size around each of some points, which are `[y, x]` in units of `spacing`.
    pub fn dots(&mut self, points: &BTreeSet<[u32; 2]>, spacing: f64, size: f64, fill: &str) {
        let points: Vec<[u32; 2]> = points.iter().copied().collect();
        // Squares that touch in a row are one rectangle.
        let touch = |a: &[u32; 2], b: &[u32; 2]| a[0] == b[0] && f64::from(b[1] - a[1]) * spacing <= size;
        let rectangle = |run: &[[u32; 2]]| {
            let [y, x] = run[0].map(|at| f64::from(at) * spacing - size / 2.0);
            let width = f64::from(run[run.len() - 1][1] - run[0][1]) * spacing + size;
            format!("M{x:.2} {y:.2}h{width:.2}v{size:.2}h-{width:.2}z")
        };
        self.0 +=
            &format!("<path d=\"{}\" fill=\"{fill}\"/>\n", points.chunk_by(touch).map(rectangle).collect::<String>());
    }

    /// Draws text that is centred vertically on `y`.
    pub fn text(&mut self, x: f64, y: f64, pen: Pen, text: impl Display) {
        let Pen { size, fill, anchor, weight, is_upright } = pen;
        let turn = if is_upright { String::new() } else { format!(r#" transform="rotate(-90 {x:.2} {y:.2})""#) };
        let (y, text) = (y + 0.35 * size, escaped(text));
        self.0 += &format!(
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" fill="{fill}" text-anchor="{anchor}" font-weight="{weight}"{turn}>{text}</text>"#
        );
        self.0.push('\n');
    }

    /// Draws lines of small text under a figure. Returns their right and bottom edges.
    pub fn caption(&mut self, x: f64, y: f64, lines: &[String]) -> (f64, f64) {
        (0..)
            .zip(lines)
            .for_each(|(index, line)| self.text(x, y + 15.0 * f64::from(index), Pen::new(11.0, INK).left(), line));
        (
            x + 6.2 * lines.iter().map(|line| line.chars().count()).max().unwrap_or(0) as f64,
            y + 15.0 * lines.len() as f64,
        )
    }

    pub fn finish(self, width: f64, height: f64, title: impl Display) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" \
             font-family=\"Helvetica, Arial, sans-serif\" role=\"img\">\n<title>{}</title>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"{WHITE}\"/>\n{}</svg>\n",
            escaped(title),
            self.0
        )
    }
}
