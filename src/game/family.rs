//! Families of positions, written with letters for lengths: `a,a,b`, `a+1,a` or `a,2,1^4`.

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

/// The positions with one row for each term. Two letters may stand for the same number.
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

    /// A part of the arena that holds all of the family's positions in it.
    pub fn within(&self, arena: Arena) -> Arena {
        let cols = match self.0[0] {
            Term { letter: None, plus } => plus.clamp(1, arena.cols().into()) as u32,
            _ => arena.cols(),
        };
        Arena::new(arena.rows().min(self.0.len() as u32), cols).expect("it is no larger than the box")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
