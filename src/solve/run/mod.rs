//! What every run has, whichever engine does its solving: its processes, its means, its work directory, its
//! checkpoints' pace, its stop and its output.
//!
//! An [`Engine`] makes a [`Plan`]. `outputs` claims the files for that, and gives the plan a [`Run`] to solve under.

mod bookmark;
mod driver;
mod engine;
mod estimate;
mod files;
mod identity;
mod means;
pub mod outputs;
mod scratch;
mod team;
mod work_dir;

pub use bookmark::Bookmark;
pub use driver::{Resumable, Run};
pub use engine::{Engine, Plan, Purpose, Request};
pub use estimate::{Estimate, Timer};
pub use files::{ByContent, Content, StoreFiles};
#[cfg(feature = "internals")]
pub use identity::Heading;
pub use identity::{BYTE_ORDER, Goal, Identity, MAGIC};
pub use means::{DiskNeed, MEBIBYTE, Means, check_disk, choose_kernel, default_budget, threads_asked};
pub use scratch::ScratchFiles;
pub use team::{Allotment, Alone, Team};
pub use work_dir::{CheckpointFile, Emptied, WorkDir};
