//! How a chunk's P-positions are compressed, for the spill files and for other processes.

use crate::table::{Fields, gaps};

/// The rank before the first, as `gaps` takes it: the first gap is counted from -1.
const BEFORE_FIRST: u64 = u64::MAX;

/// Appends the coding of these ranks to `bytes`.
pub fn encode_losses(encoder: &mut gaps::Encoder, ranks: &[u32], bytes: &mut Vec<u8>) {
    encoder.encode(BEFORE_FIRST, ranks.iter().map(|&rank| rank.into()), bytes);
}

/// Fills `ranks`. Returns false unless the bytes code that many ranks of a chunk with this many positions.
pub fn decode_losses(bytes: &[u8], positions: u32, ranks: &mut [u32]) -> bool {
    let last = gaps::decode(&mut Fields(bytes), BEFORE_FIRST, ranks, |rank| rank as u32);
    last.is_some_and(|last| ranks.is_empty() || last < positions.into())
}
