//! Reading what users type and save: shared options, names of tables, files of positions and books.

pub mod book;
pub mod columns;
pub mod lines;
pub mod notation;
pub mod positions;
pub mod resources;
pub mod tables;
