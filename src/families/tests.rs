//! The families against the strip engine and the rules, and against published periods.

use super::*;
use crate::answer::Subpositions;
use crate::game::{Arena, Position};
use crate::{Kind, SolveOptions, solve_in_memory};

#[test]
fn small_families_are_the_p_positions_that_the_rules_give() {
    let top = Position::new([70, 70, 9, 9]).unwrap();
    let families: Vec<ProvedFamily> = FourRowFamilies::default().take(55).collect();
    let visit = |rows: &[u32], plies: u32| {
        let row = |index: usize| rows.get(index).copied().unwrap_or(0);
        let family = families.iter().find(|family| family.lower == [row(2), row(3)]).unwrap();
        assert_eq!(family.first_with(row(1)) == Some(row(0)), plies % 2 == 1, "{rows:?}");
        Ok::<_, ()>(())
    };
    Subpositions::solve(&top, visit).unwrap();
}

/// The tables go well past where these families settle, so they test the proofs too.
#[test]
fn what_is_proved_of_a_family_holds_across_a_strip() {
    let three: Vec<_> = ThreeRowFamilies::default().take(900).collect();
    let four: Vec<_> = FourRowFamilies::default().take(22 * 23 / 2).collect();
    for (rows, cols, families) in [(3, 3000, three), (4, 800, four)] {
        let options = SolveOptions { kind: Kind::Outcomes, ..SolveOptions::default() };
        let table = solve_in_memory(Arena::new(rows, cols).unwrap(), &options).unwrap();
        for family in families {
            let losses: Vec<_> = family.losses().take_while(|&(_, second)| second <= cols).collect();
            for &(first, second) in losses.iter().filter(|&&(first, _)| first <= cols) {
                let position = Position::new([&[first, second], &family.lower[..]].concat()).unwrap();
                assert_eq!(table.outcome(&position).unwrap(), crate::Outcome::P, "{position}");
                assert_eq!(family.first_with(second), Some(first));
            }
            assert!(family.tail().is_some() || losses.last().is_none_or(|(first, second)| first == second));
        }
    }
}

/// The starts and periods are from A. E. Brouwer's page on Chomp.
#[test]
fn the_first_periods_above_1_are_the_published_ones() {
    let periodic = ThreeRowFamilies::default().take(2028).filter_map(|family| {
        let tail = family.tail().filter(|tail| tail.excesses.len() > 1)?;
        Some((family.third(), tail.start, tail.excesses.len()))
    });
    let periodic: Vec<_> = periodic.collect();
    assert_eq!(periodic[..3], [(120, 170, 2), (400, 566, 2), (402, 571, 4)]);
    assert_eq!(periodic.last(), Some(&(2027, 2867, 3)));
}

#[test]
fn a_tail_starts_as_early_and_repeats_as_soon_as_it_can() {
    let mut longest = 0;
    for family in FourRowFamilies::default().take(21 * 22 / 2) {
        let Some(Tail { start, excesses }) = family.tail() else { continue };
        let (period, excess) = (excesses.len() as u32, |second| family.first_with(second).map(|first| first - second));
        assert!(start == family.third() || excess(start - 1) != excess(start - 1 + period));
        assert!((1..period).all(|shorter| (start..start + period).any(|at| excess(at) != excess(at + shorter))));
        longest = longest.max(period);
    }
    assert_eq!(longest, 192);
}
