//! The ways in which a table numbers positions. Each has its own version of the format.

use crate::game::Position;
use crate::index::{GrundyKeys, Keys, StripKeys};

#[derive(Clone, Debug)]
pub enum KeyOrder {
    /// By the first row, then the second, and so on, as the sweeps find them.
    FromFirstRow(Keys),
    /// By the last row, then the one above it, and so on, as the strip engine finds them.
    FromLastRow(StripKeys),
    /// By the first row too, with a key for every position or its transpose.
    UpToTranspose(GrundyKeys),
}

impl KeyOrder {
    /// The same order for a box within the arena.
    #[cfg(feature = "solve")]
    pub fn like_for(&self, within: crate::game::Arena) -> Self {
        let keys = match self {
            Self::FromFirstRow(_) => Keys::new(within).map(Self::FromFirstRow),
            Self::FromLastRow(_) => StripKeys::new(within).map(Self::FromLastRow),
            Self::UpToTranspose(_) => GrundyKeys::new(within).map(Self::UpToTranspose),
        };
        keys.expect("a smaller box can be indexed too")
    }

    /// One more than the last key.
    pub fn end(&self) -> u64 {
        match self {
            Self::FromFirstRow(keys) => keys.end(),
            Self::FromLastRow(keys) => keys.end(),
            Self::UpToTranspose(keys) => keys.end(),
        }
    }

    /// The key of a position that the arena covers, or `None` if its shape alone makes it N.
    pub fn of(&self, position: &Position) -> Option<u64> {
        match self {
            Self::FromFirstRow(keys) => keys.of(position),
            Self::FromLastRow(keys) => keys.of(position),
            Self::UpToTranspose(keys) => keys.of(position),
        }
    }

    /// The position with this key, which must be less than [`end`](Self::end).
    #[cfg(any(test, feature = "solve"))]
    pub fn position(&self, key: u64) -> Position {
        match self {
            Self::FromFirstRow(keys) => keys.position(key),
            Self::FromLastRow(keys) => keys.position(key),
            Self::UpToTranspose(keys) => keys.position(key),
        }
    }

    /// The keys, if blocks are coded by lines and not by gaps.
    pub fn for_line_blocks(&self) -> Option<&StripKeys> {
        match self {
            Self::FromLastRow(keys) if super::line_block::suits(keys) => Some(keys),
            _ => None,
        }
    }

    pub fn is_from_last_row(&self) -> bool {
        matches!(self, Self::FromLastRow(_))
    }
}
