//! Reading what users type and save: shared options, names of tables, files of positions and books.

pub mod book;
mod columns;
mod header;
pub mod lines;
pub mod lists;
pub mod notation;
pub mod positions;
mod preamble;
mod prose;
pub mod quantities;
pub mod receiver;
mod records;
pub mod resources;
pub mod tables;
