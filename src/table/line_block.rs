//! The blocks of a strip with two to four rows.
//!
//! Most lines of such a strip have an entry, and its first row is near that of one of the last few entries. So a
//! block stores which lines are skipped, and each first row as a step from an earlier one.

use super::{Fields, gaps};
use crate::index::StripKeys;

/// How many entries back a step can start. The P-positions of a three-row family alternate between two tracks.
pub(super) const REACH: usize = 3;

/// A step's class is less than this, since no side has 2^20 cells.
pub(super) const CLASSES: u8 = 42;

/// Added to the symbol of an entry whose line is not the next after the entry before.
pub(super) const SKIPS_LINES: u8 = CLASSES * REACH as u8;

pub fn suits(keys: &StripKeys) -> bool {
    (2..=4).contains(&keys.arena().rows())
}

/// The least and the most of the first rows in a block, and of their excess over the second rows.
///
/// The bites of a long position lie in thousands of blocks. This rules most of them out with no decoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline(pub(super) [u32; 4]);

impl Outline {
    pub(super) const EMPTY: Self = Self([u32::MAX, 0, u32::MAX, 0]);

    #[inline(always)]
    pub(super) fn including(self, first: u32, second: u32) -> Self {
        let (Self([shortest, longest, least, most]), excess) = (self, first - second);
        Self([shortest.min(first), longest.max(first), least.min(excess), most.max(excess)])
    }

    /// Reads the number of entries and the outline, with which a block starts.
    pub fn read(fields: &mut Fields) -> Option<(usize, Self)> {
        Some((fields.u16()?.into(), Self([fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?])))
    }

    pub fn may_hold(self, keys: &StripKeys, key: u64) -> bool {
        let [first, second, ..] = keys.unrank(keys.arena().rows() as usize, key + 1);
        self.including(first, second) == self
    }
}

/// The line that a decoder has reached.
struct Line<'a> {
    keys: &'a StripKeys,
    number: u64,
    second: u32,
    /// What the rows below the second add to a rank.
    lower_terms: u64,
}

impl<'a> Line<'a> {
    fn numbered(keys: &'a StripKeys, number: u64) -> Option<Self> {
        let rows = keys.arena().rows() as usize - 1;
        let lengths = (number < keys.shapes_with(rows)).then(|| keys.unrank(rows, number))?;
        let lower_terms = (1..rows).map(|row| keys.term(row + 1, lengths[row])).sum();
        Some(Self { keys, number, second: lengths[0], lower_terms })
    }

    #[inline(always)]
    fn advance(&mut self, lines: u64) -> Option<()> {
        self.number = self.number.checked_add(lines)?;
        if lines <= u64::from(self.keys.arena().cols() - self.second) {
            self.second += lines as u32;
        } else {
            *self = Self::numbered(self.keys, self.number)?;
        }
        Some(())
    }
}

/// The keys in a block, or `None` unless the bytes are one of up to `most` entries that starts at `first_key`.
pub fn decode(bytes: &[u8], keys: &StripKeys, first_key: u64, most: usize) -> Option<Vec<u64>> {
    let (mut fields, rows) = (Fields(bytes), keys.arena().rows() as usize);
    let (count, stated) = Outline::read(&mut fields).filter(|(count, _)| (1..=most).contains(count))?;
    let mut steps = gaps::Reader::new(&mut fields, count - 1)?;
    let symbols = std::mem::take(&mut steps.classes);
    // The lines that have been skipped after no skip, after one, and so on.
    let mut skipped = vec![0; symbols.iter().filter(|&&symbol| symbol >= SKIPS_LINES).count() + 1];
    gaps::decode(&mut fields, 0, &mut skipped[1..], |total| total).filter(|_| fields.0.is_empty())?;

    let start = keys.unrank(rows, first_key + 1);
    let mut line = Line::numbered(keys, keys.rank(start[1..rows].iter().copied()))?;
    let (mut outline, mut skips) = (Outline::EMPTY.including(start[0], start[1]), 0);
    let (mut firsts, mut decoded) = (vec![start[0]; REACH + symbols.len()], vec![first_key; count]);
    for (index, &symbol) in symbols.iter().enumerate() {
        let (class, back) = (symbol % CLASSES, usize::from(symbol % SKIPS_LINES / CLASSES));
        if class == 0 || symbol >= 2 * SKIPS_LINES {
            return None;
        }
        let skips_before = skips;
        skips += usize::from(symbol >= SKIPS_LINES);
        line.advance((skipped[skips] - skipped[skips_before]).checked_add(1)?)?;
        let first = firsts[index + REACH - 1 - back].wrapping_add_signed(unfolded(steps.gap(class)? as u32));
        if !(line.second..=keys.arena().cols()).contains(&first) {
            return None;
        }
        (firsts[index + REACH], outline) = (first, outline.including(first, line.second));
        decoded[index + 1] = line.lower_terms + keys.term(1, line.second) + u64::from(first) - 1;
    }
    (outline == stated && steps.is_at_end()).then_some(decoded)
}

/// The steps 1, 0, 2, -1, 3 and so on are numbered 1, 2, 3, 4, 5 and so on.
#[inline(always)]
fn unfolded(number: u32) -> i32 {
    let half = (number / 2) as i32;
    if number % 2 == 1 { half + 1 } else { 1 - half }
}
