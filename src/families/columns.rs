//! For every second row, the first rows of the P-positions that some families have with it. Such a set is a column.
//!
//! From some second row on, each column is an earlier one moved up by a period. So only finitely many are stored, and
//! more are made when they are asked for.

use std::collections::VecDeque;

use super::family::ProvedFamily;
use super::taken::bits_from;

/// Neighbouring columns are read in the same word, so this many lie side by side.
const COLUMNS_PER_TILE: usize = 64;

/// By word, from the first that can have a bit, and then by column.
type Tile = Vec<[u64; COLUMNS_PER_TILE]>;

#[derive(Clone)]
pub struct Columns {
    tiles: VecDeque<Tile>,
    /// The tiles before this one are no longer needed.
    first_tile: usize,
    /// The columns before this second row are stored. They include a whole period.
    end: u32,
    /// From this second row on, the columns repeat with this period.
    pub settled: u32,
    pub period: u32,
}

/// The least common multiple.
pub fn common_period(a: u32, b: u32) -> u32 {
    (1..).map(|times| a.max(b) * times).find(|multiple| multiple % a.min(b) == 0).expect("their product is one")
}

impl From<u32> for Columns {
    /// The columns of no family, from this second row on.
    fn from(second: u32) -> Self {
        let first_tile = second as usize / COLUMNS_PER_TILE;
        Self { tiles: [Tile::new()].into(), first_tile, end: second + 1, settled: second, period: 1 }
    }
}

impl Default for Columns {
    fn default() -> Self {
        Self::from(0)
    }
}

impl Columns {
    /// One word of a stored column.
    #[inline]
    pub fn word(&self, second: u32, index: usize) -> u64 {
        let (tile, column) = (second as usize / COLUMNS_PER_TILE, second as usize % COLUMNS_PER_TILE);
        self.tiles[tile - self.first_tile].get(index.wrapping_sub(tile)).map_or(0, |words| words[column])
    }

    #[inline]
    fn insert(&mut self, second: u32, index: usize, bits: u64) {
        let (tile, column) = (second as usize / COLUMNS_PER_TILE, second as usize % COLUMNS_PER_TILE);
        let (words, index) = (&mut self.tiles[tile - self.first_tile], index - tile);
        if index >= words.len() {
            words.reserve_exact((index + 1 - words.len()).max(words.len() / 16));
            words.resize(index + 1, [0; COLUMNS_PER_TILE]);
        }
        words[index][column] |= bits;
    }

    /// Stores the columns up to this one.
    #[inline]
    pub fn reach(&mut self, second: u32) {
        while self.end <= second {
            self.store_next();
        }
    }

    fn store_next(&mut self) {
        let (second, from, period) = (self.end, self.end - self.period, self.period as usize);
        self.tiles.resize_with(second as usize / COLUMNS_PER_TILE + 1 - self.first_tile, Tile::new);
        let from_tile = from as usize / COLUMNS_PER_TILE;
        let end = 64 * (from_tile + self.tiles[from_tile - self.first_tile].len()) + period;
        // Backwards, so that the tile grows once. Words are counted from one earlier, as a bit may come from before 0.
        for index in (second as usize / 64..end.div_ceil(64)).rev() {
            let bits = bits_from(64 * (index + 1) - period, |index| self.word(from, index.wrapping_sub(1)));
            if bits != 0 {
                self.insert(second, index, bits);
            }
        }
        self.end += 1;
    }

    /// Adds a family. No later one may have a shorter third row.
    pub fn add(&mut self, family: &ProvedFamily) {
        let (settled, period) =
            (self.settled.max(family.settled()), common_period(self.period, family.period.unwrap_or(1)));
        self.reach(settled + period - 1);
        (self.settled, self.period) = (settled, period);
        for (first, second) in family.losses().take((self.end - family.third()) as usize) {
            self.insert(second, first as usize / 64, 1 << (first % 64));
        }
        while self.first_tile < family.third() as usize / COLUMNS_PER_TILE {
            self.tiles.pop_front();
            self.first_tile += 1;
        }
    }
}
