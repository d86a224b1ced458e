//! Solving one length of the last row, in a strip with four rows or more.
//!
//! There is a loop over each row's length, from the last but one up to the third. While a row's loop runs, that row
//! has its own copy of the grids up to it. Its own grid gains every P-position that the loop finds. The grid of a
//! row above it gains those that a bite there can leave later, which have equal rows from there down to this one.

use std::ops::Range;

use super::job::StripJob;
use super::layout::{Layout, Slab};
use super::pack::{Packer, Solved};
use super::relay::Leg;
use super::{KeepGoing, Worker};
use crate::index::StripRows;
use crate::solve::kernel::{Exclusions, FamilyLines};
use crate::solve::sys::stop::StopRequested;

/// The parts of the state that a task has at the moment.
struct Held<'a> {
    /// The last row's copy of the grids above it. It is empty once it has been passed on.
    carried: &'a mut [u64],
    slab: &'a mut [u64],
    /// Where the last row's grid would end if it went on from the slab's start.
    slab_end: usize,
}

/// A worker for `PLANES + 3` rows.
pub struct MoreRows<'a, const PLANES: usize> {
    job: &'a StripJob,
    /// For each row from 2 to the last but one, its copy of the grids.
    copies: [Vec<u64>; PLANES],
    /// The rows below the second.
    rows: StripRows,
    lines: FamilyLines,
    packer: Packer<'a>,
}

/// Fills a row's copy of the grids from that of the row below, for a loop that starts at this length.
fn copy_grids(layout: &Layout, row: usize, least: u32, from: &[u64], to: &mut [u64]) {
    for grid in 1..=row {
        layout.parts_from(grid, least).for_each(|part| to[part.clone()].copy_from_slice(&from[part]));
    }
}

impl<'a, const PLANES: usize> MoreRows<'a, PLANES> {
    const LAST: usize = PLANES + 2;

    pub fn new(job: &'a StripJob) -> Self {
        let copies = std::array::from_fn(|index| vec![0; job.layout.len_up_to(index + 2)]);
        let (rows, lines) = (StripRows::default(), FamilyLines::new(job.layout.cols));
        Self { job, copies, rows, lines, packer: Packer::new(job) }
    }

    /// Solves all that has the present rows from this one down. Says whether one P-position has all its rows down to
    /// this one equal. A bite in the first row then wins wherever this row is longer.
    fn solve_above(&mut self, row: usize, held: &mut Held) -> bool {
        if row == 2 {
            return self.solve_family(held);
        }
        let (least, [.., to, from]) = (self.rows[row], &mut self.copies[..row - 1]) else {
            unreachable!("each row from 2 has a copy")
        };
        copy_grids(&self.job.layout, row - 1, least, from, to);
        for length in least..self.job.layout.cols + 1 {
            self.rows[row - 1] = length;
            let has_ended = if row == 3 { self.solve_family(held) } else { self.solve_above(row - 1, held) };
            if has_ended {
                return length == least;
            }
        }
        false
    }

    /// For each row from 3 on, how far before the end of its grid the present family's plane starts.
    #[inline(always)]
    fn plane_places(&self) -> [usize; PLANES] {
        let mut place = 0;
        std::array::from_fn(
            #[inline(always)]
            |index| {
                place += self.job.layout.end(index + 3, self.rows[index + 2] + u32::from(index > 0));
                place
            },
        )
    }

    #[inline(always)]
    fn solve_family(&mut self, held: &mut Held) -> bool {
        let (layout, third, places) = (&self.job.layout, self.rows[2], self.plane_places());
        let (lowest, higher) = self.copies.split_first_mut().expect("there are four rows or more");
        let (shared, sheet) = lowest.split_at_mut(layout.grid(2).start);
        let (mut higher, mut slab) = (higher.iter_mut(), Some(&mut *held.slab));
        let planes: [_; PLANES] = std::array::from_fn(
            #[inline(always)]
            |index| match higher.next() {
                Some(copy) => &mut copy[layout.grid(index + 3).end - places[index]..],
                None => &mut slab.take().expect("only the last row has no copy")[held.slab_end - places[index]..],
            },
        );
        let exclusions = Exclusions { shared, sheet, sheet_starts: &layout.sheet_starts, planes, full_before: &mut [] };
        self.lines.solve(self.job.cpu, layout.words, third..=layout.cols, exclusions);
        self.packer.add(&self.rows, &self.lines);

        let first = self.lines.first_with(third);
        if first.is_some() || (2..Self::LAST).any(|row| self.rows[row] == self.rows[row + 1]) {
            self.add_to_lower_copies(held, places);
        }
        first == Some(third)
    }

    /// Adds the family's P-positions that have equal neighbouring rows to the copies of the lower of those rows.
    fn add_to_lower_copies(&mut self, held: &mut Held, places: [usize; PLANES]) {
        let (layout, rows, lines) = (&self.job.layout, &self.rows, &self.lines);
        let (words, third) = (layout.words, rows[2]);
        for (owner, copy) in (2..).zip(self.copies.iter_mut().map(Vec::as_mut_slice).chain([&mut *held.carried])) {
            if let Some(first) = lines.first_with(third).filter(|_| rows[owner] == third) {
                copy[words.word_of(first)] |= words.bit_of(first);
            }
            for row in (2..owner).rev().take_while(|&row| rows[row] == rows[owner]) {
                let grid = layout.grid(row);
                let mut add = |first, second: u32| {
                    let word = words.word_of(first);
                    let at = match row {
                        2 => grid.start + layout.sheet_starts[word] + second as usize,
                        _ => grid.end - places[row - 3] + layout.in_plane(third, word) + (second - third) as usize,
                    };
                    copy[at] |= words.bit_of(first);
                };
                lines.losses().for_each(|losses| losses.each(&mut add));
            }
        }
    }
}

impl<const PLANES: usize> Worker for MoreRows<'_, PLANES> {
    fn solve<'s>(
        &mut self,
        lasts: Range<u32>,
        carried: &'s mut [u64],
        mut leg: Leg<'s>,
        keep_going: &KeepGoing,
    ) -> Result<Solved, StopRequested> {
        let (layout, last) = (&self.job.layout, lasts.start);
        let mut held = Held { carried, slab: &mut [], slab_end: 0 };
        copy_grids(layout, Self::LAST - 1, last, held.carried, &mut self.copies[PLANES - 1]);
        self.rows[Self::LAST] = last;
        let mut has_ended = false;
        for Slab { lengths, .. } in layout.slabs.iter().filter(|slab| slab.lengths.end > last) {
            (held.slab, held.slab_end) = (leg.take()?, layout.end(Self::LAST, lengths.start));
            keep_going()?;
            for length in lengths.start.max(last)..lengths.end {
                self.rows[Self::LAST - 1] = length;
                has_ended = has_ended || self.solve_above(Self::LAST - 1, &mut held);
                if length == last {
                    leg.pass_on(std::mem::take(&mut held.carried));
                }
            }
            if lengths.end > last + 1 {
                leg.pass_on(std::mem::take(&mut held.slab));
            }
        }
        Ok(self.packer.finish())
    }
}
