//! The checkpoint file: which run it is of, how far that came, and what the store's files hold.
//! `docs/format.md` specifies the bytes.

use std::time::Duration;

use crate::solve::plan::job::Job;
use crate::solve::plan::schedule::Schedule;
use crate::table::{Fields, Kind, check_crc};

const MAGIC: &[u8; 8] = b"CHOMPCKP";
const VERSION: u32 = 1;
const HEADER_LEN: usize = 72;
const RECORD_LEN: usize = 17;

/// Wide maxima are stored as memory holds them, so a checkpoint says which way round that is.
const BYTE_ORDER: [u8; 2] = 1u16.to_ne_bytes();

/// How far the sweeps have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    pub sweep: u32,
    /// The chunks before this turn are done, and in sweep 2 have made all their offers.
    pub ordinal: usize,
    /// The bytes for a value in sweep 2: one or two, or four in a survey, which makes no checkpoint.
    pub width: usize,
}

impl Stage {
    pub const START: Self = Self { sweep: 1, ordinal: 0, width: 1 };

    pub fn value_bytes(self) -> usize {
        if self.sweep == 1 { 0 } else { self.width }
    }
}

/// Which checkpoint of a cluster run this is a part of, and which part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Drawn at random each time that the ranks start.
    pub run: u64,
    /// It rises with each checkpoint, across resumes.
    pub number: u64,
    pub rank: u32,
    pub ranks: u32,
}

impl Stamp {
    /// For every checkpoint of a run on one machine.
    pub const ALONE: Self = Self { run: 0, number: 0, rank: 0, ranks: 1 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SavedMaxima {
    /// Which of the chunk's two places holds them: 0 or 1.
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
    pub stage: Stage,
    pub elapsed: Duration,
    pub stamp: Stamp,
    /// For each solved chunk, in the order of work.
    pub records: Vec<Record>,
}

/// Why a checkpoint cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub enum Unusable {
    /// It may be of use to someone, so it is left alone.
    Foreign(String),
    Damaged,
}

impl Checkpoint {
    pub fn encode(&self, job: &Job) -> Vec<u8> {
        let arena = job.keys.arena();
        let header: &[&[u8]] = &[
            MAGIC,
            &VERSION.to_le_bytes(),
            &job.kind.code().to_le_bytes(),
            &BYTE_ORDER,
            &(arena.rows() as u16).to_le_bytes(),
            &(arena.cols() as u16).to_le_bytes(),
            &job.staircase.chunk_limit().to_le_bytes(),
            &self.stage.sweep.to_le_bytes(),
            &(self.stage.width as u32 - 1).to_le_bytes(),
            &(self.stage.ordinal as u64).to_le_bytes(),
            &(self.elapsed.as_millis() as u64).to_le_bytes(),
            &self.stamp.run.to_le_bytes(),
            &self.stamp.number.to_le_bytes(),
            &self.stamp.rank.to_le_bytes(),
            &self.stamp.ranks.to_le_bytes(),
        ];
        let mut bytes = Vec::with_capacity(HEADER_LEN + self.records.len() * RECORD_LEN + 4);
        bytes.extend(header.concat());
        for record in &self.records {
            let (side, crc) = record.maxima.map_or((u8::MAX, 0), |saved| (saved.side, saved.crc));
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
        if let Some(difference) = difference(&mut fields, job).ok_or(Unusable::Damaged)? {
            return Err(Unusable::Foreign(difference));
        }
        Self::decode_progress(fields, job, schedule).ok_or(Unusable::Damaged)
    }

    fn decode_progress(mut fields: Fields, job: &Job, schedule: &Schedule) -> Option<Self> {
        let sweep = fields.u32().filter(|sweep| (1..=job.sweeps()).contains(sweep))?;
        let width = fields.u32().filter(|&wide| wide < sweep)? as usize + 1;
        let ordinal = fields.u64().filter(|&ordinal| ordinal <= schedule.order.len() as u64)? as usize;
        let elapsed = Duration::from_millis(fields.u64()?);
        let stamp = Stamp { run: fields.u64()?, number: fields.u64()?, rank: fields.u32()?, ranks: fields.u32()? };
        let mut records = Vec::with_capacity(fields.0.len() / RECORD_LEN);
        for (place, chunk) in schedule.chunks(0..if sweep == 1 { ordinal } else { schedule.order.len() }).enumerate() {
            let count = fields.u32().filter(|&count| count <= chunk.positions)?;
            let losses_len = fields.u32().filter(|&len| len > 0 && u64::from(len) <= 64 + 6 * u64::from(count))?;
            let (losses_crc, crc) = (fields.u32()?, fields.u32()?);
            let maxima = match fields.u8()? {
                side @ (0 | 1) if sweep == 2 => Some(SavedMaxima { side, crc }),
                u8::MAX if sweep == 1 || place >= ordinal => None,
                _ => return None,
            };
            records.push(Record { count, losses_len, losses_crc, maxima });
        }
        let is_whole = fields.0.is_empty() && stamp.rank < stamp.ranks && stamp.number < u64::MAX / 2;
        is_whole.then_some(Self { stage: Stage { sweep, ordinal, width }, elapsed, stamp, records })
    }
}

/// How the checkpoint's run differs from this one, if it does.
fn difference(fields: &mut Fields, job: &Job) -> Option<Option<String>> {
    let (kind, byte_order) = (Kind::from_code(fields.u16()?)?, fields.array()?);
    let (rows, cols, cut) = (fields.u16()?, fields.u16()?, fields.u32()?);
    let arena = job.keys.arena();
    Some(if (rows.into(), cols.into()) != (arena.rows(), arena.cols()) {
        Some(format!("is of {rows}x{cols}, not {}", job.arena))
    } else if kind != job.kind {
        Some(format!("is of a run {} --no-plies", if kind == Kind::Plies { "without" } else { "with" }))
    } else if cut != job.staircase.chunk_limit() {
        Some(format!("is of a run with --cut {cut}"))
    } else {
        (byte_order != BYTE_ORDER).then(|| "is from a processor with another byte order".to_owned())
    })
}
