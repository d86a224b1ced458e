//! Trying a request again: soon after a failure that may pass, and when the host says after a refusal.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::cancellation::{Cancellation, Cancelled};

/// The pauses before the second try and the third, which is the last.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

/// The longest that one request waits, in all, for a host that limits its rate. Most limits count by the minute.
const MAX_TOTAL_WAIT: Duration = Duration::from_secs(180);

/// The most refusals of one request. Waits that double from a second then add up to over a minute.
const MAX_REFUSALS: u32 = 6;

/// How often a sleeping thread looks whether its work has been cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Sleeps until `end`, or fails as soon as the work is cancelled.
fn sleep_until(end: Instant, cancellation: &Cancellation) -> io::Result<()> {
    loop {
        cancellation.check()?;
        match end.checked_duration_since(Instant::now()) {
            Some(left) => std::thread::sleep(left.min(POLL_INTERVAL)),
            None => return Ok(()),
        }
    }
}

/// Shows the user a notice.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// Why a request failed.
pub enum Fault {
    /// Another try cannot help.
    Lasting(String),
    /// The host has no such file.
    Missing(String),
    /// Another try may work.
    Passing(String),
    /// The host sent the whole file for a range. A cache in front of a host may do that once, while it fills.
    RangeIgnored,
    /// The host asks for fewer requests, and may say how long to wait.
    Refused { status: String, wait: Option<Duration> },
}

/// The limit that a host has put on requests, which all threads keep to.
#[derive(Default)]
pub struct Throttle(Mutex<Waits>);

#[derive(Clone, Copy, Default)]
struct Waits {
    count: u32,
    latest_end: Option<Instant>,
}

impl Throttle {
    fn waits(&self) -> Waits {
        *self.0.lock().expect("no thread panicked")
    }

    /// How many times the host has made requests wait.
    pub fn wait_count(&self) -> u32 {
        self.waits().count
    }

    /// Holds all requests back. Returns false if they were held back already.
    fn hold(&self, wait: Duration) -> bool {
        let (mut waits, now) = (self.0.lock().expect("no thread panicked"), Instant::now());
        let is_new = waits.latest_end.is_none_or(|end| end <= now);
        *waits = Waits { count: waits.count + u32::from(is_new), latest_end: waits.latest_end.max(Some(now + wait)) };
        is_new
    }

    /// Waits until the host takes requests.
    pub fn pass(&self, cancellation: &Cancellation) -> io::Result<()> {
        sleep_until(self.waits().latest_end.unwrap_or_else(Instant::now), cancellation)
    }

    /// Calls `request` until it succeeds, or until more tries are of no use.
    pub fn retry<T>(
        &self,
        notify: &Notify,
        cancellation: &Cancellation,
        mut request: impl FnMut() -> Result<T, Fault>,
    ) -> io::Result<T> {
        let (mut pauses, mut refusals, mut total_wait) = (PAUSES.into_iter(), 0, Duration::ZERO);
        loop {
            let problem = match request() {
                Ok(result) => return Ok(result),
                Err(_) if cancellation.is_cancelled() => return Err(Cancelled.into()),
                Err(Fault::Lasting(problem)) => return Err(io::Error::other(problem)),
                Err(Fault::Missing(problem)) => return Err(io::Error::new(io::ErrorKind::NotFound, problem)),
                Err(Fault::Passing(problem)) => format!("{problem}, in {} tries; try again later", PAUSES.len() + 1),
                Err(Fault::RangeIgnored) => "the host ignores byte ranges; download the table".to_owned(),
                Err(Fault::Refused { status, wait }) => {
                    let wait = wait.unwrap_or(Duration::from_secs(1 << refusals)).max(PAUSES[0]);
                    (refusals, total_wait) = (refusals + 1, total_wait.saturating_add(wait));
                    let seconds = wait.as_secs_f64().ceil();
                    if refusals > MAX_REFUSALS || total_wait > MAX_TOTAL_WAIT {
                        return Err(io::Error::other(format!(
                            "the host answers {status}; wait {seconds} s before trying again, or download the table"
                        )));
                    }
                    if self.hold(wait) {
                        notify(&format!("the host answers {status}; waiting {seconds} s"));
                    }
                    continue;
                }
            };
            let pause = pauses.next().ok_or_else(|| io::Error::other(problem))?;
            sleep_until(Instant::now() + pause, cancellation)?;
        }
    }
}
