//! A bounded cache of checked pages and decoded blocks, which several tables can share.

use std::sync::Arc;

use quick_cache::Weighter;

use super::block::Block;
use super::page::Pointer;

/// The cache's key for a page or a block. It includes all that the part was checked against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    /// Identifies the table. A file that is opened again gets a new number.
    pub table: u64,
    pub pointer: Pointer,
    /// All the part's keys are less than this.
    pub end: u64,
}

/// A page that has been checked: its bytes, or `None` if they are in memory anyway and need no copy.
pub type CheckedPage = Option<Arc<[u8]>>;

/// Weighs an item of the cache by its memory.
#[derive(Clone)]
pub struct ByMemory;

impl Weighter<Part, CheckedPage> for ByMemory {
    fn weight(&self, _: &Part, page: &CheckedPage) -> u64 {
        (2 * size_of::<Part>() + page.as_ref().map_or(0, |page| page.len())) as u64
    }
}

impl Weighter<Part, Arc<Block>> for ByMemory {
    fn weight(&self, _: &Part, block: &Arc<Block>) -> u64 {
        (2 * size_of::<Part>() + block.weight()) as u64
    }
}

pub struct Cache {
    pub(super) pages: quick_cache::sync::Cache<Part, CheckedPage, ByMemory>,
    pub(super) blocks: quick_cache::sync::Cache<Part, Arc<Block>, ByMemory>,
}

impl Cache {
    pub fn new(bytes: usize) -> Arc<Self> {
        // The expected count sets the number of shards, each of which must hold many items.
        fn sized<V: Clone>(bytes: usize) -> quick_cache::sync::Cache<Part, V, ByMemory>
        where
            ByMemory: Weighter<Part, V>,
        {
            quick_cache::sync::Cache::with_weighter((bytes >> 16).clamp(1, 1 << 12), bytes as u64, ByMemory)
        }
        Arc::new(Self { pages: sized(bytes / 8), blocks: sized(bytes - bytes / 8) })
    }
}
