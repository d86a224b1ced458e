//! Letting people and programs follow a solve: on stderr, in a log, and through `chomp status`.

mod log;
mod record;
mod snapshot;
mod standing;
mod turn;
mod watcher;

pub use log::Log;
pub use record::{Record, RecordFile};
pub use snapshot::{Snapshot, work_dir_in};
pub use standing::{Standing, State, mention_unfinished_in, output_of_work_dir, outputs_with_traces_in, proofs_of};
pub use turn::Turn;
pub use watcher::Watcher;
