//! The table file: its format, its writer and its reader. `docs/format.md` specifies the bytes.

mod ahead;
mod analysis;
mod bars;
mod block;
mod blocks;
mod cache;
mod digest;
mod fields;
pub(crate) mod gaps;
pub(crate) mod grundy;
mod header;
mod key_order;
mod kind;
pub(crate) mod line_block;
#[cfg(feature = "solve")]
mod line_encoder;
mod lookalike;
mod openings;
mod p_positions;
mod page;
mod reader;
mod release;
#[cfg(any(all(test, feature = "solve"), feature = "internals"))]
pub(crate) mod reseal;
mod source;
mod strip_totals;
mod verify;
mod walk;
#[cfg(feature = "solve")]
mod writer;

pub(crate) use analysis::play_out;
pub use analysis::{Analysis, Move};
#[cfg(feature = "solve")]
pub(crate) use block::{BlockEncoder, ENTRIES_PER_BLOCK, EncodedBlock, Entry, MAX_BLOCK_LEN};
#[cfg(feature = "solve")]
pub(crate) use blocks::RawBlock;
pub(crate) use cache::Cache;
pub use digest::Digest;
#[cfg(feature = "solve")]
pub use digest::Hashed;
pub(crate) use digest::Totals;
pub(crate) use fields::{Fields, check_crc};
#[cfg(feature = "solve")]
pub(crate) use header::Engine;
pub use header::Info;
pub use kind::Kind;
#[cfg(feature = "solve")]
pub(crate) use line_encoder::{LineEncoder, LineEntries};
pub use openings::Opening;
pub(crate) use openings::ScannedBars;
pub use p_positions::PPositions;
#[cfg(feature = "solve")]
pub(crate) use page::Pointer;
pub use reader::{OpenOptions, Table};
pub use release::Release;
pub use source::ReadAt;
#[cfg(feature = "solve")]
pub(crate) use source::map_range;
pub(crate) use source::parts;
#[cfg(feature = "commands")]
pub(crate) use source::url::{is_url, url_name};
#[cfg(feature = "commands")]
pub(crate) use source::with_file_mapped_at;
#[cfg(feature = "solve")]
pub(crate) use strip_totals::ShortEntries;
pub(crate) use strip_totals::StripTotals;
#[cfg(feature = "solve")]
pub(crate) use writer::{Sink, Writer};

#[cfg(all(test, feature = "solve"))]
pub(crate) mod tests;
