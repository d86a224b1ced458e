//! Sizes, times and ranges, as options give them.

use std::ops::RangeInclusive;
use std::time::Duration;

/// `M` and `MiB` are powers of 1,024, as for most programs' limits, and `MB` of 1,000.
pub fn size(text: &str) -> Result<u64, String> {
    let config = parse_size::Config::new();
    let config = if text.trim().ends_with(['B', 'b']) { config } else { config.with_binary() };
    config.parse_size(text.trim()).map_err(|_| "write a size such as 512M, 4G or 1.5GiB".to_owned())
}

/// Capitals count as small letters, so that `30M` is minutes and not months.
fn with_unit(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}

/// A time that names its unit, and is not zero.
pub fn time(text: &str) -> Result<Duration, &'static str> {
    with_unit(text).filter(|time| !time.is_zero()).ok_or("write a time with its unit, such as 8h, 90m, 1h30m or 45s")
}

/// A time with its unit, or a number of seconds. It can be zero.
pub fn interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| with_unit(text)).ok_or("write a time such as 5m or 90s, or a number of seconds")
}

/// A range that includes both its ends. An end that is left out is 0 or `u32::MAX`.
pub fn range(text: &str) -> Result<RangeInclusive<u32>, String> {
    let ends = ["..=", "..", "–"].into_iter().find_map(|between| text.split_once(between));
    let (from, to) = ends.or(text.split_once('-').filter(|(from, _)| !from.trim().is_empty())).unwrap_or((text, text));
    let end = |end: &str, open| if end.trim().is_empty() && from != to { Some(open) } else { end.trim().parse().ok() };
    match end(from, 0).zip(end(to, u32::MAX)) {
        Some((from, to)) if from <= to => Ok(from..=to),
        Some((from, to)) => Err(format!("the range is empty; did you mean {to}..{from}?")),
        None => Err("write a number or a range, such as 7, 3..9, 3.. or ..9".to_owned()),
    }
}

/// A number of nodes to plan for.
pub fn nodes(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().ok().filter(|nodes| (1..=4096).contains(nodes)).ok_or("write a number of nodes from 1 to 4096")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        let sizes =
            [("512M", 512 << 20), ("4g", 4 << 30), ("1.5GiB", 3 << 29), (" 2 GB ", 2_000_000_000), ("4096", 4096)];
        for (text, bytes) in sizes {
            assert_eq!(size(text), Ok(bytes), "{text}");
        }
        for text in ["", "G", "1,5G", "-1G", "4 gigs", "99999999999G"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_read_as_people_write_them() {
        let times =
            [("8h", 28_800), (" 8 Hours", 28_800), ("1.5h", 5400), ("1h 30min", 5400), ("30M", 1800), ("2d", 172_800)];
        for (text, seconds) in times {
            assert_eq!([time(text), interval(text)], [Ok(Duration::from_secs(seconds)); 2], "{text}");
        }
        assert_eq!(["0", "0s", "300", "0.5"].map(|text| interval(text).unwrap().as_millis()), [0, 0, 300_000, 500]);
        assert!(["", "-1", "1,5", "nan"].iter().all(|text| interval(text).is_err()));
        for text in ["", "8", "0s", "-1h", "1,5h", "8:00", "h", "99999999999999999999h"] {
            assert!(time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn ranges_read_as_people_write_them() {
        for (text, expected) in
            [("7", 7..=7), ("3..9", 3..=9), (" 3 - 9", 3..=9), ("3..=9", 3..=9), ("..9", 0..=9), ("3..", 3..=u32::MAX)]
        {
            assert_eq!(range(text), Ok(expected), "{text}");
        }
        for text in ["", "..", "9..3", "-7", "3,9", "a", "3...9"] {
            assert!(range(text).is_err(), "{text}");
        }
    }
}
