//! Sweep 2 in one piece: making it dense with every position's plies, and offering those to later pieces.

use std::ops::Range;

use super::head_bites::HeadBites;
use super::observer::SolvedPiece;
use super::valuation::{Unsettled, Valuation};
use crate::error::Result;
use crate::game::Bite;
use crate::index::{ChunkId, Head, ParentFamily, Parents, Piece, PieceId, Pieces, Reach, STRIPE, stripes_in};
use crate::solve::chunks::store::PliesView;
use crate::solve::kernel;
use crate::solve::kernel::{Geometry, Grid, Losses, PliesError, Scratch, ScratchSizes, TailBox};

/// All parents take their offers from this much of a grid before any goes on, so that it stays in the processor's cache.
const BYTES_PER_PASS: usize = 1 << 18;

/// A pass is longer if a parent would otherwise have fewer P-positions in it than this, as in a very long arena.
const LOSSES_PER_PASS: usize = 200;

/// One thread's dense piece.
pub struct Dense<M: Valuation> {
    valuation: M,
    bites: HeadBites,
    grid: Scratch<M::Value>,
    /// For the side grids while a piece is solved, and then for its offers.
    spare: Scratch<M::Value>,
    /// For each P-position: its rank, its value and its cells.
    losses: Vec<u32>,
    maxima: Vec<M::Value>,
    cells: Vec<u16>,
    parents: Parents<PieceId>,
}

/// A chunk whose maxima a task has copied, and so raises with no lock.
pub struct OwnMaxima<'a, V> {
    pub chunk: ChunkId,
    pub maxima: &'a mut [V],
}

impl<M: Valuation> Dense<M> {
    pub fn new(pieces: &Pieces, valuation: M) -> Result<Self> {
        let sizes = ScratchSizes::of(pieces);
        Ok(Self {
            valuation,
            bites: HeadBites::default(),
            grid: Scratch::new(sizes.padded_piece())?,
            spare: Scratch::new(sizes.beside_plies())?,
            losses: Vec::new(),
            maxima: Vec::new(),
            cells: Vec::new(),
            parents: Parents::default(),
        })
    }

    /// Finds a piece's values. `own` has its chunk's maxima, of which those of the earlier pieces are final.
    pub fn settle(
        &mut self,
        geometry: &Geometry,
        view: PliesView<M::Value>,
        piece: &Piece,
        own: &[M::Value],
    ) -> Result<(), PliesError> {
        let (valuation, losses) = (self.valuation, view.losses_view().losses_in(piece));
        self.bites.gather_wins(
            geometry,
            &piece.head,
            |child| view.losses(child),
            |child| if child == piece.id.chunk { own } else { view.final_values(child) },
            &mut self.grid,
            |values, bites| valuation.mark(geometry.cpu, values, bites),
        );
        losses.ranks_into(&mut self.losses);
        own[losses.indices()].clone_into(&mut self.maxima);
        self.cells.resize(self.losses.len(), 0);
        let unsettled = Unsettled {
            tails: TailBox::of(&piece.head),
            values: self.grid.grid_values(),
            losses: &self.losses,
            maxima: &mut self.maxima,
            cells: &mut self.cells,
            scratch: self.spare.get(),
        };
        valuation.settle(geometry, unsettled)
    }

    /// What has been found for this piece, which must be the one that was settled last.
    pub fn solved<'a>(&'a mut self, piece: &'a Piece) -> SolvedPiece<'a, M::Value> {
        let values = &mut self.grid.grid_values()[..piece.positions as usize];
        SolvedPiece { piece, values, losses: &self.losses, maxima: &self.maxima }
    }

    /// The cells of each P-position, and half its plies.
    pub fn games(&self) -> impl Iterator<Item = (u32, u32)> {
        self.cells.iter().zip(&self.maxima).map(|(&cells, &value)| (cells.into(), M::half_plies(value)))
    }

    /// Offers the piece that was settled last, which has this head, to the wanted ones of its parents within reach.
    pub fn offer(
        &mut self,
        geometry: &Geometry,
        view: PliesView<M::Value>,
        (head, reach): (&Head, Reach),
        is_wanted: impl Fn(PieceId) -> bool,
        mut own: Option<OwnMaxima<M::Value>>,
    ) {
        let Self { valuation, grid, spare, parents, .. } = self;
        geometry.pieces.parents(head, reach, parents);
        let mut members: Vec<(ChunkId, Losses)> = Vec::new();
        for family in &parents.families {
            let size = |width: u32| geometry.pieces.shapes.count(family.tail_rows, width.min(family.tail_width)) as u32;
            let listed = family.members.clone().map(|index| (parents.ids[index], parents.last_lengths[index]));
            let wanted = listed.filter(|&(id, _)| is_wanted(id));
            members.clear();
            members.extend(wanted.map(|(id, width)| (id.chunk, view.losses(id.chunk).of_piece(id, size(width)))));
            let Some((_, last)) = members.last() else { continue };

            let offers = offers_to(geometry, *valuation, family, head, grid.grid_values(), spare);
            for stripes in passes::<M::Value>(size(family.tail_width), last.len()) {
                for (index, &(chunk, losses)) in members.iter().enumerate() {
                    if let Some(&(next, losses)) = members.get(index + 1) {
                        view.prefetch(next, losses, stripes.start);
                    }
                    let raise = |maxima: &mut _| kernel::offer(geometry.cpu, offers, losses, stripes.clone(), maxima);
                    match &mut own {
                        _ if stripes.start >= losses.stripes() => {}
                        Some(own) if own.chunk == chunk => raise(own.maxima),
                        _ => view.with_maxima(chunk, raise),
                    }
                }
            }
        }
    }
}

/// The stripes of each pass over a grid of offers, for parents with up to so many positions and P-positions.
fn passes<V>(positions: u32, losses: usize) -> impl Iterator<Item = Range<usize>> {
    let stripes = stripes_in(positions) as usize;
    let per_pass = (BYTES_PER_PASS / STRIPE / size_of::<V>()).max(stripes * LOSSES_PER_PASS / losses.max(1));
    (0..stripes).step_by(per_pass).map(move |first| first..first + per_pass)
}

/// For each tail of the family, its longest defence by a bite into the piece with this head and these values.
fn offers_to<'a, M: Valuation>(
    geometry: &Geometry,
    valuation: M,
    family: &ParentFamily,
    head: &Head,
    values: &'a [M::Value],
    scratch: &'a mut Scratch<M::Value>,
) -> &'a [M::Value] {
    let (pieces, cpu) = (geometry.pieces, geometry.cpu);
    let (first, last) = family.trims.clone().into_inner();
    let has_same_tails =
        (family.tail_rows, family.tail_width, first) == (head.tail_rows, head.tail_width, head.tail_width);
    if has_same_tails && !M::KEEPS_BITES {
        return values;
    }
    let trimmed = |width| pieces.squared_off(head.tail_rows, width, family.tail_rows);
    let defence =
        |width: u32| move |win| valuation.defence(Bite { col: family.bite.col + width - first, ..family.bite }, win);
    let narrowest = &values[trimmed(first).start as usize..trimmed(first).end as usize];
    let mut offers = Grid::copied(scratch.get(), family.tail_rows, first, narrowest, defence(first));
    for width in first + 1..=last {
        offers.widen_and_raise(cpu, &pieces.shapes, &values[trimmed(width).start as usize..], defence(width));
    }
    offers.widen_to(cpu, &pieces.shapes, family.tail_width);
    scratch.grid_values()
}
