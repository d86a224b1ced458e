//! Small games and small families of Chomp, solved for a chart of who wins.

use std::ops::RangeInclusive;

use chompbase::{Detail, Outcome, Position, ProvedFamily, Resolver, Result, Tables, Tail};

/// The heaps of up to `size` blocks that lose, when a move takes one of these numbers and the last block is poison.
pub fn losing_heaps(takes: &[u32], size: u32) -> Vec<u32> {
    let mut losing = Vec::new();
    for heap in 1..=size {
        if !takes.iter().any(|&take| take < heap && losing.binary_search(&(heap - take)).is_ok()) {
            losing.push(heap);
        }
    }
    losing
}

/// A family of positions that two numbers describe. A chart runs one across and the other down.
#[derive(Clone, Copy)]
pub enum Plane {
    /// An L. The numbers are the cells beside the poison, and the cells below it.
    Piles,
    /// The numbers are the lengths of the first two rows. The third row is fixed, and may be empty.
    Rows { third: u32 },
}

pub struct Chart {
    pub across: RangeInclusive<u32>,
    pub down: RangeInclusive<u32>,
    /// The P-positions as (across, down), sorted.
    pub losing: Vec<(u32, u32)>,
}

impl Plane {
    /// The position at a point in the chart, if there is one.
    pub fn position(self, across: u32, down: u32) -> Option<Position> {
        match self {
            Self::Piles => Position::new([vec![across + 1], vec![1; down as usize]].concat()).ok(),
            Self::Rows { third } => Position::new([across, down, third]).ok(),
        }
    }
}

pub fn family_of(third: u32) -> Result<ProvedFamily> {
    Ok(chompbase::families(3, third)?.last().expect("there is a family for each third row"))
}

impl Chart {
    /// The chart of piles up to this size.
    pub fn of_piles(size: u32) -> Result<Self> {
        let (resolver, mut losing) = (Resolver::new(Tables::on_the_spot()), Vec::new());
        for (across, down) in (0..=size).flat_map(|across| (0..=size).map(move |down| (across, down))) {
            let position = Plane::Piles.position(across, down).expect("any two piles are an L");
            if resolver.answer(position, Detail::Outcome)?.outcome == Outcome::P {
                losing.push((across, down));
            }
        }
        Ok(Self { losing, across: 0..=size, down: 0..=size })
    }

    /// The chart of these first and second rows.
    pub fn of_rows(family: &ProvedFamily, across: RangeInclusive<u32>, down: RangeInclusive<u32>) -> Self {
        let losses = down.clone().filter_map(|second| Some((family.first_with(second)?, second)));
        let mut losing: Vec<(u32, u32)> = losses.filter(|(first, _)| across.contains(first)).collect();
        losing.sort_unstable();
        Self { across, down, losing }
    }

    /// The part of a family's chart where it becomes periodic, or else where it ends.
    pub fn of_tail(family: &ProvedFamily) -> Self {
        let (third, settled) = (family.third(), family.settled());
        let Some(Tail { excesses, .. }) = family.tail() else {
            let from = settled.saturating_sub(8).max(third);
            return Self::of_rows(family, from..=from + 16, from..=settled + 3);
        };
        let down = settled.saturating_sub(3).max(third)..=settled + (2 * excesses.len() as u32).max(11);
        let firsts = || (settled..=*down.end()).filter_map(|second| family.first_with(second));
        let (least, most) = (firsts().min().unwrap_or(0), firsts().max().unwrap_or(0));
        Self::of_rows(family, least.saturating_sub(3).max(third).max(1)..=most + 1, down)
    }
}
