//! Families of positions, written with letters for lengths: `a,a,b`, `a+1,a` or `a,2,1^4`.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::notation::{check_not_grouped, number, unwrapped};
use super::{Arena, MAX_SIDE, ParseError};

/// One row's length, such as `a+1`, `a` or `2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Term {
    /// The letter's index in the alphabet.
    letter: Option<u8>,
    plus: i64,
}

/// A pattern such as `a,a,b` or `a+1,a,2`, with a letter, a number or a sum for each row. Two letters may stand for the same number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family(Vec<Term>);

fn term(text: &str) -> Option<Term> {
    let [letter @ b'a'..=b'z', ..] = *text.as_bytes() else {
        return Some(Term { letter: None, plus: number(text)?.into() });
    };
    let plus = match text[1..].split_at_checked(1) {
        None if text.len() == 1 => 0,
        Some(("+", plus)) => number(plus)?.into(),
        Some(("-", minus)) => -i64::from(number(minus)?),
        _ => return None,
    };
    Some(Term { letter: Some(letter - b'a'), plus })
}

impl FromStr for Family {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let fail = || {
            ParseError::new("shape", text, "write a letter, a number or a sum for each row, such as a,a,b or a+1,a,2")
        };
        let bare = unwrapped(text).to_ascii_lowercase();
        let fields: Vec<String> = match bare.contains([',', ';']) {
            true => bare.split([',', ';']).map(|field| field.split_whitespace().collect()).collect(),
            false => bare.split_whitespace().map(str::to_owned).collect(),
        };
        check_not_grouped(fields.iter().map(String::as_str))
            .map_err(|problem| ParseError::new("shape", text, problem))?;
        let mut terms = Vec::new();
        for field in &fields {
            let (length, times) = field.split_once('^').unwrap_or((field, "1"));
            let (term, times) = term(unwrapped(length)).zip(number(times)).ok_or_else(fail)?;
            terms.resize(terms.len().saturating_add(times as usize).min(MAX_SIDE as usize), term);
        }
        while terms.pop_if(|term| *term == Term { letter: None, plus: 0 }).is_some() {}
        if terms.is_empty() { Err(fail()) } else { Ok(Self(terms)) }
    }
}

impl Family {
    /// Whether the position with these rows belongs to the family. No row may be empty.
    pub fn has(&self, rows: &[u32]) -> bool {
        let mut values = [None; 26];
        rows.len() == self.0.len()
            && self.0.iter().zip(rows).all(|(term, &length)| {
                let value = i64::from(length) - term.plus;
                value == term.letter.map_or(0, |letter| *values[usize::from(letter)].get_or_insert(value))
            })
    }

    /// The number of rows that each of its positions has.
    pub fn height(&self) -> u32 {
        self.0.len() as u32
    }

    /// The row lengths of the least and of the greatest member with at most `cols` columns, if there is any member.
    /// Every other member lies between those two, row by row.
    fn extremes(&self, cols: u32) -> Option<[Vec<i64>; 2]> {
        // A number is a term of one more variable, which is 0. Each limit on a row then bounds the difference of two
        // variables, and shortest paths give the tightest bound on each difference.
        const ZERO: usize = 26;
        const UNBOUNDED: i64 = i64::MAX / 4;
        let variable = |term: &Term| term.letter.map_or(ZERO, usize::from);
        let [widest, shortest] = [cols.into(), 1].map(|plus| Term { letter: None, plus });
        // `most[x][y]` is the most by which y can exceed x.
        let mut most = [[UNBOUNDED; ZERO + 1]; ZERO + 1];
        (0..=ZERO).for_each(|x| most[x][x] = 0);
        for (upper, lower) in [&widest].into_iter().chain(&self.0).zip(self.0.iter().chain([&shortest])) {
            let bound = &mut most[variable(upper)][variable(lower)];
            *bound = (upper.plus - lower.plus).min(*bound);
        }
        for via in 0..=ZERO {
            let from_via = most[via];
            for row in most.iter_mut().filter(|row| row[via] < UNBOUNDED) {
                let to_via = row[via];
                for (bound, &onward) in row.iter_mut().zip(&from_via).filter(|(_, onward)| **onward < UNBOUNDED) {
                    *bound = (to_via + onward).min(*bound);
                }
            }
            if (0..=ZERO).any(|x| most[x][x] < 0) {
                return None;
            }
        }
        let least = self.0.iter().map(|term| term.plus - most[variable(term)][ZERO]);
        Some([least.collect(), self.0.iter().map(|term| term.plus + most[ZERO][variable(term)]).collect()])
    }

    /// The numbers of cells that members with at most `cols` columns can have: a range, and the step from its start.
    /// Both ends of the range occur. It is `None` if there is no such member.
    pub fn cells(&self, cols: u32) -> Option<(RangeInclusive<u64>, u64)> {
        let [least, greatest] = self.extremes(cols)?;
        // Raising a letter by one adds a cell for each row that has it.
        let mut rows_with = [0; 26];
        for ((term, _), _) in self.0.iter().zip(&least).zip(&greatest).filter(|((_, low), high)| low < high) {
            rows_with[usize::from(term.letter.expect("only a letter varies"))] += 1;
        }
        let step = rows_with.into_iter().fold(0, greatest_common_divisor).max(1);
        Some((least.iter().sum::<i64>() as u64..=greatest.iter().sum::<i64>() as u64, step))
    }

    /// The part of the arena within the rows and columns that the family's positions there can reach.
    pub fn within(&self, arena: Arena) -> Arena {
        let cols = self.extremes(arena.cols()).map_or(arena.cols(), |[_, greatest]| greatest[0] as u32);
        arena.clipped(self.height(), cols)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_and_the_box_of_a_family_are_those_of_its_members() {
        let (mut random, mut empty) = (fastrand::Rng::with_seed(3), 0);
        let all = (0..6u32.pow(4)).map(|number| [1, 6, 36, 216].map(|unit| number / unit % 6 + 1));
        let all: Vec<[u32; 4]> = all.filter(|rows| rows.is_sorted_by(|a, b| a >= b)).collect();
        for _ in 0..2000 {
            let terms = ["a", "a", "b", "c", "a+1", "a-2", "b+3", "b-1", "1", "3", "7"];
            let text = [(); 4].map(|()| random.choice(terms).unwrap()).join(",");
            let family: Family = text.parse().unwrap();
            let members: Vec<&[u32; 4]> = all.iter().filter(|rows| family.has(*rows)).collect();
            let cells = || members.iter().map(|rows| u64::from(rows.iter().sum::<u32>()));
            let Some((range, step)) = family.cells(6) else {
                assert!(members.is_empty(), "{text}");
                empty += 1;
                continue;
            };
            assert_eq!(range, cells().min().unwrap()..=cells().max().unwrap(), "{text}");
            assert!(cells().all(|cells| (cells - range.start()) % step == 0), "{text}");
            let widest = members.iter().map(|rows| rows[0]).max().unwrap();
            assert_eq!(family.within(Arena::new(9, 6).unwrap()), Arena::new(4, widest).unwrap(), "{text}");
        }
        assert!((100..1900).contains(&empty), "{empty}");
    }

    #[test]
    fn a_letter_has_one_value_and_every_row_is_there() {
        for text in ["a,a,b", "(A, a, b)", "x x y", "a^2,b", "a;a;b;0", "a + 1, a+1, b-2"] {
            let family: Family = text.parse().unwrap();
            assert!(family.has(&[5, 5, 2]) && family.has(&[3, 3, 3]), "{text}");
            assert!(!family.has(&[5, 4, 2]) && !family.has(&[5, 5]) && !family.has(&[5, 5, 2, 1]), "{text}");
        }
        let family: Family = "a+1,a,2".parse().unwrap();
        assert!(family.has(&[7, 6, 2]) && !family.has(&[7, 7, 2]) && !family.has(&[7, 6, 1]));
        for text in ["", "0", "ab", "a,,b", "a*2", "a^b", "a+", "é", "aé", "a,1,000"] {
            assert!(text.parse::<Family>().is_err(), "{text}");
        }
    }
}
