//! The file beside an output that says why a command with several arenas has not solved this one.
//!
//! It outlives the command, so that `chomp status` can show it in the morning. No run depends on it, so a failure to
//! write it is no failure of the run.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use chompbase::system::hidden_beside;
use serde::{Deserialize, Serialize};

use super::{Snapshot, State};

const SUFFIX: &str = ".chomp-turn";

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub state: State,
    #[serde(flatten)]
    pub snapshot: Snapshot,
    pub error: Option<String>,
}

impl Turn {
    /// The file's contents, unless a table has been written since, as by a library.
    pub fn read(output: &Path) -> Option<Self> {
        let (path, written) = (hidden_beside(output, SUFFIX), |path: &Path| path.metadata().ok()?.modified().ok());
        let turn = serde_json::from_slice(&std::fs::read(&path).ok()?).ok();
        turn.filter(|_| written(output) <= written(&path))
    }

    pub fn write(&self, output: &Path) {
        // A new file is never a link to another.
        Self::remove(output);
        let text = serde_json::to_vec(self).expect("its keys are text");
        let _ = File::create_new(hidden_beside(output, SUFFIX)).and_then(|mut file| file.write_all(&text));
    }

    pub fn remove(output: &Path) {
        let _ = std::fs::remove_file(hidden_beside(output, SUFFIX));
    }

    /// The name of the output that a file with this name is for.
    pub fn output_name(name: &str) -> Option<&str> {
        name.strip_prefix('.')?.strip_suffix(SUFFIX)
    }
}
