//! Answers on the spot in a build that has no solver, such as the page's, by trying every bite.

use std::sync::{Arc, Mutex};

use super::{PlainGrundy, Subpositions};
use crate::cancellation::Cancellation;
use crate::error::Result;
use crate::game::Position;
use crate::table::grundy::Nimbers;

/// The most bites that are tried. They take about a second, and in a browser they cover 12x12.
const MAX_TRIED_BITES: f64 = if cfg!(target_family = "wasm") { 4e8 } else { 1.5e9 };

/// The latest solves, which answer for all that their positions can become.
#[derive(Default)]
pub struct ByTrial {
    plies: Mutex<Option<Arc<Subpositions>>>,
    grundy: Mutex<Option<PlainGrundy>>,
}

impl ByTrial {
    /// A solve that covers the position, or `None` if that would take too long.
    pub fn covering(&self, position: &Position, cancellation: &Cancellation) -> Result<Option<Arc<Subpositions>>> {
        // The lock is never held during a solve, which would make quick answers on other threads wait.
        let last = || self.plies.lock().expect("no thread panicked");
        if let Some(solved) = last().clone().filter(|solved| solved.covers(position)) {
            return Ok(Some(solved));
        } else if Subpositions::cost(position) > MAX_TRIED_BITES {
            return Ok(None);
        }
        let solved = Subpositions::solve(position, |_, _| cancellation.check())?;
        Ok(Some(Arc::clone(last().insert(Arc::new(solved)))))
    }

    /// As [`covering`](Self::covering), for Grundy values.
    pub fn nimbers(&self, position: &Position, cancellation: &Cancellation) -> Result<Option<Nimbers>> {
        let mut last = self.grundy.lock().expect("no thread panicked");
        if !last.as_ref().is_some_and(|solved| solved.covers(position)) {
            if Subpositions::cost(position) > MAX_TRIED_BITES {
                return Ok(None);
            }
            *last = Some(PlainGrundy::solve(position, |_| cancellation.check())?);
        }
        Ok(last.as_ref().map(|solved| solved.nimbers(position)))
    }
}
