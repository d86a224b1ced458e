//! Moving records between a chunk's home and the other processes.
//!
//! Records move in waves, which all processes take together. In each, a process sends some records to their homes, asks
//! for some, and is answered. Every wave is alike, so a process serves the others whatever it has come for itself.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::collective::Collective;
use super::parcel;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::chunks::store::{ChunkCache, Coded, Peers, RecordId, Store};
use crate::solve::run::Content;

/// A wave's records are in memory about this many times over: coded, in a parcel, in a message and read out of it.
const COPIES: u64 = 4;

/// Larger waves are no faster.
const MOST_PER_PAIR: u64 = 4 << 20;

/// What a process tells the others before each wave, from the least pressing.
#[derive(Clone, Copy)]
enum State {
    /// It serves the others until none has more to do.
    Idle,
    /// It has work of its own to go back to.
    Busy,
    Trading,
}

/// Makes what is to be sent for some chunks.
pub type EncodeRecords<'a> = dyn Fn(&mut Store, &[ChunkId]) -> Result<Vec<Coded>> + 'a;

pub struct Exchange {
    pub collective: Collective,
    /// Whether messages cross a network. Within one machine, they are not worth compressing.
    has_links: bool,
    /// The memory that the chunks of one wave may take, between any two processes.
    bytes_per_pair: AtomicU64,
}

impl Exchange {
    pub fn new(collective: Collective) -> Self {
        let has_links = (0..collective.processes()).any(|process| collective.host(process) != collective.host(0));
        Self { collective, has_links, bytes_per_pair: AtomicU64::new(0) }
    }

    /// Keeps messages within this much memory. All processes must give the same.
    pub fn limit_to(&self, bytes: u64) {
        self.bytes_per_pair.store((bytes / COPIES / self.collective.processes() as u64).min(MOST_PER_PAIR), Relaxed);
    }

    /// Sends records of these chunks to their homes.
    pub fn deliver(&self, store: &mut Store, chunks: Vec<ChunkId>, encode: &EncodeRecords) -> Result<()> {
        self.trade(store, chunks, encode, State::Busy)
    }

    /// Sends home the offers to any of these chunks, and serves the others until they have all come this far.
    pub fn settle(&self, store: &mut Store, chunks: &[ChunkId]) -> Result<()> {
        self.trade_offers(store, chunks, State::Idle)
    }

    fn trade_offers(&self, store: &mut Store, chunks: &[ChunkId], afterwards: State) -> Result<()> {
        let offered = chunks.iter().copied().filter(|&chunk| store.cache.holds_offers_to(chunk)).collect();
        let maxima = |store: &mut Store, chunks: &[ChunkId]| {
            store.coded(&chunks.iter().map(|&chunk| (chunk, Content::Maxima)).collect::<Vec<_>>(), self.has_links)
        };
        self.trade(store, offered, &maxima, afterwards)
    }

    fn trade(
        &self,
        store: &mut Store,
        mut chunks: Vec<ChunkId>,
        encode: &EncodeRecords,
        afterwards: State,
    ) -> Result<()> {
        chunks.sort_by_key(|&chunk| store.cache.home(chunk));
        let mut by_home: Vec<&[ChunkId]> =
            chunks.chunk_by(|&a, &b| store.cache.home(a) == store.cache.home(b)).collect();
        let room = self.bytes_per_pair.load(Relaxed);
        loop {
            let wave: Vec<ChunkId> =
                by_home.iter_mut().flat_map(|left| store.cache.take_within(left, room)).copied().collect();
            match self.collective.most(if wave.is_empty() { afterwards } else { State::Trading } as usize)? {
                most if most == State::Trading as usize => {
                    let encode = encode(store, &wave)?;
                    self.wave(store, encode)?;
                }
                most if most == afterwards as usize => return Ok(()),
                _ => {}
            }
        }
    }

    fn wave(&self, store: &mut Store, encode: Vec<Coded>) -> Result<()> {
        let mut parcels = vec![Vec::new(); self.collective.processes()];
        encode.iter().for_each(|letter| parcel::put_record(&mut parcels[store.cache.home(letter.id.0)], letter));
        let offered: Vec<ChunkId> =
            encode.into_iter().filter(|sent| !sent.bytes.is_empty()).map(|sent| sent.id.0).collect();

        let (mut given, mut asked) = (Vec::new(), Vec::<(usize, RecordId)>::new());
        for (process, encode) in self.swap(&store.cache, parcels)?.into_iter().enumerate() {
            for letter in encode {
                if letter.bytes.is_empty() { asked.push((process, letter.id)) } else { given.push(letter) }
            }
        }
        store.keep(given)?;

        // A record is coded once, however many ask for it.
        let mut wanted: Vec<RecordId> = asked.iter().map(|&(_, id)| id).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let mut records = store.coded(&wanted, self.has_links)?;
        records.sort_unstable_by_key(|record| record.id);
        let mut parcels = vec![Vec::new(); self.collective.processes()];
        for (process, id) in asked {
            parcel::put_record(&mut parcels[process], &records[records.partition_point(|record| record.id < id)]);
        }
        drop(records);
        let answers: Vec<Coded> = self.swap(&store.cache, parcels)?.into_iter().flatten().collect();

        // Drop offers only after their homes have acknowledged them. Otherwise a last checkpoint could lack them.
        offered.into_iter().for_each(|chunk| store.cache.drop_offers_to(chunk));
        store.cache.admit_copies(&answers)
    }

    /// Gives the records that each process has sent.
    fn swap(&self, cache: &ChunkCache, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<Coded>>> {
        let read = |(process, parcel): (usize, Vec<u8>)| {
            parcel::records(&parcel, cache.schedule.order.len()).ok_or_else(|| self.collective.out_of_step(process))
        };
        self.collective.swap(&parcels)?.into_iter().enumerate().map(read).collect()
    }
}

impl Peers for Exchange {
    fn send_offers(&self, store: &mut Store, chunks: &[ChunkId]) -> Result<()> {
        self.trade_offers(store, chunks, State::Busy)
    }

    fn fetch(&self, store: &mut Store, chunks: &[ChunkId]) -> Result<()> {
        let lacking = chunks.iter().copied().filter(|&chunk| store.cache.lacking(chunk).next().is_some()).collect();
        let requests = |store: &mut Store, chunks: &[ChunkId]| {
            Ok(chunks.iter().flat_map(|&chunk| store.cache.lacking(chunk)).map(Coded::empty).collect())
        };
        self.trade(store, lacking, &requests, State::Busy)
    }
}
