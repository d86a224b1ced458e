//! A way for tests to catch the process at a known point, so that none has to race it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use chompbase::Event;
use signal_hook::consts::SIGSTOP;

/// Suspends the process at the first point whose name starts with `$CHOMP_TEST_HOLD`. `SIGCONT` lets it go on.
pub fn at(point: std::fmt::Arguments) {
    static WANTED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("CHOMP_TEST_HOLD").ok());
    static HAS_HELD: AtomicBool = AtomicBool::new(false);
    if WANTED.as_ref().is_some_and(|wanted| point.to_string().starts_with(wanted)) && !HAS_HELD.swap(true, Relaxed) {
        let _ = signal_hook::low_level::raise(SIGSTOP);
    }
}

/// Names the points of a run. Call it once the event has been reported.
pub fn after(event: &Event) {
    match event {
        Event::Started => at(format_args!("start")),
        Event::Progress(_) => at(format_args!("progress")),
        Event::Checkpointed(point) => at(format_args!("checkpoint at {point}")),
        _ => {}
    }
}
