//! Turning the solved chunks into the blocks of a table.

pub mod packer;
