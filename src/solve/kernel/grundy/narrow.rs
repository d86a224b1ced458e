//! Sets of 128 consecutive values, which is all that most pieces need. A shape's own value is a set too.

use super::{HeadBite, Sets, Tails};
use crate::index::Shapes;
use crate::solve::kernel::cpu::{Cpu, prefetch_at, vectorised};
use crate::solve::kernel::vector::{SETS_PER_GROUP, Set, Vector};

/// The values in a set.
pub const SPAN: u8 = 128;

/// A leaf has at most this many rows, or this many columns. Those are its lines.
const LINES: usize = 4;

/// The last place is for what no shape is.
const PLACES: usize = 512;

/// How far ahead the values that a bite leaves are asked for.
const PREFETCH_BYTES: usize = 256;

/// What a leaf keeps while it is solved, by step.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LeafSets {
    /// For each line, the shape's own value and those that its bites in that line leave.
    lines: [[Set; LINES]; PLACES],
    own: [Set; PLACES],
}

/// Solving one shape of a leaf.
#[derive(Clone, Copy)]
struct Step {
    rank: u16,
    /// For each line, the step of the shape that its smallest bite leaves. That has all the line's other bites too.
    nibbled: [u16; LINES],
}

struct Leaf {
    /// From the fewest cells on, so that most do not wait for the one before.
    steps: Vec<Step>,
    /// By rank.
    step_of: Vec<u16>,
}

impl Leaf {
    fn new(shapes: &Shapes, rows: u32, width: u32) -> Self {
        let mut ranks: Vec<u64> = (0..shapes.count(rows, width)).collect();
        ranks.sort_by_cached_key(|&rank| shapes.unrank(rows, rank).sum::<u32>());
        let mut step_of = vec![0; ranks.len()];
        ranks.iter().zip(0..).for_each(|(&rank, step)| step_of[rank as usize] = step);
        let step = |rank| {
            let (lengths, mut nibbled) = (Vec::from_iter(shapes.unrank(rows, rank)), [PLACES as u16 - 1; LINES]);
            shapes.each_child(&lengths, rank, |row, col, child| {
                let length = |row: u32| lengths.get(row as usize).copied().unwrap_or(0);
                match rows <= LINES as u32 {
                    true if col + 1 == length(row) => nibbled[row as usize] = step_of[child as usize],
                    false if length(row + 1) <= col => nibbled[col as usize] = step_of[child as usize],
                    _ => {}
                }
            });
            Step { rank: rank as u16, nibbled }
        };
        Self { steps: ranks.into_iter().map(step).collect(), step_of }
    }
}

/// By rows, and then by width.
pub struct Leaves(Vec<Vec<Leaf>>);

impl Leaves {
    pub fn new(shapes: &Shapes) -> Self {
        let is_leaf = |rows: u32, width| rows.min(width) <= LINES as u32 && shapes.count(rows, width) < PLACES as u64;
        let with_rows = |rows| {
            (0..=shapes.longest(rows))
                .take_while(|&width| is_leaf(rows, width))
                .map(|width| Leaf::new(shapes, rows, width))
                .collect()
        };
        Self((0..=shapes.rows()).map(with_rows).collect())
    }
}

/// Once a shape is solved, its set has its own value alone, or nothing if that is outside the span.
pub struct Narrow<'a> {
    pub cpu: Cpu,
    pub leaves: &'a Leaves,
    /// The least value in a set.
    pub base: u8,
    pub sets: &'a mut [Set],
    pub leaf: &'a mut LeafSets,
}

impl Narrow<'_> {
    /// Keeps the shapes whose values are below the span from getting another.
    pub fn skip_known(&mut self, values: &[u8]) {
        let known = self.sets.iter_mut().zip(values).filter(|&(_, &value)| value < self.base);
        known.for_each(|(set, _)| *set = Set::MAX);
    }

    /// Gives their values to the shapes that had none below the span. One that has none in it gets the next, or 255.
    pub fn read(&self, values: &mut [u8]) {
        let (base, sets) = (self.base, &self.sets[..values.len()]);
        vectorised!(self.cpu, |_vector| for (value, set) in values.iter_mut().zip(sets) {
            // The set has at most one value.
            let found = set.trailing_zeros() as u8;
            *value = if base == 0 {
                found
            } else if *value < base {
                *value
            } else {
                base.saturating_add(found)
            };
        });
    }
}

impl Sets for Narrow<'_> {
    fn reset(&mut self, at: usize, is_full: bool) {
        self.sets[at] = if is_full { Set::MAX } else { 0 };
    }

    #[inline(always)]
    fn copy(&mut self, from: usize, to: usize, len: usize) {
        self.sets.copy_within(from..from + len, to);
    }

    fn unite(&mut self, from: usize, to: usize, len: usize) {
        let [sets, others] = self.sets.get_disjoint_mut([to..to + len, from..from + len]).expect("grids lie apart");
        let (words, others): (&mut [u64], &[u64]) = (bytemuck::cast_slice_mut(sets), bytemuck::cast_slice(others));
        vectorised!(self.cpu, |_vector| for (word, other) in words.iter_mut().zip(others) {
            *word |= other;
        });
    }

    fn add_solved(&mut self, from: usize, to: usize, len: usize) {
        self.unite(from, to, len);
    }

    fn add_bites(&mut self, len: usize, bites: &[HeadBite]) {
        let (base, sets) = (self.base, &mut self.sets[..len]);
        let lists: Vec<&[u8]> = bites.iter().map(|bite| &bite.left.bytes()[..len]).collect();
        let Some(last) = len.checked_sub(SETS_PER_GROUP) else {
            for (set, &value) in lists.iter().flat_map(|list| list.iter().enumerate()) {
                sets[set] |= Set::from(1u8).unbounded_shl(value.wrapping_sub(base).into());
            }
            return;
        };
        vectorised!(self.cpu, |vector| for start in (0..len).step_by(SETS_PER_GROUP) {
            // The last group overlaps the one before, which does no harm.
            let start = start.min(last);
            let values = lists.iter().map(|list| {
                prefetch_at(list, start + PREFETCH_BYTES);
                list[start..].first_chunk().expect("a bite leaves a value for each tail")
            });
            vector.add_values(sets[start..].first_chunk_mut().expect("the group is whole"), values, base);
        });
    }

    /// No store's address here waits for a load, since later loads would wait for that.
    fn solve_leaf(&mut self, at: usize, tails: Tails) -> bool {
        let Some(Leaf { steps, step_of }) = self.leaves.0[tails.rows as usize].get(tails.width as usize) else {
            return false;
        };
        let (sets, LeafSets { lines, own }) = (&mut self.sets[at..][..steps.len()], &mut *self.leaf);
        vectorised!(self.cpu, |vector| {
            for (index, &Step { rank, nibbled }) in steps.iter().enumerate().take(PLACES) {
                let left = std::array::from_fn(|line| lines[usize::from(nibbled[line]) % PLACES][line]);
                (own[index], lines[index]) = vector.take_least_missing(&sets[usize::from(rank)], left);
            }
            // As bytes, a set is copied in one move.
            let own: &[[u8; 16]] = bytemuck::cast_slice(own);
            for (set, &step) in bytemuck::cast_slice_mut::<_, [u8; 16]>(sets).iter_mut().zip(step_of) {
                *set = own[usize::from(step) % PLACES];
            }
        });
        true
    }
}
