//! Fetching the pages and blocks of many lookups from a host at once, since one after another would wait for each request.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::sync::Arc;

use super::Table;
use super::block::MAX_BLOCK_LEN;
use super::cache::Part;
use super::header::MAX_PAGE_LEN;
use super::reader::BLOCK;
use crate::error::{Context, Error, Result};

/// The most blocks that are fetched from a host for one batch of lookups. Decoded, they take about a fifth of
/// the default cache.
const MAX_FETCHED_PARTS: usize = 256;

impl Table {
    /// Fetches what the first lookups of these keys will need into the cache. The keys should roughly increase.
    /// Returns the first key that was left out.
    pub(super) fn fetch_ahead(&self, keys: impl Iterator<Item = u64> + Clone) -> Result<u64> {
        if !self.source.is_remote() {
            return Ok(u64::MAX);
        }
        let fetched = self.fetch_batch(keys.clone());
        // Such a reader's caller starts again, and would repeat every earlier batch for each one that it lacks.
        if matches!(&fetched, Err(Error::Io { source, .. }) if source.kind() == ErrorKind::WouldBlock) {
            self.announce_all(keys)?;
        }
        fetched
    }

    fn fetch_batch(&self, keys: impl Iterator<Item = u64> + Clone) -> Result<u64> {
        let mut end = u64::MAX;
        for depth in 1..=self.header.levels {
            let parts = self.parts_holding(keys.clone(), depth, MAX_FETCHED_PARTS, &mut end)?;
            let (parts, ranges) = self.uncached(parts, depth);
            for (part, bytes) in parts.into_iter().zip(self.source.read_all(&ranges).trying("read", self.path())?) {
                if depth == self.header.levels {
                    let block = self.decode_block(BLOCK, part.pointer, part.end, &bytes)?;
                    self.cache.blocks.insert(part, Arc::new(block));
                } else {
                    self.check_page(part.pointer, part.end, &bytes)?;
                    self.cache.pages.insert(part, Some(bytes.into()));
                }
            }
        }
        Ok(end)
    }

    /// Names all that these keys need to the reader, a level of the index at a time, until it lacks some.
    fn announce_all(&self, keys: impl Iterator<Item = u64> + Clone) -> Result<()> {
        let mut end = u64::MAX;
        for depth in 1..=self.header.levels {
            let (_, ranges) = self.uncached(self.parts_holding(keys.clone(), depth, usize::MAX, &mut end)?, depth);
            self.source.prefetch(&ranges).trying("read", self.path())?;
        }
        Ok(())
    }

    /// Up to `most` of the parts at a depth that hold the keys before `end`, which is lowered to the first key left out.
    fn parts_holding(
        &self,
        keys: impl Iterator<Item = u64>,
        depth: u32,
        most: usize,
        end: &mut u64,
    ) -> Result<Vec<Part>> {
        let mut by_first_key = BTreeMap::<u64, Part>::new();
        for key in keys {
            if by_first_key.range(..=key).next_back().is_some_and(|(_, part)| key < part.end) {
                continue;
            } else if key >= *end || by_first_key.len() == most {
                *end = key.min(*end);
                break;
            }
            let part = self.part_holding(key, depth)?;
            by_first_key.insert(part.pointer.first_key, part);
        }
        Ok(by_first_key.into_values().collect())
    }

    /// Those of the parts at a depth that the cache lacks, and where they lie.
    fn uncached(&self, parts: Vec<Part>, depth: u32) -> (Vec<Part>, Vec<Range<u64>>) {
        // A pointer that is out of bounds is left for the lookup to report.
        let is_wanted = |part: &Part| match depth == self.header.levels {
            true => part.pointer.len <= MAX_BLOCK_LEN && !self.cache.blocks.contains_key(part),
            false => part.pointer.len <= MAX_PAGE_LEN && !self.cache.pages.contains_key(part),
        };
        let with_range = |part: Part| Some((part, self.source.range(part.pointer.offset, part.pointer.len)?));
        parts.into_iter().filter(is_wanted).filter_map(with_range).unzip()
    }
}
