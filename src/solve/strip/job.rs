//! What solving a strip takes, and whether that beats sweeping it.

use std::ops::Range;
use std::time::Duration;

use super::layout::Layout;
use super::relay::Turns;
use crate::error::Result;
use crate::game::Arena;
use crate::index::{Keys, StripKeys};
use crate::solve::events::{Point, Progress};
use crate::solve::kernel::{Cpu, Kernel};
use crate::solve::options::SolveOptions;
use crate::solve::run::{Allotment, Goal, Identity, MEBIBYTE, Means, choose_kernel, threads_asked};
use crate::solve::sizes;
use crate::solve::sys::memory;
use crate::table::{Kind, SolvedBy};

/// The sweeps solve this many positions in a blink, and write a table that every release can read.
const LEAST_POSITIONS: f64 = 1e8;

/// The sweeps are faster unless a line has at least this many positions on average.
const LEAST_POSITIONS_PER_LINE: f64 = 10.0;

/// A task of three rows has about this many lines, so that passing the state on costs little beside them.
const LINES_PER_TASK: u32 = 1 << 19;

/// The buffers of the table and the journal, and the last huge page.
const BASE_BYTES: f64 = 6e6;

/// A thread's stack, and its buffers for making blocks.
const BYTES_PER_THREAD: f64 = 1e6;

/// The place of a block that is not yet in the journal takes this share of the block's size, at the most.
const POINTER_SHARE: f64 = 0.05;

/// The longest box of a strip's full height that is all solved once a run has reached this layer.
pub fn solved_box(strip: Arena, layer: u32) -> Option<Arena> {
    let wide = Arena::new(strip.turned().rows(), layer.checked_sub(1)?).ok()?;
    Some(if strip == strip.turned() { wide } else { wide.transposed() })
}

pub struct StripJob {
    /// The arena as it was asked for.
    pub arena: Arena,
    pub keys: StripKeys,
    pub layout: Layout,
    pub kernel: Kernel,
    pub cpu: Cpu,
}

impl StripJob {
    /// Whether the strip engine can make this kind of table for the arena, given the memory.
    pub fn can_solve(arena: Arena, kind: Kind) -> bool {
        kind == Kind::Outcomes && StripKeys::can_index(arena)
    }

    /// Whether it is the engine to use, given the memory.
    pub fn is_preferred(arena: Arena, options: &SolveOptions) -> bool {
        let wide = arena.turned();
        let is_faster = arena.positions().approximate() >= LEAST_POSITIONS
            && f64::from(wide.cols() + wide.rows()) / f64::from(wide.rows()) >= LEAST_POSITIONS_PER_LINE;
        let is_wanted = options.hooks.prefers_strips.unwrap_or(is_faster) || !Keys::can_index(arena);
        Self::can_solve(arena, options.kind) && is_wanted && options.cut.is_none()
    }

    /// The job for an arena that [can be solved](Self::can_solve).
    pub fn new(arena: Arena, options: &SolveOptions) -> Result<Self> {
        let (keys, (kernel, cpu)) = (StripKeys::new(arena).expect("it is a strip"), choose_kernel(options.kernel)?);
        Ok(Self { arena, layout: Layout::new(keys.arena(), options.hooks.words_per_slab), keys, kernel, cpu })
    }

    pub fn identity(&self, goal: Goal) -> Identity {
        Identity { arena: self.arena, kind: Kind::Outcomes, engine: SolvedBy::Strip, goal }
    }

    /// How many lengths the last row of the layout goes through. Users know each as a layer.
    pub fn layers(&self) -> u32 {
        if self.keys.arena().rows() < 3 { 1 } else { self.layout.cols + 1 }
    }

    pub fn lengths_per_task(&self) -> u32 {
        if self.layout.rows == 3 { (LINES_PER_TASK / self.layout.cols).clamp(1, 64).min(self.layers()) } else { 1 }
    }

    /// The lengths of the last row in each task, from a length at which one starts. No block spans two tasks.
    pub fn tasks_from(&self, least: u32) -> impl Iterator<Item = Range<u32>> {
        let (step, end) = (self.lengths_per_task(), self.layers());
        (least..end).step_by(step as usize).map(move |start| start..end.min(start + step))
    }

    /// The share of the lines whose last row is shorter than this.
    pub fn share_before(&self, last: u32) -> f64 {
        let (cols, last) = (f64::from(self.layout.cols), f64::from(last));
        let left = (1..self.layout.rows).map(|row| (cols - last + row as f64) / (cols + row as f64));
        if last >= f64::from(self.layers()) { 1.0 } else { 1.0 - left.product::<f64>() }
    }

    /// How far a run has come that has reached this layer.
    pub fn progress(&self, layer: u32, elapsed: Duration) -> Progress {
        Progress { at: Point { sweep: 1, layer }, layers: self.layers(), done: self.share_before(layer), elapsed }
    }

    pub fn state_bytes(&self) -> f64 {
        8.0 * self.layout.state_len() as f64
    }

    pub fn table_bytes(&self) -> f64 {
        sizes::strip_table_bytes(self.arena)
    }

    /// The least budget with this many threads, in whole mebibytes. `held_bytes` are in use besides.
    pub fn least_memory(&self, threads: usize, held_bytes: f64) -> f64 {
        let (Layout { rows, cols, .. }, threads) = (&self.layout, Turns::threads_for(threads) as f64);
        let copies: f64 = (2..rows - 1).map(|row| 8.0 * self.layout.len_up_to(row) as f64).sum();
        let families = 4.2 * f64::from(self.lengths_per_task()) * f64::from(*cols);
        // The first tasks make the most blocks. Two for each thread can wait for the writer, and eight more.
        let waiting = self.share_before((2 * threads as u32 + 10) * self.lengths_per_task());
        let solving = self.state_bytes() + threads * (copies + families + BYTES_PER_THREAD);
        let tables = 24.0 * *rows as f64 * f64::from(*cols);
        let most = solving + (1.5 * waiting + POINTER_SHARE) * self.table_bytes();
        ((memory::code_bytes() as f64 + BASE_BYTES + held_bytes + tables + most) / MEBIBYTE).ceil() * MEBIBYTE
    }

    /// The threads that the options allow, or the refusal of a budget that is too small.
    pub fn threads(&self, options: &SolveOptions, held_bytes: f64) -> Result<usize> {
        let useful = Allotment::WHOLE_MACHINE.cores().min(self.tasks_from(0).count());
        let least = |threads| self.least_memory(threads, held_bytes);
        let means = Means::of(options, &Allotment::WHOLE_MACHINE);
        let threads = threads_asked(options)?
            .or_else(|| (1..=useful).rfind(|&threads| means.allow(least(threads), Turns::threads_for(threads))));
        let threads = threads.unwrap_or(1);
        means.check(least(threads), threads, self.arena, &sizes::table_in_words(self.table_bytes())).map(|_| threads)
    }
}
