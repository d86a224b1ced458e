//! Turning signals into a request to stop, and a bus error into a message.
//!
//! Ctrl-C comes from a person who is waiting, so the run saves only briefly. SIGTERM and SIGHUP come from a batch
//! system or a dropped connection, so it saves everything, unless another signal hurries it.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Once, OnceLock};
use std::time::{Duration, Instant};

use chompbase::system::with_file_mapped_at;
use chompbase::{Cancellation, Error};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::low_level;

/// Signals this close together count as one. A closing terminal, `timeout` and systemd each send two.
const ECHO: Duration = Duration::from_millis(200);

/// What the signals so far ask for.
#[derive(Default)]
struct Requests {
    stop: Cancellation,
    has_had_ctrl_c: AtomicBool,
    /// When the first signal came, in milliseconds since the handlers were installed.
    first_at: AtomicU64,
}

impl Requests {
    /// Takes note of a signal that came at time `now`. Returns false if it should end the process at once.
    fn absorb(&self, signal: c_int, now: Duration) -> bool {
        if signal == SIGINT {
            self.stop.cancel();
        } else if !self.stop.is_cancelled() {
            self.first_at.store(now.as_millis() as u64, SeqCst);
            self.stop.cancel_after_saving();
        } else if now > Duration::from_millis(self.first_at.load(SeqCst)) + ECHO {
            self.stop.cancel();
        }
        signal != SIGINT || !self.has_had_ctrl_c.swap(true, SeqCst)
    }
}

static REQUESTS: LazyLock<Requests> = LazyLock::new(Requests::default);

/// Whether anything is watching the requests. If not, a signal ends the process as usual.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

/// Whether the process was started with this signal ignored, as by `nohup`.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`. With no new action, the call only writes the present one to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

fn install_handlers() {
    let (requests, installed): (&'static Requests, _) = (&REQUESTS, Instant::now());
    for signal in [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)) {
        let handler = move || {
            if !(IS_WATCHED.load(SeqCst) && requests.absorb(signal, installed.elapsed())) {
                let _ = low_level::emulate_default_handler(signal);
            }
        };
        // SAFETY: the handler only uses atomics, reads the clock and raises a signal, which are all
        // async-signal-safe. It does not allocate, lock or panic.
        unsafe { low_level::register(signal, handler) }.expect("these signals can be caught");
    }
    // With SIGXFSZ caught, a file past `ulimit -f` is a write error like a full disk.
    signal_hook::flag::register(SIGXFSZ, Arc::default()).expect("this signal can be caught");
}

/// A flag that Ctrl-C, SIGTERM or SIGHUP sets. A second Ctrl-C ends the process at once, which is safe too.
pub fn stop_on_signals() -> &'static Cancellation {
    static INSTALL: Once = Once::new();
    IS_WATCHED.store(true, SeqCst);
    INSTALL.call_once(install_handlers);
    &REQUESTS.stop
}

/// Has signals end the process again, because the work that follows would not see a request to stop.
pub fn restore_default() {
    IS_WATCHED.store(false, SeqCst);
}

/// Fails if a signal has asked for a stop. It may have come too late to stop the run that was watching.
pub fn check() -> Result<(), Error> {
    Ok(REQUESTS.stop.check()?)
}

/// What handled `SIGBUS` before. On some systems, that is how Rust reports a stack overflow.
static EARLIER_BUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Ends the process with an error that names the file, if the fault is in a mapped table.
///
/// That is as safe as any crash: an output gets its name only when it is whole.
extern "C" fn on_bus_error(_signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    const PROBLEM: &[u8] = b": it was truncated, or its drive failed, while in use; check it with `chomp verify`\n";
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: the handler is installed with `SA_SIGINFO`, so the system passes a valid `info`.
    let address = unsafe { (*info).si_addr() }.addr();
    with_file_mapped_at(address, |path| {
        // Of several threads that fault at once, the first reports, and the others wait for it to exit.
        while IS_REPORTED.swap(true, SeqCst) {
            std::thread::sleep(Duration::from_secs(1));
        }
        for text in [b"chomp: cannot read ", path.as_os_str().as_encoded_bytes(), PROBLEM] {
            // SAFETY: the pointer and the length are those of one slice.
            unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        }
        low_level::exit(1);
    });
    // The fault is no table's. It recurs when this returns, and then goes to the earlier handler.
    // SAFETY: the action is one that `sigaction` gave, or all zeros, which is the default action.
    unsafe {
        let earlier = EARLIER_BUS_ACTION.get().copied().unwrap_or(std::mem::zeroed());
        libc::sigaction(libc::SIGBUS, &earlier, std::ptr::null_mut());
    }
}

/// Has a mapped table that can no longer be read end the process with an error, and not with a bare `SIGBUS`.
pub fn report_bus_errors() {
    // SAFETY: all zeros is a valid `sigaction`. The handler has the signature that `SA_SIGINFO` needs. It uses only
    // atomics, `nanosleep`, `write`, `sigaction` and `_exit`, and does not allocate or panic.
    EARLIER_BUS_ACTION.get_or_init(|| unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        earlier
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ctrl_c_or_a_later_signal_hurries_the_saving() {
        let cases: [(&[(c_int, u64)], bool); 7] = [
            (&[(SIGTERM, 9000)], true),
            (&[(SIGHUP, 9000), (SIGHUP, 9003)], true),
            (&[(SIGTERM, 9000), (SIGHUP, 9001)], true),
            (&[(SIGTERM, 9000), (SIGTERM, 9500)], false),
            (&[(SIGHUP, 9000), (SIGINT, 9001)], false),
            (&[(SIGINT, 0)], false),
            (&[(SIGINT, 0), (SIGTERM, 1)], false),
        ];
        for (signals, is_unhurried) in cases {
            let requests = Requests::default();
            assert!(signals.iter().all(|&(signal, at)| requests.absorb(signal, Duration::from_millis(at))));
            assert_eq!(
                (requests.stop.is_cancelled(), !requests.stop.is_hurried()),
                (true, is_unhurried),
                "{signals:?}"
            );
        }
    }

    #[test]
    fn a_second_ctrl_c_ends_the_process() {
        let requests = Requests::default();
        assert_eq!(
            [SIGTERM, SIGINT, SIGINT].map(|signal| requests.absorb(signal, Duration::ZERO)),
            [true, true, false]
        );
    }
}
