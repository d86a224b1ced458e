//! Reading what users type and save: shared options, names of tables, files of positions and books.

mod columns;
pub mod index;
pub mod lines;
pub mod lists;
pub mod notation;
pub mod positions;
pub mod preamble;
pub mod quantities;
pub mod resources;
pub mod tables;
