//! The checkpoint file: which run it is of, how far that came, and what the store's files hold.
//! `docs/format.md` specifies the bytes.

use std::time::Duration;

use crate::solve::kernel::ValueType;
use crate::solve::plan::job::Job;
use crate::solve::plan::schedule::Schedule;
use crate::solve::plan::sweep::{Completed, Sweep};
use crate::table::{Fields, Kind, check_crc};

const MAGIC: &[u8; 8] = b"CHOMPCKP";
const VERSION: u32 = 1;
const HEADER_LEN: usize = 72;
const RECORD_LEN: usize = 17;

/// Stands for the side of maxima that are all zero, and so on neither.
const NO_SIDE: u8 = u8::MAX;

/// Wide maxima are stored as memory holds them, so a checkpoint says which way round that is.
const BYTE_ORDER: [u8; 2] = 1u16.to_ne_bytes();

/// Which checkpoint a file belongs to, and which process of the run wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Drawn at random each time that the processes of a cluster start.
    pub run: u64,
    /// It rises with each checkpoint, across resumes.
    pub number: u64,
    pub process: u32,
    pub processes: u32,
}

impl Stamp {
    /// For every checkpoint of a run on one machine.
    pub const ALONE: Self = Self { run: 0, number: 0, process: 0, processes: 1 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedMaxima {
    /// Which side of their file holds them: 0 or 1.
    pub side: u8,
    pub crc: u32,
}

/// What the disk holds of one chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub count: u32,
    /// 0 until its P-positions are written.
    pub losses_len: u32,
    pub losses_crc: u32,
    /// `None` while they are all zero.
    pub maxima: Option<SavedMaxima>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Checkpoint {
    pub completed: Completed,
    pub elapsed: Duration,
    pub stamp: Stamp,
    /// For each solved chunk, in the order of work.
    pub records: Vec<Record>,
}

/// Why a checkpoint cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub enum Unusable {
    /// It is of another job, in the way that the text says. It may be of use to someone, so it is left alone.
    Foreign(String),
    Damaged,
}

impl Checkpoint {
    pub fn encode(&self, job: &Job) -> Vec<u8> {
        let arena = job.keys.arena();
        let is_wide: u32 = match self.completed.sweep {
            Sweep::Outcomes | Sweep::Plies(ValueType::Narrow) => 0,
            Sweep::Plies(ValueType::Wide) => 1,
            Sweep::Plies(ValueType::WithBite) => unreachable!("an export makes no checkpoint"),
        };
        let header: &[&[u8]] = &[
            MAGIC,
            &VERSION.to_le_bytes(),
            &job.kind().code().to_le_bytes(),
            &BYTE_ORDER,
            &(arena.rows() as u16).to_le_bytes(),
            &(arena.cols() as u16).to_le_bytes(),
            &job.staircase.chunk_limit().to_le_bytes(),
            &self.completed.sweep.number().to_le_bytes(),
            &is_wide.to_le_bytes(),
            &(self.completed.chunks as u64).to_le_bytes(),
            &(self.elapsed.as_millis() as u64).to_le_bytes(),
            &self.stamp.run.to_le_bytes(),
            &self.stamp.number.to_le_bytes(),
            &self.stamp.process.to_le_bytes(),
            &self.stamp.processes.to_le_bytes(),
        ];
        let mut bytes = Vec::with_capacity(HEADER_LEN + self.records.len() * RECORD_LEN + 4);
        bytes.extend(header.concat());
        for record in &self.records {
            let (side, crc) = record.maxima.map_or((NO_SIDE, 0), |saved| (saved.side, saved.crc));
            bytes
                .extend([record.count, record.losses_len, record.losses_crc, crc].map(u32::to_le_bytes).as_flattened());
            bytes.push(side);
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8], job: &Job, schedule: &Schedule) -> Result<Self, Unusable> {
        let mut fields = Fields(bytes);
        if fields.array() != Some(*MAGIC) {
            return Err(Unusable::Damaged);
        }
        match fields.u32().ok_or(Unusable::Damaged)? {
            VERSION => {}
            other => {
                return Err(Unusable::Foreign(format!("is in format {other}, and this build reads format {VERSION}")));
            }
        }
        let (body, crc) =
            bytes.split_last_chunk().filter(|(body, _)| body.len() >= HEADER_LEN).ok_or(Unusable::Damaged)?;
        check_crc(body, u32::from_le_bytes(*crc)).map_err(|_| Unusable::Damaged)?;
        let mut fields = Fields(&body[12..]);
        check_job(&mut fields, job)?;
        Self::decode_progress(fields, job, schedule).ok_or(Unusable::Damaged)
    }

    fn decode_progress(mut fields: Fields, job: &Job, schedule: &Schedule) -> Option<Self> {
        let sweep = match (fields.u32()?, fields.u32()?) {
            (1, 0) => Sweep::Outcomes,
            (2, 0) if job.has_plies() => Sweep::Plies(ValueType::Narrow),
            (2, 1) if job.has_plies() => Sweep::Plies(ValueType::Wide),
            _ => return None,
        };
        let chunks = fields.u64().filter(|&chunks| chunks <= schedule.order.len() as u64)? as usize;
        let completed = Completed { sweep, chunks };
        let elapsed = Duration::from_millis(fields.u64()?);
        let stamp =
            Stamp { run: fields.u64()?, number: fields.u64()?, process: fields.u32()?, processes: fields.u32()? };
        let mut records = Vec::with_capacity(fields.0.len() / RECORD_LEN);
        for (ordinal, chunk) in schedule.chunks(0..completed.with_losses(schedule.order.len())).enumerate() {
            let count = fields.u32().filter(|&count| count <= chunk.positions)?;
            let losses_len = fields.u32().filter(|&len| len > 0 && u64::from(len) <= 64 + 6 * u64::from(count))?;
            let (losses_crc, crc) = (fields.u32()?, fields.u32()?);
            let maxima = match fields.u8()? {
                side @ (0 | 1) if sweep != Sweep::Outcomes => Some(SavedMaxima { side, crc }),
                NO_SIDE if ordinal >= completed.with_plies() => None,
                _ => return None,
            };
            records.push(Record { count, losses_len, losses_crc, maxima });
        }
        let is_whole = fields.0.is_empty() && stamp.process < stamp.processes && stamp.number < u64::MAX / 2;
        is_whole.then_some(Self { completed, elapsed, stamp, records })
    }
}

/// Reads which job a checkpoint is of, and fails unless it is this one.
fn check_job(fields: &mut Fields, job: &Job) -> Result<(), Unusable> {
    let mut read =
        || Some((Kind::from_code(fields.u16()?)?, fields.array()?, fields.u16()?, fields.u16()?, fields.u32()?));
    let (kind, byte_order, rows, cols, cut) = read().ok_or(Unusable::Damaged)?;
    let arena = job.keys.arena();
    let difference = if (rows.into(), cols.into()) != (arena.rows(), arena.cols()) {
        format!("is of {rows}x{cols}, not {}", job.arena())
    } else if kind != job.kind() {
        format!("is of a run {} --no-plies", if kind == Kind::Plies { "without" } else { "with" })
    } else if cut != job.staircase.chunk_limit() {
        format!("is of a run with --cut {cut}")
    } else if byte_order != BYTE_ORDER {
        "is from a processor with another byte order".to_owned()
    } else {
        return Ok(());
    };
    Err(Unusable::Foreign(difference))
}
