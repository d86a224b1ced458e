//! All the P-positions of one family.

use crate::game::Position;

/// `E` is the type of a first row's excess over the second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProvedFamily<E = u32> {
    /// The rows below the second, empty ones included.
    pub lower: Vec<u32>,
    /// For each second row from the third's length on, the excess in its P-position. It ends with the last
    /// P-position, or with the first whole period.
    pub(super) excesses: Vec<E>,
    /// `None` if the P-positions are finitely many.
    pub(super) period: Option<u32>,
}

/// The part of a family that repeats.
pub struct Tail<'a, E = u32> {
    /// The least second row from which the excess repeats.
    pub start: u32,
    /// One period of it, which is as short as can be.
    pub excesses: &'a [E],
}

impl<E: Copy + Into<u32>> ProvedFamily<E> {
    pub fn third(&self) -> u32 {
        self.lower[0]
    }

    /// The second row from which there is a tail, or else nothing.
    pub fn settled(&self) -> u32 {
        self.third() + self.excesses.len() as u32 - self.period.unwrap_or(0)
    }

    pub fn tail(&self) -> Option<Tail<'_, E>> {
        let excesses = &self.excesses[self.excesses.len() - self.period? as usize..];
        Some(Tail { start: self.settled(), excesses })
    }

    /// The last P-position of a finite family, unless it has none.
    pub fn last(&self) -> Option<Position> {
        let second = (self.period.is_none() && !self.excesses.is_empty()).then(|| self.settled() - 1)?;
        Some(Position::from_sorted([&[self.first_with(second)?, second], &self.lower[..]].concat()))
    }

    /// The first row of the P-position with this second row, if there is one.
    #[inline]
    pub fn first_with(&self, second: u32) -> Option<u32> {
        let excess = match self.excesses.get(second.checked_sub(self.third())? as usize) {
            Some(&excess) => excess,
            None => self.tail().map(|tail| tail.excesses[(second - tail.start) as usize % tail.excesses.len()])?,
        };
        Some(second + excess.into())
    }

    /// The first and the second row of each P-position, in order. A periodic family's never end.
    pub fn losses(&self) -> impl Iterator<Item = (u32, u32)> {
        let again = self.tail().map_or(&[][..], |tail| tail.excesses).iter().cycle();
        (self.third()..)
            .zip(self.excesses.iter().chain(again))
            .map(|(second, &excess)| (second + excess.into(), second))
    }
}

impl ProvedFamily {
    /// The same in half the memory. An excess is at most one more than the cells of the lower rows, which must fit.
    #[cfg(feature = "commands")]
    pub fn narrowed(self) -> ProvedFamily<u16> {
        let excesses = self.excesses.iter().map(|&excess| u16::try_from(excess).expect("the lower rows are short"));
        ProvedFamily { excesses: excesses.collect(), lower: self.lower, period: self.period }
    }
}
