//! The cache with the spill files behind it.

use super::cache::{ChunkCache, Needs};
use super::spill::SpillFiles;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::kernel::ValueType;

pub struct Store<'a> {
    pub cache: ChunkCache<'a>,
    /// `None` for a run that keeps everything in memory.
    pub spill: Option<SpillFiles<'a>>,
}

impl Store<'_> {
    /// Brings in what a batch needs, and starts reading what the next one does.
    pub fn prepare(&mut self, needs: &Needs, next: &Needs) -> Result<()> {
        let (cache, Some(spill)) = (&mut self.cache, &mut self.spill) else { return Ok(()) };
        cache.start_batch(needs, next);
        let missing: Vec<ChunkId> = spill.missing(cache, &needs.chunks);
        let incoming: u64 = missing.iter().map(|&chunk| cache.bytes(chunk)).sum();
        if let Some(leaving) =
            Some(cache.choose_leaving(incoming + needs.new_bytes)).filter(|leaving| !leaving.is_empty())
        {
            // They go only once they are saved, so that after a failure a last checkpoint can still find them.
            spill.save(cache, &leaving)?;
            cache.evict(&leaving);
        }
        spill.load(cache, &missing)?;
        spill.read_ahead(cache, &spill.missing(cache, &next.chunks));
        Ok(())
    }

    /// Starts sweep 2 with this type of values, or starts it again with a wider one.
    pub fn start_plies(&mut self, value_type: ValueType) {
        self.cache.start_plies(value_type);
        if let Some(spill) = &mut self.spill {
            spill.layout.restart_maxima(&self.cache);
        }
    }
}
