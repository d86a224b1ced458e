//! Solving some families of a strip with up to three rows, where a family is one length of the last row.

use std::ops::Range;
use std::sync::Mutex;

use super::job::StripJob;
use super::pack::{Packer, Solved};
use super::relay::Leg;
use super::{KeepGoing, Worker};
use crate::index::StripRows;
use crate::solve::kernel::{Exclusions, FamilyLines};
use crate::solve::sys::stop::StopRequested;

pub struct ThreeRows<'a> {
    job: &'a StripJob,
    /// Shared by all threads, though only the one that has the state uses it.
    full_before: &'a Mutex<Vec<u32>>,
    families: Vec<FamilyLines>,
    packer: Packer<'a>,
}

impl<'a> ThreeRows<'a> {
    pub fn new(job: &'a StripJob, full_before: &'a Mutex<Vec<u32>>) -> Self {
        let families = (0..job.lengths_per_task()).map(|_| FamilyLines::new(job.layout.cols)).collect();
        Self { job, full_before, families, packer: Packer::new(job) }
    }
}

impl Worker for ThreeRows<'_> {
    /// Packing is most of the work, and is done after the state has been passed on.
    fn solve<'s>(
        &mut self,
        thirds: Range<u32>,
        state: &'s mut [u64],
        leg: Leg<'s>,
        _: &KeepGoing,
    ) -> Result<Solved, StopRequested> {
        let StripJob { layout, cpu, keys, .. } = self.job;
        let (shared, sheet) = state.split_at_mut(layout.grid(2).start);
        let longest_second = if keys.arena().rows() == 1 { 0 } else { layout.cols };
        let mut full_before = self.full_before.lock().expect("no thread panicked");
        for (third, lines) in thirds.clone().zip(&mut self.families) {
            let sheet_starts = &layout.sheet_starts;
            let exclusions = Exclusions { shared, sheet, sheet_starts, planes: [], full_before: &mut full_before };
            lines.solve(*cpu, layout.words, third..=longest_second, exclusions);
            if let Some(first) = lines.first_with(third) {
                shared[layout.words.word_of(first)] |= layout.words.bit_of(first);
            }
        }
        drop(full_before);
        leg.pass_on(state);

        for (third, lines) in thirds.zip(&self.families) {
            let mut rows = StripRows::default();
            rows[2] = third;
            self.packer.add(&rows, lines);
        }
        Ok(self.packer.finish())
    }
}
