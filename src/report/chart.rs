//! Small games and small families of Chomp, solved for a chart of who wins.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use crate::game::Position;
use crate::query::Subpositions;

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

    /// Solves the family for numbers up to `size`, which is at least the third row's length.
    pub fn chart(self, size: u32) -> Chart {
        let (across, down) = match self {
            Self::Piles => (0..=size, 0..=size),
            Self::Rows { third } => (third.max(1)..=size, third..=size),
        };
        let top = self.position(size, size).expect("the third row is no longer than the others");
        let Ok(solved) = Subpositions::solve(&top, |_, _| Ok::<_, Infallible>(()));
        let points = across.clone().flat_map(|across| down.clone().map(move |down| (across, down)));
        let loses = |&(across, down): &(u32, u32)| {
            self.position(across, down).is_some_and(|position| solved.plies(&position) % 2 == 1)
        };
        Chart { losing: points.filter(loses).collect(), across, down }
    }
}
