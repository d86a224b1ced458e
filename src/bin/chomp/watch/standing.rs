//! Where the solve of an output stands, as read from the files that it has left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use chompbase::{Arena, Error, OpenOptions, SolveFiles, Table};
use serde::{Deserialize, Serialize};

use super::{Record, Snapshot, Turn, work_dir_in};
use crate::exit::{Context, Failure, notify};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Queued,
    Running,
    Stopped,
    Refused,
    Failed,
    Done,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Serialize)]
pub struct Standing {
    pub path: String,
    pub state: State,
    #[serde(flatten)]
    pub snapshot: Snapshot,
    pub checkpoint_age_seconds: Option<f64>,
    /// The box within a stopped strip that is all solved.
    pub solved_up_to: Option<String>,
    pub pid: Option<u32>,
    /// Why the arena was refused, or failed.
    pub error: Option<String>,
}

impl Standing {
    /// `work_dir` overrides the directory that the solve recorded.
    pub fn of(output: &Path, work_dir: Option<&Path>) -> Result<Self, Failure> {
        let found = Self::of_files(output, work_dir);
        let is_running = found.as_ref().is_ok_and(|found| found.state == State::Running);
        let Some(Turn { state, snapshot, error }) = Turn::read(output).filter(|_| !is_running) else { return found };
        Ok(match found {
            Ok(saved) if saved.state == State::Stopped => Self { state, error, ..saved },
            _ => {
                let path = output.to_string_lossy().into_owned();
                Self { path, state, snapshot, checkpoint_age_seconds: None, solved_up_to: None, pid: None, error }
            }
        })
    }

    /// What the table, the checkpoint and any run's record say.
    fn of_files(output: &Path, work_dir: Option<&Path>) -> Result<Self, Failure> {
        let found = Record::read(output);
        let recorded_dir = found.as_ref().map(|found| found.record.work_dir.clone()).filter(|dir| dir.is_dir());
        let named = found.as_ref().and_then(|found| found.record.snapshot.arena());
        let named: Option<Arena> = named.or_else(|| output.file_stem()?.to_str()?.parse().ok());
        let given_dir =
            work_dir.map(PathBuf::from).map(|dir| named.iter().fold(dir, |dir, &arena| work_dir_in(dir, arena, false)));
        let work_dir = given_dir.or(recorded_dir);
        let files = SolveFiles::new(output, work_dir.as_deref());
        let unfinished = |state, snapshot| Self {
            path: output.to_string_lossy().into_owned(),
            state,
            snapshot: Snapshot { disk_bytes: files.disk_bytes(), ..snapshot },
            checkpoint_age_seconds: files.checkpoint_age().map(|age| age.as_secs_f64()),
            solved_up_to: None,
            pid: None,
            error: None,
        };
        if let Some(found) = found.as_ref().filter(|found| found.is_running) {
            let mut snapshot = found.record.snapshot.clone();
            snapshot.seconds = Some(snapshot.seconds.unwrap_or(0.0) + found.age);
            return Ok(Self { pid: Some(found.record.pid), ..unfinished(State::Running, snapshot) });
        }

        let table = Table::open_with(output, &OpenOptions::default().with_cache_bytes(0));
        let is_published = table.as_ref().is_ok_and(|table| files.has_named(table.info()));
        let last_run = found.map(|found| found.record.snapshot);
        let saved = files.saved();
        // Only the usual work directory is sure to belong to this output.
        let is_of_other_run = work_dir.is_some()
            && saved.is_some_and(|saved| {
                named.is_some_and(|named| named.turned() != saved.arena.turned())
                    || last_run.as_ref().is_some_and(|run| run.kind() != saved.kind)
                    || !(saved.writes_table || saved.is_proof && is_proof_name(output))
            });
        if let Some(mut saved) = saved.filter(|_| !is_published && !is_of_other_run) {
            // Checkpoints of earlier releases do not say which way round their arena was asked for.
            saved.arena = named.filter(|named| named.turned() == saved.arena.turned()).unwrap_or(saved.arena);
            let solved = saved.solved_box();
            let start = Snapshot { proof: saved.is_proof, ..Snapshot::new(saved.arena, saved.kind) };
            let report = unfinished(State::Stopped, start.at(saved.progress));
            return Ok(Self { solved_up_to: solved.map(|solved| solved.to_string()), ..report });
        }
        match (table, last_run) {
            (Ok(table), _) => {
                let info = table.info();
                let snapshot = Snapshot::finished(info.arena, info.kind, info.bytes);
                Ok(Self { snapshot, checkpoint_age_seconds: None, ..unfinished(State::Done, Snapshot::default()) })
            }
            (Err(_), Some(Snapshot { rows, cols, shape, kind, proof, .. })) => {
                let report =
                    unfinished(State::Stopped, Snapshot { rows, cols, shape, kind, proof, ..Snapshot::default() });
                Ok(Self {
                    checkpoint_age_seconds: report.checkpoint_age_seconds.filter(|_| !is_of_other_run),
                    ..report
                })
            }
            (Err(_), None) if files.checkpoint_age().is_some() && !is_of_other_run => {
                Ok(unfinished(State::Stopped, Snapshot::default()))
            }
            (Err(Error::Io { source, .. }), None) if source.kind() == io::ErrorKind::NotFound => {
                let problem = "there is no such table, run or checkpoint; check the name, or give the run's --work-dir";
                Err(Error::io("find", output, io::Error::other(problem)).into())
            }
            (Err(error), None) => Err(error.into()),
        }
    }
}

fn is_proof_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "proof")
}

/// The names of a table's unfinished proofs.
pub fn proofs_of(table: &Path) -> Vec<PathBuf> {
    let (Some(dir), Some(name)) = (table.parent(), table.file_name()) else { return Vec::new() };
    let start = format!("{}.", name.to_string_lossy());
    let traces =
        outputs_with_traces_in(&Path::new(".").join(dir)).into_iter().flatten().filter(|path| is_proof_name(path));
    let names = traces.filter_map(|path| path.file_name().map(PathBuf::from));
    names.filter(|name| name.to_string_lossy().starts_with(&start)).map(|name| dir.join(name)).collect()
}

/// The output whose usual work directory this is, if it is one.
pub fn output_of_work_dir(dir: &Path) -> Option<PathBuf> {
    let is_in_use = SolveFiles::new(dir, Some(dir)).disk_bytes() > 0;
    (dir.extension()? == "work" && is_in_use).then(|| dir.with_extension(""))
}

/// The outputs in a directory for which a solve has left something other than the table.
pub fn outputs_with_traces_in(dir: &Path) -> Result<BTreeSet<PathBuf>, Failure> {
    let mut outputs = BTreeSet::new();
    for entry in dir.read_dir().trying("read", dir)? {
        let entry = entry.trying("read", dir)?;
        let name = entry.file_name();
        let noted = name.to_str().and_then(|name| Record::output_name(name).or(Turn::output_name(name)));
        outputs.extend(noted.map(|name| dir.join(name)).or_else(|| output_of_work_dir(&entry.path())));
    }
    Ok(outputs)
}

/// Says which solves in a directory are not done, so that its tables are not taken for all that was asked.
pub fn mention_unfinished_in(dir: &Path) {
    let standings =
        outputs_with_traces_in(dir).into_iter().flatten().filter_map(|output| Standing::of(&output, None).ok());
    let unfinished = standings.filter(|standing| standing.state != State::Done && !standing.snapshot.proof);
    let list = Vec::from_iter(unfinished.map(|Standing { path, state, .. }| format!("{path} ({state})")));
    if !list.is_empty() {
        notify(&format!("unfinished work is left out: {}; `chomp status` says more", list.join(", ")));
    }
}
