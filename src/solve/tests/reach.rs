//! Offers that are skipped, in any order of work, against a solver that tries every bite.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::scratch;
use crate::game::{Arena, Position};
use crate::index::{Reach, Shapes};
use crate::solve::chunks::plan::order::Order;
use crate::solve::{Event, SolveOptions, solve};
use crate::table::Table;

/// Every position's plies.
fn brute_force(arena: Arena) -> HashMap<Vec<u32>, u32> {
    let (shapes, mut plies) = (Shapes::of(arena), HashMap::from([(Vec::new(), 0)]));
    for rank in 1..shapes.count(arena.rows(), arena.cols()) {
        let rows: Vec<u32> = shapes.unrank(arena.rows(), rank).filter(|&length| length > 0).collect();
        let after = |(row, col): (usize, u32)| {
            let left =
                rows.iter().enumerate().map(|(index, &length)| if index < row { length } else { length.min(col) });
            plies[&left.filter(|&length| length > 0).collect::<Vec<_>>()]
        };
        let bites = rows.iter().enumerate().flat_map(|(row, &length)| (0..length).map(move |col| (row, col)));
        let children: Vec<u32> = bites.map(after).collect();
        let best = children.iter().filter(|&plies| plies % 2 == 1).min().or(children.iter().max());
        plies.insert(rows, 1 + best.unwrap());
    }
    plies
}

#[test]
fn any_reach_order_cache_and_resume_give_the_plies_of_brute_force() {
    let mut random = fastrand::Rng::with_seed(12);
    let mut resumed = 0;
    for name in ["1x9", "2x25", "3x18", "4x11", "5x9", "6x7", "7x7", "8x8", "9x5"] {
        let arena: Arena = name.parse().unwrap();
        let expected = brute_force(arena);
        for _ in 0..12 {
            let (dir, cut) =
                (scratch(), random.u32(1..expected.len() as u32 / 10 + 3).max(expected.len() as u32 / 400));
            // Two stops, each after a random number of batches, and so often in the middle of a layer or of a chunk.
            let stops =
                [(); 2].map(|()| random.u8(1..7)).map(|bits| random.usize(..1 << bits)).into_iter().chain([usize::MAX]);
            let mut any_options = || {
                let mut options =
                    SolveOptions { cut: Some(cut), threads: Some(random.usize(1..4)), ..Default::default() };
                options.hooks.piece_limit = Some((cut >> random.u8(..5)).max(1));
                options.hooks.reach = (random.u8(..6) > 0).then(|| Reach(random.u16(..4)));
                options.hooks.order =
                    Some(Order { block: u64::from(cut) << random.u8(..6), has_groups: random.bool() });
                options.hooks.cache = random.bool().then(|| random.u64(500..5000));
                options.hooks.narrow_limit = (random.u8(..4) == 0).then_some(7);
                options
            };
            let path = dir.path().join("t");
            for (mut options, events) in [(); 3].map(|()| any_options()).into_iter().zip(stops) {
                let (stop, seen) = (options.cancellation.clone(), AtomicUsize::new(0));
                options.on_event = Arc::new(move |event| {
                    let is_plies = matches!(event, Event::Progress(progress) if progress.at.sweep == 2);
                    if is_plies && seen.fetch_add(1, Relaxed) == events {
                        stop.cancel();
                    }
                });
                match solve(arena, &path, &options) {
                    Ok(summary) => {
                        resumed += usize::from(summary.resumed_from.is_some());
                        break;
                    }
                    Err(error) => assert_eq!(error.code(), "stopped"),
                }
            }
            let table = Table::open(path).unwrap();
            let losses = expected.iter().filter(|&(_, plies)| plies % 2 == 1);
            assert_eq!(table.info().p_positions, losses.clone().count() as u64);
            for (rows, &plies) in losses {
                let found = table.analyse(&Position::new(rows.clone()).unwrap()).unwrap().plies;
                assert_eq!(found, Some(plies), "{rows:?} in {arena} with the cut {cut}");
            }
        }
    }
    assert!(resumed > 50, "{resumed}");
}
