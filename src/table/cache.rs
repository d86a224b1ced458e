//! A bounded cache of checked pages and decoded blocks, which several tables can share.

use std::sync::Arc;

use quick_cache::Weighter;

use super::block::Block;
use super::page::Node;

/// The number of an open table, and one of its pages or blocks. A file that is opened again gets a new number.
type Key = (u64, Node);

/// A page that has been checked: its bytes, or `None` if they are in memory anyway and need no copy.
pub type CheckedPage = Option<Arc<[u8]>>;

/// Weighs an item of the cache by its memory.
#[derive(Clone)]
pub struct ByMemory;

impl Weighter<Key, CheckedPage> for ByMemory {
    fn weight(&self, _: &Key, page: &CheckedPage) -> u64 {
        (2 * size_of::<Key>() + page.as_ref().map_or(0, |page| page.len())) as u64
    }
}

impl Weighter<Key, Arc<Block>> for ByMemory {
    fn weight(&self, _: &Key, block: &Arc<Block>) -> u64 {
        (2 * size_of::<Key>() + block.memory_bytes()) as u64
    }
}

pub struct Cache {
    pub(super) pages: quick_cache::sync::Cache<Key, CheckedPage, ByMemory>,
    pub(super) blocks: quick_cache::sync::Cache<Key, Arc<Block>, ByMemory>,
}

impl Cache {
    pub fn new(bytes: usize) -> Arc<Self> {
        // The expected count sets the number of shards, each of which must hold many items.
        fn sized<V: Clone>(bytes: usize) -> quick_cache::sync::Cache<Key, V, ByMemory>
        where
            ByMemory: Weighter<Key, V>,
        {
            quick_cache::sync::Cache::with_weighter((bytes >> 16).clamp(1, 1 << 12), bytes as u64, ByMemory)
        }
        Arc::new(Self { pages: sized(bytes / 8), blocks: sized(bytes - bytes / 8) })
    }
}
