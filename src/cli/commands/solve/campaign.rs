//! Where each arena of one command goes, and whether its table is there already.

use std::path::PathBuf;

use crate::cli::exit::Failure;
use crate::cli::watch::work_dir_in;
use crate::error::{Error, Result};
use crate::game::Arena;
use crate::solve::{SolveFiles, SolveOptions};
use crate::table::{Info, Kind, OpenOptions, Table};

/// One arena of a command.
#[derive(Clone)]
pub struct Target {
    pub arena: Arena,
    pub output: PathBuf,
    pub options: SolveOptions,
    is_one_of_several: bool,
}

impl Target {
    pub fn new(arena: Arena, output: PathBuf, mut options: SolveOptions, is_one_of_several: bool) -> Self {
        options.work_dir = options.work_dir.map(|named| work_dir_in(named, arena, is_one_of_several));
        Self { arena, output, options, is_one_of_several }
    }

    pub fn files(&self) -> SolveFiles {
        SolveFiles::new(&self.output, self.options.work_dir.as_deref())
    }

    /// The header of the table that is there, if it answers all that was asked and every checksum holds.
    ///
    /// Any other file is an error, unless it is to be replaced.
    pub fn solved_already(&self, progress: impl FnMut(f64)) -> Result<Option<Info>, Failure> {
        if !self.output.is_file() {
            return Ok(None);
        }
        match self.check_table(progress) {
            // The solve has still to delete its work directory.
            Ok(info) if self.files().has_named(&info) => Ok(None),
            Ok(info) => Ok(Some(info)),
            Err(stop) if stop.is_stop() => Err(stop),
            Err(_) if self.options.overwrite => Ok(None),
            Err(Failure::Library(Error::Damaged { path, part, problem, .. })) => Err(Failure::InTheWay(format!(
                "{}: it is damaged ({part}: {problem}); add --force to solve it again and replace it",
                path.display()
            ))),
            Err(error) => Err(error),
        }
    }

    /// Words a refusal to replace the output by what is there.
    pub fn explain(&self, error: Error) -> Failure {
        let found = matches!(error, Error::Exists { .. }).then(|| self.open_output().ok()).flatten();
        found.map_or(error.into(), |table| self.in_the_way(table.info()))
    }

    /// The refusal to start on several arenas while this one's output exists.
    pub fn refusal_in_campaign(&self) -> Failure {
        let found = self.open_output().ok();
        match found.filter(|table| !self.is_answered_by(table.info())) {
            Some(table) => self.in_the_way(table.info()),
            None => Failure::Usage(format!(
                "{} exists; add --skip-solved to pass over it, or choose another --output-dir",
                self.output.display()
            )),
        }
    }

    fn is_answered_by(&self, info: &Info) -> bool {
        info.arena.turned() == self.arena.turned() && [info.kind, Kind::Outcomes].contains(&self.options.kind)
    }

    fn open_output(&self) -> Result<Table> {
        Table::open_with(&self.output, &OpenOptions::default().with_mmap(false).with_cache_bytes(0))
    }

    /// The refusal to replace this table. It suggests `--force` only if the new table would answer all that this one does.
    fn in_the_way(&self, Info { arena, kind, .. }: &Info) -> Failure {
        let is_outdone =
            self.arena.holds(arena.rows(), arena.cols()) && [self.options.kind, Kind::Outcomes].contains(kind);
        let elsewhere = match self.is_one_of_several {
            true => "choose another --output-dir".to_owned(),
            false => format!("choose another name, as with -o {}-{}.chomp", self.arena, self.options.kind),
        };
        let advice = if is_outdone {
            format!("replace it with --force, or {elsewhere}")
        } else {
            format!("to keep it, {elsewhere}")
        };
        let path = self.output.display();
        Failure::InTheWay(format!("{path} exists and is a table of {arena}, {}; {advice}", kind.in_words()))
    }

    fn check_table(&self, progress: impl FnMut(f64)) -> Result<Info, Failure> {
        let table = self.open_output()?;
        let info = table.info();
        if !self.is_answered_by(info) {
            return Err(self.in_the_way(info));
        }
        Ok(table.with_cancellation(&self.options.cancellation).check_blocks(progress).map(|()| info.clone())?)
    }
}
