use super::marks::Width;
use super::*;
use crate::game::{Arena, Position};
use crate::index::Keys;
use crate::solve::{SolveOptions, solve_in_memory};
use crate::table::tests::{entries, forged_as};

/// The usual plan, one with several stretches whose threads share most bites, and one with the widest marks.
fn plans(table: &Table, arena: Arena) -> [Plan; 3] {
    let usual = Plan::new(table, arena, &SolveOptions { threads: Some(1), ..SolveOptions::default() }).unwrap();
    let divided =
        Plan { ranks_per_stretch: usual.ranks_per_stretch.div_ceil(5), most_parents_alone: 2, threads: 2, ..usual };
    let width = if table.info().kind == Kind::Plies { Width::TwoBytes } else { Width::Bit };
    [usual, divided, Plan { width, threads: 1, ..divided }]
}

#[test]
fn right_tables_of_both_engines_pass_whole_and_in_any_box() {
    for (arena, inner) in
        [("1x1", "1x1"), ("1x40", "7x1"), ("2x300", "2x9"), ("3x40", "3x3"), ("9x5", "4x7"), ("9x9", "8x3")]
    {
        let (arena, inner): (Arena, Arena) = (arena.parse().unwrap(), inner.parse().unwrap());
        for (kind, is_strip) in [(Kind::Plies, false), (Kind::Outcomes, false), (Kind::Outcomes, true)] {
            let mut options = SolveOptions { kind, ..SolveOptions::default() };
            options.hooks.prefers_strips = Some(is_strip);
            let table = solve_in_memory(arena, &options).unwrap();
            for within in [arena, inner] {
                let expected = solve_in_memory(within, &options).unwrap().info().p_positions;
                for plan in plans(&table, within) {
                    assert_eq!(prove(&table, plan, |_| {}).unwrap(), expected, "{within} in {arena}, {kind:?}");
                }
            }
        }
    }
}

#[test]
fn any_entry_added_removed_or_changed_is_caught_and_named_unless_it_is_outside_the_box() {
    let (arena, inner) = (Arena::new(4, 6).unwrap(), Arena::new(3, 5).unwrap());
    let (right, keys, mut caught) = (entries(arena), Keys::new(arena).unwrap(), 0);
    for position in (1..keys.end()).map(|key| keys.position(key)) {
        let real = right.iter().find(|entry| entry.0 == position).map(|entry| entry.1);
        let claims = (1..=position.cells() as u32).step_by(2).map(Some).chain([None]);
        // One wrong entry for an N-position is as good as another.
        for claim in claims.filter(|&claim| claim != real).take(if real.is_some() { usize::MAX } else { 1 }) {
            let mut entries: Vec<(Position, u32)> = right.iter().filter(|entry| entry.0 != position).cloned().collect();
            entries.extend(claim.map(|plies| (position.clone(), plies)));
            let kinds =
                if claim.is_some() == real.is_some() { &[Kind::Plies][..] } else { &[Kind::Plies, Kind::Outcomes] };
            for &kind in kinds {
                let table = Table::from_bytes(forged_as(kind, arena, &entries, 5)).unwrap();
                let [usual, others @ ..] = plans(&table, arena);
                let message = prove(&table, usual, |_| {}).unwrap_err().to_string();
                let is_named = |named: &Position| message.contains(&format!("it says that {named} is "));
                assert!(is_named(&position) || is_named(&position.transposed()), "{position}: {message}");
                others
                    .iter()
                    .for_each(|&plan| assert_eq!(prove(&table, plan, |_| {}).unwrap_err().code(), "wrong_table"));
                assert_eq!(
                    prove(&table, plans(&table, inner)[1], |_| {}).is_err(),
                    inner.covers(&position),
                    "{position}"
                );
                caught += 1;
            }
        }
    }
    assert_eq!(caught, 390);
}

#[test]
fn plies_that_the_marks_cannot_hold_are_a_fault() {
    let arena = Arena::new(2, 300).unwrap();
    let table = solve_in_memory(arena, &SolveOptions::default()).unwrap();
    let narrow = Plan { width: Width::Byte, ..plans(&table, arena)[0] };
    assert!(
        prove(&table, narrow, |_| {}).unwrap_err().to_string().contains("256,255 is P in 511 plies, which is more")
    );
}
