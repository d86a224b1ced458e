//! Which chunks a chunk's bites lead to, and which chunks' bites lead to it. All of this holds for pieces too.
//!
//! A bite in the head does one thing to every tail: it trims it to the bite's column. The trimmed
//! tails have consecutive ranks in one earlier chunk.

use std::ops::{Range, RangeInclusive};

use super::staircase::Id;
use super::{ChunkId, Head, Staircase};
use crate::game::Bite;

/// A number of cells that a bite eats of a head. No arena that can be indexed has 2^16 cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach(pub u16);

impl Reach {
    /// More than any bite eats.
    pub const ALL: Self = Self(u16::MAX);

    pub fn of(cells: u32) -> Self {
        cells.try_into().map_or(Self::ALL, Self)
    }
}

/// Where the bite at one cell of the head leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Child<I = ChunkId> {
    pub bite: Bite,
    pub id: I,
    /// The ranks there of the trimmed tails.
    pub ranks: Range<u32>,
    /// Whether those are all its ranks.
    pub is_whole: bool,
}

/// Parents whose tails have the same number of rows, and that reach the chunk by the same columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParentFamily {
    /// The bite in the first of the columns by which they reach the chunk.
    pub bite: Bite,
    pub tail_rows: u32,
    /// The width of the widest parent's tails.
    pub tail_width: u32,
    /// The widths to which the bites trim the parents' tails.
    pub trims: RangeInclusive<u32>,
    /// The indices of its chunks in [`Parents::ids`].
    pub members: Range<usize>,
}

/// Chunks with a bite into one chunk.
#[derive(Debug, Default)]
pub struct Parents<I = ChunkId> {
    pub families: Vec<ParentFamily>,
    pub ids: Vec<I>,
    /// For each, the length of the last row that its bite shortens. Its tails are no wider.
    pub last_lengths: Vec<u32>,
}

impl<I: Id> Staircase<I> {
    /// Among tails of `rows` rows, the ranks of those whose top rows are `width` long, down to the last `free`.
    pub fn squared_off(&self, rows: u32, width: u32, free: u32) -> Range<u32> {
        let end = self.shapes.count(rows, width) as u32;
        end - self.shapes.count(free, width) as u32..end
    }

    /// Replaces `children` with one for each cell of the head, narrowest first.
    pub fn children(&self, head: &Head, children: &mut Vec<Child<I>>) {
        children.clear();
        let depth = head.lengths.len() as u32;
        let whole = self.id(&head.lengths);
        // The rows that hold this column, and those of them that would still be in the head if it ended them.
        let (mut height, mut past_staircase) = (depth, 0);
        for col in 0..head.lengths.first().copied().unwrap_or(0) {
            while head.lengths[height as usize - 1] <= col {
                height -= 1;
            }
            while past_staircase < depth && self.step(past_staircase) < col {
                past_staircase += 1;
            }
            let (mut id, trimmed) = (whole, self.shapes.count(head.tail_rows, col.min(head.tail_width)) as u32);
            for row in (0..height).rev() {
                id = id - self.term(row, head.lengths[row as usize]) + self.term(row, col);
                let tail_rows = self.rows() - row.max(past_staircase);
                let is_whole = tail_rows <= head.tail_rows;
                let ranks = if is_whole { 0..trimmed } else { self.squared_off(tail_rows, col, head.tail_rows) };
                children.push(Child { bite: Bite { row, col }, id, ranks, is_whole });
            }
        }
    }

    /// Each chunk that a bite in the head leads to, with the fewest cells of the head that such a bite eats.
    pub fn distinct_children(&self, head: &Head) -> impl Iterator<Item = (I, Reach)> {
        let whole = self.id(&head.lengths);
        // Further left than its step, a bite leads to the same chunk as at the step, and eats more.
        let cells =
            (0..).zip(&head.lengths).flat_map(|(row, &length)| (self.step(row)..length).map(move |col| (row, col)));
        cells.map(move |(row, col)| {
            let bitten = (row..).zip(&head.lengths[row as usize..]).take_while(|&(_, &length)| length > col);
            let (id, eaten) = bitten.fold((whole, 0), |(id, eaten), (row, &length)| {
                (id - self.term(row, length) + self.term(row, col), eaten + length - col)
            });
            (id, Reach::of(eaten))
        })
    }

    /// The chunks that a bite of one cell of the head leads to. Every other child is a descendant of one of them.
    pub fn nearest_children(&self, head: &Head) -> impl Iterator<Item = I> {
        let whole = self.id(&head.lengths);
        let corners =
            (0..).zip(&head.lengths).filter(|&(row, length)| head.lengths.get(row as usize + 1) != Some(length));
        corners.map(move |(row, &length)| whole - self.term(row, length) + self.term(row, length - 1))
    }

    /// Replaces `parents` with those of the chunk's that are within reach of it.
    pub fn parents(&self, head: &Head, reach: Reach, parents: &mut Parents<I>) {
        parents.families.clear();
        parents.ids.clear();
        parents.last_lengths.clear();
        let (depth, width) = (head.lengths.len() as u32, head.tail_width);
        let (mut row, mut above) = (0, self.cols());
        // A bite leaves a run of equal rows, which were longer before it.
        for run in head.lengths.chunk_by(|a, b| a == b) {
            let (col, end) = (run[0], row + run.len() as u32);
            let kept = self.id(&head.lengths) - (row..end).map(|row| self.term(row, col)).sum::<I>();
            let regrowth = Regrowth { kept, row, col, above, reach };
            if col > width {
                let start = parents.ids.len();
                self.regrow(regrowth, row..end, col, parents);
                parents.add(start, regrowth, head.tail_rows, width, width..=width);
            } else if end == depth {
                self.add_deeper(regrowth, depth, width..=width, parents);
            } else {
                unreachable!("a row above a shorter one is longer than the tail");
            }
            (row, above) = (end, col);
        }
        // A bite can also shorten a row of the head so much that it joins the tail.
        let regrowth = Regrowth { kept: self.id(&head.lengths), row: depth, col: 0, above, reach };
        self.add_deeper(regrowth, depth + 1, 0..=width, parents);
    }

    /// Adds a family for each depth of head from `least` on.
    fn add_deeper(&self, from: Regrowth<I>, least: u32, trims: RangeInclusive<u32>, parents: &mut Parents<I>) {
        for depth in (least..=self.rows()).take_while(|&depth| from.above > self.step(depth - 1)) {
            let start = parents.ids.len();
            self.regrow(from, from.row..depth, *trims.end(), parents);
            parents.add(start, from, self.rows() - depth, from.above.min(self.widest_tail(depth)), trims.clone());
        }
    }

    /// Adds every head that has `rows` past the staircase and is within reach by a bite in the column `col`.
    fn regrow(&self, from: Regrowth<I>, rows: Range<u32>, col: u32, parents: &mut Parents<I>) {
        let shortest = col.max(self.step(rows.end - 1) + 1);
        if shortest > self.shapes.row_length(rows.end - 1) {
            return;
        }
        let least = if rows.start == from.row { shortest.max(col + 1) } else { shortest };
        // The rows below this one take their part of the reach, however short they are.
        let Some(spare) = u32::from(from.reach.0).checked_sub((rows.len() as u32 - 1) * (shortest - col)) else {
            return;
        };
        let lengths = least..from.above.min(col + spare).min(self.shapes.row_length(rows.start)) + 1;
        let with = |length| from.kept + self.term(rows.start, length);
        if rows.len() == 1 {
            parents.last_lengths.extend(lengths.clone());
            return parents.ids.extend(lengths.map(with));
        }
        for length in lengths {
            let reach = Reach(from.reach.0 - (length - col) as u16);
            self.regrow(
                Regrowth { kept: with(length), above: length, reach, ..from },
                rows.start + 1..rows.end,
                col,
                parents,
            );
        }
    }
}

/// A bite, seen from what it left.
#[derive(Clone, Copy)]
struct Regrowth<I> {
    /// What the rows above it add to a chunk's id.
    kept: I,
    row: u32,
    col: u32,
    /// The length of the row above it.
    above: u32,
    /// The most that it may have eaten.
    reach: Reach,
}

impl<I> Parents<I> {
    fn add(&mut self, start: usize, from: Regrowth<I>, tail_rows: u32, tail_width: u32, trims: RangeInclusive<u32>) {
        if start < self.ids.len() {
            let bite = Bite { row: from.row, col: from.col };
            self.families.push(ParentFamily { bite, tail_rows, tail_width, trims, members: start..self.ids.len() });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    #[test]
    fn children_lie_in_earlier_layers_and_parents_are_their_inverse() {
        let mut random = fastrand::Rng::with_seed(1);
        let shapes = (0..200).map(|_| (crate::game::arena::tests::random_shape(&mut random, 7, 8), random.u32(1..60)));
        let boxes = [("1x5", 1), ("4x5", 1), ("6x7", 30), ("3x20", 12), ("9x10", 500)];
        for (arena, limit) in boxes.into_iter().map(|(arena, limit)| (arena.parse().unwrap(), limit)).chain(shapes) {
            let (staircase, rows) = (Staircase::new(arena, limit), arena.rows());
            let (mut down, mut up, mut next_rank) = (BTreeSet::new(), BTreeSet::new(), 0);
            let (mut near_down, mut near_up) = (BTreeSet::new(), BTreeSet::new());
            let (mut children, mut parents) = (Vec::new(), Parents::default());
            for id in 0..staircase.chunks() as ChunkId {
                let head = staircase.head(id);
                assert!(staircase.id(&head.lengths) == id && staircase.size(&head) <= limit);
                assert_eq!(staircase.shapes.rank(rows, head.lengths.iter().copied()), next_rank);
                next_rank += u64::from(staircase.size(&head));
                staircase.children(&head, &mut children);
                assert!(
                    children.iter().all(|child| staircase.layer(&staircase.head(child.id)) < staircase.layer(&head))
                );
                down.extend(children.iter().map(|child| (id, child.id)));
                let mut least_eaten = BTreeMap::new();
                for Child { bite, id: chunk, .. } in &children {
                    let eaten = head.lengths[bite.row as usize..].iter().map(|length| length.saturating_sub(bite.col));
                    least_eaten.insert(*chunk, Reach::of(eaten.sum()));
                }
                assert_eq!(staircase.distinct_children(&head).collect::<BTreeMap<_, _>>(), least_eaten);
                let nearest = least_eaten.iter().filter(|&(_, &eaten)| eaten == Reach(1)).map(|(&chunk, _)| chunk);
                assert_eq!(staircase.nearest_children(&head).collect::<BTreeSet<_>>(), nearest.collect());
                for reach in [0, 1, 4, 9].map(Reach) {
                    near_down
                        .extend(least_eaten.iter().filter(|pair| *pair.1 <= reach).map(|pair| (reach, id, *pair.0)));
                    staircase.parents(&head, reach, &mut parents);
                    near_up.extend(parents.ids.iter().map(|&parent| (reach, parent, id)));
                }
                staircase.parents(&head, Reach::ALL, &mut parents);
                assert!(parents.ids.iter().all(|&parent| up.insert((parent, id))));
            }
            assert_eq!(near_down, near_up);
            assert_eq!((down, next_rank), (up, staircase.positions()));
        }
    }
}
