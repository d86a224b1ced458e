//! Turning the solved chunks into the blocks of a table.

mod grundy;
mod packer;

pub use grundy::{GrundyPacker, Sieve};
pub use packer::{Packed, Packer, Stretch, stretches};
