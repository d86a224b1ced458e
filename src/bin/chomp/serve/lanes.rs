//! Running requests on threads, in lanes by their cost, so that a cheap request never waits behind a costly one.
//!
//! Each lane has its own threads and its own queue, and both are bounded. That bounds the server's memory too.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use chompbase::{Cancellation, system};
use crossbeam::channel::{Sender, unbounded};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

/// How long a request may wait for a thread, and how long it may then work.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Up to this many lookups take about a millisecond, so even a full queue of such requests passes quickly. They
/// are enough for every bite of any position of 16x16.
pub const MAX_QUICK_LOOKUPS: u64 = 1 << 14;

/// The most lookups in the lane for tables by URL. They are enough for every bite of any position of 22x22.
const MAX_LOOKUPS_BY_URL: u64 = 1 << 16;

/// Up to this many lookups take a fraction of a second.
const MAX_MEDIUM_LOOKUPS: u64 = 1 << 23;

/// The most requests that may be working or waiting in the quick lane.
const MAX_QUICK_REQUESTS: usize = 256;

/// The most requests in each of the other lanes. All of them together leave connections free for quick ones.
const MAX_SLOW_REQUESTS: usize = 64;

/// An estimate of the work that a request needs.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub lookups: u64,
    /// Whether the lookups may have to wait for another host.
    pub is_by_url: bool,
}

/// Why a lane gave no result.
#[derive(Debug, PartialEq, Eq)]
pub enum Unfinished {
    /// The queue was full, or the work did not get a thread in time.
    Crowded,
    /// The work had a thread for all the time allowed.
    TooSlow,
    Panicked,
}

type Job = Box<dyn FnOnce() + Send>;

pub struct Lane {
    jobs: Sender<Job>,
    admissions: Semaphore,
    time_limit: Duration,
}

/// Cancels work when whoever waits for it has stopped waiting, for any reason.
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Lane {
    fn new(threads: usize, max_requests: usize, time_limit: Duration) -> io::Result<Self> {
        let (jobs, queue) = unbounded::<Job>();
        for _ in 0..threads {
            let queue = queue.clone();
            // A job that panics fails its own request, and the thread goes on.
            let run = |job: Job| drop(catch_unwind(AssertUnwindSafe(job)));
            std::thread::Builder::new().spawn(move || queue.into_iter().for_each(run))?;
        }
        Ok(Self { jobs, admissions: Semaphore::new(max_requests), time_limit })
    }

    /// Runs `work` on one of the lane's threads. A thread cannot be stopped from outside, so long work must check
    /// its cancellation between steps. That is set when this future ends or is dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Cancellation) -> T + Send + 'static,
    ) -> Result<T, Unfinished> {
        let _admission = self.admissions.try_acquire().map_err(|_| Unfinished::Crowded)?;
        let cancellation = Cancellation::default();
        let _cancel = CancelOnDrop(cancellation.clone());
        let ((start, started), (finish, finished)) = (oneshot::channel(), oneshot::channel());
        let job = move || {
            // Sending fails if the request was given up while it was in the queue.
            if start.send(()).is_ok() {
                let _ = finish.send(work(&cancellation));
            }
        };
        self.jobs.send(Box::new(job)).expect("a lane's threads live as long as the lane");
        let _ = timeout(self.time_limit, started).await.map_err(|_| Unfinished::Crowded)?;
        let result = timeout(self.time_limit, finished).await.map_err(|_| Unfinished::TooSlow)?;
        result.map_err(|_| Unfinished::Panicked)
    }
}

pub struct Lanes {
    quick: Lane,
    /// For single positions in tables by URL, which mostly wait for another host.
    by_url: Lane,
    medium: Lane,
    long: Lane,
}

impl Lanes {
    pub fn new() -> io::Result<Self> {
        let cores = system::cores();
        // Quick work mostly waits for a disk or a host, so it gets more threads than there are cores.
        let quick_threads = 2 * cores;
        Ok(Self {
            quick: Lane::new(quick_threads, MAX_QUICK_REQUESTS, TIME_LIMIT)?,
            by_url: Lane::new(quick_threads.min(16), MAX_SLOW_REQUESTS, TIME_LIMIT)?,
            medium: Lane::new(cores.min(16), MAX_SLOW_REQUESTS, TIME_LIMIT)?,
            long: Lane::new((cores / 2).clamp(1, 8), MAX_SLOW_REQUESTS, TIME_LIMIT)?,
        })
    }

    pub fn choose(&self, cost: Cost) -> &Lane {
        match cost.lookups {
            ..=MAX_LOOKUPS_BY_URL if cost.is_by_url => &self.by_url,
            ..=MAX_QUICK_LOOKUPS => &self.quick,
            ..=MAX_MEDIUM_LOOKUPS if !cost.is_by_url => &self.medium,
            _ => &self.long,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block_on<T>(future: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
    }

    #[test]
    fn work_past_the_time_limit_is_cancelled_and_told_from_a_crowd() {
        let lane = Lane::new(1, 8, Duration::from_millis(500)).unwrap();
        let (release, released) = std::sync::mpsc::channel::<()>();
        let (report, reported) = std::sync::mpsc::channel();
        block_on(async {
            let stuck = lane.run(move |cancellation| {
                let _ = released.recv();
                report.send(cancellation.is_cancelled())
            });
            assert_eq!(stuck.await, Err(Unfinished::TooSlow));
            assert_eq!(lane.run(|_| ()).await, Err(Unfinished::Crowded));
        });
        drop(release);
        assert_eq!(reported.recv(), Ok(true));
    }

    #[test]
    fn a_lane_outlives_a_panic() {
        let lane = Lane::new(1, 1, TIME_LIMIT).unwrap();
        assert_eq!(block_on(lane.run::<()>(|_| panic!("on purpose"))), Err(Unfinished::Panicked));
        assert_eq!(block_on(lane.run(|_| 7)), Ok(7));
    }
}
