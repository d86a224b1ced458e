//! Letting people and programs follow a solve: on stderr, in a log, and through `chomp status`.

mod log;
mod record;
mod snapshot;
mod watcher;

pub use log::Log;
pub use record::Record;
pub use snapshot::{Snapshot, work_dir_in};
pub use watcher::Watcher;
