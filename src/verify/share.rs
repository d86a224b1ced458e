//! One of the parts into which a proof can be divided.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// One of several shares of a proof, which are about equal and together are everything. It parses from `3/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Share {
    number: u32,
    of: u32,
}

impl Share {
    /// The whole proof.
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// The share with this number, counted from 1, out of so many.
    pub fn new(number: u32, of: u32) -> Result<Self> {
        match (1..=of).contains(&number) {
            true => Ok(Self { number, of }),
            false => {
                Err(Error::BadOption(format!("there is no share {number}/{of}; the first is 1/N, and the last N/N")))
            }
        }
    }

    /// Its number, from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// How many shares there are.
    pub fn of(self) -> u32 {
        self.of
    }
}

impl Default for Share {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl FromStr for Share {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            text.split_once('/').and_then(|(number, of)| number.trim().parse().ok().zip(of.trim().parse().ok()));
        let (number, of) = numbers.ok_or_else(|| Error::BadOption("write a share as I/N, such as 3/8".to_owned()))?;
        Self::new(number, of)
    }
}
