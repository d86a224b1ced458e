//! A bounded cache of checked pages and decoded blocks, which several tables can share.

use std::sync::Arc;

use quick_cache::Weighter;

use super::block::Block;
use super::page::Pointer;

/// A page or a block, as one lookup reached it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    /// Which opening of which table.
    pub table: u64,
    pub pointer: Pointer,
    /// The key that ends its range.
    pub end: u64,
}

/// A page that has been checked. A mapped one needs no copy.
pub type CheckedPage = Option<Arc<[u8]>>;

#[derive(Clone)]
pub struct Bytes;

impl Weighter<Part, CheckedPage> for Bytes {
    fn weight(&self, _: &Part, page: &CheckedPage) -> u64 {
        (2 * size_of::<Part>() + page.as_ref().map_or(0, |page| page.len())) as u64
    }
}

impl Weighter<Part, Arc<Block>> for Bytes {
    fn weight(&self, _: &Part, block: &Arc<Block>) -> u64 {
        (2 * size_of::<Part>() + block.weight()) as u64
    }
}

pub struct Cache {
    pub(super) pages: quick_cache::sync::Cache<Part, CheckedPage, Bytes>,
    pub(super) blocks: quick_cache::sync::Cache<Part, Arc<Block>, Bytes>,
}

impl Cache {
    pub fn new(bytes: usize) -> Arc<Self> {
        // The expected count sets the number of shards, each of which must hold many items.
        fn sized<V: Clone>(bytes: usize) -> quick_cache::sync::Cache<Part, V, Bytes>
        where
            Bytes: Weighter<Part, V>,
        {
            quick_cache::sync::Cache::with_weighter((bytes >> 16).clamp(1, 1 << 12), bytes as u64, Bytes)
        }
        Arc::new(Self { pages: sized(bytes / 8), blocks: sized(bytes - bytes / 8) })
    }
}
