//! Answering the API's questions, each in the lane that suits its cost.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use chompbase::{Answer, Arena, Cancellation, Detail, Opening, Outcome, Position, Resolver, Result};
use hyper::StatusCode;

use super::lanes::{Cost, Lanes, MAX_QUICK_LOOKUPS, TIME_LIMIT, Unfinished};
use super::question::Question;
use super::reply::{Refusal, json_line, public_name};
use crate::output::json;
use crate::output::json::InfoJson;

pub struct Api {
    resolver: Resolver,
    lanes: Lanes,
    /// The bars that `/api/openings` lists, and the cost of finding all their openings.
    bars: Vec<Arena>,
    openings_cost: Cost,
    /// The openings found so far, which are kept so that a later request goes on where one was cancelled.
    first_openings: Mutex<Vec<Opening>>,
    all_openings: OnceLock<Vec<Opening>>,
}

/// Roughly the most lookups in an analysis, which may look two bites ahead. In a thin position, one lookup
/// serves all the second bites in a row.
fn analysis_lookups(position: &Position) -> u64 {
    let short_side = u64::from(position.width().min(position.height()));
    position.cells() * (position.cells() / 4).min(short_side * short_side)
}

/// Roughly the most lookups in a line of best play. It has about half as many moves as cells, and the
/// positions shrink as it goes.
fn line_lookups(position: &Position) -> u64 {
    analysis_lookups(position).saturating_mul(position.cells() / 4)
}

fn answer_json(answer: &Answer) -> String {
    let mut bytes = Vec::new();
    json::write_answer(&mut bytes, answer).expect("memory takes any write");
    String::from_utf8(bytes).expect("JSON is text")
}

impl Api {
    pub fn new(resolver: Resolver) -> io::Result<Arc<Self>> {
        let bars = resolver.rectangles();
        let openings_cost = Cost {
            // The bites of a bar lie far apart in a table, so most of them need a block of their own decoded.
            lookups: bars.iter().map(|bar| 16 * u64::from(bar.rows()) * u64::from(bar.cols())).sum(),
            is_by_url: bars.iter().any(|bar| resolver.tables().is_by_url(&bar.turned().full_bar()) == Some(true)),
        };
        let (first_openings, all_openings) = Default::default();
        Ok(Arc::new(Self { resolver, lanes: Lanes::new()?, bars, openings_cost, first_openings, all_openings }))
    }

    /// The JSON that answers a question. The work stops if this future is dropped.
    pub async fn answer(self: &Arc<Self>, question: Question) -> Result<String, Refusal> {
        let (api, mut cost) = (Arc::clone(self), self.cost(&question));
        if let Question::Probe { position, detail: Detail::Analysis } | Question::Wins { position } = &question
            && cost.lookups > MAX_QUICK_LOOKUPS
            && self.outcome(position, cost.is_by_url).await? == Outcome::N
        {
            // Only a P-position needs looking two bites ahead.
            cost.lookups = position.cells();
        }
        let keeps_progress = cost.is_by_url || matches!(question, Question::Openings { .. });
        match self.lanes.choose(cost).run(move |cancellation| api.work_out(question, cancellation)).await {
            Ok(json) => Ok(json?),
            Err(unfinished) => Err(refusal(&unfinished, keeps_progress)),
        }
    }

    async fn outcome(self: &Arc<Self>, position: &Position, is_by_url: bool) -> Result<Outcome, Refusal> {
        let (api, position, lane) =
            (Arc::clone(self), position.clone(), self.lanes.choose(Cost { lookups: 1, is_by_url }));
        let answer = lane
            .run(move |cancellation| api.resolver.with_cancellation(cancellation).answer(position, Detail::Outcome))
            .await;
        Ok(answer.map_err(|unfinished| refusal(&unfinished, is_by_url))??.outcome)
    }

    /// The most that a question may cost, judged without reading a table.
    fn cost(&self, question: &Question) -> Cost {
        // A position that no table covers is refused at no cost.
        let of = |position, lookups: fn(&Position) -> u64| match self.resolver.tables().is_by_url(position) {
            Some(is_by_url) => Cost { lookups: lookups(position), is_by_url },
            None => Cost::default(),
        };
        match question {
            Question::Probe { position, .. } | Question::Wins { position } => of(position, analysis_lookups),
            Question::Line { position } => of(position, line_lookups),
            Question::Openings { .. } if self.all_openings.get().is_none() => self.openings_cost,
            _ => Cost::default(),
        }
    }

    fn work_out(&self, question: Question, cancellation: &Cancellation) -> Result<String> {
        let resolver = self.resolver.with_cancellation(cancellation);
        Ok(match question {
            Question::Probe { position, detail } => answer_json(&resolver.answer(position, detail)?),
            Question::Wins { position } => {
                let mut answer = resolver.answer(position, Detail::Analysis)?;
                answer.moves = answer.analysis.as_ref().map(|analysis| analysis.winning_moves.clone());
                answer_json(&answer)
            }
            Question::Line { position } => {
                let mut answer = resolver.answer(position, Detail::Analysis)?;
                answer.line = Some(resolver.line(&answer.position)?);
                answer_json(&answer)
            }
            Question::Tables => {
                let tables = resolver.tables().listed().map(|(path, info)| InfoJson::new(public_name(path), info));
                json_line(&tables.collect::<Vec<_>>())
            }
            Question::Openings { only_multiple } => {
                let wanted = self.openings(cancellation)?.iter().filter(|one| !only_multiple || one.bites.len() > 1);
                json_line(&wanted.collect::<Vec<_>>())
            }
            Question::Description => include_str!("openapi.json").to_owned(),
        })
    }

    fn openings(&self, cancellation: &Cancellation) -> Result<&[Opening]> {
        let resolver = self.resolver.with_cancellation(cancellation);
        let mut found = self.first_openings.lock().expect("no thread panicked");
        if self.all_openings.get().is_none() {
            for &bar in &self.bars[found.len()..] {
                cancellation.check()?;
                found.push(resolver.opening(bar, |_| {})?);
            }
        }
        Ok(self.all_openings.get_or_init(|| std::mem::take(&mut found)))
    }
}

/// Explains unfinished work. Asking again after a timeout helps only if the work done so far is kept, as the
/// openings found and the blocks fetched from a host are.
fn refusal(unfinished: &Unfinished, keeps_progress: bool) -> Refusal {
    let too_slow = format!("the answer takes over {} seconds", TIME_LIMIT.as_secs());
    match unfinished {
        Unfinished::Crowded => Refusal::busy("the server has too much to do"),
        Unfinished::TooSlow if keeps_progress => Refusal::busy(&format!("{too_slow}, but the work so far is kept")),
        Unfinished::TooSlow => {
            let error = format!("{too_slow}, which is the server's limit; `chomp probe` has no such limit");
            Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, "too_costly", error)
        }
        Unfinished::Panicked => {
            Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the server has a bug; please report it")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::serve::reply::Reply;

    #[test]
    fn a_refusal_says_to_try_again_only_where_that_can_help() {
        let cases =
            [(Unfinished::Crowded, false, 503), (Unfinished::TooSlow, true, 503), (Unfinished::TooSlow, false, 422)];
        for (unfinished, keeps_progress, status) in cases {
            let reply = Reply::from(refusal(&unfinished, keeps_progress));
            assert_eq!(reply.status(), status);
            assert_eq!(reply.body().contains("try again"), status == 503);
            assert_eq!(reply.headers().contains_key("Retry-After"), status == 503);
        }
    }
}
