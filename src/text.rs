//! Small pieces of reading and writing text, for front ends that want to match the library's messages.

use std::fmt;
#[cfg(feature = "solve")]
use std::io::{self, Write};

pub use crate::game::picture::is_drawn;
pub use crate::game::{check_not_grouped, excerpt};
pub use crate::table::{is_url, url_name};

/// A number of bytes, which displays to three significant digits, in units that are powers of 1,000.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub f64);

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

/// Writes numbers with commas between them.
#[cfg(feature = "solve")]
#[inline]
pub fn write_numbers(out: &mut impl Write, numbers: &[u32]) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (index, &number) in numbers.iter().enumerate() {
        let (tens, ones) = (b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
        match number {
            _ if index == 0 => out.write_all(digits.format(number).as_bytes())?,
            ..10 => out.write_all(&[b',', ones])?,
            10..100 => out.write_all(&[b',', tens, ones])?,
            _ => out.write_all(b",").and_then(|()| out.write_all(digits.format(number).as_bytes()))?,
        }
    }
    Ok(())
}
