//! Listing the families of three or four rows, if the machine has the memory.

use std::fmt;

use crate::error::{Error, Result};
use crate::families::{FourRowFamilies, ProvedFamily, ThreeRowFamilies, memory_bytes};
use crate::solve::SolveOptions;
use crate::solve::run::{Allotment, Means};
use crate::text::Bytes;

/// The iterator that [`families`] gives.
pub struct Families(Box<dyn Iterator<Item = ProvedFamily> + Send + Sync>);

/// Proves each family of 3 or 4 rows whose third row is at most `up_to`, in the order of their lower rows.
///
/// A family is proved when the iterator comes to it, so dropping that ends the work. It is refused if the machine lacks
/// the memory, which grows as the square of `up_to` for three rows, and as its fifth power for four.
///
/// ```
/// let period = |family: &chompbase::ProvedFamily| family.tail().map_or(0, |tail| tail.excesses.len());
/// let first = chompbase::families(3, 200)?.find(|family| period(family) > 1).unwrap();
/// assert_eq!(first.lower(), [120]);
/// # Ok::<(), chompbase::Error>(())
/// ```
pub fn families(rows: u32, up_to: u32) -> Result<Families> {
    if !(3..=4).contains(&rows) {
        return Err(Error::BadOption(format!("families have 3 or 4 rows, not {rows}")));
    }
    let means = Means::of(&SolveOptions::default(), &Allotment::WHOLE_MACHINE);
    let fits = |third| means.allow(memory_bytes(rows, third), 1);
    if !fits(up_to) {
        let (needed, most) = (Bytes(memory_bytes(rows, up_to)), (1..).take_while(|&third| fits(third)).count());
        return Err(Error::BadOption(format!(
            "a third row of {up_to} would take about {needed} of memory; this machine has room for {most}"
        )));
    }
    let thirds = up_to as usize + 1;
    Ok(Families(match rows {
        3 => Box::new(ThreeRowFamilies::default().take(thirds)),
        _ => Box::new(FourRowFamilies::default().take((1..=thirds).sum())),
    }))
}

impl Iterator for Families {
    type Item = ProvedFamily;

    fn next(&mut self) -> Option<ProvedFamily> {
        self.0.next()
    }
}

impl fmt::Debug for Families {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Families").finish_non_exhaustive()
    }
}
