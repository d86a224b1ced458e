//! Progress on stderr: a bar on a terminal, and otherwise an occasional line.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::exit::say;
use crate::game::Arena;
use crate::solve::{Event, Progress, SolveOptions};
use crate::table::Kind;

const STEPS: u64 = 1000;

/// Lines of progress start soon and then come ever more slowly, so that a night's log stays short.
const FIRST_LINE_AFTER: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(60);

pub struct Meter {
    bar: Option<ProgressBar>,
    quiet: bool,
    started: Instant,
    next_line: Mutex<Duration>,
}

/// A time as people say it.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..9.995 => format!("{seconds:.2} s"),
        ..59.95 => format!("{seconds:.1} s"),
        ..3599.5 => format!("{} min {} s", whole / 60, whole % 60),
        ..172_800.0 => format!("{} h {} min", whole / 3600, whole / 60 % 60),
        ..1e8 => format!("{:.0} days", seconds / 86_400.0),
        ..1e300 => format!("{:.1e} years", seconds / 31_557_600.0),
        _ => "for ever".to_owned(),
    }
}

/// The seconds that remain if the pace so far holds, once enough is done to tell.
pub fn seconds_left(done: f64, elapsed: Duration) -> Option<f64> {
    (done >= 0.005).then(|| elapsed.as_secs_f64() / done * (1.0 - done))
}

/// The name of some work, and how long it has to go.
pub fn with_time_left(name: &str, done: f64, elapsed: Duration) -> String {
    seconds_left(done, elapsed).map_or(name.to_owned(), |left| format!("{name}, {} left", duration(left)))
}

impl Meter {
    pub fn new(quiet: bool) -> Arc<Self> {
        let style = ProgressStyle::with_template("{percent:>3}% [{bar:16}] {msg}").expect("the template is valid");
        // The bar hides itself off a terminal, and on one that cannot redraw a line, such as `TERM=dumb`.
        let bar = Some(ProgressBar::new(STEPS).with_style(style.progress_chars("=> ")))
            .filter(|bar| !quiet && !bar.is_hidden());
        Arc::new(Self { bar, quiet, started: Instant::now(), next_line: Mutex::new(FIRST_LINE_AFTER) })
    }

    /// Shows that this share of the work is done.
    pub fn show(&self, done: f64, message: impl FnOnce() -> String) {
        if let Some(bar) = &self.bar {
            bar.update(|state| state.set_pos((done * STEPS as f64) as u64));
            return bar.set_message(message());
        }
        let (now, mut next) = (self.started.elapsed(), self.next_line.lock().expect("no thread panicked"));
        if !self.quiet && now >= *next {
            *next = now + now.min(LONGEST_GAP);
            say(format_args!("{:.0}%: {}", (done * 100.0).floor(), message()));
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn clear(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    /// Has a solve with these options show its progress here.
    pub fn follow_solve(self: &Arc<Self>, arena: Arena, options: &mut SolveOptions) {
        let sweeps = if options.kind == Kind::Plies { 2 } else { 1 };
        self.follow_with(options, move |progress| solve_message(arena, sweeps, progress));
    }

    /// Has a survey with these options show its progress here, under this name.
    pub fn follow_survey(self: &Arc<Self>, name: &'static str, options: &mut SolveOptions) {
        self.follow_with(options, move |Progress { done, elapsed, .. }| with_time_left(name, done, elapsed));
    }

    fn follow_with(
        self: &Arc<Self>,
        options: &mut SolveOptions,
        message: impl Fn(Progress) -> String + Send + Sync + 'static,
    ) {
        let meter = Arc::clone(self);
        options.on_event = Arc::new(move |event| match event {
            Event::Progress(progress) => meter.show(progress.done, || message(progress)),
            Event::Notice(text) => match &meter.bar {
                Some(bar) => bar.suspend(|| say(format_args!("chomp: {text}"))),
                None => say(format_args!("chomp: {text}")),
            },
            _ => {}
        });
    }
}

fn solve_message(arena: Arena, sweeps: u32, progress: Progress) -> String {
    let Progress { at, layers, done, elapsed, .. } = progress;
    let activity = if (at.sweep, at.layer) == (sweeps, layers) {
        "writing the table".to_owned()
    } else {
        format!("sweep {}/{sweeps}, layer {}/{layers}", at.sweep, at.layer)
    };
    if done < 0.005 {
        return activity;
    }
    let whole = elapsed.as_secs_f64() / done;
    let rate = arena.positions().approximate() / whole / 1e6;
    format!("{activity}, {rate:.0}M pos/s, {} left", duration(whole * (1.0 - done)))
}
