//! Turning signals into requests to stop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

/// A flag that Ctrl-C or SIGTERM sets. A second Ctrl-C ends the process at once, which is safe too.
pub fn stop_on_signals() -> Arc<AtomicBool> {
    let (stop, interrupted) = (Arc::default(), Arc::default());
    // These fail only for signals that cannot be caught.
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&interrupted));
    // With SIGXFSZ caught, a file past `ulimit -f` is a write error like a full disk.
    for (signal, flag) in [(SIGINT, &interrupted), (SIGINT, &stop), (SIGTERM, &stop), (SIGXFSZ, &Arc::default())] {
        let _ = signal_hook::flag::register(signal, Arc::clone(flag));
    }
    stop
}
