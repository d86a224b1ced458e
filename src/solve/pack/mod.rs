//! Turning the solved chunks into the blocks of a table.

mod packer;

pub use packer::{Packed, Packer, Stretch, stretches};
