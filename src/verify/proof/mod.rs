//! Proving every answer of a box from the rules. `docs/trust.md` gives the argument.
//!
//! Each P-position that the table lists marks its parents. The list is right if the positions with no mark are exactly
//! those on it, and its plies are right if each is one more than that of the position's longest child.

mod marks;
mod plan;
mod ranks;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use self::marks::{Marker, Marks, Pages};
pub use self::plan::Plan;
use self::plan::{BYTES_PER_BATCH, BlockBits};
use self::ranks::{Parents, Ranks};
use crate::error::Result;
use crate::solve::sys::threads;
use crate::table::{Kind, RawBlock, Selector, Table};

/// The share of a stretch's time that goes on marking it.
const MARKING_SHARE: f64 = 0.75;

/// How a listed answer fails to follow from those of the position's children.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    PWithWinningBite,
    NWithoutWinningBite,
    LongerDefence { plies: u32 },
    NoDefenceSoLong { plies: u32 },
    PliesPastHeader { plies: u32 },
}

impl Fault {
    fn in_words(self) -> String {
        match self {
            Self::PWithWinningBite => "P, but a bite leads from it to another of its P-positions".to_owned(),
            Self::NWithoutWinningBite => "N, but no bite leads from it to one of its P-positions".to_owned(),
            Self::LongerDefence { plies } => format!("P in {plies} plies, but its other answers give a longer defence"),
            Self::NoDefenceSoLong { plies } => {
                format!("P in {plies} plies, but its other answers give no such defence")
            }
            Self::PliesPastHeader { plies } => format!("P in {plies} plies, which is more than its header allows"),
        }
    }
}

/// A P-position of the box, by the table's word.
struct Listed<'a> {
    /// With the empty rows.
    rows: &'a [u32],
    rank: u64,
    plies: u32,
    /// Tells it from the others of its block.
    index: usize,
}

struct Proof<'a> {
    table: &'a Table,
    plan: Plan,
    ranks: Ranks,
    /// The fault of the least rank so far. One wrong answer makes faults in its parents too.
    first_fault: Mutex<Option<(u64, Fault)>>,
}

/// Fails unless all that the table says of the plan's box is right. Gives the number of its P-positions.
pub fn prove(table: &Table, plan: Plan, progress: impl Fn(f64) + Sync) -> Result<u64> {
    let proof = Proof { table, plan, ranks: Ranks::new(plan.arena), first_fault: Mutex::new(None) };
    let (all, mut has_defence, mut p_positions) = (proof.ranks.all(), Vec::new(), 0);
    let stretches = (all.end - all.start).div_ceil(plan.ranks_per_stretch);
    let prove_each_stretch = || {
        for stretch in 0..stretches {
            let start = all.start + stretch * plan.ranks_per_stretch;
            let mut marks = Marks::new(start..all.end.min(start.saturating_add(plan.ranks_per_stretch)), plan.width)?;
            let report = |done: f64| progress((stretch as f64 + done) / stretches as f64);
            proof.mark(&marks.pages(), |done| report(MARKING_SHARE * done))?;
            let listed =
                proof.check(&marks, &mut has_defence, |done| report(MARKING_SHARE + (1.0 - MARKING_SHARE) * done))?;
            proof.conclude(&marks, listed)?;
            p_positions += listed;
        }
        Ok(p_positions)
    };
    threads::pool(plan.threads)?.install(prove_each_stretch)
}

impl Proof<'_> {
    fn note(&self, rank: u64, fault: Fault) {
        let mut first = self.first_fault.lock().expect("no thread panicked");
        *first = Some(first.map_or((rank, fault), |first| first.min((rank, fault))));
    }

    /// Reads the box's blocks, and calls `visit` with a batch at a time.
    fn each_batch(&self, progress: impl FnMut(f64), mut visit: impl FnMut(&[RawBlock]) -> Result<()>) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        self.table.each_block(self.plan.arena, progress, |block| {
            bytes += block.len() + size_of::<BlockBits>();
            batch.push(block);
            if bytes >= BYTES_PER_BATCH {
                bytes = 0;
                visit(&std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        visit(&batch)
    }

    /// Calls `visit` with each of a block's P-positions that fits the box, and with each of their transposes that does.
    fn each_listed(&self, block: &RawBlock, mut visit: impl FnMut(Listed)) -> Result<()> {
        let (arena, mut index) = (self.plan.arena, 0);
        let mut rows = vec![0; arena.rows() as usize];
        let positions = Selector::of_positions(self.table.info().arena, arena);
        self.table.each_entry_of(block, |stored, plies| {
            positions.each(stored, |listed| {
                rows[..listed.len()].copy_from_slice(listed);
                rows[listed.len()..].fill(0);
                visit(Listed { rows: &rows, rank: self.ranks.of(&rows), plies, index });
                index += 1;
            });
        })
    }

    /// Has every listed position mark its parents in the stretch.
    fn mark(&self, pages: &Pages, progress: impl FnMut(f64)) -> Result<()> {
        let markers: Vec<_> = (0..self.plan.threads).map(|_| Mutex::new(Marker::new(pages))).collect();
        let own_marker = || markers[rayon::current_thread_index().unwrap_or(0)].lock().expect("no thread panicked");
        let mark_all = |marker: &mut Marker, (parents, plies): (Parents, u32), range: &Range<u64>| {
            self.ranks.each_of(parents, range, &mut |parent| marker.mark(parent, plies));
        };
        // Gives the parents that are too many for one thread.
        let mark_block = |block: &RawBlock| {
            let (mut marker, mut left) = (own_marker(), Vec::new());
            self.each_listed(block, |Listed { rows, rank, plies, .. }| {
                if !self.plan.width.holds(plies) {
                    self.note(rank, Fault::PliesPastHeader { plies });
                } else if rank < pages.ranks.end {
                    for parents in self.ranks.parents_of(rows, rank) {
                        match self.ranks.count(parents) > self.plan.most_parents_alone {
                            true => left.push((parents, plies)),
                            false => mark_all(&mut marker, (parents, plies), &pages.ranks),
                        }
                    }
                }
            })?;
            Ok(left)
        };
        self.each_batch(progress, |batch| {
            let left = batch.par_iter().with_max_len(1).map(mark_block).collect::<Result<Vec<_>>>()?.concat();
            pages.ranges().for_each(|page| {
                let mut marker = own_marker();
                left.iter().for_each(|&parents| mark_all(&mut marker, parents, &page));
            });
            Ok(())
        })
    }

    /// Checks the listed positions against the marks. Gives the number of them in the stretch that have none.
    ///
    /// `has_defence` carries, from one stretch to the next, which of them have had a child that bears out their plies.
    fn check(&self, marks: &Marks, has_defence: &mut Vec<BlockBits>, progress: impl FnMut(f64)) -> Result<u64> {
        let has_plies = self.table.info().kind == Kind::Plies;
        let (unmarked, mut blocks_done) = (AtomicU64::new(0), 0);
        let check_block = |(block, has_defence): (&RawBlock, &mut BlockBits)| {
            let mut count = 0;
            self.each_listed(block, |listed| {
                if marks.ranks.contains(&listed.rank) {
                    match marks.get(listed.rank) {
                        Some(_) => self.note(listed.rank, Fault::PWithWinningBite),
                        None => count += 1,
                    }
                }
                if has_plies && listed.rank >= marks.ranks.start {
                    self.check_plies(marks, listed, has_defence);
                }
            })?;
            unmarked.fetch_add(count, Relaxed);
            Ok(())
        };
        let is_carried = has_plies && marks.ranks != self.ranks.all();
        self.each_batch(progress, |batch| {
            if !is_carried {
                has_defence.clear();
                blocks_done = 0;
            }
            let own = blocks_done..blocks_done + batch.len();
            has_defence.resize(has_defence.len().max(own.end), [0; size_of::<BlockBits>()]);
            blocks_done = own.end;
            batch.par_iter().zip(&mut has_defence[own]).try_for_each(check_block)
        })?;
        Ok(unmarked.into_inner())
    }

    /// Checks a position's plies against its children in the stretch. No later stretch than its own has any.
    fn check_plies(&self, marks: &Marks, Listed { rows, rank, plies, index }: Listed, has_defence: &mut BlockBits) {
        // Eating the poison takes one ply. Any other bite is followed by the winner's, and then by the mark's plies.
        let mut longest = 1;
        self.ranks.each_child(rows, rank, |child| {
            if marks.ranks.contains(&child) {
                longest = longest.max(marks.get(child).map_or(0, |after_reply| after_reply + 2));
            }
        });
        has_defence[index / 8] |= u8::from(longest == plies) << (index % 8);
        if longest > plies {
            self.note(rank, Fault::LongerDefence { plies });
        } else if rank < marks.ranks.end && has_defence[index / 8] >> (index % 8) & 1 == 0 {
            self.note(rank, Fault::NoDefenceSoLong { plies });
        }
    }

    /// Fails if the stretch has shown a fault, or has more positions with no mark than the `listed` ones.
    fn conclude(&self, marks: &Marks, listed: u64) -> Result<()> {
        let unmarked = marks.count_unmarked();
        if unmarked != listed {
            let is_n = |&rank: &u64| matches!(self.table.stored(&self.ranks.position(rank)), Ok(None));
            let missing =
                marks.ranks.clone().into_par_iter().filter(|&rank| marks.get(rank).is_none()).find_first(is_n);
            let miscount =
                || self.table.wrong(format!("it lists {listed} P-positions where the rules give {unmarked}"));
            self.note(missing.ok_or_else(miscount)?, Fault::NWithoutWinningBite);
        }
        let Some((rank, fault)) = *self.first_fault.lock().expect("no thread panicked") else { return Ok(()) };
        Err(self.table.wrong(format!("it says that {} is {}", self.ranks.position(rank), fault.in_words())))
    }
}

#[cfg(test)]
mod tests;
