//! Options that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use crate::game::{Match, Notation, ParseError, Style};
use crate::solve::SolveOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Style")]
pub struct StyleArgs {
    /// Count rows and columns from 1, as papers do; JSON and books always count from 0
    #[arg(long, global = true)]
    one_based: bool,

    /// Where drawings put the poison
    #[arg(long, global = true, value_name = "CORNER", value_enum, ignore_case = true, default_value = "top-left")]
    poison: Corner,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Corner {
    #[value(alias = "upper-left")]
    TopLeft,
    #[value(alias = "lower-left")]
    BottomLeft,
}

impl StyleArgs {
    pub fn style(&self) -> Style {
        Style { one_based: self.one_based, poison_at_bottom: self.poison == Corner::BottomLeft }
    }
}

#[derive(clap::Args)]
pub struct NotationArgs {
    /// How positions are written
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, default_value = "rows")]
    notation: NotationName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NotationName {
    /// Row lengths, from the poison's row on: 4,2,2
    Rows,
    /// Row lengths, ending with the poison's row: 2,2,4
    PoisonLast,
    /// Column heights: 3,3,1,1
    #[value(alias = "cols", alias = "heights")]
    Columns,
    /// Column heights as Chocoholic's digits: 3311
    Chocoholic,
    /// A drawing, with / or a new line between rows: X###/##/##
    Picture,
}

impl NotationArgs {
    /// A match that starts from this position.
    pub fn start(&self, text: &str, style: Style) -> Result<Match, ParseError> {
        let start = Some(self.notation(style).read(text)?).filter(|start| start.cells() > 0);
        Match::new(
            &start.ok_or_else(|| ParseError::new("position", text, "it is empty; start from a bar, such as 4x6"))?,
        )
    }

    pub fn notation(&self, style: Style) -> Notation {
        match self.notation {
            NotationName::Rows => Notation::Rows,
            NotationName::PoisonLast => Notation::PoisonLast,
            NotationName::Columns => Notation::Columns,
            NotationName::Chocoholic => Notation::Chocoholic,
            NotationName::Picture => Notation::Picture { poison_last: style.poison_at_bottom },
        }
    }
}

/// What a solve may use.
#[derive(clap::Args)]
pub struct ResourceArgs {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// The most memory to use, such as 512M, 4G or 1.5GiB [default: 3/4 of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,

    /// Where to keep the working store [default: beside the table; for export and stats, here]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
}

/// `M` and `MiB` are powers of 1,024, as for most programs' limits, and `MB` of 1,000.
fn size(text: &str) -> Result<u64, String> {
    let config = parse_size::Config::new();
    let config = if text.trim().ends_with(['B', 'b']) { config } else { config.with_binary() };
    config.parse_size(text.trim()).map_err(|_| "write a size such as 512M, 4G or 1.5GiB".to_owned())
}

impl ResourceArgs {
    pub fn solve_options(&self) -> SolveOptions {
        let mut options = SolveOptions::default();
        (options.threads, options.memory, options.work_dir) = (self.threads, self.memory, self.work_dir.clone());
        options
    }
}

/// A flag that Ctrl-C or SIGTERM sets. A second Ctrl-C ends the process at once, which is safe too.
pub fn stop_on_signals() -> Arc<AtomicBool> {
    let (stop, interrupted) = (Arc::default(), Arc::default());
    // These fail only for signals that cannot be caught.
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&interrupted));
    // With SIGXFSZ caught, a file past `ulimit -f` is a write error like a full disk.
    for (signal, flag) in [(SIGINT, &interrupted), (SIGINT, &stop), (SIGTERM, &stop), (SIGXFSZ, &Arc::default())] {
        let _ = signal_hook::flag::register(signal, Arc::clone(flag));
    }
    stop
}

#[cfg(test)]
mod tests {
    use super::size;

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
}
