//! The strip engine's inner loop, which finds the P-positions of one family.
//!
//! A line is the positions that differ only in their first row, and a family is the lines that differ only in their
//! second. A line's P-position, if it has one, has the shortest first row from which no bite wins. Sets of first
//! rows are words of bits. The family is taken one word at a time, so that neighbouring lines share a vector.

use super::cpu::{Cpu, prefetch_at, vectorised};
use super::portable::each_bit;
use super::vector::{LANES, Vector};

/// The words that must follow a grid, since a group of lines is always read whole.
pub const PADDING: usize = LANES;

/// Fewer lines than this are solved faster one by one than in step.
const LEAST_IN_STEP: u32 = 10;

/// Which bit of which word stands for each length of the first row. The arena's width is the last bit of the last
/// word, since most lines are near that.
#[derive(Clone, Copy)]
pub struct LineWords {
    cols: u32,
    /// The bits before that of length 0.
    shift: u32,
}

impl LineWords {
    pub fn new(cols: u32) -> Self {
        Self { cols, shift: 63 - cols % 64 }
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.word_of(self.cols) + 1
    }

    #[inline(always)]
    pub fn word_of(self, length: u32) -> usize {
        ((length + self.shift) / 64) as usize
    }

    #[inline(always)]
    pub fn bit_of(self, length: u32) -> u64 {
        1 << ((length + self.shift) % 64)
    }

    /// The length that a word's last bit stands for.
    #[inline(always)]
    pub fn last_in(self, word: usize) -> u32 {
        64 * word as u32 + 63 - self.shift
    }
}

/// For each line of a family, the first rows from which some bite below the first row wins.
pub struct Exclusions<'a, const PLANES: usize> {
    /// By word, for bites in the second row that shorten the third too. These hold for every line.
    pub shared: &'a [u64],
    /// For bites in the third row. A line's word is at `sheet_starts[word]` plus its second row, wrapping.
    pub sheet: &'a mut [u64],
    pub sheet_starts: &'a [usize],
    /// For bites in each lower row. Word after word, from that of the third row, each has the lines that reach it.
    pub planes: [&'a mut [u64]; PLANES],
    /// By word, a second row before which every line's word is known to be full. It may be empty.
    pub full_before: &'a mut [u32],
}

impl<const PLANES: usize> Exclusions<'_, PLANES> {
    /// How far a line's word in the sheet is from its next but one.
    #[inline(always)]
    fn distance_ahead(&self, word: usize) -> usize {
        self.sheet_starts.get(word + 2).map_or(0, |ahead| ahead.wrapping_sub(self.sheet_starts[word]))
    }
}

/// The lines of one family, by their second row less its third.
pub struct FamilyLines {
    third: u32,
    /// No later line has a P-position.
    len: usize,
    /// A bit for each line that has no P-position so far, in groups of 64.
    pending: Vec<u64>,
    /// For each other line, the first row of its P-position.
    firsts: Vec<u32>,
}

/// The P-positions of 64 lines.
#[derive(Clone, Copy)]
pub struct LineLosses<'a> {
    lanes: u64,
    firsts: &'a [u32; LANES],
    /// The second row of the first line.
    second: u32,
}

impl LineLosses<'_> {
    pub const MOST: usize = LANES;

    /// Calls `visit` with the first and the second row of each.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(u32, u32)) {
        each_bit(self.lanes, |lane| visit(self.firsts[lane % LANES], self.second + lane as u32));
    }

    /// Writes their first and second rows, and says how many they are.
    #[inline(always)]
    pub fn write(self, firsts: &mut [u32; LANES], seconds: &mut [u32; LANES]) -> usize {
        if self.lanes == u64::MAX {
            (*firsts, *seconds) = (*self.firsts, std::array::from_fn(|lane| self.second + lane as u32));
            return LANES;
        }
        let mut count = 0;
        self.each(|first, second| {
            (firsts[count % LANES], seconds[count % LANES]) = (first, second);
            count += 1;
        });
        count
    }
}

/// The lowest `count` bits, or all of them.
#[inline(always)]
fn low_bits(count: usize) -> u64 {
    if count >= LANES { u64::MAX } else { (1 << count) - 1 }
}

#[inline(always)]
fn group_at(words: &mut [u64], start: usize) -> &mut [u64; LANES] {
    words[start..].first_chunk_mut().expect("a grid has padding")
}

impl FamilyLines {
    pub fn new(cols: u32) -> Self {
        let groups = cols as usize / LANES + 1;
        Self { third: 0, len: 0, pending: vec![0; groups], firsts: vec![0; groups * LANES] }
    }

    /// The first row of the P-position with this second row, if there is one.
    #[inline(always)]
    pub fn first_with(&self, second: u32) -> Option<u32> {
        let line = Some((second - self.third) as usize).filter(|&line| line < self.len)?;
        (self.pending[line / LANES] >> (line % LANES) & 1 == 0).then_some(self.firsts[line])
    }

    /// The P-positions in order, for each 64 lines that have any.
    #[inline(always)]
    pub fn losses(&self) -> impl Iterator<Item = LineLosses<'_>> {
        let groups = (0..self.len.div_ceil(LANES)).map(|group| LineLosses {
            lanes: !self.pending[group] & low_bits(self.len - LANES * group),
            firsts: &self.firsts.as_chunks().0[group],
            second: self.third + (LANES * group) as u32,
        });
        groups.filter(|losses| losses.lanes != 0)
    }

    /// Solves the lines with these second rows, of which the least is the third row, and adds their P-positions to
    /// the sheet and the planes.
    #[inline(always)]
    pub fn solve<const PLANES: usize>(
        &mut self,
        cpu: Cpu,
        words: LineWords,
        seconds: std::ops::RangeInclusive<u32>,
        exclusions: Exclusions<PLANES>,
    ) {
        (self.third, self.len) = (*seconds.start(), (seconds.end() - seconds.start()) as usize + 1);
        vectorised!(cpu, |vector| self.solve_with(vector, words, exclusions))
    }

    #[inline(always)]
    fn solve_with<const PLANES: usize>(&mut self, vector: impl Vector, words: LineWords, mut sets: Exclusions<PLANES>) {
        // Most families of a tall strip have one group, for which a call would cost more than the rest.
        self.pending[0] = u64::MAX;
        if self.len > LANES {
            self.pending[..self.len.div_ceil(LANES)].fill(u64::MAX);
        }
        let (mut first_group, mut plane_start) = (0, 0);
        for word in words.word_of(self.third)..words.count() {
            // A line whose second row is longer than this has no position in the word.
            let last = words.last_in(word);
            let (reaching, mut taken) = ((last - self.third) as usize + 1, sets.shared[word]);
            let mut start = LANES * first_group.max(self.full_groups(&mut sets, word, last));
            while start < reaching.min(self.len) && taken != u64::MAX {
                let lanes = self.pending[start / LANES] & low_bits(reaching.min(self.len) - start);
                if lanes != 0 {
                    let sheet_start = sets.sheet_starts[word].wrapping_add(self.third as usize + start);
                    // The same lines are likely to be read in the next words, which are far away in the largest grid.
                    let ahead = match sets.planes.last() {
                        Some(plane) => (&**plane, plane_start + start + 2 * reaching + LANES),
                        None => (&*sets.sheet, sheet_start.wrapping_add(sets.distance_ahead(word) + LANES)),
                    };
                    if PLANES < 3 {
                        (0..LANES).step_by(8).for_each(|lane| prefetch_at(ahead.0, 8 * ahead.1.wrapping_add(lane)));
                    }
                    let group = Group {
                        sheet: group_at(sets.sheet, sheet_start),
                        planes: sets.planes.each_mut().map(
                            #[inline(always)]
                            |plane| group_at(plane, plane_start + start),
                        ),
                    };
                    self.solve_group(vector, group, (start, lanes), last, &mut taken);
                }
                start += LANES;
            }
            while self.pending[first_group] & low_bits(self.len - LANES * first_group) == 0 {
                first_group += 1;
                if LANES * first_group >= self.len {
                    return;
                }
            }
            plane_start += reaching;
        }
    }

    /// How many groups of lines can be skipped in a word. It keeps the work on three rows to a few steps a line.
    #[inline(always)]
    fn full_groups<const PLANES: usize>(&self, sets: &mut Exclusions<PLANES>, word: usize, last: u32) -> usize {
        let Some(before) = sets.full_before.get_mut(word).filter(|_| PLANES == 0) else { return 0 };
        let line = |second: u32| sets.sheet[sets.sheet_starts[word].wrapping_add(second as usize)];
        *before = self.third.max(*before);
        while *before <= last && line(*before) | sets.shared[word] == u64::MAX {
            *before += 1;
        }
        (*before - self.third) as usize / LANES
    }

    /// Gives each of some lines the lowest bit that is free in its word, if any is. `taken` has the bits that no line
    /// of the family can have, and `last` is the length that the word's last bit stands for.
    #[inline(always)]
    fn solve_group<const PLANES: usize>(
        &mut self,
        vector: impl Vector,
        mut group: Group<PLANES>,
        (start, lanes): (usize, u64),
        last: u32,
        taken: &mut u64,
    ) {
        let mut candidates = 0;
        for eight in lanes.trailing_zeros() as usize / 8..lanes.ilog2() as usize / 8 + 1 {
            let planes = group.planes.each_ref().map(|plane| &plane.as_chunks().0[eight % 8]);
            let have_room = vector.have_room(*taken, &group.sheet.as_chunks().0[eight % 8], planes);
            candidates |= u64::from(have_room) << (8 * eight);
        }
        candidates &= lanes;

        let (firsts, mut found) = (&mut self.firsts.as_chunks_mut::<LANES>().0[start / LANES], 0);
        if PLANES == 0 {
            found = take_in_step(group.sheet, firsts, candidates, (self.third + start as u32, last), taken);
            candidates &= !found;
        }
        // An earlier line may have taken the bit that made a line a candidate. That cannot be predicted, so such a
        // line goes through the same steps with no bit.
        while candidates != 0 && *taken != u64::MAX {
            let lane = candidates.trailing_zeros() as usize % LANES;
            let excluded = group.planes.iter().fold(group.sheet[lane], |union, plane| union | plane[lane]) | *taken;
            let bit = !excluded & excluded.wrapping_add(1);
            *taken |= bit;
            group.sheet[lane] |= bit;
            for plane in &mut group.planes {
                plane[lane] |= bit;
            }
            firsts[lane] = (last + bit.trailing_zeros()).wrapping_sub(63);
            found |= u64::from(bit != 0) << lane;
            candidates &= candidates - 1;
            // With equal top rows, the P-position is a bite away from every later line.
            if firsts[lane] == self.third + (start + lane) as u32 {
                self.len = start + lane + 1;
                break;
            }
        }
        self.pending[start / LANES] &= !found;
    }
}

/// Gives the first candidates the lowest free bits, one after another, if that is right. It is in a tail of period 1,
/// where most three-row P-positions lie, and all the lines can be checked at once. Returns the lines that it solved.
#[inline(always)]
fn take_in_step(
    sheet: &mut [u64; LANES],
    firsts: &mut [u32; LANES],
    candidates: u64,
    (first_second, last): (u32, u32),
    taken: &mut u64,
) -> u64 {
    let (from_lane, from_bit) = (candidates.trailing_zeros() % 64, taken.trailing_ones() % 64);
    let count = (candidates >> from_lane).trailing_ones().min((*taken >> from_bit).trailing_zeros()).min(64 - from_bit);
    let first_of_lane_0 = (last + from_bit).wrapping_sub(63 + from_lane);
    if count < LEAST_IN_STEP || first_of_lane_0 == first_second {
        return 0;
    }
    let is_in_step = |lane: usize| (lane as u64).wrapping_sub(from_lane.into()) < count.into();
    let bit = |lane: usize| {
        u64::from(is_in_step(lane)) << ((lane as u64 + 64 + u64::from(from_bit) - u64::from(from_lane)) % 64)
    };
    let mut excluded = 0;
    for (lane, word) in sheet.iter().enumerate() {
        excluded |= word & bit(lane);
    }
    if excluded != 0 {
        return 0;
    }
    for (lane, word) in sheet.iter_mut().enumerate() {
        *word |= bit(lane);
    }
    for (lane, first) in (0u32..).zip(firsts) {
        *first = if lane.wrapping_sub(from_lane) < count { first_of_lane_0.wrapping_add(lane) } else { *first };
    }
    *taken |= low_bits(count as usize) << from_bit;
    low_bits(count as usize) << from_lane
}

/// One word of each of 64 lines, in the sheet and in each plane.
struct Group<'a, const PLANES: usize> {
    sheet: &'a mut [u64; LANES],
    planes: [&'a mut [u64; LANES]; PLANES],
}
