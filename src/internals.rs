//! Ways into the library for this package's benchmarks and fuzz targets. None of it is stable.

use std::sync::Arc;

use crate::index::{Keys, Pieces, Staircase, stripes_in};
use crate::solve::chunks::payload::table_job;
use crate::solve::chunks::plan::homes::Homes;
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::order::Order;
use crate::solve::chunks::store::checkpoint_format::Checkpoint;
use crate::solve::chunks::store::coding::{Coding, decode_losses, decode_values};
use crate::solve::kernel;
use crate::solve::kernel::{
    BitGrid, Bits, Cpu, FindPlies, Geometry, Grid, LossList, Losses, LossesMut, Scratch, ScratchSizes, TailBox,
    TailKernel, Targets,
};
use crate::solve::run::Heading;
pub use crate::solve::sys::trace::{BatchTimes, Phase, TaskTime, Trace};
pub use crate::table::reseal::reseal;
use crate::{Arena, Bite, Kernel, Position, SolveOptions};

/// Has a solve with these options record the time of each task.
pub fn trace(options: &mut SolveOptions, plan_for: Option<usize>) -> Arc<Trace> {
    Arc::clone(options.hooks.trace.insert(Arc::new(Trace { plan_for, ..Trace::default() })))
}

/// The function that divides an arena among a number of processes. For each round, it lists the chunks with their homes.
pub fn divider(arena: Arena) -> impl Fn(usize) -> Vec<Vec<(u32, usize)>> {
    let job = table_job(arena, 0.0, &SolveOptions::default()).expect("the arena can be indexed");
    let order = Order::LAYERS.sorted(&job.staircase);
    move |processes| {
        let (homes, mut left) = (Homes::new(&job.staircase, &job.spec, &order, 0, processes), &order[..]);
        let rounds = std::iter::from_fn(|| left.split_off(..homes.first_round(left).len().max(1)));
        rounds.map(|round| round.iter().map(|&chunk| (chunk, homes.of(chunk))).collect()).collect()
    }
}

/// An arena's functions from position to key and back, and the number of keys.
pub fn ranking(arena: Arena) -> (impl Fn(&Position) -> Option<u64>, impl Fn(u64) -> Position, u64) {
    let keys = Arc::new(Keys::new(arena).expect("the arena can be indexed"));
    let (other, end) = (Arc::clone(&keys), keys.end());
    (move |position: &Position| keys.of(position), move |key| other.position(key), end)
}

/// Reads bytes as a checkpoint of a small run, and as one chunk of its store. Says whether they were a checkpoint.
pub fn read_as_checkpoint(bytes: &[u8]) -> bool {
    static JOB: std::sync::LazyLock<Job> = std::sync::LazyLock::new(|| {
        let options = SolveOptions { cut: Some(40), ..SolveOptions::default() };
        table_job(Arena::new(5, 7).expect("it is an arena"), 0.0, &options).expect("it can be indexed")
    });
    if let [count, record @ ..] = bytes {
        const POSITIONS: u32 = 40_000;
        let count = usize::from(*count);
        for coding in [Coding::Current, Coding::Format1] {
            let mut words = vec![0; Losses::words(stripes_in(POSITIONS), count)];
            if decode_losses(coding, record, POSITIONS, LossesMut::new(&mut words, stripes_in(POSITIONS), count))
                .is_some()
            {
                assert!(Losses::in_words(&words).ranks().iter().chain(&[POSITIONS]).is_sorted_by(|a, b| a < b));
            }
            decode_values(coding, record, 1, &mut vec![0; count]);
        }
    }
    let heading = Heading::read(std::io::Cursor::new(bytes)).expect("memory can be read");
    Checkpoint::decode(&bytes[heading.map_or(0, |heading| heading.len as usize)..], &JOB).is_ok()
}

/// A box solved as one piece, on which each kernel can be run alone.
pub struct Piece {
    geometry: Geometry<'static>,
    tails: TailBox,
    grid: Scratch<u8>,
    spare: Scratch<u8>,
    bits: Scratch<u64>,
    side_leaves: Scratch<Bits>,
    losses: Vec<u32>,
    /// The P-positions as the cache has them.
    list: LossList,
    maxima: Vec<u8>,
}

impl Piece {
    pub fn new(arena: Arena, kernel: Kernel) -> Self {
        // Leaking it is harmless in a benchmark, and spares this type a lifetime.
        let pieces: &Pieces = Box::leak(Box::new(Pieces::of(&Staircase::new(arena, u32::MAX), u32::MAX)));
        let sizes = ScratchSizes::of(pieces);
        let mut piece = Self {
            geometry: Geometry::new(pieces, Cpu::new(kernel).expect("the kernel is available")),
            tails: TailBox::of(&pieces.head(Default::default())),
            grid: Scratch::new(sizes.padded_piece()).expect("there is memory"),
            spare: Scratch::new(sizes.beside_plies()).expect("there is memory"),
            bits: Scratch::new(sizes.piece_words).expect("there is memory"),
            side_leaves: Scratch::new(sizes.side_leaves).expect("there is memory"),
            losses: Vec::new(),
            list: LossList::default(),
            maxima: Vec::new(),
        };
        piece.find_losses();
        piece.list = kernel::list_of(pieces.positions() as u32, &piece.losses);
        piece.find_plies();
        piece
    }

    /// Widens a grid from nothing to the whole box.
    pub fn widen(&mut self) {
        let mut grid = Grid::new(self.grid.get(), self.tails.rows, u8::MAX);
        grid.widen_to(self.geometry.cpu, &self.geometry.pieces.shapes, self.tails.width);
        grid.values_mut()[0] = 0;
    }

    /// Widens a grid of bits and runs sweep 1 over it. Gives the number of P-positions.
    pub fn find_losses(&mut self) -> usize {
        let mut marks = BitGrid::new(self.bits.get(), self.tails.rows);
        marks.widen_to(self.geometry.cpu, &self.geometry.pieces.shapes, self.tails.width);
        marks.set(0);
        kernel::find_losses(&self.geometry, marks.words(), self.tails, self.side_leaves.get(), &mut self.losses);
        self.losses.len()
    }

    /// Widens the grid and runs sweep 2 over it.
    pub fn find_plies(&mut self) {
        self.widen();
        self.maxima = vec![0; self.losses.len()];
        let mut find = FindPlies {
            losses: &self.losses,
            maxima: &mut self.maxima,
            cells: &mut vec![0; self.losses.len()],
            finished: 0,
            limit: u8::MAX - 1,
        };
        find.in_box(&self.geometry, self.grid.grid_values(), self.tails, self.spare.get())
            .expect("the games are short");
    }

    /// Marks the box's own P-positions in it.
    pub fn mark(&mut self) {
        let (bite, losses) = (Bite { row: 0, col: 0 }, self.list.losses());
        let targets = Targets { bite, losses, marks: &self.maxima, span: 0..losses.len(), start: 0 };
        kernel::mark(self.geometry.cpu, self.grid.grid_values(), &[targets]);
    }

    /// Offers the box to its own P-positions.
    pub fn offer(&mut self) {
        let losses = self.list.losses();
        kernel::offer(self.geometry.cpu, self.grid.grid_values(), losses, 0..losses.stripes(), &mut self.maxima);
    }
}
