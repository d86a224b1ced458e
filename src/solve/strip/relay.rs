//! Passing the state from one task to the next, a part at a time, so that each follows close behind the one before.

use crossbeam::channel::{Receiver, Sender, unbounded};

use super::layout::Layout;
use crate::solve::kernel::PADDING;
use crate::solve::sys::stop::StopRequested;

/// A task's place in the relay. It gets the carried grids, and then each slab, and passes them on in that order.
pub struct Leg<'a> {
    from_before: Receiver<&'a mut [u64]>,
    to_next: Sender<&'a mut [u64]>,
}

impl<'a> Leg<'a> {
    /// Waits for the next part. It fails if an earlier task did not start, or was abandoned.
    pub fn take(&self) -> Result<&'a mut [u64], StopRequested> {
        self.from_before.recv().map_err(|_| StopRequested)
    }

    pub fn pass_on(&self, part: &'a mut [u64]) {
        // The next task may never start.
        let _ = self.to_next.send(part);
    }
}

/// The legs of this many tasks. The first has all that is needed once the last row has the length `least`.
pub fn legs<'a>(layout: &Layout, mut state: &'a mut [u64], least: u32, tasks: usize) -> Vec<Leg<'a>> {
    let (sender, mut receiver) = unbounded();
    let mut split = |len: usize| state.split_off_mut(..len).expect("the state has the layout's size");
    let carried = split(layout.carried_len());
    let slabs = layout.slabs.iter().map(|slab| (slab.lengths.end > least, split(slab.words.len() + PADDING)));
    for part in [carried].into_iter().chain(slabs.filter_map(|(is_needed, words)| is_needed.then_some(words))) {
        sender.send(part).expect("the receiver is here");
    }
    let leg = |_| {
        let (to_next, next) = unbounded();
        Leg { from_before: std::mem::replace(&mut receiver, next), to_next }
    };
    (0..tasks).map(leg).collect()
}
