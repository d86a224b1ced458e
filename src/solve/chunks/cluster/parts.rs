//! Finding a cluster's latest checkpoint, and a process to read each of its parts.
//!
//! A part is usually in the directory of the process that wrote it. But processes can be numbered anew, or be fewer than
//! before, so each also looks at the directories beside its own.

use std::path::PathBuf;

use super::collective::Collective;
use crate::error::{Error, Result};
use crate::solve::chunks::store::Checkpoints;
use crate::solve::chunks::store::checkpoint_format::{Checkpoint, Stamp};
use crate::solve::run::WorkDir;

/// A part that this process reads.
pub struct Part {
    pub checkpoint: Checkpoint,
    /// Its directory, unless that is this process's own.
    pub spare: Option<WorkDir>,
}

pub struct Found {
    /// The checkpoint's number.
    pub number: u64,
    /// By part, the process that reads it, if any can.
    pub readers: Vec<Option<usize>>,
    pub own: Vec<Part>,
}

/// A checkpoint in another part's directory.
struct Sighting {
    dir: PathBuf,
    stamp: Stamp,
    is_confirmed: bool,
}

/// The undamaged checkpoints of the parts beside this one.
fn sightings(own: &WorkDir) -> Vec<Sighting> {
    let found = own.checkpoints_beside();
    found
        .filter_map(|(dir, file, is_confirmed)| {
            Some(Sighting { dir, stamp: Stamp::of(&file.read_state().ok()?)?, is_confirmed })
        })
        .collect()
}

/// The latest checkpoint that any process has confirmed. Every process had synced it by then.
pub fn find_latest(collective: &Collective, checkpoints: &Checkpoints) -> Result<Option<Found>> {
    let work_dir = checkpoints.work_dir;
    let (confirmed, sightings) = (checkpoints.read_confirmed(work_dir)?, sightings(work_dir));
    let name = |stamp: Stamp| [stamp.number, stamp.run, stamp.processes.into()];
    let beside = sightings.iter().filter(|seen| seen.is_confirmed).map(|seen| seen.stamp);
    let own_latest = beside.chain(confirmed.as_ref().map(|own| own.stamp)).map(name).max().unwrap_or_default();
    let latest @ [number, _, parts] = collective.all_numbers(own_latest)?.into_iter().max().unwrap_or_default();
    if parts == 0 {
        return Ok(None);
    }
    let is_latest = |stamp| name(stamp) == latest;
    let latest_in = |dir: &WorkDir, confirmed: Option<Checkpoint>| match confirmed {
        Some(confirmed) if is_latest(confirmed.stamp) => Ok(Some(confirmed)),
        // The run may have ended after another process confirmed and before this one did.
        _ => checkpoints.confirm_leftover(dir, is_latest),
    };
    let mut in_own_dir = latest_in(work_dir, confirmed)?;

    let beside: Vec<_> = sightings.into_iter().filter(|seen| is_latest(seen.stamp)).collect();
    let holders = collective.all_lists(in_own_dir.as_ref().map(|own| own.stamp.process).as_slice())?;
    let seers = collective.all_lists(&beside.iter().map(|seen| seen.stamp.process).collect::<Vec<_>>())?;
    let having = |lists: &[Vec<u32>], part: u32| -> Vec<usize> {
        (0..lists.len()).filter(|&process| lists[process].contains(&part)).collect()
    };
    let reader = |part: u32| {
        let seers = having(&seers, part);
        having(&holders, part).first().or(seers.get(part as usize % seers.len().max(1))).copied()
    };
    let readers: Vec<Option<usize>> = (0..parts as u32).map(reader).collect();

    let mut own = Vec::new();
    for part in (0..parts as u32).filter(|&part| readers[part as usize] == Some(collective.process())) {
        if let Some(checkpoint) = in_own_dir.take_if(|own| own.stamp.process == part) {
            own.push(Part { checkpoint, spare: None });
            continue;
        }
        let seen = beside.iter().find(|seen| seen.stamp.process == part).expect("this process has seen it");
        let spare = work_dir.claim_spare(&seen.dir)?;
        let checkpoint = latest_in(&spare, checkpoints.read_confirmed(&spare)?)?;
        own.push(Part {
            checkpoint: checkpoint.ok_or_else(|| refusal(work_dir, &[part as usize]))?,
            spare: Some(spare),
        });
    }
    Ok(Some(Found { number, readers, own }))
}

/// The refusal of a checkpoint that lacks these parts.
pub fn refusal(own: &WorkDir, missing: &[usize]) -> Error {
    let numbers = missing.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let (subject, them) = match missing {
        [_] => (format!("rank {numbers}'s part of the checkpoint is"), "it"),
        _ => (format!("the parts of the checkpoint from ranks {numbers} are"), "them"),
    };
    let problem = format!(
        "{subject} missing, damaged or out of date, and no other rank has what was there; put {them} in this \
         directory on any node, or delete it on every node to start again"
    );
    Error::Checkpoint { path: own.path.parent().unwrap_or(&own.path).into(), problem, remedy: None }
}
