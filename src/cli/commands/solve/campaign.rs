//! Where each arena of one command goes, and whether its table is there already.

use std::path::{Path, PathBuf};

use crate::cli::watch::{Files, work_dir_in};
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::solve::SolveOptions;
use crate::solve::store::WorkDir;
use crate::table::{Info, Kind, OpenOptions, Table};

/// One arena of a command.
pub struct Target {
    pub arena: Arena,
    pub output: PathBuf,
    pub options: SolveOptions,
}

impl Target {
    pub fn new(arena: Arena, output: PathBuf, mut options: SolveOptions, is_one_of_several: bool) -> Self {
        options.work_dir = options.work_dir.map(|named| work_dir_in(named, arena, is_one_of_several));
        Self { arena, output, options }
    }

    pub fn files(&self) -> Files {
        Files { output: self.output.clone(), work_dir: self.options.work_dir_for(&self.output) }
    }

    /// The header of the table that is there, if it answers all that was asked and every checksum holds.
    ///
    /// Any other file is an error, unless it is to be replaced.
    pub fn solved_already(&self, progress: impl FnMut(f64)) -> Result<Option<Info>> {
        if !self.output.is_file() {
            return Ok(None);
        }
        match self.check_table(progress) {
            // The solve has still to delete its work directory.
            Ok(info) if WorkDir::has_noted(&self.files().store_dir(), &info) => Ok(None),
            Ok(info) => Ok(Some(info)),
            Err(stop @ Error::Stopped { .. }) => Err(stop),
            Err(_) if self.options.overwrite => Ok(None),
            Err(Error::Damaged { path, part, problem, .. }) => {
                Err(unusable(&path, &format!("it is damaged ({part}: {problem})")))
            }
            Err(error) => Err(error),
        }
    }

    fn check_table(&self, mut progress: impl FnMut(f64)) -> Result<Info> {
        let table = Table::open_with(&self.output, &OpenOptions { mmap: false, cache_bytes: 0 })?;
        let info = table.info();
        if info.arena.turned() != self.arena.turned() {
            return Err(unusable(&self.output, &format!("it is a table of {}, not {}", info.arena, self.arena)));
        } else if ![info.kind, Kind::Outcomes].contains(&self.options.kind) {
            let lacked = if self.options.kind == Kind::Plies { "plies" } else { "Grundy values" };
            let has = if info.kind == Kind::Outcomes { "outcomes only".to_owned() } else { format!("no {lacked}") };
            return Err(unusable(&self.output, &format!("it has {has}")));
        }
        let stop = self.options.stop_signal();
        let progress = |done| {
            progress(done);
            Ok(stop.check()?)
        };
        table.check_blocks(progress).map(|()| info.clone())
    }
}

fn unusable(path: &Path, reason: &str) -> Error {
    Error::Unsupported { path: path.into(), problem: format!("{reason}; add --force to solve it again and replace it") }
}
