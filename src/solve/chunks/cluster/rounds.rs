//! One process's part in a round: solving its own chunks, and what it tells the others before and after.

use super::collective::Collective;
use super::exchange::Exchange;
use crate::error::Result;
use crate::index::{ChunkId, Reach};
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::chunks::store::{ChunkCache, Store};
use crate::solve::chunks::sweep::batch::{Boundary, Scope};
use crate::solve::chunks::sweep::reach::Evidence;
use crate::solve::chunks::sweep::runner::{BatchRunner, SweepError};

/// Solves this process's chunks in the next round, and says where the round ends.
///
/// Nothing can be stopped after the last exchange, so all processes stop with the same chunks done.
pub fn solve_round(exchange: &Exchange, store: &mut Store, runner: &mut BatchRunner) -> Result<Boundary, SweepError> {
    // This process may have no chunk in the round, and then no batch would notice a stop.
    runner.crew.stop.check()?;
    let (order, Completed { sweep, chunks: start }) = (store.cache.schedule.order.clone(), store.cache.completed());
    let round = store.cache.homes.as_ref().expect("the store is shared").first_round(&order[start..]);
    let mut scope = Scope { end: start + round.len(), reach: Reach::ALL };
    if let Some(evidence) = runner.evidence {
        exchange.settle(store, round)?;
        scope.reach = pool_evidence(&exchange.collective, evidence)?;
        round.iter().for_each(|&chunk| store.cache.set_reach(chunk, scope.reach));
    }

    let (mut reached, mut has_overflowed) = (Boundary::before(start), false);
    while reached.ordinal < scope.end && !has_overflowed {
        match runner.run(store, reached, scope) {
            Ok(end) if sweep == Sweep::First => {
                store.cache.count_found(&order[reached.ordinal..end.ordinal]);
                reached = end;
            }
            Ok(end) => reached = end,
            Err(SweepError::Overflow) => has_overflowed = true,
            Err(failure) => return Err(failure),
        }
    }
    exchange.settle(store, &[])?;
    match sweep {
        Sweep::First => pool_units(&exchange.collective, &mut store.cache, round)?,
        Sweep::Plies(_) if exchange.collective.most(has_overflowed.into())? > 0 => return Err(SweepError::Overflow),
        Sweep::Plies(_) => {}
    }
    Ok(reached)
}

/// Gives every process the evidence of all earlier rounds, which its proofs need, and agrees on the longest reach.
fn pool_evidence(collective: &Collective, evidence: &Evidence) -> Result<Reach> {
    let news = evidence.take_news().flat_map(|(cells, half)| [cells, half]);
    let own: Vec<u32> = [evidence.reach().0.into()].into_iter().chain(news).collect();
    let mut reach = Reach(0);
    for (process, told) in collective.all_lists(&own)?.iter().enumerate() {
        let (&asked, news) = told.split_first().ok_or_else(|| collective.out_of_step(process))?;
        news.as_chunks().0.iter().for_each(|&[cells, half]| evidence.add(cells, half, false));
        reach = reach.max(Reach::of(asked));
    }
    Ok(reach)
}

/// Tells every process how much sweep 1 has found in each of these chunks.
fn pool_units(collective: &Collective, cache: &mut ChunkCache, chunks: &[ChunkId]) -> Result<()> {
    let own = chunks.iter().filter(|&&chunk| cache.is_own(chunk)).map(|&chunk| cache.units(chunk) as u32);
    let mut counts: Vec<_> = collective.all_lists(&own.collect::<Vec<_>>())?.into_iter().map(Vec::into_iter).collect();
    chunks.iter().try_for_each(|&chunk| {
        let home = cache.home(chunk);
        counts[home].next().map(|units| cache.set_units(chunk, units)).ok_or_else(|| collective.out_of_step(home))
    })
}
