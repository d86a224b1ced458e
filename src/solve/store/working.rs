//! The cache with the spill files behind it.

use super::cache::{ChunkCache, Needs};
use super::files::Content;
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
        let leaving = cache.choose_leaving(incoming + needs.new_bytes);
        if !leaving.is_empty() {
            // They go only once they are saved, so that after a failure a last checkpoint can still find them.
            spill.save(cache, &leaving)?;
            cache.evict(&leaving);
        }
        spill.load(cache, &missing)?;
        spill.read_ahead(&spill.missing(cache, &next.chunks));
        Ok(())
    }

    /// Starts sweep 2 with this type of values, or starts it again with a wider one.
    pub fn start_plies(&mut self, value_type: ValueType) -> Result<()> {
        if let Some(spill) = &mut self.spill {
            // Sweep 2 may take another order, in which the saved chunks would not come first.
            if spill.saved[Content::Losses] > 0 {
                let unsaved = self.cache.schedule.order[spill.saved[Content::Losses]..].to_vec();
                spill.save(&mut self.cache, &unsaved)?;
            }
            spill.layouts[Content::Maxima].clear();
            spill.saved[Content::Maxima] = 0;
        }
        self.cache.start_plies(value_type);
        Ok(())
    }

    /// Gives the file system back the space of the maxima that have been replaced, so that the table can have it.
    pub fn shrink(&self) {
        if let Some(spill) = &self.spill {
            spill.files.give_back(Content::Maxima, spill.layouts[Content::Maxima].space.gaps());
        }
    }
}
