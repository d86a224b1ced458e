//! The tables that a command line names: files, directories, URLs, and small arenas to solve on the spot.

use std::path::{Path, PathBuf};

use crate::cli::exit::Failure;
use crate::error::how_to_solve;
use crate::game::Arena;
use crate::query::{Resolver, Tables};
use crate::solve::SolveOptions;
use crate::table::{OpenOptions, Table, url_name};

#[derive(clap::Args)]
pub struct TableArgs {
    /// A table, a directory of tables, a URL, or a small arena to solve; may be repeated [default: $CHOMP_TABLES]
    #[arg(short, long = "table", value_name = "TABLE")]
    tables: Vec<PathBuf>,

    /// Read without mapping the file: for network drives, and files that may be truncated meanwhile
    #[arg(long)]
    pub no_mmap: bool,

    /// What solving a named arena may use.
    #[arg(skip)]
    pub solve_options: SolveOptions,
}

pub enum TableName {
    Path(PathBuf),
    Url(String),
    Arena(Arena),
}

fn is_url(text: &str) -> bool {
    let scheme = text.trim_start().split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

impl TableName {
    fn new(path: PathBuf) -> Self {
        match path.to_str().filter(|_| !path.exists()) {
            Some(text) if is_url(text) => Self::Url(text.to_owned()),
            text => text.and_then(|text| text.parse().ok()).map_or(Self::Path(path), Self::Arena),
        }
    }

    pub fn name(&self) -> PathBuf {
        match self {
            Self::Path(path) => path.clone(),
            Self::Url(url) => url_name(url).into(),
            Self::Arena(arena) => arena.to_string().into(),
        }
    }
}

/// The box that `--arena` asks for, or else the table's own.
pub fn box_within(table: &Table, arena: Option<Arena>) -> Result<Arena, Failure> {
    let (own, path) = (table.info().arena, table.path().display());
    match arena.unwrap_or(own) {
        arena if own.holds(arena.rows(), arena.cols()) => Ok(arena),
        arena => Err(Failure::Usage(format!("{arena} does not fit in {path}, which is {own}"))),
    }
}

impl TableArgs {
    /// What is named here or in `more`, or else by the environment.
    pub fn named(&self, more: &[PathBuf]) -> Vec<TableName> {
        let given = [more, &self.tables].concat();
        let paths = match std::env::var_os("CHOMP_TABLES").map(PathBuf::from).filter(|_| given.is_empty()) {
            Some(path) if path.exists() || path.to_str().is_some_and(is_url) => vec![path],
            Some(list) => std::env::split_paths(&list).filter(|path| *path != PathBuf::new()).collect(),
            None => given,
        };
        paths.into_iter().map(TableName::new).collect()
    }

    /// The same with each directory's files in its place. There must be some.
    pub fn each(&self, more: &[PathBuf]) -> Result<Vec<TableName>, Failure> {
        let mut each = Vec::new();
        for named in self.named(more) {
            match named {
                TableName::Path(path) => each.extend(files_at(&path)?.into_iter().map(TableName::Path)),
                other => each.push(other),
            }
        }
        match each.is_empty() {
            true => Err(Failure::Usage("name a table, such as 12x12.chomp, or a small arena, such as 7x11".to_owned())),
            false => Ok(each),
        }
    }

    /// The one table to work on, and the box in it. Among several, `arena` chooses.
    pub fn one(&self, more: &[PathBuf], arena: Option<Arena>) -> Result<(Table, Arena), Failure> {
        let table = match (&self.each(more)?[..], arena) {
            ([named], _) => self.open(named)?,
            (several, Some(arena)) => {
                let path = self.resolver(more)?.tables().covering(&arena.full_bar())?.path().to_owned();
                self.open(several.iter().find(|named| named.name() == path).expect("it is one of the set"))?
            }
            (several, None) => {
                return Err(Failure::Usage(format!(
                    "{} tables are named; name one, or a box with --arena",
                    several.len()
                )));
            }
        };
        box_within(&table, arena).map(|arena| (table, arena))
    }

    fn open_options(&self) -> OpenOptions {
        OpenOptions { mmap: !self.no_mmap, ..OpenOptions::default() }
    }

    pub fn open(&self, named: &TableName) -> Result<Table, Failure> {
        Ok(match named {
            TableName::Path(path) => Table::open_with(path, &self.open_options())?,
            TableName::Url(url) => Table::open_url(url, &self.open_options())?,
            TableName::Arena(arena) => Tables::solve_if_small(*arena, &self.solve_options).ok_or_else(|| {
                Failure::Usage(format!("{arena} is too large to solve on the spot; {}", how_to_solve(*arena)))
            })??,
        })
    }

    /// A resolver that answers from the named tables or, if there are none, on the spot.
    pub fn resolver(&self, more: &[PathBuf]) -> Result<Resolver, Failure> {
        let named = self.named(more);
        if named.is_empty() {
            return Ok(Resolver::new(Tables::on_the_spot()));
        }
        let paths = named.iter().filter(|named| matches!(named, TableName::Path(_))).map(TableName::name);
        let mut tables = Tables::open(paths, &self.open_options())?;
        for other in named.iter().filter(|named| !matches!(named, TableName::Path(_))) {
            tables.add(self.open(other)?);
        }
        Ok(Resolver::new(tables))
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    let files = Tables::files_at(path)?;
    match files.is_empty() {
        true => Err(Failure::Usage(format!("{} holds no .chomp file; `chomp solve` writes one", path.display()))),
        false => Ok(files),
    }
}
