//! The blocks of a strip with two to four rows.
//!
//! A line is the positions that differ only in their first row. Most lines of such a strip have an entry,
//! and its first row is near that of one of the last few entries. So a block stores which lines are skipped, and each
//! first row as a step from an earlier one.

use std::hint::select_unpredictable;

use super::gaps;
use crate::index::StripKeys;
use crate::table::Fields;

/// How many entries back a step can start. The P-positions of a three-row family alternate between two tracks.
pub(super) const REACH: usize = 3;

/// A step's class is less than this, since no side has 2^20 cells.
pub(super) const CLASSES: u8 = 42;

/// Added to the symbol of an entry whose line is not the next after the entry before.
pub(super) const SKIPS_LINES: u8 = CLASSES * REACH as u8;

/// Whether a strip with these keys uses this coding.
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

    pub fn has_equal_top_rows(self) -> bool {
        self.0[2] == 0
    }

    pub fn may_hold(self, keys: &StripKeys, key: u64) -> bool {
        let [first, second, ..] = keys.unrank(keys.arena().rows() as usize, key + 1);
        self.including(first, second) == self
    }
}

/// The keys in a block, or `None` unless the bytes are one of up to `most` entries that starts at `first_key`.
pub fn decode(bytes: &[u8], keys: &StripKeys, first_key: u64, most: usize) -> Option<Vec<u64>> {
    let (mut fields, rows, cols) = (Fields(bytes), keys.arena().rows() as usize, keys.arena().cols());
    let (count, stated) = Outline::read(&mut fields).filter(|(count, _)| (1..=most).contains(count))?;
    let steps = gaps::Split::read(&mut fields, count - 1)?;
    let mut skipped = vec![0; steps.classes.iter().filter(|&&symbol| symbol >= SKIPS_LINES).count()];
    gaps::decode(&mut fields, 0, &mut skipped, |total| total).filter(|_| fields.0.is_empty())?;
    let start = keys.unrank(rows, first_key + 1);
    let (firsts, first_line) = (first_rows(&steps, start[0])?, keys.rank(start[1..rows].iter().copied()));

    let mut family = Family::of_line(keys, first_line)?;
    let (mut outline, mut decoded, mut skipped) = (Outline::EMPTY, vec![0; count], skipped.into_iter());
    let (mut line, mut skipped_so_far) = (first_line, 0);
    for (index, (key, &first)) in decoded.iter_mut().zip(&firsts).enumerate() {
        if index > 0 {
            line += 1;
            if steps.classes[index - 1] >= SKIPS_LINES {
                let total = skipped.next()?;
                line = line.checked_add(total - std::mem::replace(&mut skipped_so_far, total))?;
            }
        }
        if line > family.last_line {
            family = Family::of_line(keys, line)?;
        }
        let second = cols - (family.last_line - line) as u32;
        if first < second || first > cols {
            return None;
        }
        outline = outline.including(first, second);
        *key = family.lower_terms + keys.term(1, second) + u64::from(first) - 1;
    }
    (outline == stated).then_some(decoded)
}

/// The family that a decoder has reached. A family is the lines that share all their rows below the second.
#[derive(Clone, Copy)]
struct Family {
    /// The line whose second row is as long as the arena.
    last_line: u64,
    /// What the rows below the second add to a rank.
    lower_terms: u64,
}

impl Family {
    #[inline(never)]
    fn of_line(keys: &StripKeys, line: u64) -> Option<Self> {
        let rows = keys.arena().rows() as usize - 1;
        let lengths = (line < keys.shapes_with(rows)).then(|| keys.unrank(rows, line))?;
        let lower_terms = (1..rows).map(|row| keys.term(row + 1, lengths[row])).sum();
        Some(Self { last_line: line + u64::from(keys.arena().cols() - lengths[0]), lower_terms })
    }
}

/// Each entry after the first has a symbol of one byte.
///
/// This is what each symbol says of its step: the class, and how many entries back it starts. Class 0 is no symbol.
static STEPS: [(u8, u8); 256] = {
    let (mut steps, mut symbol) = ([(0, 0); 256], 0);
    while symbol < 2 * SKIPS_LINES {
        steps[symbol as usize] = (symbol % CLASSES, symbol % SKIPS_LINES / CLASSES);
        symbol += 1;
    }
    steps
};

/// The first rows that the steps lead to, from this one. They may be out of range.
fn first_rows(steps: &gaps::Split, start: u32) -> Option<Vec<u32>> {
    let (mut firsts, mut recent, mut at) = (vec![start; steps.classes.len() + 1], [start; REACH], 0);
    for (first, &symbol) in firsts[1..].iter_mut().zip(&steps.classes) {
        let (class @ 1.., back) = STEPS[usize::from(symbol)] else { return None };
        // Choosing among registers is faster than indexing what has only just been stored.
        let from = select_unpredictable(back == 0, recent[0], select_unpredictable(back == 1, recent[1], recent[2]));
        *first = from.wrapping_add_signed(unfolded(steps.small_gap(class, &mut at)? as u32));
        recent = [*first, recent[0], recent[1]];
    }
    steps.ends_at(at).then_some(firsts)
}

/// The steps 1, 0, 2, -1, 3 and so on are numbered 1, 2, 3, 4, 5 and so on.
#[inline(always)]
fn unfolded(number: u32) -> i32 {
    let half = (number / 2) as i32;
    1 + select_unpredictable(number % 2 == 1, half, -half)
}
