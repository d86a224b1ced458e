//! Passing a solve's events on to the terminal, the log and the record.

use std::sync::{Arc, Mutex, MutexGuard};

use chompbase::{Arena, Event, Kind, Point, Progress, SolveFiles, SolveOptions, Summary, system};

use super::log::Log;
use super::record::{Record, RecordFile};
use super::snapshot::Snapshot;
use super::turn::Turn;
use crate::exit::Failure;
use crate::hold;
use crate::output::progress::{Cadence, Meter, percent, solve_message};

pub struct Watcher {
    arena: Arena,
    kind: Kind,
    files: SolveFiles,
    /// Whether `status` can find the work directory from the output's name alone.
    has_usual_work_dir: bool,
    meter: Arc<Meter>,
    log: Option<Arc<Log>>,
    log_cadence: Cadence,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    progress: Option<Progress>,
    record: Option<RecordFile>,
}

impl Watcher {
    /// Has a solve with these options report here.
    pub fn follow(
        (arena, kind): (Arena, Kind),
        files: SolveFiles,
        options: &mut SolveOptions,
        meter: Arc<Meter>,
        log: Option<Arc<Log>>,
    ) -> Arc<Self> {
        let has_usual_work_dir = files.work_dir() == SolveFiles::new(files.output(), None).work_dir();
        let (log_cadence, latest) = (Cadence::start(), Mutex::default());
        let watcher = Arc::new(Self { arena, kind, files, has_usual_work_dir, meter, log, log_cadence, latest });
        let listener = Arc::clone(&watcher);
        *options = options.clone().with_on_event(move |event| {
            listener.hear(event.clone());
            hold::after(&event);
        });
        watcher
    }

    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.latest.lock().expect("no thread panicked")
    }

    fn snapshot(&self) -> Snapshot {
        let start = Snapshot::new(self.arena, self.kind);
        let reached = self.latest().progress.into_iter().fold(start, Snapshot::at);
        Snapshot { memory_bytes: system::resident_memory(), disk_bytes: self.files.disk_bytes(), ..reached }
    }

    fn log(&self, event: &str, message: Option<&str>) {
        self.log.iter().for_each(|log| log.add(event, self.files.output(), &self.snapshot(), message));
    }

    fn record(&self, has_ended: bool) {
        let (snapshot, mut latest) = (self.snapshot(), self.latest());
        latest.record.iter_mut().for_each(|record| record.write(snapshot.clone(), has_ended));
    }

    /// Tells everyone of a resume or a checkpoint.
    fn announce(&self, event: &str, words: &str, at: Point, is_shown: bool) {
        self.record(false);
        let text = format!("{words} {at}");
        self.log(event, Some(&text));
        if is_shown {
            let snapshot = self.snapshot();
            self.meter.note(&format!(
                "{}: {text} of {}, {}",
                percent(snapshot.progress),
                self.arena,
                snapshot.usage_in_words()
            ));
        }
    }

    fn hear(&self, event: Event) {
        match event {
            Event::Started => {
                Turn::remove(self.files.output());
                self.latest().record = RecordFile::create(&self.files);
                self.record(false);
                self.log("start", None);
            }
            Event::Resumed(progress) => {
                self.latest().progress = Some(progress);
                self.announce("resume", "resumed from", progress.at, true);
            }
            Event::Checkpointed(at) => self.announce("checkpoint", "checkpoint at", at, !self.meter.has_bar()),
            Event::Progress(progress) => self.advance(progress),
            Event::Notice(text) => {
                self.meter.notify(&text);
                self.log("notice", Some(&text));
            }
            _ => {}
        }
    }

    fn advance(&self, progress: Progress) {
        self.latest().progress = Some(progress);
        let is_due = self.latest().record.as_ref().is_some_and(RecordFile::is_due);
        if is_due {
            self.record(false);
        }
        if self.log_cadence.take_turn() {
            self.log("progress", None);
        }
        self.meter.show(progress.done, || {
            let message = solve_message(self.arena, self.kind, progress);
            match self.meter.has_bar() {
                true => format!("{} {message}", self.arena),
                false => format!("{message}, {} for {}", self.snapshot().usage_in_words(), self.arena),
            }
        });
    }

    /// Reports how the solve ended.
    pub fn finish(&self, ended: Result<&Summary, &Failure>) {
        self.meter.clear();
        match (ended, &self.log) {
            (Ok(Summary { info, elapsed, .. }), Some(log)) => {
                let finished = Snapshot::finished(info.arena, info.kind, info.bytes);
                let snapshot = Snapshot { seconds: Some(elapsed.as_secs_f64()), ..finished };
                log.add("done", self.files.output(), &snapshot, Some(&info.digest.to_string()));
            }
            (Ok(_), None) => {}
            (Err(failure), _) => self.log(if failure.is_stop() { "stop" } else { "error" }, Some(&failure.to_string())),
        }
        let has_record = self.latest().record.is_some();
        if ended.is_err() && !self.has_usual_work_dir && self.files.checkpoint_age().is_some() {
            // The record stays, to say where the checkpoint is.
            self.record(true);
        } else if has_record || ended.is_ok() {
            Record::remove(self.files.output());
        }
        self.latest().record = None;
    }
}
