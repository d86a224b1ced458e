//! The P-positions of three rows, and the instant wins of one third row.

use std::collections::BTreeSet;

use chompbase::ProvedFamily;

use super::plot::{PANEL_HEIGHT, PANEL_WIDTH, Plot};
use super::svg::{ACCENT, FAINT, INK, Pen, Svg, TINT};

/// Draws the P-positions of some families. They are every `every`th one up to a third row of `longest`.
pub fn three_row_losses(families: &[ProvedFamily], every: u32, longest: u32) -> String {
    let (mut svg, width, height) = (Svg::default(), 2 * longest + 4, f64::from(longest) * 0.75 + 3.0);
    let size = (130.0 / f64::from(longest.max(1))).clamp(0.6, 4.0);
    let plain = Plot::new(0, width, 0.0..height);
    plain.whole_axes(&mut svg, ["P-positions of three rows", "second row", "first row less second"]);
    let scaled = Plot::new(1, 1000, 0.0..1000.0);
    let names = ["The same, in thousandths of the third row", "second row less third", "first row less second"];
    scaled.whole_axes(&mut svg, names);
    for (is_tail, shade) in [(true, TINT), (false, ACCENT)] {
        let losses = || {
            families.iter().flat_map(move |family| {
                // A tail is drawn no finer than the plot can show.
                let step = if is_tail { (width as usize / 1500) | 1 } else { 1 };
                let seconds = if is_tail { family.settled()..width + 1 } else { family.third()..family.settled() };
                seconds.step_by(step).map_while(|second| Some((family.first_with(second)?, second, family.third())))
            })
        };
        plain.scatter(&mut svg, losses().map(|(first, second, _)| (second, f64::from(first - second))), size, shade);
        let share = |length: u32, third: u32| 1000.0 * f64::from(length) / f64::from(third);
        let large = losses().filter(|&(.., third)| third > longest / 2);
        let points =
            large.map(|(first, second, third)| (share(second - third, third) as u32, share(first - second, third)));
        scaled.scatter(&mut svg, points, size.min(2.0), shade);
    }
    let which = if every > 1 { format!("one third row in {every}") } else { "every third row".to_owned() };
    let lines = [format!(
        "The left has {which} up to {longest}, and the right those over {}. Periodic tails are pale.",
        longest / 2
    )];
    let (right, bottom) = svg.caption(62.0, PANEL_HEIGHT + 8.0, &lines);
    svg.finish(right.max(2.0 * PANEL_WIDTH + 10.0), bottom, "P-positions of three rows")
}

/// Draws the positions of the last family that a bite wins by shortening the third row. `families` has every one up to it.
pub fn instant_wins(families: &[ProvedFamily]) -> String {
    let (family, smaller) = families.split_last().expect("there is a family to draw");
    let third = family.third();
    let (cols, rows) = (third * 7 / 10 + 8, third * 8 / 10 + 8);
    let (side, mut svg) = (520.0 / f64::from(rows), Svg::default());
    // The margins are whole cells, since dots are placed by cells.
    let (left, bottom) = ((60.0 / side).ceil() as u32 + 1, (40.0 / side).ceil() as u32 + rows);
    let cell = |first: u32, second: u32| {
        first.checked_sub(second).filter(|&excess| excess < rows).map(|excess| [bottom - excess, left + second - third])
    };
    let (mut wins, mut losses) = (BTreeSet::new(), BTreeSet::new());
    for second in third..third + cols {
        let firsts = smaller.iter().flat_map(|other| [other.first_with(second), other.first_with(other.third())]);
        wins.extend(firsts.flatten().filter_map(|first| cell(first, second)));
        losses.extend(family.first_with(second).and_then(|first| cell(first, second)));
    }
    svg.dots(&wins, side, side, TINT);
    svg.dots(&losses, side, side.max(2.0), INK);

    let (x, y) = (|across: u32| f64::from(left + across) * side, |up: u32| f64::from(bottom - up) * side);
    let (edge, floor, top) = (x(0) - side / 2.0, y(0) + side / 2.0, y(rows - 1) - side / 2.0);
    svg.rect([edge, top, f64::from(cols) * side, floor - top], "none", FAINT);
    let step = super::plot::step(rows);
    (0..cols).step_by(step).for_each(|across| svg.text(x(across), floor + 11.0, Pen::new(10.5, INK), across));
    (0..rows).step_by(step).for_each(|up| svg.text(edge - 5.0, y(up), Pen::new(10.5, INK).right(), up));
    svg.text(x(cols / 2), floor + 29.0, Pen::new(11.5, INK), "second row less third");
    svg.text(edge - 42.0, y(rows / 2), Pen::new(11.5, INK).turned(), "first row less second");
    let title = format!("Instant wins with a third row of {third}");
    svg.text(edge, top - 16.0, Pen::new(12.5, INK).bold().left(), &title);
    let lines =
        ["Pale positions are won by a bite that shortens the third row.".to_owned(), "Black ones are P.".to_owned()];
    let (right, bottom) = svg.caption(edge, floor + 52.0, &lines);
    svg.finish(right.max(x(cols) + 16.0), bottom, title)
}
