//! Dividing chunks among ranks by their estimated work. Every rank works the whole deal out for itself.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use crate::solve::batch::Hand;
use crate::solve::schedule::Schedule;

/// A rank's work comes in at least this many stripes, so that the estimate's errors even out. Fewer and longer
/// ones share more children.
const STRIPES: u64 = 16;

/// A chunk's offers are split if they are more than one part in this many of a rank's work.
const SHARES: u64 = 3;

/// Shows `give` each rank, turn and share of offers. Every chunk is solved, and every offer is made once.
pub fn deal(
    schedule: &Schedule,
    sweep: u32,
    turns: Range<usize>,
    ranks: usize,
    mut give: impl FnMut(usize, usize, Range<usize>),
) {
    let (work, offers) =
        (|turn, offers| schedule.work(schedule.order[turn], offers), |turn| schedule.offers(sweep, turn));
    let whole = |turn| work(turn, offers(turn));
    let fair = turns.clone().map(whole).sum::<u64>() / ranks as u64;
    let mut loads: BinaryHeap<Reverse<(u64, usize)>> = (0..ranks).map(|rank| Reverse((0, rank))).collect();
    let idlest = |loads: &mut BinaryHeap<Reverse<(u64, usize)>>| loads.pop().expect("there is a rank").0;

    let (mut large, small): (Vec<usize>, Vec<usize>) = turns.partition(|&turn| whole(turn) > fair / STRIPES);
    large.sort_by_key(|&turn| Reverse(whole(turn)));
    for turn in large {
        // Each share costs its rank a solve of the chunk.
        let solve = work(turn, 0);
        let shares = ((whole(turn) - solve).div_ceil((fair / SHARES).max(solve)) as usize).min(offers(turn));
        let takers: Vec<_> = (0..shares.clamp(1, ranks)).map(|_| idlest(&mut loads)).collect();
        for (place, &(load, rank)) in takers.iter().enumerate() {
            let share = offers(turn) * place / takers.len()..offers(turn) * (place + 1) / takers.len();
            loads.push(Reverse((load + work(turn, share.len()), rank)));
            give(rank, turn, share);
        }
    }

    // The stripes shorten towards the end, so that the ranks finish together.
    let (mut left, mut small) = (small.iter().copied().map(whole).sum::<u64>(), small.into_iter().peekable());
    while small.peek().is_some() {
        let ((load, rank), mut stripe) = (idlest(&mut loads), 0);
        let most = (fair / STRIPES).min(left / (2 * ranks as u64));
        while let Some(turn) = small.next_if(|&turn| stripe == 0 || stripe + whole(turn) <= most) {
            stripe += whole(turn);
            give(rank, turn, 0..offers(turn));
        }
        left -= stripe;
        loads.push(Reverse((load + stripe, rank)));
    }
}

/// One rank's part of the deal.
pub fn hand(schedule: &Schedule, sweep: u32, turns: Range<usize>, (rank, ranks): (usize, usize)) -> Hand {
    let mut shares = vec![None; turns.len()];
    deal(schedule, sweep, turns.clone(), ranks, |taker, turn, share| {
        if taker == rank {
            shares[turn - turns.start] = Some(share);
        }
    });
    Hand { turns, shares }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Cut;

    #[test]
    fn every_offer_is_dealt_once_and_the_work_is_even() {
        let schedule = Schedule::new(&Cut::new(13, 14, 3000), true);
        for (sweep, ranks) in [(1, 1), (1, 3), (2, 2), (2, 5), (2, 64)] {
            let (mut turn, mut alone, mut slowest) = (0, 0, 0);
            while turn < schedule.order.len() {
                let turns = schedule.layer_around(turn);
                let hands: Vec<Hand> =
                    (0..ranks).map(|rank| hand(&schedule, sweep, turns.clone(), (rank, ranks))).collect();
                let mut loads = vec![0; ranks];
                for turn in turns.clone() {
                    let mut shares = Vec::new();
                    for (load, hand) in loads.iter_mut().zip(&hands) {
                        *load += hand.share(turn).map_or(0, |share| schedule.work(schedule.order[turn], share.len()));
                        shares.extend(hand.share(turn));
                    }
                    shares.sort_by_key(|share| share.start);
                    assert!(!shares.is_empty() && shares.into_iter().flatten().eq(0..schedule.offers(sweep, turn)));
                    alone += schedule.work(schedule.order[turn], schedule.offers(sweep, turn));
                }
                (turn, slowest) = (turns.end, slowest + loads.iter().max().unwrap());
            }
            let efficiency = alone as f64 / (slowest * ranks as u64) as f64;
            assert!(efficiency > if ranks < 64 { 0.97 } else { 0.8 }, "{ranks} ranks: {efficiency}");
        }
    }
}
