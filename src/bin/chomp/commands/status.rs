//! `chomp status`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chompbase::text::Bytes;
use chompbase::{Arena, Error, OpenOptions, SolveFiles, Table, Tables};
use serde::Serialize;

use crate::exit::{Context, Failure, Status};
use crate::output::info::fact;
use crate::output::json::write_line;
use crate::output::progress::{activity, duration, percent};
use crate::watch::{Record, Snapshot, work_dir_in};
use crate::words::finds;

/// Say whether a solve is running, stopped or done, and how far it has come
///
/// This only reads, so it is safe beside a run.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  chomp status 22x22.chomp
  chomp status tables/             every run that writes there
  chomp status 22x22 --json")]
pub struct Args {
    /// The table that the solve writes, its arena, or a directory
    #[arg(value_name = "OUTPUT", default_value = ".")]
    outputs: Vec<PathBuf>,

    /// The solve's work directory, if it has been moved [default: where the solve put it]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,

    /// Print one line of JSON for each output
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Running,
    Stopped,
    Done,
}

#[derive(Serialize)]
struct Report {
    path: String,
    state: State,
    #[serde(flatten)]
    snapshot: Snapshot,
    checkpoint_age_seconds: Option<f64>,
    /// The box within a stopped strip that is all solved.
    solved_up_to: Option<String>,
    pid: Option<u32>,
}

impl Args {
    pub fn run(self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        let outputs: Vec<Vec<PathBuf>> = self.outputs.iter().map(|path| outputs_at(path)).collect::<Result<_, _>>()?;
        for (index, output) in outputs.concat().iter().enumerate() {
            match self.report(output) {
                Ok(report) if self.json => write_line(out, &report)?,
                Ok(report) => {
                    write!(out, "{}", if index > 0 { "\n" } else { "" }).and_then(|()| report.write_text(out))?
                }
                Err(failure) => status.report(&failure),
            }
        }
        Ok(())
    }

    fn report(&self, output: &Path) -> Result<Report, Failure> {
        let found = Record::read(output);
        let recorded_dir = found.as_ref().map(|found| found.record.work_dir.clone()).filter(|dir| dir.is_dir());
        let named = found.as_ref().and_then(|found| found.record.snapshot.arena());
        let named: Option<Arena> = named.or_else(|| output.file_stem()?.to_str()?.parse().ok());
        let given_dir =
            self.work_dir.clone().map(|dir| named.iter().fold(dir, |dir, &arena| work_dir_in(dir, arena, false)));
        let work_dir = given_dir.or(recorded_dir);
        let files = SolveFiles::new(output, work_dir.as_deref());
        let unfinished = |state, snapshot| Report {
            path: output.to_string_lossy().into_owned(),
            state,
            snapshot: Snapshot { disk_bytes: files.disk_bytes(), ..snapshot },
            checkpoint_age_seconds: files.checkpoint_age().map(|age| age.as_secs_f64()),
            solved_up_to: None,
            pid: None,
        };
        if let Some(found) = found.as_ref().filter(|found| found.is_running) {
            let mut snapshot = found.record.snapshot.clone();
            snapshot.seconds = Some(snapshot.seconds.unwrap_or(0.0) + found.age);
            return Ok(Report { pid: Some(found.record.pid), ..unfinished(State::Running, snapshot) });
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
                    || !saved.writes_table
            });
        if let Some(mut saved) = saved.filter(|_| !is_published && !is_of_other_run) {
            // Checkpoints of earlier releases do not say which way round their arena was asked for.
            saved.arena = named.filter(|named| named.turned() == saved.arena.turned()).unwrap_or(saved.arena);
            let solved = saved.solved_box();
            let report = unfinished(State::Stopped, Snapshot::new(saved.arena, saved.kind).at(saved.progress));
            return Ok(Report { solved_up_to: solved.map(|solved| solved.to_string()), ..report });
        }
        match (table, last_run) {
            (Ok(table), _) => {
                let info = table.info();
                let snapshot = Snapshot::finished(info.arena, info.kind, info.bytes);
                Ok(Report { snapshot, checkpoint_age_seconds: None, ..unfinished(State::Done, Snapshot::default()) })
            }
            (Err(_), Some(Snapshot { rows, cols, kind, .. })) => {
                let report = unfinished(State::Stopped, Snapshot { rows, cols, kind, ..Snapshot::default() });
                Ok(Report {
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

/// The output whose usual work directory this is, if it is one.
fn output_of_work_dir(dir: &Path) -> Option<PathBuf> {
    let is_in_use = SolveFiles::new(dir, Some(dir)).disk_bytes() > 0;
    (dir.extension()? == "work" && is_in_use).then(|| dir.with_extension(""))
}

/// The outputs that an argument names.
fn outputs_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if let Some(output) = output_of_work_dir(path) {
        return Ok(vec![output]);
    } else if !path.is_dir() {
        let is_used = path.exists() || Record::read(path).is_some() || path.with_extension("work").exists();
        let arena = path.to_str().and_then(|text| text.parse::<Arena>().ok()).filter(|_| !is_used);
        return Ok(vec![arena.map_or(path.into(), |arena| format!("{arena}.chomp").into())]);
    }
    let mut outputs = BTreeSet::from_iter(Tables::files_at(path)?);
    for entry in path.read_dir().trying("read", path)? {
        let entry = entry.trying("read", path)?;
        let recorded = entry.file_name().to_str().and_then(Record::output_name).map(|name| path.join(name));
        outputs.extend(recorded.or_else(|| output_of_work_dir(&entry.path())));
    }
    if outputs.is_empty() {
        return Err(Failure::Usage(format!("{} holds no table and no run; name a solve's output", path.display())));
    }
    Ok(Vec::from_iter(outputs))
}

impl Report {
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { path, state, snapshot, checkpoint_age_seconds: checkpoint_age, solved_up_to, pid } = self;
        fact(out, "output", path)?;
        if let Some(arena) = snapshot.arena() {
            let finds = finds(snapshot.kind());
            fact(out, "arena", format_args!("{arena}, {finds}"))?;
        }
        match state {
            State::Running => fact(out, "state", format_args!("running, as process {}", pid.unwrap_or_default())),
            State::Stopped if snapshot.sweep.is_some() => fact(out, "state", "stopped; the same command continues"),
            State::Stopped => fact(out, "state", "stopped, with no checkpoint that can be read"),
            State::Done => fact(out, "state", "done; `chomp verify` checks the table"),
        }?;
        let doing = snapshot.sweep.zip(snapshot.layer).zip(snapshot.layers);
        let doing = doing.map(|(at, layers)| format!(", {}", activity(snapshot.kind(), at, layers)));
        let width = solved_up_to.as_ref().map(|solved| format!(", as far as {solved}"));
        let progress = [percent(snapshot.progress), doing.unwrap_or_default(), width.unwrap_or_default()];
        fact(out, "progress", progress.concat())?;
        if let Some(spent) = snapshot.seconds {
            let left = snapshot.seconds_left.map(|left| format!(", and about {} left", duration(left)));
            fact(out, "time", format_args!("{} so far{}", duration(spent), left.unwrap_or_default()))?;
        }
        if let Some(bytes) = snapshot.memory_bytes {
            fact(out, "memory", Bytes(bytes as f64))?;
        }
        fact(out, "disk", Bytes(snapshot.disk_bytes as f64))?;
        match checkpoint_age {
            _ if *state == State::Done => Ok(()),
            Some(age) => fact(out, "checkpoint", format_args!("{} ago", duration(*age))),
            None => fact(out, "checkpoint", "none yet"),
        }
    }
}
