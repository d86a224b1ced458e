//! Solving, and the options and the progress of any call that solves.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use chompbase::{Error, Event, Kernel, RulesOptions, SolveOptions};
use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::interrupt::{interruptibly, watching};
use crate::json;

/// The attributes of `chompbase._options.Options`.
#[derive(FromPyObject)]
pub struct Options {
    kind: String,
    force: bool,
    pub threads: Option<usize>,
    memory: Option<String>,
    work_dir: Option<PathBuf>,
    checkpoint_every: Option<String>,
    time_limit: Option<String>,
    kernel: Option<String>,
    cut: Option<u32>,
    drop_page_cache: bool,
}

/// As on the command line, `M` and `MiB` are powers of 1,024, and `MB` of 1,000.
fn size(text: &str) -> chompbase::Result<u64> {
    let config = parse_size::Config::new();
    let config = if text.trim().ends_with(['B', 'b']) { config } else { config.with_binary() };
    let problem = |_| Error::BadOption(format!("memory is {text:?}; give a number of bytes, or a size such as \"4G\""));
    config.parse_size(text.trim()).map_err(problem)
}

fn time(text: &str) -> chompbase::Result<Duration> {
    let problem =
        |_| Error::BadOption(format!("{text:?} is no time; give a number of seconds, or a time such as \"8h\""));
    humantime::parse_duration(&text.trim().to_lowercase()).map_err(problem)
}

impl Options {
    pub fn for_library(self) -> chompbase::Result<SolveOptions> {
        let limit = self.time_limit.as_deref().map(time).transpose()?;
        let kernel = self.kernel.as_deref().map(str::parse::<Kernel>).transpose();
        let options = SolveOptions::default()
            .with_kind(self.kind.parse()?)
            .with_overwrite(self.force)
            .with_drop_page_cache(self.drop_page_cache)
            .with_threads(self.threads)
            .with_cut(self.cut)
            .with_memory(self.memory()?)
            .with_checkpoint_every(self.checkpoint_every.as_deref().map(time).transpose()?)
            .with_deadline(limit.and_then(|limit| Instant::now().checked_add(limit)))
            .with_kernel(kernel.map_err(|error| Error::BadOption(error.to_string()))?);
        Ok(self.work_dir.into_iter().fold(options, SolveOptions::with_work_dir))
    }

    pub fn for_rules(&self) -> chompbase::Result<RulesOptions> {
        let options = RulesOptions::default().with_threads(self.threads).with_memory(self.memory()?);
        Ok(self.work_dir.iter().fold(options, RulesOptions::with_work_dir))
    }

    fn memory(&self) -> chompbase::Result<Option<u64>> {
        self.memory.as_deref().map(size).transpose()
    }
}

/// Runs `work` with these options. On the caller's thread, `listener` gets the latest share that is done through
/// `advance`, and every notice through `notify`.
pub fn reporting<T: Send>(
    listener: &Bound<PyAny>,
    options: Options,
    work: impl FnOnce(&SolveOptions) -> chompbase::Result<T> + Send,
) -> PyResult<T> {
    let (sender, events) = mpsc::channel();
    let options = options.for_library().or_raise()?.with_on_event(move |event| drop(sender.send(event)));
    let look = || {
        let mut done = None;
        for event in events.try_iter() {
            match event {
                Event::Progress(progress) | Event::Resumed(progress) => done = Some(progress.done),
                Event::Notice(text) => drop(listener.call_method1("notify", (text,))?),
                _ => {}
            }
        }
        done.map_or(Ok(()), |done| listener.call_method1("advance", (done,)).map(drop))
    };
    watching(listener.py(), |cancellation| work(&options.with_cancellation(cancellation)), look)
}

#[pyfunction]
pub fn solve(arena: &str, path: PathBuf, options: Options, listener: &Bound<PyAny>) -> PyResult<()> {
    reporting(listener, options, |options| chompbase::solve(arena.parse()?, path, options).map(drop))
}

/// The estimate as JSON, and any refusal as an exception.
#[pyfunction]
pub fn estimate(py: Python, arena: &str, path: PathBuf, options: Options) -> PyResult<(String, Option<PyErr>)> {
    let mut estimate = interruptibly(py, |cancellation| {
        chompbase::estimate(arena.parse()?, path, &options.for_library()?.with_cancellation(cancellation))
    })?;
    let refusal = estimate.refusal.take().map(crate::errors::exception);
    Ok((json(&estimate), refusal))
}
