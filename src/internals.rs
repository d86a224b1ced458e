//! Ways into the library for this package's benchmarks and fuzz targets. None of it is stable.

use std::sync::Arc;

use crate::index::{Keys, Staircase};
#[cfg(feature = "commands")]
use crate::solve::cluster::assign::{Pace, divide};
use crate::solve::kernel::{
    self, BitGrid, Bits, Cpu, FindPlies, Geometry, Grid, Losses, LossesMut, Scratch, ScratchSizes, TailBox, TailKernel,
    Targets, ValueType,
};
use crate::solve::plan::job::Job;
#[cfg(feature = "commands")]
use crate::solve::plan::order::Order;
#[cfg(feature = "commands")]
use crate::solve::plan::schedule::Schedule;
#[cfg(feature = "commands")]
use crate::solve::plan::sweep::Sweep;
use crate::solve::store::checkpoint_format::Checkpoint;
use crate::solve::store::coding::{Coding, decode_losses, decode_values};
pub use crate::solve::sys::trace::{BatchTimes, Phase, TaskTime, Trace};
pub use crate::table::reseal::reseal;
use crate::{Arena, Bite, Kernel, Position, SolveOptions};

/// Has a solve with these options record the time of each task.
pub fn trace(options: &mut SolveOptions, plan_for: Option<usize>) -> Arc<Trace> {
    Arc::clone(options.hooks.trace.insert(Arc::new(Trace { plan_for, ..Trace::default() })))
}

/// One process's part of one chunk, on a cluster.
#[cfg(feature = "commands")]
pub struct Assigned {
    pub phase: Phase,
    pub layer: u32,
    pub process: usize,
    pub chunk: u32,
    /// Its share of the chunk's offers, from 0 to 1.
    pub offers: f64,
    /// The solver's estimate of its work.
    pub work: f64,
}

/// The function that divides both sweeps of an arena among a number of processes, with a round for each layer.
#[cfg(feature = "commands")]
pub fn divider(arena: Arena) -> impl Fn(usize) -> Vec<Assigned> {
    let job = Job::table(arena, &SolveOptions::default()).expect("the arena can be indexed");
    let schedule = Schedule::new(&job.staircase, Order::LAYERS, true);
    move |processes| {
        let mut all = Vec::new();
        for sweep in [Sweep::Outcomes, Sweep::Plies(ValueType::Narrow)] {
            let mut ordinals = 0..0;
            while ordinals.end < schedule.order.len() {
                ordinals = schedule.same_layer_from(ordinals.end);
                divide(&schedule, sweep, ordinals.clone(), &Pace::even(processes), |process, ordinal, share| {
                    let chunk = schedule.order[ordinal];
                    let offers = share.len() as f64 / schedule.offers(sweep, ordinal).max(1) as f64;
                    let (layer, work) = (schedule.chunk(chunk).layer, schedule.work(chunk, share.len()) as f64);
                    all.push(Assigned { phase: sweep.phase(), layer, process, chunk, offers, work });
                });
            }
        }
        all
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
        Job::table(Arena::new(5, 7).expect("it is an arena"), &options).expect("it can be indexed")
    });
    if let [count, record @ ..] = bytes {
        const POSITIONS: u32 = 40_000;
        let count = usize::from(*count);
        for coding in [Coding::Current, Coding::Format1] {
            let mut words = vec![0; Losses::words(POSITIONS, count)];
            if decode_losses(coding, record, POSITIONS, LossesMut::new(&mut words, POSITIONS, count)).is_some() {
                assert!(Losses::in_words(&words).ranks().iter().chain(&[POSITIONS]).is_sorted_by(|a, b| a < b));
            }
            decode_values(coding, record, 1, &mut vec![0; count]);
        }
    }
    Checkpoint::decode(bytes, &JOB).is_ok()
}

/// A box solved as one chunk, on which each kernel can be run alone.
pub struct Chunk {
    geometry: Geometry<'static>,
    tails: TailBox,
    grid: Scratch<u8>,
    spare: Scratch<u8>,
    bits: Scratch<u64>,
    side_leaves: Scratch<Bits>,
    losses: Vec<u32>,
    /// The P-positions as the cache has them.
    list: Vec<u32>,
    maxima: Vec<u8>,
}

impl Chunk {
    pub fn new(arena: Arena, kernel: Kernel) -> Self {
        // Leaking it is harmless in a benchmark, and spares this type a lifetime.
        let staircase: &Staircase = Box::leak(Box::new(Staircase::new(arena.rows(), arena.cols(), u32::MAX)));
        let sizes = ScratchSizes::of(staircase);
        let mut chunk = Self {
            geometry: Geometry::new(staircase, Cpu::new(kernel).expect("the kernel is available")),
            tails: TailBox::of(&staircase.head(0)),
            grid: Scratch::new(sizes.padded_chunk()).expect("there is memory"),
            spare: Scratch::new(sizes.beside_plies()).expect("there is memory"),
            bits: Scratch::new(sizes.chunk_words).expect("there is memory"),
            side_leaves: Scratch::new(sizes.side_leaves).expect("there is memory"),
            losses: Vec::new(),
            list: Vec::new(),
            maxima: Vec::new(),
        };
        chunk.find_losses();
        chunk.list = kernel::list_of(staircase.positions() as u32, &chunk.losses);
        chunk.find_plies();
        chunk
    }

    /// Widens a grid from nothing to the whole box.
    pub fn widen(&mut self) {
        let mut grid = Grid::new(self.grid.get(), self.tails.rows, u8::MAX);
        grid.widen_to(self.geometry.cpu, &self.geometry.staircase.shapes, self.tails.width);
        grid.values_mut()[0] = 0;
    }

    /// Widens a grid of bits and runs sweep 1 over it. Gives the number of P-positions.
    pub fn find_losses(&mut self) -> usize {
        let mut marks = BitGrid::new(self.bits.get(), self.tails.rows);
        marks.widen_to(self.geometry.cpu, &self.geometry.staircase.shapes, self.tails.width);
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
        let (bite, losses) = (Bite { row: 0, col: 0 }, Losses::in_words(&self.list));
        let targets = Targets { bite, losses, marks: &self.maxima, span: 0..losses.len(), start: 0 };
        kernel::mark(self.geometry.cpu, self.grid.grid_values(), &[targets]);
    }

    /// Offers the box to its own P-positions.
    pub fn offer(&mut self) {
        let losses = Losses::in_words(&self.list);
        kernel::offer(self.geometry.cpu, self.grid.grid_values(), losses, 0..losses.stripes(), &mut self.maxima);
    }
}
