//! Finding a family's P-positions, until it ends or its state repeats.

use super::columns::{Columns, common_period};
use super::family::ProvedFamily;
use super::taken::Taken;

/// What the families with a shorter third row mean for the next.
#[derive(Clone)]
pub struct Smaller {
    /// The first rows from which a bite in the third row wins.
    columns: Columns,
    /// Those from which a bite wins that shortens the second row and the third together.
    level: Taken,
    /// Whether a bite wins that shortens the first row with them, which leaves no P-position at all.
    is_won: bool,
    /// By second row, how many words past its own are known to be full of those first rows.
    full_words: Vec<u32>,
}

impl Default for Smaller {
    fn default() -> Self {
        // The empty position is no P-position.
        let mut level = Taken::default();
        level.insert(0);
        Self { columns: Columns::default(), level, is_won: false, full_words: Vec::new() }
    }
}

impl Smaller {
    pub fn add(&mut self, family: &ProvedFamily) {
        if let Some(first) = family.first_with(family.third()) {
            self.level.insert(first);
            self.is_won = first == family.third();
        }
        if self.is_won { self.columns = Columns::default() } else { self.columns.add(family) }
    }

    /// The shortest first row from which no bite wins. `taken` has those that a bite in the second row wins from, and
    /// `more` those of a bite in the fourth.
    #[inline]
    fn first_free(&mut self, second: u32, taken: &mut Taken, more: Option<&Columns>) -> u32 {
        self.columns.reach(second);
        if second as usize >= self.full_words.len() {
            self.full_words.resize(second as usize + 64, 0);
        }
        let (own_word, too_short) = (second as usize / 64, (1 << (second % 64)) - 1);
        let column = |index| self.columns.word(second, index) | if index == own_word { too_short } else { 0 };
        let mut index = own_word + self.full_words[second as usize] as usize;
        while column(index) | self.level.word(index) == u64::MAX {
            index += 1;
        }
        self.full_words[second as usize] = (index - own_word) as u32;
        loop {
            let excluded = column(index) | taken.word(index) | more.map_or(0, |more| more.word(second, index));
            if excluded != u64::MAX {
                return 64 * index as u32 + excluded.trailing_ones();
            }
            index = taken.next_open(index);
        }
    }
}

/// Watches a series of states for one that has come before, by Brent's method.
#[derive(Default)]
struct RepeatFinder {
    kept: Option<(u32, Vec<u64>)>,
    since_kept: u32,
    patience: u32,
}

impl RepeatFinder {
    /// If the state at this second row is the kept one, gives the second row at which that was.
    fn earlier(&mut self, second: u32, state: Vec<u64>) -> Option<u32> {
        if let Some((earlier, _)) = self.kept.as_ref().filter(|(_, kept)| *kept == state) {
            return Some(*earlier);
        }
        self.since_kept += 1;
        if self.since_kept > self.patience {
            *self = Self { kept: Some((second, state)), since_kept: 0, patience: 2 * self.patience + 1 };
        }
        None
    }
}

/// Classifies the family with these lower rows. `same_third` has the families that a bite in the fourth row leads to.
pub fn prove(lower: Vec<u32>, smaller: &mut Smaller, mut same_third: Option<&mut Columns>) -> ProvedFamily {
    let mut family = ProvedFamily { lower, excesses: Vec::new(), period: None };
    if smaller.is_won {
        return family;
    }
    let (other_settled, other_period) = same_third.as_ref().map_or((0, 1), |other| (other.settled, other.period));
    // States are compared only where every smaller family has settled, and is in the same phase.
    let mut next_look = family.third().max(smaller.columns.settled).max(other_settled);
    let phases = common_period(smaller.columns.period, other_period);
    let (mut taken, mut finder) = (smaller.level.clone(), RepeatFinder::default());
    for second in family.third().. {
        if second == next_look {
            if let Some(earlier) = finder.earlier(second, taken.excesses_over(second)) {
                return repeating(family, (second - earlier) as usize);
            }
            next_look += phases;
        }
        same_third.iter_mut().for_each(|columns| columns.reach(second));
        let first = smaller.first_free(second, &mut taken, same_third.as_deref());
        taken.insert(first);
        family.excesses.push(first - second);
        // A bite in the first row leaves this position from any with a longer second row.
        if first == second {
            break;
        }
    }
    family
}

/// Finds the least period and the earliest start, for a family whose last `cycle` excesses are known to repeat.
fn repeating(mut family: ProvedFamily, cycle: usize) -> ProvedFamily {
    let excesses = &family.excesses;
    let repeated = &excesses[excesses.len() - cycle..];
    let is_period = |&period: &usize| cycle.is_multiple_of(period) && repeated[period..] == repeated[..cycle - period];
    let period = (1..cycle).find(is_period).unwrap_or(cycle);
    let start = (0..excesses.len() - cycle).rfind(|&at| excesses[at] != excesses[at + period]).map_or(0, |at| at + 1);
    family.excesses.truncate(start + period);
    ProvedFamily { period: Some(period as u32), ..family }
}
