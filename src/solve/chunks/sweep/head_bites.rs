//! The bites in a piece's head, which lead to earlier pieces.

use crate::index::{Child, ChunkId, Head, PieceId};
use crate::solve::kernel::{BitGrid, Geometry, Grid, Losses, Scratch, Targets, Value};

/// One thread's list of them.
#[derive(Default)]
pub struct HeadBites {
    children: Vec<Child<PieceId>>,
}

impl HeadBites {
    /// Shows `visit` the bites that can leave a P-position, by the width to which they trim the tails, narrowest first.
    fn each_width<'v, M: 'v>(
        &mut self,
        geometry: &Geometry,
        head: &Head,
        losses_of: impl Fn(ChunkId) -> Losses<'v>,
        marks_of: impl Fn(ChunkId) -> &'v [M],
        mut visit: impl FnMut(u32, &[Targets<M>]),
    ) {
        geometry.pieces.children(head, &mut self.children);
        // Each step is taken for all the children before the next, so that their cache misses overlap.
        let list = |child: &Child<PieceId>| losses_of(child.id.chunk).of_piece(child.id, child.ranks.end);
        let lists: Vec<Losses> = self.children.iter().map(list).collect();
        lists.iter().for_each(|losses| losses.prefetch());
        let mut bites = Vec::with_capacity(self.children.len());
        for (&Child { bite, id, ref ranks, is_whole }, losses) in self.children.iter().zip(lists) {
            let span = if is_whole { losses.indices() } else { losses.within(ranks) };
            if !span.is_empty() {
                bites.push(Targets { bite, losses, marks: marks_of(id.chunk), span, start: ranks.start });
            }
        }
        let width = |targets: &Targets<M>| targets.bite.col.min(head.tail_width);
        for bites in bites.chunk_by(|a, b| width(a) == width(b)) {
            visit(width(&bites[0]), bites);
        }
    }

    /// Makes a grid of which tails win by a bite in the head, a column at a time.
    pub fn gather_outcomes<'a, 'v>(
        &mut self,
        geometry: &Geometry,
        head: &Head,
        losses_of: impl Fn(ChunkId) -> Losses<'v>,
        scratch: &'a mut Scratch<u64>,
    ) -> BitGrid<'a> {
        const NO_MARKS: &[()] = &[(); u32::MAX as usize];
        let (shapes, cpu) = (&geometry.pieces.shapes, geometry.cpu);
        let mut grid = BitGrid::new(scratch.get(), head.tail_rows);
        let mark = |width, bites: &[Targets<()>]| {
            grid.widen_to(cpu, shapes, width);
            grid.mark(cpu, bites);
        };
        self.each_width(geometry, head, losses_of, |_| NO_MARKS, mark);
        grid.widen_to(cpu, shapes, head.tail_width);
        if head.lengths.is_empty() {
            // The empty position is won: the other player has eaten the poison.
            grid.set(0);
        }
        grid
    }

    /// Makes a grid of what each tail wins by a bite in the head.
    ///
    /// `marks_of` gives a mark for each P-position of a chunk, and `mark` applies those of some bites to the grid.
    pub fn gather_wins<'v, M: 'v, V: Value>(
        &mut self,
        geometry: &Geometry,
        head: &Head,
        losses_of: impl Fn(ChunkId) -> Losses<'v>,
        marks_of: impl Fn(ChunkId) -> &'v [M],
        scratch: &mut Scratch<V>,
        mark: impl Fn(&mut [V], &[Targets<M>]),
    ) {
        let (shapes, cpu) = (&geometry.pieces.shapes, geometry.cpu);
        let mut grid = Grid::new(scratch.get(), head.tail_rows, V::UNMARKED);
        self.each_width(geometry, head, losses_of, marks_of, |width, bites| {
            grid.widen_to(cpu, shapes, width);
            mark(grid.values_mut(), bites);
        });
        grid.widen_to(cpu, shapes, head.tail_width);
        if head.lengths.is_empty() {
            grid.values_mut()[0] = V::ZERO;
        }
    }
}
