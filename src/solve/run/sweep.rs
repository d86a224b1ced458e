//! The two sweeps: a batch at a time on one machine, and a round of batches at a time on a cluster.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Run;
use crate::error::{Error, Result};
use crate::index::Staircase;
use crate::solve::cluster::{Member, Pace};
use crate::solve::kernel::Geometry;
use crate::solve::kernel::PliesError;
use crate::solve::store::{LossesView, Needs, PliesView, Store};
use crate::solve::sweep::batch::{Hand, Place, Planner, Task};
use crate::solve::sweep::observer::{Observer, SolvedChunk};
use crate::solve::sweep::outcomes::OutcomeWorker;
use crate::solve::sweep::plies::PliesWorker;
use crate::solve::sweep::valuation::{PliesOnly, Valuation};
use crate::solve::sys::stop::StopRequested;
use crate::solve::sys::trace::TaskTime;

/// Why a batch was left unfinished.
enum Halt {
    Stopped,
    PliesError(PliesError),
}

/// Does a task on the thread with this number, and gives the time of its offers.
type Work<'a> = dyn Fn(usize, &Store, &Task) -> Result<Duration, PliesError> + Sync + 'a;

impl Run<'_> {
    /// Takes the run from wherever it is to the end of its sweeps.
    pub fn sweeps(&mut self, geometry: &Geometry, observer: &impl Observer) -> Result<()> {
        if self.store.stage().sweep == 1 {
            self.sweep_outcomes(geometry, observer)?;
            if self.job.sweeps() == 1 {
                return Ok(());
            }
            self.store.start_plies(size_of::<u8>());
        }
        if self.store.stage().width == size_of::<u8>() {
            if self.sweep_plies(
                geometry,
                PliesOnly { limit: self.options.hooks.narrow_limit.unwrap_or(u8::MAX - 1) },
                observer,
            )? {
                return Ok(());
            }
            self.store.start_plies(size_of::<u16>());
            observer.restarted();
            if self.store.committed().is_some() {
                // The checkpoint's maxima are about to be overwritten.
                self.checkpoint()?;
            }
        }
        // No arena has cells enough for a game that passes this.
        self.sweep_plies(geometry, PliesOnly { limit: u16::MAX - 1 }, observer)?
            .then_some(())
            .ok_or(Error::Contradiction)
    }

    pub fn sweep_outcomes(&mut self, geometry: &Geometry, observer: &impl Observer) -> Result<bool> {
        self.sweep(OutcomeWorker::new, |worker, store, task| {
            store.insert(task.chunk, worker.find_losses(geometry, LossesView::of(store), task.chunk));
            observer.found_losses(geometry, LossesView::of(store), task.chunk);
            Ok(Duration::ZERO)
        })
    }

    pub fn sweep_plies<M: Valuation>(
        &mut self,
        geometry: &Geometry,
        measure: M,
        observer: &impl Observer,
    ) -> Result<bool> {
        self.sweep(
            |staircase| PliesWorker::new(staircase, measure),
            |worker, store, task| {
                let view = PliesView::of(store).expect("the sweep keeps these values");
                worker.solve(geometry, view, task.chunk)?;
                if task.share.start == 0 {
                    let (values, maxima) = worker.values(geometry.staircase);
                    observer.found_plies::<M>(
                        geometry,
                        view.losses_view(),
                        SolvedChunk { id: task.chunk, values, maxima },
                    );
                }
                let measured = Instant::now();
                worker.offer(geometry, view, task.share.clone());
                Ok(measured.elapsed())
            },
        )
    }

    /// Takes the current sweep to its end, unless a game is too long. `work` gives the time of its offers.
    fn sweep<W: Send>(
        &mut self,
        new_worker: impl Fn(&Staircase) -> Result<W>,
        work: impl Fn(&mut W, &Store, &Task) -> Result<Duration, PliesError> + Sync,
    ) -> Result<bool> {
        let (staircase, schedule, sweep) = (&self.job.staircase, self.store.schedule(), self.store.stage().sweep);
        let plan_for = self.options.hooks.trace.as_ref().and_then(|trace| trace.plan_for);
        let mut planner = Planner::new(staircase, &schedule, plan_for.unwrap_or(self.budget.threads));
        let workers: Vec<Mutex<W>> =
            (0..self.budget.threads).map(|_| new_worker(staircase).map(Mutex::new)).collect::<Result<_>>()?;
        let work: &Work = &|thread, store, task| {
            let mut worker = workers[thread].lock().expect("no thread panicked");
            work(&mut worker, store, task)
        };
        let effort = |ordinals: std::ops::Range<usize>| -> f64 {
            ordinals.map(|ordinal| schedule.work(schedule.order[ordinal], schedule.offers(sweep, ordinal)) as f64).sum()
        };
        let mut pace = Pace::even(self.options.seat().ranks);
        let mut at = Place { ordinal: self.store.stage().ordinal, offered: 0 };
        let (mut done, all) = (effort(0..at.ordinal), effort(0..schedule.order.len()));
        while at.ordinal < schedule.order.len() {
            let end = match self.member {
                Some(member) => self.solve_round(&mut planner, (member, &mut pace), work)?,
                None => self.solve_batch(&mut planner, at, None, work)?,
            };
            let Some(end) = end else { return Ok(false) };
            self.store.advance(end.ordinal);
            self.chunks_solved += (end.ordinal - at.ordinal) as u64;
            done += effort(at.ordinal..end.ordinal);
            let ends_layer = end.ordinal == schedule.layer_around(at.ordinal).end;
            at = end;
            self.report(sweep as usize - 1, done / all);
            self.checkpoint_if_due(ends_layer)?;
        }
        Ok(true)
    }

    /// Solves this rank's hand of the next round, and learns the rest of it. Gives `None` if a game is too long.
    ///
    /// Nothing can be stopped after its last exchange, so the ranks always stop at the same stage.
    fn solve_round(
        &mut self,
        planner: &mut Planner,
        (member, pace): (Member, &mut Pace),
        work: &Work,
    ) -> Result<Option<Place>> {
        // Its hand may be empty.
        self.store.check_stop()?;
        let (hand, sweep) = (member.next_hand(&self.store, pace), self.store.stage().sweep);
        if sweep == 2 {
            member.merge_maxima(&mut self.store, hand.ordinals.clone())?;
        }
        let (started, mut reached) = (Instant::now(), Some(Place { ordinal: hand.ordinals.start, offered: 0 }));
        while let Some(at) = reached.filter(|at| at.ordinal < hand.ordinals.end) {
            reached = self.solve_batch(planner, at, Some(&hand), work)?;
        }
        if !member.compare(pace, &hand, reached.map(|_| started.elapsed()))? {
            return Ok(None);
        }
        match sweep {
            1 => member.share_losses(&mut self.store, &hand)?,
            _ => member.merge_maxima(&mut self.store, hand.ordinals)?,
        }
        Ok(reached)
    }

    /// Solves the batch that starts here, and says where it ends. Gives `None` if a game is too long.
    fn solve_batch(
        &mut self,
        planner: &mut Planner,
        at: Place,
        hand: Option<&Hand>,
        work: &Work,
    ) -> Result<Option<Place>> {
        let batch = planner.plan(&self.store, at, hand);
        let last = hand.map_or(self.job.staircase.chunks() as usize, |hand| hand.ordinals.end);
        let looks_ahead = !batch.needs.chunks.is_empty() && batch.end.ordinal < last;
        let next = if looks_ahead { planner.plan(&self.store, batch.end, hand).needs } else { Needs::default() };
        self.store.prepare(&batch.needs, &next)?;
        match self.run_tasks(&batch.tasks, work) {
            Some(Halt::PliesError(PliesError::Overflow)) => Ok(None),
            Some(Halt::PliesError(PliesError::Contradiction)) => Err(Error::Contradiction),
            Some(Halt::Stopped) => Err(StopRequested.into()),
            None => Ok(Some(batch.end)),
        }
    }

    /// Has every thread take the next task until there are none, one fails, or the run is to stop.
    fn run_tasks(&self, tasks: &[Task], work: &Work) -> Option<Halt> {
        let (next, trace) = (AtomicUsize::new(0), self.options.hooks.trace.as_deref());
        trace.inspect(|trace| trace.start_batch());
        let halts = rayon::broadcast(|thread| {
            let mut clock = Instant::now();
            loop {
                let task = tasks.get(next.fetch_add(1, Relaxed))?;
                if self.options.stop.load(Relaxed) {
                    return Some(Halt::Stopped);
                }
                let offer = match work(thread.index(), &self.store, task) {
                    Ok(offer) => offer,
                    Err(failure) => {
                        next.store(tasks.len(), Relaxed);
                        return Some(Halt::PliesError(failure));
                    }
                };
                if let Some(trace) = trace {
                    let started = std::mem::replace(&mut clock, Instant::now());
                    trace.add(TaskTime {
                        sweep: Some(self.store.stage().sweep),
                        chunk: task.chunk,
                        solve: clock - started - offer,
                        offer,
                    });
                }
            }
        });
        halts.into_iter().flatten().next()
    }
}
