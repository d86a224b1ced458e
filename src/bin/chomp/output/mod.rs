//! Showing results: words, drawings, progress and files.

pub mod b_file;
pub mod census;
pub mod describe;
pub mod destination;
pub mod draw;
pub mod estimate;
pub mod info;
pub mod json;
pub mod progress;
pub mod summary;
