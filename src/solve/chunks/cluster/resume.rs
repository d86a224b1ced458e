//! Resuming on a cluster: putting the parts of a checkpoint together, and sending each record to its chunk's home.
//!
//! Nothing moves if the processes and the order of work are as they were. In a checkpoint of format 1 every part has all
//! the P-positions, and its own process's offers.

use std::time::Duration;

use super::collective::Collective;
use super::exchange::Exchange;
use super::parts::{Found, Part, refusal};
use crate::error::Result;
use crate::index::{ChunkId, Reach, Staircase};
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::chunks::store::checkpoint_format::{Extent, Record};
use crate::solve::chunks::store::{Checkpoints, RecordId, Store};
use crate::solve::kernel::ValueType;
use crate::solve::run::{ByContent, Content, StoreFiles};

/// Every sweep that a checkpoint can be in. Processes tell each other an index into this.
const SWEEPS: [Sweep; 3] = [Sweep::First, Sweep::Plies(ValueType::Narrow), Sweep::Plies(ValueType::Wide)];

/// What the parts say of a chunk whose P-positions one of them has undamaged.
#[derive(Clone, Copy)]
struct Known {
    /// The part that supplies them.
    part: u32,
    units: u32,
    reach: Reach,
    is_done: bool,
}

/// The parts of a checkpoint, together.
struct Whole {
    sweep: Sweep,
    /// By chunk.
    known: Vec<Option<Known>>,
    /// Whether every offer that was made is still there.
    has_all_offers: bool,
}

fn files<'a>(part: &'a Part, checkpoints: &'a Checkpoints) -> &'a StoreFiles {
    &part.spare.as_ref().unwrap_or(checkpoints.work_dir).files
}

/// Takes every process to a checkpoint, or to before what is damaged, and gives the time that its runs took.
pub fn take_up(
    exchange: &Exchange,
    store: &mut Store,
    checkpoints: &mut Checkpoints,
    found: &Found,
) -> Result<Duration> {
    let collective = &exchange.collective;
    let missing: Vec<usize> = (0..found.readers.len()).filter(|&part| found.readers[part].is_none()).collect();
    let has_everything = found.own.iter().any(|part| part.checkpoint.standing.is_none());
    if collective.most(has_everything.into())? == 0 && !missing.is_empty() {
        return Err(refusal(checkpoints.work_dir, &missing));
    }
    let mut whole = put_together(collective, store, checkpoints, found)?;
    if let Some(lost) = missing.first().filter(|_| whole.sweep != Sweep::First) {
        whole.has_all_offers = false;
        if collective.process() == 0 {
            checkpoints.options.notify(format!(
                "rank {lost}'s part of the checkpoint is missing or damaged, so what depends on it will be solved again"
            ));
        }
    }
    let (sweep, is_done) = whole.usable(&checkpoints.job.staircase);
    store.cache.schedule = store.cache.schedule.continuing(&is_done);
    let completed = Completed { sweep, chunks: is_done.iter().filter(|&&is_done| is_done).count() };
    rehome(exchange, store, checkpoints, &found.own, &whole, completed)?;

    let milliseconds = found.own.iter().map(|part| part.checkpoint.elapsed.as_millis() as u64).max().unwrap_or(0);
    Ok(Duration::from_millis(collective.all_numbers([milliseconds])?.concat().into_iter().fold(0, u64::max)))
}

/// Has the reader of each part check its bytes, and tell all processes what it holds.
fn put_together(collective: &Collective, store: &mut Store, checkpoints: &Checkpoints, found: &Found) -> Result<Whole> {
    let mut lists = Vec::new();
    for part in &found.own {
        let (records, files) = (&part.checkpoint.records, files(part, checkpoints));
        let lost = checkpoints.damaged(store, files, Content::Findings, records)?;
        let has_offers = checkpoints.damaged(store, files, Content::Maxima, records)?.is_empty();
        let sweep = SWEEPS.iter().position(|&sweep| sweep == part.checkpoint.sweep).expect("it is a checkpoint's");
        let intact = records.iter().enumerate().filter(|(index, _)| lost.binary_search(index).is_err());
        let words =
            intact.map(|(_, record)| [record.chunk, record.units, record.reach.0.into(), record.is_done.into()]);
        lists.push(Vec::from_iter([sweep as u32, has_offers.into()].into_iter().chain(words.flatten())));
    }

    let (mut lists, chunks) = (lists.into_iter(), store.cache.schedule.order.len());
    let mut whole = Whole { sweep: Sweep::First, known: vec![None; chunks], has_all_offers: true };
    for (part, reader) in (0..).zip(&found.readers).filter_map(|(part, &reader)| Some((part, reader?))) {
        let own = if reader == collective.process() { lists.next() } else { None };
        let told = collective.all_lists(&own.unwrap_or_default())?.swap_remove(reader);
        let out_of_step = || collective.out_of_step(reader);
        let (&[sweep, has_offers], records) = told.split_first_chunk().ok_or_else(out_of_step)?;
        whole.sweep = *SWEEPS.get(sweep as usize).ok_or_else(out_of_step)?;
        whole.has_all_offers &= has_offers != 0;
        for &[chunk, units, reach, is_done] in records.as_chunks().0 {
            let known = whole.known.get_mut(chunk as usize).ok_or_else(out_of_step)?;
            if known.is_none() || reader == store.cache.home(chunk) {
                *known = Some(Known { part, units, reach: Reach::of(reach), is_done: is_done != 0 });
            }
        }
    }
    Ok(whole)
}

impl Whole {
    /// The sweep to go on with, and by chunk whether it is done. No chunk is unless all its children are.
    fn usable(&self, staircase: &Staircase) -> (Sweep, Vec<bool>) {
        let with_children = |is_so: &dyn Fn(&Known) -> bool| {
            let mut flags = Vec::with_capacity(self.known.len());
            for (chunk, known) in (0..).zip(&self.known) {
                let has_children =
                    staircase.nearest_children(&staircase.head(chunk)).all(|child| flags[child as usize]);
                flags.push(has_children && known.as_ref().is_some_and(is_so));
            }
            flags
        };
        if self.sweep != Sweep::First && self.has_all_offers {
            let is_done = with_children(&|known| known.is_done);
            if self.known.iter().zip(&is_done).all(|(known, &is_done)| known.is_some_and(|own| own.is_done == is_done))
            {
                return (self.sweep, is_done);
            }
        }
        (Sweep::First, with_children(&|_| true))
    }
}

/// Takes the store to this point, with each record at its chunk's home.
fn rehome(
    exchange: &Exchange,
    store: &mut Store,
    checkpoints: &mut Checkpoints,
    parts: &[Part],
    whole: &Whole,
    completed: Completed,
) -> Result<()> {
    let (order, in_plies) = (store.cache.schedule.order.clone(), completed.sweep != Sweep::First);
    let bare = |&chunk: &ChunkId| {
        let Known { units, reach, is_done, .. } = whole.known[chunk as usize].expect("only those are taken up");
        let reach = if in_plies { reach } else { Reach::ALL };
        Record { chunk, units, extents: ByContent([Extent::NONE; 2]), is_done, reach }
    };
    let mut records: Vec<Record> = order[..completed.with_findings(order.len())].iter().map(bare).collect();
    records.sort_unstable_by_key(|record| record.chunk);

    // By part, what it has that is needed and is not already in its place.
    let mut moving: Vec<Vec<(RecordId, Extent)>> = vec![Vec::new(); parts.len()];
    for (part, moving) in parts.iter().zip(&mut moving) {
        for &Record { chunk, extents, is_done, .. } in &part.checkpoint.records {
            let Ok(index) = records.binary_search_by_key(&chunk, |record| record.chunk) else { continue };
            let supplies = whole.known[chunk as usize].is_some_and(|known| known.part == part.checkpoint.stamp.process);
            let is_needed = ByContent([supplies, in_plies && (supplies || !is_done)]);
            for content in Content::ALL.into_iter().filter(|&content| is_needed[content] && extents[content].len > 0) {
                match part.spare.is_none() && store.cache.is_own(chunk) {
                    true => records[index].extents[content] = extents[content],
                    false => moving.push(((chunk, content), extents[content])),
                }
            }
        }
    }
    checkpoints.restore(store, completed, &records);
    for part in parts.iter().filter(|part| part.spare.is_none()) {
        checkpoints.protect(store, &part.checkpoint.records);
    }

    for (part, mut moving) in parts.iter().zip(moving) {
        moving.sort_unstable();
        let of = |chunk: ChunkId| {
            let from = moving.partition_point(|&((other, _), _)| other < chunk);
            moving[from..].iter().copied().take_while(move |&((other, _), _)| other == chunk)
        };
        let read = |store: &mut Store, chunks: &[ChunkId]| {
            store.read_coded(files(part, checkpoints), &chunks.iter().copied().flat_map(of).collect::<Vec<_>>())
        };
        // In the order of work, so that neighbours stay together on the disk.
        exchange.deliver(store, order.iter().copied().filter(|&chunk| of(chunk).next().is_some()).collect(), &read)?;
    }
    exchange.settle(store, &[])
}
