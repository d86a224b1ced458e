//! The options that say what a solve may use.

use std::path::PathBuf;

use chompbase::{RulesOptions, SolveOptions};

use super::quantities::size;

/// What a solve may use.
#[derive(clap::Args)]
pub struct ResourceArgs {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// The most memory to use, such as 512M, 4G or 1.5GiB [default: 3/4 of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,

    /// Where to keep temporary files [default: beside the table; for export and stats, here]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
}

impl ResourceArgs {
    pub fn solve_options(&self) -> SolveOptions {
        let options = SolveOptions::default().with_threads(self.threads).with_memory(self.memory);
        self.work_dir.iter().fold(options, SolveOptions::with_work_dir)
    }

    /// The most threads for reading a whole table. Each has buffers of its own, so a small budget allows few.
    pub fn reading_threads(&self) -> usize {
        const BUDGET_PER_THREAD: u64 = 32 << 20;
        let affordable = self.memory.map_or(usize::MAX, |bytes| (bytes / BUDGET_PER_THREAD) as usize);
        self.threads.unwrap_or_else(chompbase::system::cores).min(affordable)
    }

    pub fn rules_options(&self) -> RulesOptions {
        let options = RulesOptions::default().with_threads(self.threads).with_memory(self.memory);
        self.work_dir.iter().fold(options, RulesOptions::with_work_dir)
    }
}
