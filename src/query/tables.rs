//! Finding a table that answers for a position: one of a set of files, or one solved on the spot.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::{Context, Error, Result};
#[cfg(feature = "solve")]
use crate::game::Arena;
use crate::game::Position;
use crate::table::{Cache, Info, Kind, OpenOptions, Table};

/// At most this many tables are open at once, so that a large directory needs few file descriptors.
const MAX_OPEN: usize = 16;

/// A box with up to this many positions solves in about a second.
#[cfg(feature = "solve")]
const ON_THE_SPOT: f64 = 6.5e8;

/// A table of the set. One that is not a file stays open.
struct Listed {
    path: PathBuf,
    info: Info,
    held: Option<Arc<Table>>,
}

/// A set of tables, which share one cache and are opened when first needed.
///
/// ```
/// # #[cfg(feature = "solve")] {
/// let position = "4,2,2".parse()?;
/// let table = chompbase::Tables::on_the_spot().covering(&position)?;
/// assert_eq!(table.outcome(&position)?, chompbase::Outcome::P);
/// # }
/// # Ok::<(), chompbase::Error>(())
/// ```
pub struct Tables {
    /// Those with plies first, and then the largest, so that one table answers most positions.
    files: Vec<Listed>,
    /// The files in a directory that could not be opened.
    unreadable: Vec<PathBuf>,
    /// With their places in `files`, the most recently used last.
    open: Mutex<Vec<(Option<usize>, Arc<Table>)>>,
    cache: Arc<Cache>,
    mmap: bool,
    #[cfg(feature = "solve")]
    solves: bool,
}

impl Tables {
    fn new(options: &OpenOptions) -> Self {
        Self {
            files: Vec::new(),
            unreadable: Vec::new(),
            open: Mutex::default(),
            cache: Cache::new(options.cache_bytes),
            mmap: options.mmap,
            #[cfg(feature = "solve")]
            solves: false,
        }
    }

    /// The tables that a path names: itself, or if it is a directory, its `.chomp` files in order of name.
    pub fn files_at(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Ok(vec![path.into()]);
        }
        let mut files = Vec::new();
        for entry in path.read_dir().trying("list", path)? {
            let file = entry.trying("list", path)?.path();
            let hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            if !hidden && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("chomp")) {
                files.push(file);
            }
        }
        files.sort();
        Ok(files)
    }

    /// The tables in these files and directories.
    ///
    /// A bad file in a directory is an error only for a position that no other table covers.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>, options: &OpenOptions) -> Result<Self> {
        let mut tables = Self::new(options);
        for path in paths {
            for file in Self::files_at(&path)? {
                match tables.open_file(&file) {
                    Ok(table) => tables.list(Listed { path: file, info: table.info().clone(), held: None }),
                    Err(error) if file == path.as_ref() => return Err(error),
                    Err(_) => tables.unreadable.push(file),
                }
            }
        }
        Ok(tables)
    }

    fn list(&mut self, listed: Listed) {
        let order = |info: &Info| (info.kind != Kind::Plies, Reverse(info.arena.positions().exact()));
        self.files.insert(self.files.partition_point(|other| order(&other.info) <= order(&listed.info)), listed);
    }

    /// Adds a table that is already open. No table may have been asked for yet.
    pub(crate) fn add(&mut self, table: Table) {
        self.list(Listed { path: table.path().into(), info: table.info().clone(), held: Some(Arc::new(table)) });
    }

    /// Each table's path and header, as they were when the set was opened.
    pub(crate) fn listed(&self) -> impl Iterator<Item = (&Path, &Info)> {
        self.files.iter().map(|listed| (listed.path.as_path(), &listed.info))
    }

    /// Why the files that are left out of the set cannot be opened.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Error> {
        self.unreadable.iter().filter_map(|path| self.open_file(path).err())
    }

    /// Has a table's file opened anew when it is next needed, since it may have been replaced.
    pub(crate) fn reopen(&self, table: &Arc<Table>) {
        self.open.lock().expect("no thread panicked").retain(|(_, open)| !Arc::ptr_eq(open, table));
    }

    #[cfg(feature = "solve")]
    pub(crate) fn solves(&self) -> bool {
        self.solves
    }

    /// Solves an arena in memory, if that takes about a second or less.
    #[cfg(feature = "solve")]
    pub(crate) fn solve_if_small(arena: Arena, options: &crate::SolveOptions) -> Option<Result<Table>> {
        let is_small = arena.positions().approximate() <= ON_THE_SPOT && crate::index::Keys::can_index(arena);
        is_small.then(|| crate::solve::solve_on_the_spot(arena, options))
    }

    /// No files: a position's bounding box is solved when it is asked for, if that takes about a second or less.
    #[cfg(feature = "solve")]
    pub fn on_the_spot() -> Self {
        Self { solves: true, ..Self::new(&OpenOptions::default()) }
    }

    fn open_file(&self, path: &Path) -> Result<Table> {
        Table::open_sharing(path, self.mmap, Arc::clone(&self.cache))
    }

    /// A table that covers the position, with plies if any has them.
    pub fn covering(&self, position: &Position) -> Result<Arc<Table>> {
        let place = self.files.iter().position(|listed| listed.info.arena.covers(position));
        let mut open = self.open.lock().expect("no thread panicked");
        let is_it = |(at, table): &(_, Arc<Table>)| *at == place && table.info().arena.covers(position);
        let table = match (open.iter().rposition(is_it), place) {
            (Some(recent), _) => open.remove(recent).1,
            (None, Some(place)) => match &self.files[place] {
                Listed { held: Some(table), .. } => Arc::clone(table),
                Listed { path, .. } => Arc::new(self.open_file(path)?),
            },
            (None, None) => Arc::new(self.last_resort(position)?),
        };
        if open.len() == MAX_OPEN {
            open.remove(0);
        }
        open.push((place, Arc::clone(&table)));
        Ok(table)
    }

    fn last_resort(&self, position: &Position) -> Result<Table> {
        #[cfg(feature = "solve")]
        if let Some(solved) =
            self.solves.then(|| Self::solve_if_small(position.bounding_box(), &Default::default())).flatten()
        {
            return solved;
        }
        // A broken table is not the same as none: it may be the one that was meant.
        Err(self.faults().next().unwrap_or_else(|| Error::Uncovered { position: position.clone() }))
    }
}
