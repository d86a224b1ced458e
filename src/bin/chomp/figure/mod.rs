//! Figures for papers, as SVG. They read in black and white, and need no font but a plain sans-serif.

mod bites;
mod census;
mod families;
mod openings;
mod plot;
mod strip;
mod svg;

pub use bites::bites;
pub use census::census;
pub use families::{instant_wins, three_row_losses};
pub use openings::openings;
