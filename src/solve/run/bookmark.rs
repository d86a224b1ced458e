//! Saving how much of a table is written, so that a later run can go on with the same partial file.
//!
//! A job's table has the same bytes in every run, so a bookmark holds whatever becomes of the checkpoint beside it.
//! The writer's place has the checksum of every block and page before it, which reading the table back then tests.

use std::io::Read;
use std::path::Path;

use super::identity::Identity;
use super::work_dir::WorkDir;
use crate::error::{Context, Error, Result};
use crate::solve::sys::disk::DiskFile;
use crate::table::{Fields, Place, Totals, checked_body};

/// This many of the last bytes written tell the partial file from another that has taken its name.
const TAIL_LEN: u64 = 4096;

#[derive(Clone)]
pub struct Bookmark {
    /// The engine's number for the first of its parts that the table lacks.
    pub next: u32,
    /// The share of the writing that is done.
    pub share: f64,
    /// Whether the store may lack what the table has, so that the run cannot end without the partial file.
    pub is_vital: bool,
    pub totals: Totals,
    pub place: Place,
}

const VERSION: u32 = 1;

/// How a bookmark of this job starts.
fn heading(job: &Identity) -> Vec<u8> {
    [&job.encode()[..], &VERSION.to_le_bytes()].concat()
}

/// The checksum of the bytes just before `end`, or 0 for a run that keeps no table.
fn tail_crc(table: Option<&DiskFile>, end: u64) -> Result<u32> {
    let (Some(table), start, mut tail) = (table, end.saturating_sub(TAIL_LEN), Vec::new()) else { return Ok(0) };
    table.reader(start).take(end - start).read_to_end(&mut tail).trying("read", &table.path)?;
    Ok(crc32fast::hash(&tail))
}

impl Bookmark {
    /// Makes the table so far survive a crash, and then the bookmark.
    pub fn save(&self, work_dir: &WorkDir, table: Option<&DiskFile>) -> Result<()> {
        let Place { end, ref unwritten, .. } = self.place;
        if let Some(table) = table {
            table.write_at(end - unwritten.len() as u64, unwritten)?;
            table.sync()?;
        }
        let mut bytes = heading(&work_dir.identity);
        bytes.extend([tail_crc(table, end)?, self.next, self.is_vital.into()].map(u32::to_le_bytes).as_flattened());
        bytes.extend(self.share.to_le_bytes());
        self.totals.put(&mut bytes);
        self.place.put(&mut bytes);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        work_dir.replace_bookmark(&bytes)
    }

    /// A directory's bookmark and the checksum of its tail, if it is whole and of this job.
    fn read(dir: &Path, job: &Identity) -> Option<(Self, u32)> {
        let bytes = std::fs::read(WorkDir::bookmark_path(dir)).ok()?;
        let body = checked_body(&bytes)?;
        let fields = &mut Fields(body.strip_prefix(&heading(job)[..])?);
        let (tail_crc, next, is_vital) = (fields.u32()?, fields.u32()?, fields.u32()? != 0);
        let share = f64::from_le_bytes(fields.array()?);
        let totals = Totals::new(job.kind, job.arena).read_like(fields)?;
        Some((Self { next, share, is_vital, totals, place: Place::read(fields)? }, tail_crc))
    }

    /// The share of the writing that a directory's bookmark has. The partial file is not looked at.
    pub fn share_in(dir: &Path, job: &Identity) -> Option<f64> {
        Some(Self::read(dir, job)?.0.share)
    }

    /// The bookmark from which this partial file can be continued. One that is of no use is deleted, unless it is vital.
    pub fn take_up(work_dir: &WorkDir, table: Option<&DiskFile>) -> Result<Option<Self>> {
        match Self::read(&work_dir.path, &work_dir.identity) {
            Some((found, crc)) if crc == tail_crc(table, found.place.end)? => Ok(Some(found)),
            Some((found, _)) if found.is_vital => {
                let name = table.map_or(String::new(), |table| format!(" as {}", table.path.display()));
                let problem = format!(
                    "its checkpoint needs the part of the table that is written, which is missing or changed; put that \
                     back{name}, or delete this directory to start again"
                );
                Err(Error::Checkpoint { path: work_dir.path.clone(), problem, remedy: None })
            }
            _ => {
                work_dir.remove_bookmark();
                Ok(None)
            }
        }
    }
}
