//! Resuming on a cluster: agreeing on a checkpoint, and bringing up to it the ranks that lack their part.
//!
//! P-positions and final values are the same on every rank, so any rank can supply them. Offers to chunks
//! that are not done are only on the rank that made them. Without all of those, sweep 2 must start again.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::member::Member;
use crate::error::{Error, Result};
use crate::solve::store::checkpoint::{Checkpoint, Stamp};
use crate::solve::store::{Stage, Store, WorkDir};
use crate::solve::sweep::batch::Hand;

/// What a rank has, after checking its files.
struct Holding {
    /// The rank that made its part, if that is an undamaged one of the chosen checkpoint.
    part: Option<u64>,
    stage: Stage,
    solved: usize,
    elapsed: Duration,
}

impl Member<'_> {
    /// Takes up the latest checkpoint, if there is one, and gives the time that its runs took.
    pub fn resume(self, store: &mut Store, work: &WorkDir) -> Result<Option<Duration>> {
        let confirmed = store.read_confirmed()?;
        let latest = self.latest(confirmed.as_ref().map(|checkpoint| checkpoint.stamp), work)?;
        // A name of its own for each start, so that no two checkpoints ever have the same stamp.
        let run = self.cluster.all_numbers([RandomState::new().hash_one(std::process::id())])?[0][0];
        let (rank, ranks) = (self.cluster.rank() as u32, self.cluster.ranks() as u32);
        store.stamp_with(Stamp { run, number: latest.map_or(0, |latest| latest.number), rank, ranks });
        let Some(latest) = latest else { return Ok(None) };

        let all = self.holdings(store, confirmed, latest)?;
        let elapsed = all.iter().map(|holding| holding.elapsed).max().unwrap_or_default();
        if all.iter().any(|holding| holding.part.is_none()) || !covers(&all, latest) {
            self.catch_up(store, &all, latest)?;
            self.checkpoint(store, elapsed)?;
        }
        Ok(Some(elapsed))
    }

    /// The latest checkpoint that any rank has confirmed. Every rank had synced it by then.
    fn latest(self, mine: Option<Stamp>, work: &WorkDir) -> Result<Option<Stamp>> {
        let stamp = mine.map_or([0; 3], |stamp| [stamp.number, stamp.run, stamp.ranks.into()]);
        let [number, run, ranks] = self.cluster.all_numbers(stamp)?.into_iter().max().unwrap_or_default();
        let problem = match (ranks as usize, work.other_part()) {
            (0, None) => return Ok(None),
            (0, Some(other)) => format!(
                "no rank has found a checkpoint of its own, but {} holds one; give each node the rank that it had, \
                 or delete that directory",
                other.display()
            ),
            (made_by, _) if made_by > self.cluster.ranks() => format!(
                "its checkpoint is of a run on {made_by} ranks; continue with at least that many, or delete every \
                 rank's directory"
            ),
            _ => return Ok(Some(Stamp { run, number, rank: 0, ranks: ranks as u32 })),
        };
        Err(Error::Checkpoint { path: work.dir.clone(), problem })
    }

    /// Has each rank take up the best that it has.
    fn holdings(self, store: &mut Store, confirmed: Option<Checkpoint>, latest: Stamp) -> Result<Vec<Holding>> {
        let is_latest = |stamp: Stamp| (stamp.run, stamp.number) == (latest.run, latest.number);
        let mine = match confirmed {
            Some(confirmed) if is_latest(confirmed.stamp) => Some(confirmed),
            // The run may have ended between one rank's confirming and this one's.
            older => store.confirm_proposed(is_latest)?.or(older),
        };
        let (mut part, mut elapsed) = (u64::MAX, 0);
        if let Some(checkpoint) = mine {
            let (stamp, stage) = (checkpoint.stamp, checkpoint.stage);
            elapsed = checkpoint.elapsed.as_millis() as u64;
            store.take_up(checkpoint)?;
            part = if is_latest(stamp) && store.stage() == stage { stamp.rank.into() } else { part };
        }
        let Stage { sweep, ordinal, width } = store.stage();
        let mine = [part, sweep.into(), ordinal as u64, width as u64, store.solved() as u64, elapsed];
        let holding = |[part, sweep, ordinal, width, solved, elapsed]: [u64; 6]| Holding {
            part: (part != u64::MAX).then_some(part),
            stage: Stage { sweep: sweep as u32, ordinal: ordinal as usize, width: width as usize },
            solved: solved as usize,
            elapsed: Duration::from_millis(elapsed),
        };
        Ok(self.cluster.all_numbers(mine)?.into_iter().map(holding).collect())
    }

    /// Brings every rank to the checkpoint's stage or, if offers are lost, to the end of the known P-positions.
    fn catch_up(self, store: &mut Store, all: &[Holding], latest: Stamp) -> Result<()> {
        let schedule = store.schedule();
        let held = all.iter().find(|holding| holding.part.is_some()).map(|holding| holding.stage);
        let has_offers = |stage: &Stage| stage.sweep == 2 && (1..schedule.order.len()).contains(&stage.ordinal);
        let kept = held.filter(|stage| !has_offers(stage) || covers(all, latest));
        let is_behind = kept.is_none() || all[self.cluster.rank()].part.is_none();
        if self.cluster.rank() == 0 && kept.is_none() {
            let missing = missing_part(all, latest).unwrap_or_default();
            store.notice(format!(
                "rank {missing}'s part of the checkpoint is missing or damaged, so what depends on it will be solved again"
            ));
        }
        if is_behind {
            store.forget_plies();
        }

        let solved = || all.iter().map(|holding| holding.solved);
        let (mut ordinal, end) = (solved().min().unwrap_or(0), solved().max().unwrap_or(0));
        let is_source = solved().position(|solved| solved == end) == Some(self.cluster.rank());
        while ordinal < end {
            let ordinals = self.fitting(ordinal..end, |ordinal| store.expected_bytes(ordinal..ordinal + 1));
            ordinal = ordinals.end;
            self.share_losses(
                store,
                &Hand { shares: vec![is_source.then_some(0..0); ordinals.len()], ordinals, work: 0 },
            )?;
            if store.solved() < ordinal {
                store.advance(ordinal);
            }
        }

        let Some(stage) = kept.filter(|stage| stage.sweep == 2) else { return Ok(()) };
        if is_behind {
            store.start_plies(stage.width);
        }
        let mut ordinal = 0;
        while ordinal < stage.ordinal {
            let ordinals = self.fitting(ordinal..stage.ordinal, |ordinal| store.bytes(schedule.order[ordinal]));
            ordinal = ordinals.end;
            self.merge_maxima(store, ordinals)?;
            if is_behind {
                store.advance(ordinal);
            }
        }
        Ok(())
    }
}

/// A rank of the checkpoint whose part nobody holds. Which rank holds which does not matter.
fn missing_part(all: &[Holding], latest: Stamp) -> Option<u64> {
    (0..latest.ranks.into()).find(|&rank| all.iter().all(|holding| holding.part != Some(rank)))
}

fn covers(all: &[Holding], latest: Stamp) -> bool {
    missing_part(all, latest).is_none()
}
