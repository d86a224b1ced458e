//! The library's resolver. Any call may solve or fetch, so each can be interrupted.

use std::sync::Arc;

use chompbase::{Detail, Outcome, Position, Tables};
use pyo3::prelude::*;

use crate::answers::{self, AnalysisTuple, MoveTuple, Pair};
use crate::interrupt::interruptibly;
use crate::table::Table;

#[pyclass(frozen, module = "chompbase._native")]
pub struct Resolver(chompbase::Resolver);

#[pymethods]
impl Resolver {
    #[new]
    fn new(tables: Vec<PyRef<Table>>) -> Self {
        let mut set = if tables.is_empty() { Tables::on_the_spot() } else { Tables::default() };
        tables.iter().for_each(|open| set.add(Arc::clone(&open.table)));
        Self(chompbase::Resolver::new(set))
    }

    fn is_p(&self, py: Python, rows: Vec<u32>) -> PyResult<bool> {
        interruptibly(py, || Ok(self.0.answer(Position::new(rows)?, Detail::Outcome)?.outcome == Outcome::P))
    }

    fn analyse(&self, py: Python, rows: Vec<u32>) -> PyResult<AnalysisTuple> {
        interruptibly(py, || self.0.analyse(&Position::new(rows)?)).map(answers::analysis)
    }

    fn moves(&self, py: Python, rows: Vec<u32>) -> PyResult<Vec<MoveTuple>> {
        let answer = interruptibly(py, || self.0.answer(Position::new(rows)?, Detail::Moves))?;
        Ok(answers::moves(answer.moves.expect("they were asked for")))
    }

    fn grundy(&self, py: Python, rows: Vec<u32>) -> PyResult<u32> {
        interruptibly(py, || self.0.grundy(&Position::new(rows)?))
    }

    fn best_play(&self, py: Python, rows: Vec<u32>) -> PyResult<Vec<Pair>> {
        interruptibly(py, || self.0.best_play(&Position::new(rows)?)).map(answers::bites)
    }
}
