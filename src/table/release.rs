//! Which release of chomp wrote a table.

use std::fmt;
use std::str::FromStr;

use crate::game::ParseError;

/// A release's version. It displays as `0.2.0` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    major: u8,
    minor: u8,
    patch: u16,
}

impl Release {
    /// This build's.
    #[cfg(feature = "solve")]
    pub(super) const CURRENT: Self = {
        let (Ok(major), Ok(minor), Ok(patch)) = (
            u8::from_str_radix(env!("CARGO_PKG_VERSION_MAJOR"), 10),
            u8::from_str_radix(env!("CARGO_PKG_VERSION_MINOR"), 10),
            u16::from_str_radix(env!("CARGO_PKG_VERSION_PATCH"), 10),
        ) else {
            panic!("the version does not fit a table's header")
        };
        Self { major, minor, patch }
    };

    #[cfg(feature = "solve")]
    pub(super) fn to_bytes(self) -> [u8; 4] {
        let [low, high] = self.patch.to_le_bytes();
        [self.major, self.minor, low, high]
    }

    pub(super) fn from_bytes(bytes: [u8; 4]) -> Self {
        match bytes {
            // The first release left the field empty.
            [0, 0, 0, 0] => Self { major: 0, minor: 1, patch: 0 },
            [major, minor, low, high] => Self { major, minor, patch: u16::from_le_bytes([low, high]) },
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl FromStr for Release {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            let [major, minor, patch] = Vec::from_iter(text.trim().split('.')).try_into().ok()?;
            Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()?, patch: patch.parse().ok()? })
        };
        read().ok_or_else(|| ParseError::new("release", text, "write three numbers, such as 0.2.0"))
    }
}

crate::names::serde_as_text!(Release);
