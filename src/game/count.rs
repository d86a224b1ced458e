//! Numbers of positions.

use std::fmt;

/// A number of positions, which can be too large for any integer type.
///
/// It displays as `601,080,389` or, past about 10^36, as `about 9.1e58`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count(Known);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    Exact(u128),
    Log10(f64),
}

impl Count {
    /// A count that is known exactly, or else by its logarithm.
    pub(super) fn new(exact: Option<u128>, log10: f64) -> Self {
        Self(exact.map_or(Known::Log10(log10), Known::Exact))
    }

    /// The count itself, unless it is past about 10^36.
    pub fn exact(self) -> Option<u128> {
        match self.0 {
            Known::Exact(n) => Some(n),
            Known::Log10(_) => None,
        }
    }

    /// The count as a float, which is infinite past 10^308.
    pub fn approximate(self) -> f64 {
        match self.0 {
            Known::Exact(n) => n as f64,
            Known::Log10(log10) => 10f64.powf(log10),
        }
    }
}

/// Serializes as an integer if it fits 64 bits, and otherwise as a float.
#[cfg(feature = "serde")]
impl serde::Serialize for Count {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.exact().and_then(|exact| u64::try_from(exact).ok()) {
            Some(exact) => serializer.serialize_u64(exact),
            None => serializer.serialize_f64(self.approximate()),
        }
    }
}

impl From<u64> for Count {
    fn from(n: u64) -> Self {
        Self(Known::Exact(n.into()))
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = match self.0 {
            Known::Exact(n) => n.to_string(),
            Known::Log10(log10) => {
                let exponent = log10.floor();
                return write!(f, "about {:.1}e{exponent}", 10f64.powf(log10 - exponent));
            }
        };
        let mut grouped = String::new();
        for (i, digit) in digits.chars().enumerate() {
            if i > 0 && (digits.len() - i) % 3 == 0 {
                grouped.push(',');
            }
            grouped.push(digit);
        }
        f.pad(&grouped)
    }
}
