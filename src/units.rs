//! Sizes and counts as people read them.

use std::fmt;

/// A number of bytes, which displays to three significant digits, in units that are powers of 1,000.
pub(crate) struct Bytes(pub f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut size = self.0;
        for unit in ["bytes", "KB", "MB", "GB", "TB", "PB", "EB"] {
            if size < 999.5 {
                let decimals = if unit == "bytes" { 0 } else { usize::from(size < 9.995) + usize::from(size < 99.95) };
                return write!(f, "{size:.decimals$} {unit}");
            }
            size /= 1000.0;
        }
        if self.0.is_finite() { write!(f, "{:.1e} bytes", self.0) } else { f.write_str("1e300 bytes or more") }
    }
}

/// A count and its noun, such as "1 move" or "3 moves". The only irregular noun that it knows is "ply".
#[cfg(feature = "commands")]
pub(crate) fn counted(count: impl fmt::Display, noun: &str) -> String {
    match (count.to_string(), noun) {
        (one, _) if one == "1" => format!("1 {noun}"),
        (count, "ply") => format!("{count} plies"),
        (count, _) => format!("{count} {noun}s"),
    }
}

/// A phrase such as " in 8 plies", or an empty string if the number is not known.
#[cfg(feature = "commands")]
pub(crate) fn in_plies(count: Option<u32>) -> String {
    count.map(|count| format!(" in {}", counted(count, "ply"))).unwrap_or_default()
}
