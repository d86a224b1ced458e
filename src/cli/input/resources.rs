//! The options that say what a solve may use.

use std::path::PathBuf;

use super::quantities::size;
use crate::cli::exit::Failure;
use crate::game::Arena;
use crate::report::RulesOptions;
use crate::solve::chunks::plan::job::Job;
use crate::solve::{SolveOptions, refusal_of_both};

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
    work_dir: Option<PathBuf>,
}

impl ResourceArgs {
    pub fn solve_options(&self) -> SolveOptions {
        let options = SolveOptions::default().with_threads(self.threads).with_memory(self.memory);
        self.work_dir.iter().fold(options, SolveOptions::with_work_dir)
    }

    pub fn rules_options(&self) -> RulesOptions {
        RulesOptions::default().with_threads(self.threads).with_memory(self.memory)
    }

    /// If a table could not be solved on the spot within the budget, makes the advice cover the job that follows too.
    pub fn advise_for_both(
        &self,
        failure: Failure,
        next_job: impl FnOnce(Arena, f64, &SolveOptions) -> Option<Job>,
    ) -> Failure {
        let Failure::Library(error) = failure else { return failure };
        let options = self.solve_options();
        refusal_of_both(error, &options, |solved, held_bytes| next_job(solved, held_bytes, &options)).into()
    }
}
