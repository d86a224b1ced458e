//! From chunks' P-positions to the table's blocks.

use crate::index::{Cursor, Keys, Piece, Shape};
use crate::solve::chunks::packed::{Packed, Packer, Stretch};
use crate::solve::chunks::plan::job::Job;
use crate::solve::chunks::plan::sweep::Sweep;
use crate::solve::chunks::store::ChunkCache;
use crate::solve::domain::Domain;
use crate::solve::kernel::{Value, ValueType};
use crate::table::{BlockEncoder, Entry, Totals};

/// P-positions are turned into entries this many at a time.
const GROUP: usize = 32;

/// How the P-positions of a box become entries. Only one of each transposed pair does.
struct BoxEntries<'a> {
    keys: &'a Keys,
    cursor: Cursor<'a>,
    shapes: Vec<Shape>,
}

impl BoxEntries<'_> {
    /// Each step is taken for a group before the next step, so that no entry waits for its own loads and stores.
    fn add(&mut self, found: Found<impl Iterator<Item = u32>>, entries: &mut Vec<Entry>, totals: &mut Totals) {
        let Found { rows, start, ranks, mut plies } = found;
        for ranks in ranks.chunks(GROUP) {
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
            entries.extend(kept[..len].iter().map(|&index| {
                let shape = &self.shapes[index];
                let key = self.keys.of_ranked(shape, rows, start + u64::from(ranks[index]));
                Entry { key, cells: shape.cells, plies: shape.plies }
            }));
        }
    }
}

/// The P-positions of one piece, among shapes of this many rows. Their ranks count from `start`.
struct Found<'a, P> {
    rows: u32,
    start: u64,
    ranks: &'a [u32],
    plies: P,
}

/// One thread's scratch space for packing stretches.
pub struct LossPacker<'a> {
    job: &'a Job,
    of_box: Option<BoxEntries<'a>>,
    ranks: Vec<u32>,
    entries: Vec<Entry>,
    encoder: BlockEncoder,
}

impl<'a> LossPacker<'a> {
    pub fn new(job: &'a Job) -> Self {
        let of_box = job.box_keys.as_ref().map(|keys| BoxEntries {
            keys,
            cursor: keys.shape_cursor(job.staircase.rows()),
            shapes: vec![Shape::new(&[]); GROUP],
        });
        Self { job, of_box, ranks: Vec::new(), entries: Vec::new(), encoder: BlockEncoder::new(job.kind()) }
    }

    fn add_piece(&mut self, cache: &ChunkCache, piece: &Piece, plies: impl Iterator<Item = u32>, totals: &mut Totals) {
        let Self { job, of_box, ranks, entries, .. } = self;
        let (rows, start) = (job.staircase.rows(), job.staircase.first_rank(&piece.head));
        cache.losses_view().losses_in(piece).ranks_into(ranks);
        if let Some(of_box) = of_box {
            return of_box.add(Found { rows, start, ranks, plies }, entries, totals);
        }
        // Only the coding of plies needs the cells.
        let mut cursor = job.has_plies().then(|| job.cursor());
        entries.extend(ranks.iter().map(|&rank| start + u64::from(rank)).zip(plies).map(|(rank, plies)| {
            totals.add_key(rank - 1, plies);
            Entry { key: rank - 1, cells: cursor.as_mut().map_or(0, |cursor| cursor.cells(rank)), plies }
        }));
    }
}

impl Packer for LossPacker<'_> {
    fn pack(&mut self, cache: &ChunkCache, stretch: Stretch) -> Packed {
        let job = self.job;
        let mut totals = Totals::new(job.kind(), job.arena());
        self.entries.clear();
        if let (0, Some(keys)) = (stretch.start, &job.box_keys) {
            for known in job.spec.domain.known_losses(keys) {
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
