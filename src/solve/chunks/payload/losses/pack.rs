//! From chunks' P-positions to the table's blocks.

use crate::index::{Cursor, Piece, Shape};
use crate::solve::chunks::packed::{Packed, Packer, Stretch};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::sweep::Sweep;
use crate::solve::chunks::store::ChunkCache;
use crate::solve::domain::Domain;
use crate::solve::kernel::{Value, ValueType};
use crate::table::{BlockEncoder, Entry, Totals};

/// P-positions are turned into entries this many at a time.
const GROUP: usize = 32;

/// One thread's scratch space for packing stretches.
pub struct LossPacker<'a> {
    job: &'a Job,
    cursor: Cursor<'a>,
    ranks: Vec<u32>,
    shapes: Vec<Shape>,
    entries: Vec<Entry>,
    encoder: BlockEncoder,
}

impl<'a> LossPacker<'a> {
    pub fn new(job: &'a Job) -> Self {
        let cursor = job.keys.shape_cursor(job.staircase.rows());
        let shapes = vec![Shape::new(&[]); GROUP];
        Self { job, cursor, ranks: Vec::new(), shapes, entries: Vec::new(), encoder: BlockEncoder::new(job.kind()) }
    }

    /// Each step is taken for a group before the next step, so that no entry waits for its own loads and stores.
    fn add_piece(
        &mut self,
        cache: &ChunkCache,
        piece: &Piece,
        mut plies: impl Iterator<Item = u32>,
        totals: &mut Totals,
    ) {
        let Job { spec, keys, staircase, .. } = self.job;
        let start = staircase.first_rank(&piece.head);
        cache.losses_view().losses_in(piece).ranks_into(&mut self.ranks);
        for ranks in self.ranks.chunks(GROUP) {
            for ((&rank, shape), plies) in ranks.iter().zip(&mut self.shapes).zip(&mut plies) {
                self.cursor.seek_into(start + u64::from(rank), shape);
                shape.plies = plies;
            }
            // Which shapes are kept cannot be predicted, so this has no branch.
            let (mut kept, mut len) = ([0; GROUP], 0);
            for (index, shape) in self.shapes[..ranks.len()].iter().enumerate() {
                kept[len % GROUP] = index;
                len += usize::from(Domain::has_key(shape));
            }
            kept[..len].iter().for_each(|&index| totals.add_with_plies(&self.shapes[index]));
            self.entries.extend(kept[..len].iter().map(|&index| {
                let shape = &self.shapes[index];
                let key = keys.of_ranked(shape, spec.domain.swept.rows(), start + u64::from(ranks[index]));
                Entry { key, cells: shape.cells, plies: shape.plies }
            }));
        }
    }
}

impl Packer for LossPacker<'_> {
    fn pack(&mut self, cache: &ChunkCache, stretch: Stretch) -> Packed {
        let job = self.job;
        let mut totals = Totals::new(job.kind(), job.arena());
        self.entries.clear();
        if stretch.start == 0 {
            for known in job.spec.domain.known_losses(&job.keys) {
                let plies = if job.has_plies() { known.plies } else { 0 };
                totals.add(&known.shape, plies);
                self.entries.push(Entry { key: known.key, cells: known.shape.cells, plies });
            }
        }
        for piece in stretch.flat_map(|chunk| job.pieces.in_chunk(chunk)) {
            match cache.completed().sweep {
                Sweep::First => self.add_piece(cache, &piece, std::iter::repeat(0), &mut totals),
                Sweep::Plies(ValueType::Narrow) => {
                    self.add_piece(cache, &piece, plies::<u8>(cache, &piece), &mut totals)
                }
                Sweep::Plies(ValueType::Wide) => {
                    self.add_piece(cache, &piece, plies::<u16>(cache, &piece), &mut totals)
                }
                Sweep::Plies(ValueType::WithBite) => unreachable!("an export makes no table"),
            }
        }
        Packed { blocks: self.encoder.encode_all(&self.entries), totals }
    }
}

/// The plies of a piece's P-positions.
fn plies<'c, V: Value>(cache: &'c ChunkCache, piece: &Piece) -> impl Iterator<Item = u32> + use<'c, V> {
    let view = cache.plies_view::<V>().expect("the sweep keeps values of this type");
    view.final_values(piece.id.chunk)[cache.losses_view().losses_in(piece).indices()]
        .iter()
        .map(|&half| 2 * half.into() + 1)
}
