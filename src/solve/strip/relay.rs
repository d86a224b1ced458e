//! Passing the state from one task to the next, a part at a time, so that each follows close behind the one before.

use crossbeam::channel::{Receiver, Sender, unbounded};

use super::layout::Layout;
use crate::solve::kernel::PADDING;
use crate::solve::sys::stop::StopRequested;

/// Limits how many tasks work at once.
///
/// A task that follows another has warmer caches, so it keeps catching up and waiting. A run therefore has a spare
/// thread, whose task works meanwhile.
pub struct Turns {
    free: Receiver<()>,
    give_back: Sender<()>,
}

/// The right to work, until it is dropped.
struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn new(count: usize) -> Self {
        let (give_back, free) = unbounded();
        (0..count).for_each(|_| give_back.send(()).expect("the receiver is here"));
        Self { free, give_back }
    }

    /// The threads that keep this many turns in use.
    pub fn threads_for(count: usize) -> usize {
        count + usize::from(count > 1)
    }

    fn wait(&self) -> Turn<'_> {
        self.free.recv().expect("the sender is here");
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.give_back.send(()).expect("the receiver is here");
    }
}

/// A task's place in the relay. It gets the carried grids, and then each slab, and passes them on in that order.
pub struct Leg<'a> {
    from_before: Receiver<&'a mut [u64]>,
    to_next: Sender<&'a mut [u64]>,
    turns: &'a Turns,
    turn: Option<Turn<'a>>,
}

impl<'a> Leg<'a> {
    /// Waits for the next part, and for a turn. It fails if an earlier task did not start, or was abandoned.
    pub fn take(&mut self) -> Result<&'a mut [u64], StopRequested> {
        if self.from_before.is_empty() {
            self.turn = None;
        }
        let part = self.from_before.recv().map_err(|_| StopRequested)?;
        self.turn.get_or_insert_with(|| self.turns.wait());
        Ok(part)
    }

    pub fn pass_on(&self, part: &'a mut [u64]) {
        // The next task may never start.
        let _ = self.to_next.send(part);
    }
}

/// The legs of this many tasks. The first has all that is needed once the last row has the length `least`.
pub fn legs<'a>(layout: &Layout, mut state: &'a mut [u64], least: u32, tasks: usize, turns: &'a Turns) -> Vec<Leg<'a>> {
    let (sender, mut receiver) = unbounded();
    let mut split = |len: usize| state.split_off_mut(..len).expect("the state has the layout's size");
    let carried = split(layout.carried_len());
    let slabs = layout.slabs.iter().map(|slab| (slab.lengths.end > least, split(slab.words.len() + PADDING)));
    for part in [carried].into_iter().chain(slabs.filter_map(|(is_needed, words)| is_needed.then_some(words))) {
        sender.send(part).expect("the receiver is here");
    }
    let leg = |_| {
        let (to_next, next) = unbounded();
        Leg { from_before: std::mem::replace(&mut receiver, next), to_next, turns, turn: None }
    };
    (0..tasks).map(leg).collect()
}
