//! Resuming on a cluster: agreeing on a checkpoint, and bringing up to it the processes that lack their part.
//!
//! P-positions and final values are equal on every process, so any process can supply them. Offers to chunks that
//! are not done exist only on the process that made them. Without all of those, sweep 2 must start again.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::rounds::Rounds;
use crate::error::{Error, Result};
use crate::index::Reach;
use crate::solve::kernel::ValueType;
use crate::solve::plan::sweep::{Completed, Sweep};
use crate::solve::store::checkpoint_format::{Checkpoint, Stamp};
use crate::solve::store::{Checkpoints, ChunkCache, Store, WorkDir};
use crate::solve::sweep::batch::Assignment;

/// Every sweep that a checkpoint can be in. Processes tell each other an index into this.
const SWEEPS: [Sweep; 3] = [Sweep::Outcomes, Sweep::Plies(ValueType::Narrow), Sweep::Plies(ValueType::Wide)];

/// How a run on a cluster starts.
pub struct Resumed {
    /// This process's stamp, with the number of the latest checkpoint.
    pub stamp: Stamp,
    /// The time that earlier runs took, if there is a checkpoint.
    pub elapsed: Option<Duration>,
    /// Whether some part had to be rebuilt, so that what is on the disks is no longer one checkpoint.
    pub needs_checkpoint: bool,
}

/// What a process has, after checking its files.
struct Holding {
    /// The process that wrote its part, if that is an undamaged part of the latest checkpoint.
    part: Option<u64>,
    completed: Completed,
    elapsed: Duration,
}

/// Takes every process to the latest checkpoint, if there is one.
pub fn resume(rounds: Rounds, store: &mut Store, checkpoints: &mut Checkpoints) -> Result<Resumed> {
    let collective = rounds.collective;
    let confirmed = checkpoints.read_confirmed()?;
    let latest = latest_stamp(rounds, confirmed.as_ref().map(|checkpoint| checkpoint.stamp), checkpoints.work_dir)?;
    // Each start has a name of its own, so that no two checkpoints ever have the same stamp.
    let run = collective.all_numbers([RandomState::new().hash_one(std::process::id())])?[0][0];
    let (process, processes) = (collective.process() as u32, collective.processes() as u32);
    let stamp = Stamp { run, number: latest.map_or(0, |latest| latest.number), process, processes };
    let Some(latest) = latest else { return Ok(Resumed { stamp, elapsed: None, needs_checkpoint: false }) };

    let holdings = take_up_best(rounds, store, checkpoints, confirmed, latest)?;
    // Which process holds which part does not matter.
    let is_held = |part| holdings.iter().any(|holding| holding.part == Some(part));
    let lost_part = (0..latest.processes.into()).find(|&part| !is_held(part));
    let needs_checkpoint = lost_part.is_some() || holdings.iter().any(|holding| holding.part.is_none());
    if needs_checkpoint {
        catch_up(rounds, store, checkpoints, &holdings, lost_part)?;
    }
    Ok(Resumed { stamp, elapsed: holdings.iter().map(|holding| holding.elapsed).max(), needs_checkpoint })
}

/// The stamp of the latest checkpoint that any process has confirmed. Every process had synced it by then.
fn latest_stamp(rounds: Rounds, own: Option<Stamp>, work_dir: &WorkDir) -> Result<Option<Stamp>> {
    let own = own.map_or([0; 3], |stamp| [stamp.number, stamp.run, stamp.processes.into()]);
    let [number, run, processes] = rounds.collective.all_numbers(own)?.into_iter().max().unwrap_or_default();
    let problem = match (processes as usize, work_dir.other_part()) {
        (0, None) => return Ok(None),
        (0, Some(other)) => format!(
            "no rank has found a checkpoint of its own, but {} holds one; give each node the rank that it had, \
             or delete that directory",
            other.display()
        ),
        (made_by, _) if made_by > rounds.collective.processes() => format!(
            "its checkpoint is of a run on {made_by} ranks; continue with at least that many, or delete every \
             rank's directory"
        ),
        _ => return Ok(Some(Stamp { run, number, process: 0, processes: processes as u32 })),
    };
    Err(Error::Checkpoint { path: work_dir.path.clone(), problem, remedy: None })
}

/// Has each process take up the best checkpoint that it has, and tell the others what that gave it.
fn take_up_best(
    rounds: Rounds,
    store: &mut Store,
    checkpoints: &mut Checkpoints,
    confirmed: Option<Checkpoint>,
    latest: Stamp,
) -> Result<Vec<Holding>> {
    const NO_PART: u64 = u64::MAX;
    let is_latest = |stamp: Stamp| (stamp.run, stamp.number) == (latest.run, latest.number);
    let best = match confirmed {
        Some(confirmed) if is_latest(confirmed.stamp) => Some(confirmed),
        // The run may have ended after another process confirmed and before this one did.
        older => checkpoints.confirm_leftover(is_latest)?.or(older),
    };
    // A checkpoint from one machine need not have gone by layers.
    let chunks = store.cache.schedule.order.len();
    let own = best.as_ref().filter(|best| is_latest(best.stamp)).map(|best| best.done_chunks(chunks));
    let mut is_done: Vec<u8> = own.map_or(vec![0; chunks], |is_done| is_done.into_iter().map(u8::from).collect());
    rounds.collective.maximum(&mut is_done, ValueType::Narrow)?;
    let is_done: Vec<bool> = is_done.into_iter().map(|flag| flag != 0).collect();
    store.cache.schedule = store.cache.schedule.continuing(&is_done);

    let (mut part, mut milliseconds) = (NO_PART, 0);
    if let Some(checkpoint) = best {
        let (stamp, claimed) = (
            checkpoint.stamp,
            Completed { sweep: checkpoint.sweep, chunks: is_done.iter().filter(|&&is_done| is_done).count() },
        );
        milliseconds = checkpoint.elapsed.as_millis() as u64;
        checkpoints.take_up(store, checkpoint)?;
        if is_latest(stamp) && store.cache.completed() == claimed {
            part = stamp.process.into();
        }
    }
    let Completed { sweep, chunks } = store.cache.completed();
    let sweep = SWEEPS.iter().position(|&known| known == sweep).expect("it came from a checkpoint");
    let all = rounds.collective.all_numbers([part, sweep as u64, chunks as u64, milliseconds])?;
    let holding = |(process, [part, sweep, chunks, milliseconds]): (usize, [u64; 4])| {
        let sweep = *SWEEPS.get(sweep as usize).ok_or_else(|| rounds.collective.out_of_step(process))?;
        Ok(Holding {
            part: (part != NO_PART).then_some(part),
            completed: Completed { sweep, chunks: chunks as usize },
            elapsed: Duration::from_millis(milliseconds),
        })
    };
    all.into_iter().enumerate().map(holding).collect()
}

/// Brings every process to the checkpoint or, if offers were lost with a part, to the end of the known P-positions.
fn catch_up(
    rounds: Rounds,
    store: &mut Store,
    checkpoints: &mut Checkpoints,
    holdings: &[Holding],
    lost_part: Option<u64>,
) -> Result<()> {
    let (process, all_chunks) = (rounds.collective.process(), store.cache.schedule.order.len());
    let held = holdings.iter().find(|holding| holding.part.is_some()).map(|holding| holding.completed);
    let has_open_offers = |completed: &Completed| (1..all_chunks).contains(&completed.with_plies());
    let goal = held.filter(|completed| !has_open_offers(completed) || lost_part.is_none());
    if process == 0 && goal.is_none() {
        let lost = lost_part.unwrap_or_default();
        checkpoints.options.notify(format!(
            "rank {lost}'s part of the checkpoint is missing or damaged, so what depends on it will be solved again"
        ));
    }
    let is_behind = goal.is_none() || holdings[process].part.is_none();
    if is_behind {
        checkpoints.forget_plies(store);
    }

    // The first of the processes that know the most P-positions sends them to the others.
    let known = || holdings.iter().map(|holding| holding.completed.with_losses(all_chunks));
    let (mut ordinal, end) = (known().min().unwrap_or(0), known().max().unwrap_or(0));
    let is_source = known().position(|known| known == end) == Some(process);
    while ordinal < end {
        let ordinals = rounds.fitting(&store.cache, Sweep::Outcomes, ordinal..end);
        ordinal = ordinals.end;
        rounds.share_losses(
            store,
            &Assignment { shares: vec![is_source.then_some(0..0); ordinals.len()], ordinals, work: 0 },
        )?;
        if store.cache.chunks_with_losses() < ordinal {
            store.cache.advance(ordinal);
        }
    }

    let Some(Completed { sweep: sweep @ Sweep::Plies(value_type), chunks: end }) = goal else { return Ok(()) };
    if is_behind {
        let schedule = store.cache.schedule.clone();
        store.start_plies(value_type)?;
        store.cache.schedule = schedule;
    }
    share_reaches(rounds, &mut store.cache, end)?;
    let mut ordinal = 0;
    while ordinal < end {
        let ordinals = rounds.fitting(&store.cache, sweep, ordinal..end);
        ordinal = ordinals.end;
        rounds.merge_maxima(store, ordinals, value_type)?;
        if is_behind {
            store.cache.advance(ordinal);
        }
    }
    Ok(())
}

/// Tells every process which parents have had the offers of this many finished chunks.
fn share_reaches(rounds: Rounds, cache: &mut ChunkCache, finished: usize) -> Result<()> {
    let order = cache.schedule.order.clone();
    // A process that was behind takes every reach to be the longest, so the shortest is the true one.
    let mut flipped: Vec<u16> = order[..finished].iter().map(|&chunk| !cache.reach(chunk).0).collect();
    rounds.collective.maximum(bytemuck::cast_slice_mut(&mut flipped), ValueType::Wide)?;
    order.iter().zip(flipped).for_each(|(&chunk, flipped)| cache.set_reach(chunk, Reach(!flipped)));
    Ok(())
}
