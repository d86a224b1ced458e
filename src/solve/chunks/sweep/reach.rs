//! Proving that the offers which a piece was not given could not have mattered, and choosing how far offers go.
//!
//! An N-position lasts one ply more than some smaller P-position. So if no P-position of fewer than `m` cells lasts as
//! long as a P-position's best known defence, then no bite that leaves `m` cells or fewer is a better one.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::index::{Pieces, Reach};
use crate::solve::chunks::plan::schedule::guessed_reach;

/// The reach is chosen to be too short for about one piece in this many.
const PIECES_PER_FAILURE: u64 = 512;

/// The reach is guessed until one in this many of the pieces is solved, since the first say little about later ones.
const PIECES_PER_GUESS: u64 = 8;

/// What sweep 2 has seen so far. A piece adds to it before any parent is solved.
pub struct Evidence {
    /// By half the plies, the fewest cells of any P-position that lasts at least as long.
    fewest_cells: Vec<AtomicU32>,
    /// The P-positions that have lowered those, by half their plies, until they are taken. Lowering takes its lock.
    news: Mutex<BTreeMap<u32, u32>>,
    /// By reach, how many pieces asked for that one.
    asked: Vec<AtomicU64>,
    /// 1 if a defence that is only as long as the best one matters too, because its bite may be preferred.
    ties: u32,
    guess: Reach,
    least_sample: u64,
    forced: Option<Reach>,
}

impl Evidence {
    /// The evidence of one of this many processes. A `forced` reach is used however often it is too short.
    pub fn new(pieces: &Pieces, keeps_bites: bool, processes: usize, forced: Option<Reach>) -> Self {
        let cells = pieces.shapes.cells();
        Self {
            fewest_cells: (0..=cells / 2).map(|_| AtomicU32::new(u32::MAX - 1)).collect(),
            news: Mutex::default(),
            forced,
            asked: (0..=cells).map(|_| AtomicU64::new(0)).collect(),
            ties: keeps_bites.into(),
            least_sample: pieces.count() / PIECES_PER_GUESS / processes as u64,
            guess: guessed_reach(&pieces.shapes),
        }
    }

    /// Takes in a piece's P-positions, as their cells and half their plies. No bite past the reach that it gives can
    /// change any of them.
    ///
    /// Their plies may be too low. That only lengthens the reach, here and for later pieces.
    pub fn record_and_required_reach(&self, losses: impl Iterator<Item = (u32, u32)>) -> Reach {
        let (mut needed, mut at_cells) = (0, 1);
        for (cells, half) in losses {
            let fewest = self.fewest_cells[half.saturating_sub(self.ties) as usize].load(Relaxed);
            if cells.saturating_sub(fewest + 1) > needed {
                (needed, at_cells) = (cells - fewest - 1, cells);
            }
            if cells < self.fewest_cells[half as usize].load(Acquire) {
                self.add(cells, half, true);
            }
        }
        // The need tends to grow with the cells, and an offer goes to larger positions than these.
        let ahead = needed + needed * needed / (at_cells - needed).max(needed).max(1) / 2;
        self.asked[(ahead as usize).min(self.asked.len() - 1)].fetch_add(1, Relaxed);
        Reach::of(needed)
    }

    /// What this process has learnt since it was last asked, as P-positions' cells and half their plies.
    pub fn take_news(&self) -> impl Iterator<Item = (u32, u32)> {
        let news = std::mem::take(&mut *self.news.lock().expect("no thread panicked"));
        news.into_iter().map(|(half, cells)| (cells, half))
    }

    /// Takes in a P-position, which is news unless another process has told of it.
    #[cold]
    pub fn add(&self, cells: u32, half: u32, is_news: bool) {
        let (mut news, entries) = (self.news.lock().expect("no thread panicked"), &self.fewest_cells[..=half as usize]);
        if is_news && cells < entries[half as usize].load(Relaxed) {
            news.insert(half, cells);
        }
        // From the shortest game up, so that a thread that finds its own entry low enough can rely on all before it.
        for fewest in &entries[entries.partition_point(|fewest| fewest.load(Relaxed) <= cells)..] {
            fewest.store(cells, Release);
        }
    }

    /// All that it holds, for [`restore`](Self::restore).
    pub fn save(&self) -> Vec<u8> {
        let fewest = self.fewest_cells.iter().flat_map(|cells| cells.load(Relaxed).to_le_bytes());
        fewest.chain(self.asked.iter().flat_map(|count| count.load(Relaxed).to_le_bytes())).collect()
    }

    /// Takes what evidence of the same job has saved. It changes nothing unless the bytes have the right length.
    pub fn restore(&self, saved: &[u8]) -> Option<()> {
        let (fewest, asked) = saved.split_at_checked(size_of_val(&self.fewest_cells[..]))?;
        (asked.len() == size_of_val(&self.asked[..])).then(|| {
            self.fewest_cells
                .iter()
                .zip(fewest.as_chunks().0)
                .for_each(|(own, &saved)| own.store(u32::from_le_bytes(saved), Relaxed));
            self.asked
                .iter()
                .zip(asked.as_chunks().0)
                .for_each(|(own, &saved)| own.store(u64::from_le_bytes(saved), Relaxed));
        })
    }

    /// The reach for the next pieces' offers.
    pub fn reach(&self) -> Reach {
        if let Some(forced) = self.forced {
            return forced;
        }
        let pieces: u64 = self.asked.iter().map(|count| count.load(Relaxed)).sum();
        let mut longer = 0;
        let enough = self.asked.iter().rposition(|count| {
            longer += count.load(Relaxed);
            longer > pieces / PIECES_PER_FAILURE
        });
        let enough = Reach::of(enough.unwrap_or(0) as u32);
        // In a thin arena the need can jump, and every piece after the jump would redo many children.
        enough.max(if pieces < self.least_sample { self.guess } else { Reach(self.guess.0 / 2) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reach_starts_as_a_guess_follows_the_evidence_and_never_falls_below_half_the_guess() {
        let pieces = Pieces::of(&crate::index::Staircase::new("3x97".parse().unwrap(), 200), 200);
        let evidence = Evidence::new(&pieces, false, 1, None);
        assert_eq!(evidence.reach(), Reach(100));
        (0..pieces.count())
            .for_each(|_| assert_eq!(evidence.record_and_required_reach([(21, 10)].into_iter()), Reach(0)));
        assert_eq!(evidence.reach(), Reach(50));
        // A bite that leaves 22 cells or more might lead to the longer game above.
        (0..pieces.count())
            .for_each(|_| assert_eq!(evidence.record_and_required_reach([(92, 10)].into_iter()), Reach(70)));
        assert!(evidence.reach() > Reach(70));
    }
}
