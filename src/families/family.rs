//! All the P-positions of one family.

use crate::game::Position;

/// The P-positions among all those with the same rows below the second, to any length.
///
/// For each second row there is at most one. Either they end, or the first row's excess over the second becomes periodic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProvedFamily {
    pub(crate) lower: Vec<u32>,
    /// For each second row from the third's length on, the excess in its P-position. It ends with the last
    /// P-position, or with the first whole period.
    pub(super) excesses: Vec<u32>,
    /// `None` if the P-positions are finitely many.
    pub(super) period: Option<u32>,
}

/// The part of a family that repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tail<'a> {
    /// The least second row from which the excess repeats.
    pub start: u32,
    /// One period of it, which is as short as can be.
    pub excesses: &'a [u32],
}

/// The first row that goes with a second, in a family with this third row, these excesses and this period.
#[inline]
fn first_with<E: Copy + Into<u32>>(second: u32, third: u32, excesses: &[E], period: Option<u32>) -> Option<u32> {
    let index = second.checked_sub(third)? as usize;
    let excess = match index.checked_sub(excesses.len()) {
        None => excesses[index],
        Some(beyond) => excesses[excesses.len() - period? as usize + beyond % period? as usize],
    };
    second.checked_add(excess.into())
}

impl ProvedFamily {
    /// The rows below the second, empty ones included.
    pub fn lower(&self) -> &[u32] {
        &self.lower
    }

    /// The length of the third row.
    pub fn third(&self) -> u32 {
        self.lower[0]
    }

    /// The length of the second row from which the family is periodic, or else has no more P-positions.
    pub fn settled(&self) -> u32 {
        self.third() + self.excesses.len() as u32 - self.period.unwrap_or(0)
    }

    /// The part that repeats, or `None` if the family is finite.
    pub fn tail(&self) -> Option<Tail<'_>> {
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
        first_with(second, self.third(), &self.excesses, self.period)
    }

    /// The first and the second row of each P-position, in order. A periodic family's go on for as long as they fit.
    pub fn losses(&self) -> impl Iterator<Item = (u32, u32)> {
        let again = self.tail().map_or(&[][..], |tail| tail.excesses).iter().cycle();
        (self.third()..u32::MAX)
            .zip(self.excesses.iter().chain(again))
            .map_while(|(second, &excess)| Some((second.checked_add(excess)?, second)))
    }
}

/// Serializes as `chomp families --json` prints it.
#[cfg(feature = "serde")]
impl serde::Serialize for ProvedFamily {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        #[serde(tag = "kind", rename_all = "lowercase")]
        enum Ending<'a> {
            Periodic { start: u32, period: usize, differences: &'a [u32] },
            Finite { last: Option<Position> },
        }

        #[derive(serde::Serialize)]
        struct Family<'a> {
            lower: &'a [u32],
            #[serde(flatten)]
            ending: Ending<'a>,
            proved: bool,
        }

        let ending = match self.tail() {
            Some(Tail { start, excesses }) => Ending::Periodic { start, period: excesses.len(), differences: excesses },
            None => Ending::Finite { last: self.last() },
        };
        Family { lower: &self.lower, ending, proved: true }.serialize(serializer)
    }
}

/// A family in half the memory, for keeping thousands. An excess is at most one more than the cells of the lower rows,
/// which must fit.
pub struct NarrowFamily {
    third: u32,
    excesses: Vec<u16>,
    period: Option<u32>,
}

impl NarrowFamily {
    pub fn new(family: ProvedFamily) -> Self {
        let excesses = family.excesses.iter().map(|&excess| u16::try_from(excess).expect("the lower rows are short"));
        Self { third: family.third(), excesses: excesses.collect(), period: family.period }
    }

    #[inline]
    pub fn first_with(&self, second: u32) -> Option<u32> {
        first_with(second, self.third, &self.excesses, self.period)
    }
}
