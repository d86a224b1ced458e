//! Copying tables into a folder that is ready to upload, with their hashes and an index.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::error::{Context, Error, Result};
use crate::query::json::{InfoJson, write_line};
use crate::solve::sys::disk::{Disk, FileSystem};
use crate::solve::sys::output::Output;
use crate::table::parts::{self, MAX_PARTS};
use crate::table::{OpenOptions, Opening, Sink, Table};
use crate::units::Bytes;

const INDEX: &str = "index.json";
const SUMS: &str = "SHA256SUMS";

/// The version of the index's layout. Fields can be added without changing it.
const INDEX_VERSION: u32 = 1;

const BYTES_PER_COPY: u32 = 8 << 20;

/// A file of the folder.
#[derive(Serialize)]
pub struct Listed {
    name: String,
    bytes: u64,
    sha256: String,
}

/// A table's entry in the index.
#[derive(Serialize)]
pub struct Published {
    #[serde(flatten)]
    info: InfoJson,
    /// The hash of the whole table, as `cat` rejoins it.
    sha256: String,
    pub files: Vec<Listed>,
    /// The opening of the full bar, and those of the rectangles that have more than one winning bite.
    full_bar: Opening,
    multiple_openings: Vec<Opening>,
    /// The openings of all rectangles, which for a long strip would swell the index.
    all_openings: Listed,
}

#[derive(Serialize)]
struct Index<'a> {
    index_version: u32,
    tables: &'a [Published],
}

pub struct Folder {
    pub dir: PathBuf,
    /// Every file of a table is smaller than this.
    pub part_size: u64,
    pub overwrite: bool,
    pub disk: Disk,
}

/// The name that a table gets: its own if every host and shell leaves that alone, and otherwise its arena's.
pub fn published_name(table: &Table) -> String {
    let path = parts::whole_of(table.path()).unwrap_or(table.path().into());
    let is_plain = |stem: &&str| {
        stem.starts_with(|c: char| c.is_ascii_alphanumeric())
            && stem.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let own = path.file_name().and_then(|name| name.to_str()).map(|name| name.strip_suffix(".chomp").unwrap_or(name));
    format!("{}.chomp", own.filter(is_plain).map_or(table.info().arena.to_string(), str::to_owned))
}

fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn openings_name(table_name: &str) -> String {
    format!("{}.openings.jsonl", table_name.trim_end_matches(".chomp"))
}

impl Folder {
    /// The name of each file of a table, and the bytes that go into it.
    fn files_of(&self, table: &Table) -> Vec<(String, Range<u64>)> {
        let (name, len, most) = (published_name(table), table.info().bytes, self.part_size - 1);
        let part = |index: u64| (name.clone() + &parts::suffix(index), index * most..len.min((index + 1) * most));
        if len <= most { vec![(name.clone(), 0..len)] } else { (0..len.div_ceil(most)).map(part).collect() }
    }

    /// The files that an earlier publication of a table with this name has left, whole or in parts.
    fn earlier_files(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let whole = self.dir.join(name);
        let parts = Vec::from_iter((0..MAX_PARTS).map(|index| parts::part_path(&whole, index)));
        parts.into_iter().chain([whole]).filter(|path| path.symlink_metadata().is_ok())
    }

    /// Fails unless all the tables can be published. It writes nothing.
    pub fn check(&self, tables: &[Table]) -> Result<()> {
        let (dir, refuse) = (self.dir.display(), |problem| Err(Error::BadOption(problem)));
        let names = Vec::from_iter(tables.iter().map(published_name));
        let real = |path: &Path| path.canonicalize().ok();
        let sources = tables.iter().flat_map(|table| [real(table.path()), real(&parts::part_path(table.path(), 0))]);
        let sources = Vec::from_iter(sources.flatten());
        for (index, (table, name)) in tables.iter().zip(&names).enumerate() {
            let (path, bytes) = (table.path().display(), table.info().bytes);
            if let Some(other) = names[..index].iter().position(|other| other.eq_ignore_ascii_case(name)) {
                return refuse(format!(
                    "{} and {path} would both be {name}; rename one",
                    tables[other].path().display()
                ));
            } else if bytes.div_ceil(self.part_size - 1) > MAX_PARTS {
                let least = (bytes.div_ceil(MAX_PARTS) + 1).div_ceil(1024);
                return refuse(format!("{path} would have over {MAX_PARTS} parts; use --part-size {least}K or more"));
            } else if self
                .earlier_files(name)
                .any(|earlier| real(&earlier).is_some_and(|earlier| sources.contains(&earlier)))
            {
                return refuse(format!(
                    "{name} in {dir} is one of the tables to publish; name another folder with --to"
                ));
            }
        }
        let others = names.iter().map(|name| openings_name(name)).chain([INDEX, SUMS].map(str::to_owned));
        let others = others.map(|name| self.dir.join(name)).filter(|path| path.symlink_metadata().is_ok());
        if let Some(path) =
            names.iter().flat_map(|name| self.earlier_files(name)).chain(others).next().filter(|_| !self.overwrite)
        {
            return refuse(format!(
                "{} exists; add --force to replace it, or name another folder with --to",
                path.display()
            ));
        }
        let needed: u64 = tables.iter().map(|table| table.info().bytes).sum();
        match FileSystem::of(&self.dir).map(|found| found.free_bytes).filter(|&free| free < needed) {
            Some(free) => refuse(format!(
                "the tables take {}, and {dir} has {} free; make room, or name another folder with --to",
                Bytes(needed as f64),
                Bytes(free as f64)
            )),
            None => Ok(()),
        }
    }

    /// Makes the folder. Any earlier index goes first, so that a folder has one only when it is whole.
    pub fn start(&self) -> Result<()> {
        std::fs::create_dir_all(&self.dir).trying("create", &self.dir)?;
        let earlier = [SUMS, INDEX].map(|name| self.dir.join(name));
        earlier
            .iter()
            .filter(|path| path.exists())
            .try_for_each(|path| std::fs::remove_file(path).trying("remove", path))
    }

    /// Writes a file from what `fill` gives to its argument.
    fn write(
        &self,
        name: String,
        fill: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<Listed> {
        let (mut output, mut hasher, mut len) =
            (Output::claim(&self.disk, &self.dir.join(&name), self.overwrite)?, Sha256::new(), 0);
        fill(&mut |bytes| {
            hasher.update(bytes);
            len += bytes.len() as u64;
            output.write_at(len - bytes.len() as u64, bytes)
        })?;
        output.sync().and_then(|()| output.publish())?;
        Ok(Listed { name, bytes: len, sha256: hex(hasher) })
    }

    /// Copies a table that has been verified, and checks the copy. `progress` is given the share that is copied.
    pub fn add(&self, table: &Table, progress: impl Fn(f64)) -> Result<Published> {
        let (name, info, mut whole, mut files) = (published_name(table), table.info(), Sha256::new(), Vec::new());
        for (file, range) in self.files_of(table) {
            files.push(self.write(file, |write| {
                range.clone().step_by(BYTES_PER_COPY as usize).try_for_each(|offset| {
                    progress(offset as f64 / info.bytes as f64);
                    let bytes = table.raw_bytes(offset, (range.end - offset).min(BYTES_PER_COPY.into()) as u32)?;
                    whole.update(&bytes);
                    write(&bytes)
                })
            })?);
        }
        // A part that is left over would spoil `cat`, and a whole file would be opened in place of the parts.
        for earlier in self.earlier_files(&name).filter(|path| !files.iter().any(|file| path.ends_with(&file.name))) {
            std::fs::remove_file(&earlier).trying("remove", &earlier)?;
        }
        let copy = Table::open_with(self.dir.join(&name), &OpenOptions::default().with_mmap(false))?;
        if copy.info() != info {
            return Err(table.wrong("it changed while it was being copied".to_owned()));
        }
        copy.each_block(info.arena, |_| {}, |_| Ok(()))?;

        let (mut openings, mut lines) = (copy.openings()?, Vec::new());
        openings.iter().try_for_each(|opening| write_line(&mut lines, opening)).expect("memory takes any write");
        let all_openings = self.write(openings_name(&name), |write| write(&lines))?;
        let full_bar = openings.last().expect("an arena has a rectangle").clone();
        openings.retain(|opening| opening.bites.len() > 1);
        let info = InfoJson::new(Path::new(&name), info);
        Ok(Published { info, sha256: hex(whole), files, full_bar, multiple_openings: openings, all_openings })
    }

    /// Writes the index, and last the hashes of all the files.
    pub fn finish(&self, tables: &[Published]) -> Result<()> {
        let mut text =
            serde_json::to_vec_pretty(&Index { index_version: INDEX_VERSION, tables }).expect("it is text and numbers");
        text.push(b'\n');
        let (index, mut sums) = (self.write(INDEX.to_owned(), |write| write(&text))?, Vec::new());
        for Listed { name, sha256, .. } in
            tables.iter().flat_map(|table| table.files.iter().chain([&table.all_openings])).chain([&index])
        {
            writeln!(sums, "{sha256}  {name}").expect("memory takes any write");
        }
        self.write(SUMS.to_owned(), |write| write(&sums)).map(drop)
    }
}
