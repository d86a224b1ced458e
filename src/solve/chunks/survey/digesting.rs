//! Checking a survey's sweeps against the digest of its table.

use std::sync::Mutex;

use crate::error::Result;
use crate::index::Piece;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::store::LossesView;
use crate::solve::chunks::sweep::observer::{Observer, SolvedPiece};
use crate::solve::chunks::sweep::valuation::Valuation;
use crate::solve::kernel::Geometry;
use crate::table::{Adder, Selector, Table, Totals};

/// Adds up the digest of a sweep's P-positions.
pub struct Digesting<'a> {
    pub job: &'a Job,
    entries: Selector,
    adder: Adder,
    totals: Mutex<Totals>,
}

impl<'a> Digesting<'a> {
    pub fn new(job: &'a Job) -> Self {
        let (arena, kind) = (job.arena(), job.kind());
        let entries = Selector::of_swept(job.spec.domain.swept);
        Self { job, entries, adder: Adder::new(arena, kind), totals: Totals::new(kind, arena).into() }
    }

    /// Adds a piece's P-positions, whose plies `plies` gives by index. `visit` sees each index with its number of cells.
    pub fn add(&self, piece: &Piece, losses: &[u32], plies: impl Fn(usize) -> u32, mut visit: impl FnMut(usize, u32)) {
        let (Job { staircase, box_keys, .. }, mut totals) = (self.job, Totals::new(self.job.kind(), self.job.arena()));
        let start = staircase.first_rank(&piece.head);
        let ranks = losses.iter().map(|&rank| start + u64::from(rank)).enumerate();
        // The fastest cursor has no room for the rows of a tall box.
        if let Some(keys) = box_keys.as_ref().filter(|_| staircase.rows() <= staircase.cols()) {
            let mut cursor = keys.shape_cursor(staircase.rows());
            for (index, rank) in ranks {
                let shape = cursor.seek(rank);
                if shape.width() as usize >= shape.height {
                    totals.add(shape, plies(index));
                }
                visit(index, shape.cells);
            }
        } else {
            let mut cursor = self.job.cursor();
            for (index, rank) in ranks {
                let (rows, cells) = cursor.seek(rank);
                self.entries.each(rows, |entry| self.adder.add(&mut totals, entry, plies(index)));
                visit(index, cells);
            }
        }
        self.totals.lock().expect("no thread panicked").merge(&totals);
    }

    /// Fails unless the table has the same digest for the job's box.
    pub fn check(&self, table: &Table) -> Result<()> {
        let arena = self.job.arena();
        let stated = table.digest_of_p_positions(arena)?;
        match self.totals.lock().expect("no thread panicked").digest() {
            swept if swept == stated => Ok(()),
            swept => Err(table.wrong(format!("its digest for {arena} is {stated}, but solving that gives {swept}"))),
        }
    }
}

impl Observer for Digesting<'_> {
    fn found_losses(&self, _geometry: &Geometry, view: LossesView, pieces: impl Iterator<Item = Piece>) {
        if !self.job.has_plies() {
            pieces.for_each(|piece| self.add(&piece, &view.losses_in(&piece).ranks(), |_| 0, |_, _| {}));
        }
    }

    fn found_plies<M: Valuation>(&self, _geometry: &Geometry, _view: LossesView, solved: SolvedPiece<M::Value>) {
        self.add(solved.piece, solved.losses, |index| 2 * M::half_plies(solved.maxima[index]) + 1, |_, _| {});
    }

    fn restarted(&self) {
        *self.totals.lock().expect("no thread panicked") = Totals::new(self.job.kind(), self.job.arena());
    }
}
