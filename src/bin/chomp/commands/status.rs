//! `chomp status`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chompbase::text::Bytes;
use chompbase::{Arena, Tables};

use crate::exit::{Failure, Status};
use crate::output::info::fact;
use crate::output::json::write_line;
use crate::output::progress::{activity, duration, percent, proof_activity};
use crate::watch::{Record, Standing, State, Turn, output_of_work_dir, outputs_with_traces_in, proofs_of};
use crate::words::finds;

/// Say whether a solve is queued, running, stopped, failed or done, and how far it has come
///
/// A table's unfinished proofs are shown after it. This only reads, so it is safe beside a run.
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

impl Args {
    pub fn run(self, out: &mut impl Write, status: &mut Status) -> Result<(), Failure> {
        let outputs: Vec<Vec<PathBuf>> = self.outputs.iter().map(|path| outputs_at(path)).collect::<Result<_, _>>()?;
        for (index, output) in outputs.concat().iter().enumerate() {
            match Standing::of(output, self.work_dir.as_deref()) {
                Ok(report) if self.json => write_line(out, &report)?,
                Ok(report) => {
                    write!(out, "{}", if index > 0 { "\n" } else { "" }).and_then(|()| write_text(out, &report))?
                }
                Err(failure) => status.report(&failure),
            }
        }
        Ok(())
    }
}

/// The outputs that an argument names.
fn outputs_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if let Some(output) = output_of_work_dir(path) {
        return Ok(vec![output]);
    } else if !path.is_dir() {
        let is_used = path.exists()
            || Record::read(path).is_some()
            || Turn::read(path).is_some()
            || path.with_extension("work").exists();
        let arena = path.to_str().and_then(|text| text.parse::<Arena>().ok()).filter(|_| !is_used);
        let output: PathBuf = arena.map_or(path.into(), |arena| format!("{}.chomp", arena.short_name()).into());
        return Ok([vec![output.clone()], proofs_of(&output)].concat());
    }
    let mut outputs = outputs_with_traces_in(path)?;
    outputs.extend(Tables::files_at(path)?);
    if outputs.is_empty() {
        return Err(Failure::Usage(format!("{} holds no table and no run; name a solve's output", path.display())));
    }
    Ok(Vec::from_iter(outputs))
}

fn write_text(out: &mut impl Write, standing: &Standing) -> io::Result<()> {
    let Standing { path, state, snapshot, checkpoint_age_seconds: checkpoint_age, solved_up_to, pid, error } = standing;
    fact(out, if snapshot.proof { "proof" } else { "output" }, path)?;
    if let Some(arena) = snapshot.arena() {
        let finds = finds(snapshot.kind());
        fact(out, "arena", format_args!("{arena}, {finds}"))?;
    }
    match state {
        State::Running => fact(out, "state", format_args!("running, as process {}", pid.unwrap_or_default())),
        State::Stopped if snapshot.sweep.is_some() => fact(out, "state", "stopped; the same command continues"),
        State::Stopped => fact(out, "state", "stopped, with no checkpoint that can be read"),
        State::Queued => fact(out, "state", "queued; its command has yet to solve it"),
        State::Refused | State::Failed => {
            fact(out, "state", format_args!("{state}: {}", error.as_deref().unwrap_or_default()))
        }
        State::Done => fact(out, "state", "done; `chomp verify` checks the table"),
    }?;
    let doing = snapshot.sweep.zip(snapshot.layer).zip(snapshot.layers);
    let doing = doing.map(|(at, layers)| match snapshot.proof {
        true => format!(", {}", proof_activity(at.0)),
        false => format!(", {}", activity(snapshot.kind(), at, layers)),
    });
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
