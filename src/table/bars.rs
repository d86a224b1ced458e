//! The P-positions that one bite of a full bar leaves, for all the bars of an arena in one pass.
//!
//! Looking up every bite of every bar takes the square of a strip's width, with few lookups in the same block.

use super::Table;
use super::key_order::KeyOrder;
use super::walk::Stop;
use crate::error::Result;
use crate::game::{Arena, Bite};
use crate::index::StripKeys;

/// A winning first bite of a bar that is at least as wide as tall.
#[derive(Clone, Copy)]
pub struct BarBite {
    pub bar: Arena,
    pub bite: Bite,
    /// The plies of what it leaves, or 0 in a table of outcomes.
    pub plies_left: u32,
}

/// The bite that leaves these rows of the bar that is their bounding box, if one does.
#[inline(always)]
fn bite_leaving(rows: &[u32], plies_left: u32) -> Option<BarBite> {
    let (width, col) = (rows[0], rows[rows.len() - 1]);
    if col == width || rows.iter().any(|&length| length != width && length != col) {
        return None;
    }
    let bite = Bite { row: rows.partition_point(|&length| length == width) as u32, col };
    Some(BarBite { bar: Arena::new(rows.len() as u32, width).ok()?, bite, plies_left })
}

impl Table {
    /// The winning first bites of every bar with two rows or more. `progress` is given the share that is done.
    pub(crate) fn bar_bites(&self, mut progress: impl FnMut(f64)) -> Result<Vec<BarBite>> {
        let (arena, mut found) = (self.info().arena, Vec::new());
        let KeyOrder::FromLastRow(keys) = &self.keys else {
            let visit = |rows: &[u32], plies| {
                found.extend(bite_leaving(rows, plies));
                Ok(())
            };
            return self.each_entry(arena, progress, visit).map(|()| found);
        };
        self.walk(arena, &mut progress, &mut |stop| {
            if self.may_have_bar_bites(keys, stop)? {
                let mut cursor = keys.cursor();
                for key in self.read_block(&stop.name, stop.pointer, stop.end)?.keys {
                    cursor.seek(key);
                    found.extend(bite_leaving(cursor.rows(), 0));
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// What a bar's bite leaves has a second row as long as its first or its third, unless it has only two.
    fn may_have_bar_bites(&self, keys: &StripKeys, stop: &Stop) -> Result<bool> {
        let [from, to] =
            [stop.pointer.first_key + 1, stop.end].map(|rank| keys.unrank(keys.arena().rows() as usize, rank));
        let is_inside_family = from[2..] == to[2..] && from[1] > from[2] && from[2] > 0;
        Ok(!is_inside_family
            || self.outline(&stop.name, stop.pointer)?.is_none_or(|outline| outline.has_equal_top_rows()))
    }
}
