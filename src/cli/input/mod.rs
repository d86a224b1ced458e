//! Reading what users type and save: shared options, names of tables, files of positions and books.

pub mod book;
mod columns;
pub mod lines;
pub mod lists;
pub mod notation;
pub mod positions;
mod preamble;
pub mod quantities;
pub mod resources;
pub mod tables;
