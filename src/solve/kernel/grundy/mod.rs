//! Finding a piece's Grundy values. Each tail collects the set of its children's values, and takes the least that is missing.
//!
//! A piece is solved for the values below 128, then for those that fit a byte, and only if any are left for all.

mod narrow;
mod wide;

use self::narrow::{LeafSets, Leaves, Narrow, SPAN};
use self::wide::Wide;
use super::cpu::Cpu;
use super::grid::Scratch;
use super::vector::Set;
use crate::error::Result;
use crate::index::{Head, Pieces, Shapes};

/// Solving one tail by trying each of its bites takes about as long as this many tails take in a walk.
const WALKED_PER_TRIED: usize = 32;

/// The values of consecutive ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrundyValues<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u16]),
}

impl<'a> GrundyValues<'a> {
    /// The values that take these bytes, in a piece of this many positions.
    pub fn in_bytes(bytes: &'a [u8], positions: u32) -> Self {
        if bytes.len() == positions as usize { Self::Narrow(bytes) } else { Self::Wide(bytemuck::cast_slice(bytes)) }
    }

    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Narrow(values) => values,
            Self::Wide(values) => bytemuck::cast_slice(values),
        }
    }

    pub fn skip(self, count: u32) -> Self {
        match self {
            Self::Narrow(values) => Self::Narrow(&values[count as usize..]),
            Self::Wide(values) => Self::Wide(&values[count as usize..]),
        }
    }
}

/// A bite in the head, which trims every tail to a width. `left` starts with the values that it then leaves.
#[derive(Clone, Copy)]
pub struct HeadBite<'a> {
    pub width: u32,
    pub left: GrundyValues<'a>,
}

/// All the shapes of a box.
#[derive(Clone, Copy)]
struct Tails {
    rows: u32,
    width: u32,
}

impl Tails {
    fn of(head: &Head) -> Self {
        Self { rows: head.tail_rows, width: head.tail_width }
    }
}

/// An array of sets of values. The piece's own come first, and then a side grid for each row of its tails.
trait Sets {
    /// Makes a set empty, or if `is_full` makes it so full that its shape's value joins no set.
    fn reset(&mut self, at: usize, is_full: bool);

    fn copy(&mut self, from: usize, to: usize, len: usize);

    /// Adds the sets from `from` on to those from `to` on.
    fn unite(&mut self, from: usize, to: usize, len: usize);

    /// Adds the values of the solved shapes from `from` on to the sets from `to` on.
    fn add_solved(&mut self, from: usize, to: usize, len: usize);

    /// Adds what each of these bites leaves to the piece's first sets.
    fn add_bites(&mut self, len: usize, bites: &[HeadBite]);

    /// Finds the values of a box whose sets start here, if it is small enough to need no side grid.
    fn solve_leaf(&mut self, at: usize, tails: Tails) -> bool;
}

struct Walk<'a, S> {
    shapes: &'a Shapes,
    sets: S,
}

impl<S: Sets> Walk<'_, S> {
    /// Gives a grid the column that makes it this wide. Each new shape gets the set of what is left without that column.
    fn widen(&mut self, start: usize, rows: u32, width: u32) {
        let end = start + self.shapes.count(rows, width - 1) as usize;
        let mut to = end;
        for free in (self.shapes.short_rows(width - 1)..rows).rev() {
            let len = self.shapes.count(free, width - 1) as usize;
            self.sets.copy(end - len, to, len);
            to += len;
        }
    }

    /// Starts each tail's set with what the bites in the head leave.
    fn gather(&mut self, head: &Head, mut bites: &[HeadBite]) {
        self.sets.reset(0, false);
        for width in 0..=head.tail_width {
            if width > 0 {
                self.widen(0, head.tail_rows, width);
            }
            let of_width = bites.split_off(..bites.partition_point(|bite| bite.width == width)).unwrap_or_default();
            self.sets.add_bites(self.shapes.count(head.tail_rows, width) as usize, of_width);
        }
        if head.lengths.is_empty() {
            // No bite may leave the empty position.
            self.sets.reset(0, true);
        }
    }

    /// Solves a box whose sets start at `at`, one length of its top row at a time. Its side grid can start at `side`.
    fn tails(&mut self, at: usize, side: usize, tails: Tails) {
        if self.sets.solve_leaf(at, tails) {
            return;
        }
        let (rows, mut start) = (tails.rows - 1, at);
        self.sets.reset(side, false);
        for length in 0..=tails.width {
            let len = self.shapes.count(rows, length) as usize;
            if length > 0 {
                self.widen(side, rows, length);
                self.sets.unite(side, start, len);
            }
            self.tails(start, side + len, Tails { rows, width: length.min(self.shapes.longest(rows)) });
            if length < tails.width {
                self.sets.add_solved(start, side, len);
            }
            start += len;
        }
    }
}

/// The value of the tail after those with the values `earlier`, or 255 if it is no less. It tries every bite.
fn try_each_bite(shapes: &Shapes, rows: u32, bites: &[HeadBite], earlier: &[u8]) -> u8 {
    let (rank, mut is_left) = (earlier.len() as u64, [false; 256]);
    let lengths: Vec<u32> = shapes.unrank(rows, rank).collect();
    shapes.each_child(&lengths, rank, |_, _, child| is_left[usize::from(earlier[child as usize])] = true);
    for bites in bites.chunk_by(|a, b| a.width == b.width) {
        let trimmed = shapes.rank(rows, lengths.iter().map(|&length| length.min(bites[0].width))) as usize;
        bites.iter().for_each(|bite| is_left[usize::from(bite.left.bytes()[trimmed])] = true);
    }
    is_left.iter().position(|&is_left| !is_left).unwrap_or(255) as u8
}

/// What the kernels of all threads share.
pub struct GrundyGeometry<'a> {
    pieces: &'a Pieces,
    cpu: Cpu,
    leaves: Leaves,
}

impl<'a> GrundyGeometry<'a> {
    pub fn new(pieces: &'a Pieces, cpu: Cpu) -> Self {
        Self { pieces, cpu, leaves: Leaves::new(&pieces.shapes) }
    }
}

/// The sets that a box and its side grids take.
fn sets_for(shapes: &Shapes, tails: Tails) -> usize {
    (0..=tails.rows).map(|rows| shapes.count(rows, tails.width) as usize).sum()
}

/// One thread's space for solving pieces.
pub struct GrundyScratch {
    sets: Scratch<Set>,
    leaf: Box<LeafSets>,
    narrow: Vec<u8>,
    wide: Vec<u16>,
}

impl GrundyScratch {
    /// The most memory that one takes. A value is less than its position's cells, which bounds a set.
    pub fn bytes(pieces: &Pieces) -> usize {
        let (rows, shapes) = (pieces.rows(), &pieces.shapes);
        let sets = (0..=rows).map(|row| sets_for(shapes, Tails { rows: rows - row, width: pieces.step(row) }));
        let words = wide::words_for(shapes.cells());
        sets.max().unwrap_or(0) * (size_of::<Set>().max(words * size_of::<u64>()) + 3)
    }

    pub fn new(pieces: &Pieces) -> Result<Self> {
        let sets = Scratch::new(Self::bytes(pieces).div_ceil(size_of::<Set>()))?;
        Ok(Self { sets, leaf: bytemuck::zeroed_box(), narrow: Vec::new(), wide: Vec::new() })
    }

    /// The values of a piece, from its bites, narrowest first. They are narrow if all are below `narrow_limit`.
    pub fn solve(
        &mut self,
        geometry: &GrundyGeometry,
        head: &Head,
        bites: &[HeadBite],
        narrow_limit: u8,
    ) -> GrundyValues<'_> {
        let (shapes, len) = (&geometry.pieces.shapes, geometry.pieces.size(head) as usize);
        self.narrow.resize(len, 0);
        if bites.iter().all(|bite| matches!(bite.left, GrundyValues::Narrow(_)))
            && self.solve_narrow(geometry, head, bites) < narrow_limit
        {
            return GrundyValues::Narrow(&self.narrow);
        }
        let (tails, is_first) = (Tails::of(head), head.lengths.is_empty());
        let cells = head.lengths.iter().sum::<u32>() + shapes.cells_in(tails.rows, tails.width);
        self.wide.resize(len, 0);
        let space = bytemuck::cast_slice_mut(self.sets.get());
        let mut walk =
            Walk { shapes, sets: Wide::new(geometry.cpu, space, sets_for(shapes, tails), cells, &mut self.wide) };
        walk.gather(head, bites);
        walk.tails(0, len, tails);
        self.wide[..is_first.into()].fill(0);
        if self.wide.iter().any(|&value| value >= narrow_limit.into()) {
            return GrundyValues::Wide(&self.wide);
        }
        self.narrow.iter_mut().zip(&self.wide).for_each(|(narrow, &wide)| *narrow = wide as u8);
        GrundyValues::Narrow(&self.narrow)
    }

    /// Finds the values below 255, gives 255 to the other tails, and says which is the largest.
    fn solve_narrow(&mut self, geometry: &GrundyGeometry, head: &Head, bites: &[HeadBite]) -> u8 {
        let GrundyGeometry { pieces: Pieces { shapes, .. }, cpu, ref leaves } = *geometry;
        let Self { sets, leaf, narrow: values, .. } = self;
        let mut walk_from = |base, values: &mut [u8]| {
            let mut walk = Walk { shapes, sets: Narrow { cpu, leaves, base, sets: sets.get(), leaf } };
            walk.gather(head, bites);
            if base > 0 {
                walk.sets.skip_known(values);
            }
            walk.tails(0, values.len(), Tails::of(head));
            walk.sets.read(values);
            values[..head.lengths.is_empty().into()].fill(0);
        };
        walk_from(0, values);
        let unknown: Vec<usize> = memchr::memchr_iter(SPAN, values).take(values.len() / WALKED_PER_TRIED + 1).collect();
        if unknown.len() > values.len() / WALKED_PER_TRIED {
            walk_from(SPAN, values);
        } else {
            for rank in unknown {
                values[rank] = try_each_bite(shapes, head.tail_rows, bites, &values[..rank]);
            }
        }
        values.iter().fold(0, |most, &value| most.max(value))
    }
}
