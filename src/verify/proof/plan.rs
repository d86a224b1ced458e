//! How a proof divides its work, and the memory that it takes.

use super::marks::{MARKER_BYTES, Width};
use crate::error::Result;
use crate::game::Arena;
use crate::solve::run::{Allotment, MEBIBYTE, Means, threads_asked};
use crate::solve::sys::{memory, threads};
use crate::solve::{SolveOptions, held_bytes};
use crate::table::{ENTRIES_PER_BLOCK, Table};

/// Each stretch reads the table twice, so more than this many would take far longer than their marks do.
const MAX_STRETCHES: u64 = 256;

/// Blocks are given to the threads in batches of about this size.
pub const BYTES_PER_BATCH: usize = 2 << 20;

/// A batch, the table's index, and the last huge page.
const BASE_BYTES: f64 = 8e6;

/// A thread's stack, and a decoded block.
const BYTES_PER_THREAD: f64 = 1e6;

/// A bit for each P-position of a block and for its transpose.
pub type BlockBits = [u8; 2 * ENTRIES_PER_BLOCK / 8];

#[derive(Clone, Copy)]
pub struct Plan {
    /// The box, turned to be at least as wide as tall.
    pub arena: Arena,
    pub width: Width,
    pub threads: usize,
    pub ranks_per_stretch: u64,
    /// A bite with more parents than this has them marked by all the threads.
    pub most_parents_alone: u64,
}

impl Plan {
    /// The plan with the fewest stretches that the options' memory allows.
    pub fn new(table: &Table, arena: Arena, options: &SolveOptions) -> Result<Self> {
        let (width, threads) = (Width::holding(table.info().p_plies_max), threads_asked(options)?);
        let (threads, means) = (threads.unwrap_or_else(threads::cores), Means::of(options, &Allotment::WHOLE_MACHINE));
        let positions = arena.positions().exact().expect("a table's positions can be numbered") as u64;
        // The ranks' own table, and its like in the reader.
        let counts = 24.0 * f64::from(arena.rows() + 1) * f64::from(arena.cols() + 2);
        let fixed = memory::code_bytes() as f64
            + BASE_BYTES
            + held_bytes(table)
            + counts
            + threads as f64 * (BYTES_PER_THREAD + MARKER_BYTES as f64);
        let all_marks = width.bytes(positions) as f64;
        let mut stretches = 1;
        if !means.allow(fixed + all_marks, threads) {
            let blocks = if table.info().p_plies_max.is_some() { table.blocks_in(arena)? } else { 0 };
            let fixed = fixed + blocks as f64 * size_of::<BlockBits>() as f64;
            let least = ((fixed + all_marks / MAX_STRETCHES as f64) / MEBIBYTE).ceil() * MEBIBYTE;
            let memory = means.check(least, threads, arena, "a smaller box takes less")?;
            stretches = (all_marks / (memory - fixed)).ceil() as u64;
        }
        let ranks_per_stretch = positions.div_ceil(stretches);
        Ok(Self { arena: arena.turned(), width, threads, ranks_per_stretch, most_parents_alone: 1 << 22 })
    }
}
