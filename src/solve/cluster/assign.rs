//! Dividing chunks among processes by their estimated work and the processes' speeds.
//!
//! Every process works out every process's assignment, and all get the same result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::solve::plan::schedule::Schedule;
use crate::solve::plan::sweep::Sweep;
use crate::solve::sweep::batch::Assignment;

/// A process's work comes in at least this many stripes, so that the estimate's errors even out. Fewer and longer
/// ones share more children.
const STRIPES: u64 = 16;

/// The share of what is known of a process's speed that is kept after each round.
const RETENTION: f64 = 0.6;

/// No process counts as more than this many times faster or slower than the mean, so that one hiccup does little.
const SPREAD: f64 = 4.0;

/// Some estimated work, and the time that it took.
#[derive(Clone, Copy, Default)]
struct Timing {
    work: f64,
    time: f64,
}

/// How fast each process has lately been. Nodes differ, and so do their disks and their neighbours.
pub struct Pace {
    /// By process.
    lately: Vec<Timing>,
}

impl Pace {
    /// The pace of processes that have not been timed yet.
    pub fn even(processes: usize) -> Self {
        Self { lately: vec![Timing::default(); processes] }
    }

    /// Adds each process's work and time in one round.
    pub fn note(&mut self, round: impl Iterator<Item = (u64, u64)>) {
        for (lately, (work, time)) in self.lately.iter_mut().zip(round) {
            lately.work = lately.work * RETENTION + work as f64;
            lately.time = lately.time * RETENTION + time as f64;
        }
    }

    /// Each process's speed against the mean. Only IEEE's exactly rounded steps are used, so all processors agree.
    fn speeds(&self) -> Vec<f64> {
        let all_work: f64 = self.lately.iter().map(|timing| timing.work).sum();
        let all_time: f64 = self.lately.iter().map(|timing| timing.time).sum();
        let speed = |&Timing { work, time }: &Timing| work / time * all_time / all_work;
        let bounded = |speed: f64| if speed.is_normal() { speed.clamp(1.0 / SPREAD, SPREAD) } else { 1.0 };
        self.lately.iter().map(speed).map(bounded).collect()
    }
}

/// A process, and how long the work that it has been given will keep it busy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    busy: u64,
    process: usize,
}

/// The processes, with the idlest first.
struct Loads {
    speeds: Vec<f64>,
    queue: BinaryHeap<Reverse<Load>>,
}

impl Loads {
    fn idle(speeds: Vec<f64>) -> Self {
        Self { queue: (0..speeds.len()).map(|process| Reverse(Load { busy: 0, process })).collect(), speeds }
    }

    /// The work that the idlest process can add before it has been busy for this long.
    fn most_room(&self, until: u64) -> u64 {
        let room = |&Reverse(Load { busy, process }): &_| until.saturating_sub(busy) as f64 * self.speeds[process];
        self.queue.peek().map_or(0.0, room) as u64
    }

    fn take_idlest(&mut self) -> Load {
        self.queue.pop().expect("there is a process").0
    }

    fn put_back(&mut self, Load { busy, process }: Load, more_work: u64) {
        self.queue.push(Reverse(Load { busy: busy + (more_work as f64 / self.speeds[process]) as u64, process }));
    }

    /// Takes up to `most` processes, and gives each with its part of `work`, such that they would finish together.
    /// Taking a part costs a process `entry` more.
    fn level(&mut self, work: f64, entry: f64, most: usize) -> Vec<(Load, f64)> {
        let (mut takers, mut all_work, mut all_speed) = (Vec::new(), work, 0.0);
        while let Some(&Reverse(Load { busy, process })) = self.queue.peek().filter(|_| takers.len() < most) {
            let (speed, before) = (self.speeds[process], busy as f64 * self.speeds[process] + entry);
            if !takers.is_empty() && before / speed >= all_work / all_speed {
                break;
            }
            (all_work, all_speed) = (all_work + before, all_speed + speed);
            takers.push((self.take_idlest(), before));
        }
        let part = |process: usize, before: f64| (all_work / all_speed * self.speeds[process] - before).max(0.0);
        takers.into_iter().map(|(taker, before)| (taker, part(taker.process, before))).collect()
    }
}

/// Calls `give` with a process, a chunk's ordinal and a share of its offers, for each part of the work.
///
/// Every chunk is solved, and every offer is made once.
pub fn divide(
    schedule: &Schedule,
    sweep: Sweep,
    ordinals: Range<usize>,
    pace: &Pace,
    mut give: impl FnMut(usize, usize, Range<usize>),
) {
    let work = |ordinal, offers| schedule.work(schedule.order[ordinal], offers);
    let (whole, processes) = (|ordinal| schedule.whole_work(sweep, ordinal), pace.lately.len());
    let fair = ordinals.clone().map(whole).sum::<u64>() / processes as u64;
    let mut loads = Loads::idle(pace.speeds());

    let (mut large, small): (Vec<usize>, Vec<usize>) = ordinals.partition(|&ordinal| whole(ordinal) > fair / STRIPES);
    large.sort_by_key(|&ordinal| Reverse(whole(ordinal)));
    for ordinal in large {
        // Each share costs its process a solve of the chunk, so offers are split only if they overfill the idlest.
        let (solve, offers) = (work(ordinal, 0), schedule.offers(sweep, ordinal));
        let offering = whole(ordinal) - solve;
        let most = offering.div_ceil(loads.most_room(fair).max(solve)).max(1);
        let (takers, mut from) = (loads.level(offering as f64, solve as f64, most as usize), 0);
        let (last, mut given) = (takers.len() - 1, 0.0);
        for (index, (taker, part)) in takers.into_iter().enumerate() {
            given += part;
            let to =
                if index == last { offers } else { offers.min((given / offering as f64 * offers as f64) as usize) };
            loads.put_back(taker, work(ordinal, to - from));
            give(taker.process, ordinal, std::mem::replace(&mut from, to)..to);
        }
    }

    // The stripes shorten towards the end, so that the processes finish together.
    let (mut left, mut small) = (small.iter().copied().map(whole).sum::<u64>(), small.into_iter().peekable());
    while small.peek().is_some() {
        let (taker, mut stripe) = (loads.take_idlest(), 0);
        let most = (fair / STRIPES).min(left / (2 * processes as u64));
        while let Some(ordinal) = small.next_if(|&ordinal| stripe == 0 || stripe + whole(ordinal) <= most) {
            stripe += whole(ordinal);
            give(taker.process, ordinal, 0..schedule.offers(sweep, ordinal));
        }
        left -= stripe;
        loads.put_back(taker, stripe);
    }
}

/// One process's part of these chunks.
pub fn assignment(
    schedule: &Schedule,
    sweep: Sweep,
    ordinals: Range<usize>,
    pace: &Pace,
    process: usize,
) -> Assignment {
    let (mut shares, mut work) = (vec![None; ordinals.len()], 0);
    divide(schedule, sweep, ordinals.clone(), pace, |taker, ordinal, share| {
        if taker == process {
            work += schedule.work(schedule.order[ordinal], share.len());
            shares[ordinal - ordinals.start] = Some(share);
        }
    });
    Assignment { ordinals, shares, work }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Staircase;
    use crate::solve::kernel::ValueType;
    use crate::solve::plan::order::Order;

    const OUTCOMES: Sweep = Sweep::Outcomes;
    const PLIES: Sweep = Sweep::Plies(ValueType::Narrow);

    /// Checks a sweep's assignments to processes of these speeds, and gives the least possible time over theirs.
    fn efficiency(schedule: &Schedule, sweep: Sweep, speeds: &[u64]) -> f64 {
        let (mut ordinals, mut least, mut slowest, mut pace) = (0..0, 0, 0, Pace::even(speeds.len()));
        while ordinals.end < schedule.order.len() {
            ordinals = schedule.same_layer_from(ordinals.end);
            let parts: Vec<Assignment> = (0..speeds.len())
                .map(|process| assignment(schedule, sweep, ordinals.clone(), &pace, process))
                .collect();
            for ordinal in ordinals.clone() {
                let mut shares: Vec<_> = parts.iter().filter_map(|part| part.share(ordinal)).collect();
                shares.sort_by_key(|share| share.start);
                assert!(!shares.is_empty() && shares.into_iter().flatten().eq(0..schedule.offers(sweep, ordinal)));
            }
            // No division beats an equal share, or the solve of the largest chunk.
            let all: u64 = ordinals.clone().map(|ordinal| schedule.whole_work(sweep, ordinal)).sum();
            let largest = ordinals.clone().map(|ordinal| schedule.work(schedule.order[ordinal], 0)).max().unwrap();
            least += (all / speeds.iter().sum::<u64>()).max(largest / speeds.iter().max().unwrap());
            let round = parts.iter().zip(speeds).map(|(part, speed)| (part.work, part.work / speed));
            slowest += round.clone().map(|(_, time)| time).max().unwrap();
            pace.note(round);
        }
        least as f64 / slowest as f64
    }

    #[test]
    fn every_offer_is_given_once_and_the_processes_finish_together() {
        let schedule = Schedule::new(&Staircase::new(13, 14, 3000), Order::LAYERS, true);
        let few: [(Sweep, &[u64]); 6] = [
            (OUTCOMES, &[1]),
            (OUTCOMES, &[1; 3]),
            (PLIES, &[1; 2]),
            (PLIES, &[1; 5]),
            (OUTCOMES, &[1, 3]),
            (PLIES, &[2, 1, 1]),
        ];
        for (sweep, speeds, least) in
            few.map(|(sweep, speeds)| (sweep, speeds, 0.97)).into_iter().chain([(PLIES, &[1; 64][..], 0.8)])
        {
            let efficiency = efficiency(&schedule, sweep, speeds);
            assert!(efficiency > least, "{speeds:?} in {sweep:?}: {efficiency}");
        }
    }
}
