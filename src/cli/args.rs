//! Options that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chompbase::{OpenOptions, SolveOptions, Tables};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use super::exit::Failure;

#[derive(clap::Args)]
pub struct TableArgs {
    /// A table, or a directory of tables; may be repeated [default: $CHOMP_TABLES]
    #[arg(short, long = "table", value_name = "TABLE")]
    tables: Vec<PathBuf>,

    /// Read without mapping the file: for network drives, and files that may be truncated meanwhile
    #[arg(long)]
    no_mmap: bool,
}

impl TableArgs {
    /// The files and directories named here or in `more`, or else by the environment.
    pub fn paths(&self, more: &[PathBuf]) -> Vec<PathBuf> {
        let named = [more, &self.tables].concat();
        match std::env::var_os("CHOMP_TABLES").map(PathBuf::from) {
            Some(path) if named.is_empty() && path.exists() => vec![path],
            Some(list) if named.is_empty() => {
                std::env::split_paths(&list).filter(|path| *path != PathBuf::new()).collect()
            }
            _ => named,
        }
    }

    /// The same as files, of which there must be some.
    pub fn files(&self, more: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::new();
        for path in self.paths(more) {
            let found = Tables::files_at(&path)?;
            if found.is_empty() {
                return Err(Failure::Usage(format!(
                    "{} holds no .chomp file; `chomp solve` writes one",
                    path.display()
                )));
            }
            files.extend(found);
        }
        if files.is_empty() { Err(Failure::Usage("name a table, such as 12x12.chomp".to_owned())) } else { Ok(files) }
    }

    pub fn open_options(&self) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.mmap = !self.no_mmap;
        options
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

    /// Where to keep the working store and the checkpoint [default: beside the table]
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
