//! The cache with the spill files behind it, and on a cluster the other processes.

use super::cache::{ChunkCache, Needs};
use super::spill::SpillFiles;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::kernel::ValueType;
use crate::solve::run::Content;

/// The processes that keep the rest of a store.
pub trait Peers: Sync {
    /// Sends home the offers that this process has made to any of these chunks.
    fn send_offers(&self, store: &mut Store, chunks: &[ChunkId]) -> Result<()>;

    /// Brings into the cache what it lacks of the other processes' chunks among these.
    fn fetch(&self, store: &mut Store, chunks: &[ChunkId]) -> Result<()>;
}

pub struct Store<'a> {
    pub cache: ChunkCache<'a>,
    /// `None` for a run that keeps everything in memory.
    pub spill: Option<SpillFiles<'a>>,
    pub peers: Option<&'a dyn Peers>,
}

impl<'a> Store<'a> {
    pub(super) fn parts(&mut self) -> (&mut ChunkCache<'a>, &mut SpillFiles<'a>) {
        (&mut self.cache, self.spill.as_mut().expect("this kind of run has spill files"))
    }

    /// Brings in what a batch needs, and starts reading what the next one does.
    pub fn prepare(&mut self, needs: &Needs, next: &Needs) -> Result<()> {
        let (cache, Some(spill), peers) = (&mut self.cache, &mut self.spill, self.peers) else { return Ok(()) };
        cache.start_batch(needs, next);
        let missing: Vec<ChunkId> = spill.missing(cache, &needs.chunks);
        let elsewhere = needs.chunks.iter().filter(|&&chunk| !cache.is_own(chunk) && !cache.has(chunk));
        let incoming: u64 = missing.iter().chain(elsewhere).map(|&chunk| cache.bytes(chunk)).sum();
        let leaving = cache.choose_leaving(incoming + needs.new_bytes, needs.ahead);
        // They go only once they are saved, so that after a failure a last checkpoint can still find them.
        peers.map_or(Ok(()), |peers| peers.send_offers(self, &leaving))?;
        let (cache, spill) = self.parts();
        spill.save(cache, &leaving)?;
        cache.evict(&leaving);
        spill.load(cache, &missing)?;
        spill.read_ahead(&spill.missing(cache, &next.chunks));
        peers.map_or(Ok(()), |peers| peers.fetch(self, &needs.chunks))
    }

    /// If some P-positions are on the disk, saves the rest. Sweep 2 may take another order, in which those would not come first.
    pub fn end_sweep(&mut self) -> Result<()> {
        let Some(spill) = self.spill.as_mut().filter(|spill| spill.saved[Content::Findings] > 0) else { return Ok(()) };
        let unsaved = self.cache.schedule.order[spill.saved[Content::Findings]..].to_vec();
        spill.save(&mut self.cache, &unsaved)
    }

    /// Starts sweep 2 with this type of values, or starts it again with a wider one.
    pub fn start_plies(&mut self, value_type: ValueType) {
        if let Some(spill) = &mut self.spill {
            spill.layouts[Content::Maxima].clear();
            spill.saved[Content::Maxima] = 0;
        }
        self.cache.start_plies(value_type);
    }

    /// Gives the file system back the space of the records that have been replaced or have moved.
    pub fn shrink(&self) {
        if let Some(SpillFiles { files, layouts, .. }) = &self.spill {
            Content::ALL.into_iter().for_each(|content| files.give_back(content, layouts[content].space.gaps(), 0));
        }
    }

    /// Gives back the space of all chunks before this one, which a checkpoint's table of so many bytes has.
    pub fn give_back_before(&self, first: ChunkId, table_bytes: u64) {
        if let Some(SpillFiles { files, layouts, .. }) = &self.spill {
            for content in Content::ALL {
                files.give_back(content, layouts[content].space_from(first).gaps(), table_bytes);
            }
        }
    }
}
