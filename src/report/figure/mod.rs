//! Figures for papers, as SVG. They read in black and white, and need no font but a plain sans-serif.

mod bites;
mod census;
mod openings;
mod svg;

pub use bites::bites;
pub use census::census;
pub use openings::openings;
