//! One rank's part in the sweeps: its hand of each round, and what it exchanges with the others around it.

use std::ops::Range;
use std::time::Duration;

use rayon::prelude::*;

use super::deal::{Pace, hand};
use super::parcel;
use super::steps::Cluster;
use crate::error::Result;
use crate::index::ChunkId;
use crate::solve::store::{Needs, Stage, Store};
use crate::solve::sweep::batch::{Hand, POSITIONS_PER_THREAD};
use crate::table::gaps;

/// A round is at most about this many batches, so that progress and checkpoints come promptly.
const BATCHES_PER_ROUND: u64 = 8;

/// Rounds are cut to the means of the poorest rank.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub cluster: &'a Cluster,
    pub threads: usize,
    /// The memory that the chunks of a round may take. Every rank holds them all at once.
    pub room: u64,
}

impl<'a> Member<'a> {
    pub fn new(cluster: &'a Cluster, threads: usize, store: &Store) -> Result<Self> {
        let means = cluster.all_numbers([threads as u64, store.batch_room() / 2])?;
        let least = |place: usize| means.iter().map(|means| means[place]).min().expect("there is a rank");
        Ok(Self { cluster, threads: least(0) as usize, room: least(1) })
    }

    /// The first of these turns, and as many more as there is room for.
    pub fn fitting(self, ordinals: Range<usize>, bytes: impl Fn(usize) -> u64) -> Range<usize> {
        leading(ordinals, self.room, bytes)
    }

    /// Deals the next round: the rest of the layer, or as much of it as all can hold and soon finish.
    pub fn next_hand(self, store: &Store, pace: &Pace) -> Hand {
        let (schedule, Stage { sweep, ordinal, .. }) = (store.schedule(), store.stage());
        let most = BATCHES_PER_ROUND * POSITIONS_PER_THREAD * (self.threads * self.cluster.ranks()) as u64;
        let work = |ordinal| schedule.work(schedule.order[ordinal], schedule.offers(sweep, ordinal));
        let bytes = |ordinal| match sweep {
            1 => store.expected_bytes(ordinal..ordinal + 1),
            _ => store.bytes(schedule.order[ordinal]),
        };
        let ordinals = self.fitting(leading(ordinal..schedule.layer_around(ordinal).end, most, work), bytes);
        hand(&schedule, sweep, ordinals, pace, self.cluster.rank())
    }

    /// Tells the others how long this hand took, or `None` if it met a game that is too long. Says whether none did.
    pub fn compare(self, pace: &mut Pace, hand: &Hand, time: Option<Duration>) -> Result<bool> {
        let all = self.cluster.all_numbers([hand.work, time.map_or(u64::MAX, |time| time.as_nanos() as u64)])?;
        pace.note(all.iter().map(|&[work, time]| (work, time)));
        Ok(all.iter().all(|&[_, time]| time < u64::MAX))
    }

    /// Gives the others the P-positions of the chunks in this hand, and takes those of the round that it lacks.
    pub fn share_losses(self, store: &mut Store, hand: &Hand) -> Result<()> {
        let (schedule, known) = (store.schedule(), store.solved());
        let mine: Vec<usize> = hand.ordinals.clone().filter(|&ordinal| hand.share(ordinal).is_some()).collect();
        // Those that were solved before this round may be on the disk.
        let chunks = mine.iter().filter(|&&ordinal| ordinal < known).map(|&ordinal| schedule.order[ordinal]).collect();
        let fresh = store.expected_bytes(known.clamp(hand.ordinals.start, hand.ordinals.end)..hand.ordinals.end);
        store.prepare(&Needs { chunks, fresh }, &Needs::default())?;
        let store = &*store;
        let pack = |(mut encoder, mut parcel): (gaps::Encoder, Vec<u8>), &ordinal: &usize| {
            parcel::put_losses(&mut parcel, &mut encoder, ordinal, store.losses(schedule.order[ordinal]));
            (encoder, parcel)
        };
        let pieces = mine.par_iter().with_min_len(16).fold(|| (gaps::Encoder::new(), Vec::new()), pack);
        let parcel = pieces.map(|(_, parcel)| parcel).collect::<Vec<_>>().concat();
        let parcels = self.cluster.all(&parcel)?;
        parcels.par_iter().enumerate().filter(|&(rank, _)| rank != self.cluster.rank()).try_for_each(
            |(rank, parcel)| {
                let lists = parcel::losses(parcel).ok_or_else(|| self.cluster.out_of_step(rank))?;
                lists.into_par_iter().filter(|list| list.ordinal >= known).try_for_each(|list| {
                    let is_kept = hand.ordinals.contains(&list.ordinal)
                        && store.insert_coded(schedule.order[list.ordinal], list.count, list.coded);
                    is_kept.then_some(()).ok_or_else(|| self.cluster.out_of_step(rank))
                })
            },
        )
    }

    /// Raises the maxima of these chunks, on every rank, to the largest on any.
    ///
    /// Before they are solved, that collects their offers. Afterwards it spreads their final values.
    pub fn merge_maxima(self, store: &mut Store, ordinals: Range<usize>) -> Result<()> {
        let chunks: Vec<ChunkId> = store.schedule().order[ordinals].to_vec();
        let needs = Needs { chunks, fresh: 0 };
        store.prepare(&needs, &Needs::default())?;
        let (store, width) = (&*store, store.stage().width);
        let mut all = vec![0; needs.chunks.iter().map(|&chunk| store.count(chunk) * width).sum()];
        let each = |all: &mut [u8], visit: fn(&Store, ChunkId, &mut [u8])| {
            let mut rest = all;
            let mut next = |chunk| rest.split_off_mut(..store.count(chunk) * width).expect("they are the sum");
            let places: Vec<_> = needs.chunks.iter().map(|&chunk| (chunk, next(chunk))).collect();
            places.into_par_iter().with_min_len(16).for_each(|(chunk, bytes)| visit(store, chunk, bytes));
        };
        each(&mut all, |store, chunk, bytes| store.copy_maxima(chunk, bytes));
        self.cluster.maximum(&mut all, width)?;
        each(&mut all, |store, chunk, bytes| store.set_maxima(chunk, bytes));
        Ok(())
    }

    /// Makes a checkpoint on every rank. Each keeps the one before until all have synced the new one.
    pub fn checkpoint(self, store: &mut Store, elapsed: Duration) -> Result<Stage> {
        store.propose(elapsed)?;
        self.cluster.meet()?;
        store.confirm()
    }
}

/// The first of these turns, and as many more as keep the sum of their sizes within a limit.
fn leading(ordinals: Range<usize>, limit: u64, size: impl Fn(usize) -> u64) -> Range<usize> {
    let mut sum = 0;
    let is_over = |&ordinal: &usize| {
        sum += size(ordinal);
        sum > limit && ordinal > ordinals.start
    };
    ordinals.start..ordinals.clone().find(is_over).unwrap_or(ordinals.end)
}
