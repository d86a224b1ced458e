//! Looking many positions up at once, in key order, so that no block is decoded twice.

use crate::error::Result;
use crate::game::Position;
use crate::table::Table;
use crate::table::reader::{BLOCK, Found};

/// Two lists are merged if neither is more than this many times as long as the other.
const MERGE_RATIO: usize = 4;

/// What a position adds to the key and to the cells of its [`Series`].
#[derive(Clone, Copy)]
pub struct Offset {
    pub key: u64,
    pub cells: u32,
}

/// Positions to look up, whose keys increase.
pub struct Series<'a, T> {
    /// What the offsets are added to.
    pub key: u64,
    pub cells: u32,
    /// One for each position. There is at least one.
    pub offsets: &'a [Offset],
    /// Tells the caller which series a result belongs to.
    pub tag: T,
}

impl<T> Series<'_, T> {
    fn keys_from(&self, index: usize) -> impl Iterator<Item = u64> + Clone {
        let first = self.key;
        self.offsets[index..].iter().map(move |offset| first + offset.key)
    }
}

/// The index of the first of `stored` that is at least `key`. It is often `guess`, which saves a search.
fn first_from(stored: &[u64], key: u64, guess: usize) -> usize {
    let is_right = guess > 0
        && stored.get(guess - 1).is_some_and(|&before| before < key)
        && stored.get(guess).is_none_or(|&at| at >= key);
    if is_right { guess } else { stored.partition_point(|&other| other < key) }
}

/// Calls `visit` for each key `base + offset.key` that is in `stored`, with its index in `offsets` and in `stored`.
/// `stored[..start]` are less than all of them.
///
/// This goes through the shorter list and searches the longer, or merges two of a like length. A long row has hundreds
/// of bites, and their keys often span only one or two stored ones.
fn common_keys(
    base: u64,
    offsets: &[Offset],
    stored: &[u64],
    start: usize,
    mut visit: impl FnMut(usize, usize) -> Result<()>,
) -> Result<()> {
    let last = base + offsets[offsets.len() - 1].key;
    let has_more_than = |count: usize| stored.get(start + count).is_some_and(|&key| key <= last);
    if has_more_than(offsets.len() / MERGE_RATIO + 1) && !has_more_than(offsets.len() * MERGE_RATIO) {
        let (mut index, mut entry) = (0, start);
        while let (Some(offset), Some(&key)) = (offsets.get(index), stored.get(entry)) {
            let wanted = base + offset.key;
            if wanted == key {
                visit(index, entry)?;
            }
            (index, entry) = (index + usize::from(wanted <= key), entry + usize::from(key <= wanted));
        }
    } else if has_more_than(offsets.len()) {
        for (index, offset) in offsets.iter().enumerate() {
            if let Ok(entry) = stored[start..].binary_search(&(base + offset.key)) {
                visit(index, start + entry)?;
            }
        }
    } else {
        for (entry, &key) in (start..).zip(&stored[start..]).take_while(|&(_, &key)| key <= last) {
            if let Ok(index) = offsets.binary_search_by_key(&key, |offset| base + offset.key) {
                visit(index, entry)?;
            }
        }
    }
    Ok(())
}

impl Table {
    /// A series of one position, or `None` if its shape alone makes it N.
    pub(super) fn single<T>(&self, position: &Position, tag: T) -> Option<Series<'static, T>> {
        let (key, cells) = (self.format.key(position)?, position.cells() as u32);
        Some(Series { key, cells, offsets: &[Offset { key: 0, cells: 0 }], tag })
    }

    /// The block for a key. For the last of a series, it is `None` if the block surely lacks it.
    fn next_block(&self, key: u64, is_last: bool) -> Result<Option<Found>> {
        self.cancellation.check()?;
        if is_last { self.find_if_it_may_hold(key) } else { self.find(key).map(Some) }
    }

    /// Calls `visit` for each P-position among `wanted`, with its series' tag, its index in the series and,
    /// if the table has them, its plies.
    pub(super) fn look_up<T: Copy>(
        &self,
        mut wanted: Vec<Series<'_, T>>,
        mut visit: impl FnMut(T, usize, Option<u32>),
    ) -> Result<()> {
        wanted.sort_unstable_by_key(|series| series.key + series.offsets[0].key);
        let (mut current, mut start, mut fetched_to) = (None::<Found>, 0, 0);
        for (number, series) in wanted.iter().enumerate() {
            let mut done = 0;
            while let Some(key) = series.keys_from(done).next() {
                if key >= fetched_to {
                    let later = wanted[number + 1..].iter().flat_map(|series| series.keys_from(0));
                    fetched_to = self.fetch_ahead(series.keys_from(done).chain(later))?;
                }
                let Found { block, node } = match &current {
                    Some(found) if found.node.keys().contains(&key) => found,
                    _ => match self.next_block(key, done + 1 == series.offsets.len())? {
                        Some(found) => current.insert(found),
                        None => break,
                    },
                };
                let rest = &series.offsets[done..];
                let in_block = &rest[..rest.partition_point(|offset| series.key + offset.key < node.end).max(1)];
                start = first_from(&block.keys, key, start);
                common_keys(series.key, in_block, &block.keys, start, |index, entry| {
                    let plies =
                        self.in_block(BLOCK, *node, block.plies(entry, series.cells + in_block[index].cells))?;
                    visit(series.tag, done + index, plies);
                    Ok(())
                })?;
                done += in_block.len();
            }
        }
        Ok(())
    }
}
