//! The table file: its format, its writer and its reader. `docs/format.md` specifies the bytes.

mod analysis;
mod block;
mod cache;
mod digest;
pub(crate) mod gaps;
mod header;
mod mapping;
mod page;
mod reader;
#[cfg(feature = "http")]
mod remote;
#[cfg(any(all(test, feature = "solve"), feature = "internals"))]
pub(crate) mod reseal;
mod source;
mod verify;
#[cfg(feature = "solve")]
mod writer;

pub use analysis::{Analysis, Move};
#[cfg(feature = "solve")]
pub(crate) use block::{BlockEncoder, EncodedBlock, Entry};
pub(crate) use cache::Cache;
pub use digest::Digest;
pub(crate) use digest::Totals;
pub use header::{Info, Kind};
#[cfg(feature = "solve")]
pub(crate) use mapping::map_range;
pub use reader::{OpenOptions, Table};
#[cfg(feature = "cli")]
pub(crate) use remote::name as url_name;
#[cfg(feature = "solve")]
pub(crate) use writer::{Sink, Writer};

/// Reads little-endian numbers from the front of a slice. Each gives `None` at the end.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }
}

/// Says how the bytes differ from their checksum, if they do.
pub(crate) fn check_crc(bytes: &[u8], expected: u32) -> Result<(), String> {
    match crc32fast::hash(bytes) {
        found if found == expected => Ok(()),
        found => Err(format!("checksum is {found:08x}, expected {expected:08x}")),
    }
}

#[cfg(all(test, feature = "solve"))]
pub(crate) mod tests;
