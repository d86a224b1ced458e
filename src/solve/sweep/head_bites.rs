//! The bites in a chunk's head, which lead to chunks of earlier layers.

use std::ops::Range;

use super::valuation::Targets;
use crate::index::{Child, ChunkId, Head};
use crate::solve::kernel::{self, Geometry, Grid, Mark, Scratch, Value};
use crate::solve::store::LossesView;

/// One thread's lists of them.
#[derive(Default)]
pub struct HeadBites {
    children: Vec<Child>,
    /// For each child, the indices of those of its P-positions that the bite can leave.
    spans: Vec<Range<usize>>,
}

impl HeadBites {
    /// Makes a grid of what each tail wins by a bite in the head, a column at a time.
    ///
    /// `marks_of` gives a mark for each P-position of a child, and `mark` applies those of one bite to the grid.
    pub fn gather_wins<'a, 'v, M: Mark + 'v>(
        &mut self,
        geometry: &Geometry,
        view: LossesView<'v>,
        head: &Head,
        scratch: &'a mut Scratch<M::Value>,
        marks_of: impl Fn(ChunkId) -> &'v [M],
        mark: impl Fn(&mut [M::Value], Targets<M>),
    ) -> Grid<'a, M::Value> {
        let (staircase, cpu) = (geometry.staircase, geometry.cpu);
        staircase.children(head, &mut self.children);
        // All the searches come first, so that their cache misses overlap.
        self.spans.clear();
        self.spans.extend(self.children.iter().map(|child| {
            let losses = view.losses(child.chunk);
            let index = |rank| losses.partition_point(|&loss| loss < rank);
            child.ranks.as_ref().map_or(0..losses.len(), |ranks| index(ranks.start)..index(ranks.end))
        }));
        let mut grid = Grid::new(scratch.get(), head.tail_rows, M::Value::UNMARKED);
        let bites = self.children.iter().zip(&self.spans).filter(|(_, span)| !span.is_empty());
        let mut bites = bites
            .map(|(child, span)| {
                let (ranks, marks) = (&view.losses(child.chunk)[span.clone()], &marks_of(child.chunk)[span.clone()]);
                let start = child.ranks.as_ref().map_or(0, |ranks| ranks.start);
                (child.width, Targets { bite: child.bite, ranks, start, marks })
            })
            .peekable();
        while let Some((width, targets)) = bites.next() {
            if let Some((_, next)) = bites.peek() {
                kernel::prefetch(next.ranks);
                kernel::prefetch(next.marks);
            }
            grid.widen_to(cpu, &staircase.shapes, width);
            mark(grid.values_mut(), targets);
        }
        grid.widen_to(cpu, &staircase.shapes, head.tail_width);
        if head.lengths.is_empty() {
            // The empty position is won: the other player has eaten the poison.
            grid.values_mut()[0] = M::Value::ZERO;
        }
        grid
    }
}
