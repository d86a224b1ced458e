//! The first bytes of a table: what it is, its totals, and the root of its index.

use super::page::Pointer;
use super::{Digest, Fields, Kind, Release, check_crc};
use crate::game::Arena;

pub const HEADER_LEN: usize = 128;
/// The header and the root of the index lie within this many bytes of the start, so one read gets both.
pub const START_LEN: u32 = 32_000;
pub const MAX_PAGE_LEN: u32 = START_LEN - HEADER_LEN as u32;
const MAGIC: &[u8; 8] = b"CHOMPTBL";
/// The formats of the sweeps' P-positions, of strips, and of Grundy values. Each is also the header's code for its keys.
const SWEPT_FORMAT: u16 = 1;
const STRIP_FORMAT: u16 = 2;
const GRUNDY_FORMAT: u16 = 3;
/// The most levels in an index. No real table comes near it, and it bounds the work for a crafted one.
const MAX_LEVELS: u32 = 16;

/// What solved a table, which decides its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sweeps { cut: u32 },
    Strip,
}

impl Engine {
    #[cfg(feature = "solve")]
    pub(super) fn format_version(self, kind: Kind) -> u32 {
        u32::from(match (self, kind) {
            (Self::Strip, _) => STRIP_FORMAT,
            (_, Kind::Grundy) => GRUNDY_FORMAT,
            _ => SWEPT_FORMAT,
        })
    }

    /// The cut as users see it, which is 0 for a strip.
    #[cfg(feature = "solve")]
    pub fn cut(self) -> u32 {
        if let Self::Sweeps { cut } = self { cut } else { 0 }
    }
}

/// What a table's header says about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Info {
    /// The arena, as it was asked for. The table answers for its transpose too.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub arena: Arena,
    /// Whether the table has plies, Grundy values or only outcomes.
    pub kind: Kind,
    /// The number of P-positions in the arena. A position and its transpose both count, where both fit.
    pub p_positions: u64,
    /// The sum of the P-positions' plies, if the table has plies.
    pub p_plies_sum: Option<u64>,
    /// The most plies of any P-position, if the table has plies.
    pub p_plies_max: Option<u32>,
    /// The sum of the Grundy values of all the arena's positions, if the table has them.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub grundy_sum: Option<u64>,
    /// The largest of those values.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub grundy_max: Option<u32>,
    /// The number of P-positions stored, which are those at least as wide as tall, or else the number of Grundy values.
    pub entries: u64,
    /// The number of compressed blocks.
    pub blocks: u64,
    /// The length of the file, in bytes.
    pub bytes: u64,
    /// The cut that the table was solved with: the most positions that the solver took as one chunk of work.
    /// It is 0 for a strip that was solved line by line.
    pub cut: u32,
    /// The content digest, as recorded. [`Table::verify`](super::Table::verify) recomputes it.
    pub digest: Digest,
    /// The version of the file format.
    pub format_version: u32,
    /// The release of chomp that wrote the table.
    pub written_by: Release,
}

impl Info {
    /// The sum of the plies or of the Grundy values, or 0.
    pub(super) fn sum(&self) -> u64 {
        self.p_plies_sum.or(self.grundy_sum).unwrap_or(0)
    }

    pub(super) fn max(&self) -> u32 {
        self.p_plies_max.or(self.grundy_max).unwrap_or(0)
    }

    pub(crate) fn engine(&self) -> Engine {
        if self.format_version == u32::from(STRIP_FORMAT) { Engine::Strip } else { Engine::Sweeps { cut: self.cut } }
    }
}

pub struct Header {
    pub info: Info,
    /// The number of pages on the way from the root to a block, the root included.
    pub levels: u32,
    pub root: Pointer,
}

/// Why bytes are not a header that this release can read.
pub enum Refusal {
    NotATable,
    Unsupported(String),
    Damaged(String),
}

impl Header {
    #[cfg(feature = "solve")]
    pub fn encode(&self) -> Vec<u8> {
        let info = &self.info;
        let (rows, cols) = (info.arena.rows(), info.arena.cols());
        let sides_and_cut = match info.engine() {
            Engine::Sweeps { cut } => [rows | cols << 16, cut],
            Engine::Strip => [rows, cols],
        }
        .map(u32::to_le_bytes);
        let fields: &[&[u8]] = &[
            MAGIC,
            &info.format_version.to_le_bytes(),
            &[0; 8], // the flags that a reader must know, and those that it may ignore
            &info.kind.code().to_le_bytes(),
            &(info.format_version as u16).to_le_bytes(),
            sides_and_cut.as_flattened(),
            &info.bytes.to_le_bytes(),
            &info.blocks.to_le_bytes(),
            &info.entries.to_le_bytes(),
            &info.p_positions.to_le_bytes(),
            &info.sum().to_le_bytes(),
            &info.max().to_le_bytes(),
            &self.levels.to_le_bytes(),
            &self.root.len.to_le_bytes(),
            &self.root.crc.to_le_bytes(),
            &info.digest.0,
            &info.written_by.to_bytes(),
        ];
        let mut bytes = fields.concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads the header at the start of these bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, Refusal> {
        if bytes.is_empty() || !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
            return Err(Refusal::NotATable);
        }
        let short = || Refusal::Damaged(format!("the file ends after {} bytes", bytes.len()));
        let (body, crc) = bytes.get(..HEADER_LEN).and_then(<[u8]>::split_last_chunk).ok_or_else(short)?;
        let mut fields = Fields(&body[MAGIC.len()..]);
        // Before the checksum, which another version may keep elsewhere.
        let version = fields.u32().ok_or_else(short)?;
        let Ok(format @ SWEPT_FORMAT..=GRUNDY_FORMAT) = u16::try_from(version) else {
            // If the checksum holds with a known version in its place, only this field has changed.
            let (before, after) = (&body[..MAGIC.len()], &body[MAGIC.len() + 4..]);
            let crc_with = |known: u16| crc32fast::hash(&[before, &u32::from(known).to_le_bytes(), after].concat());
            if let Some(known) = (SWEPT_FORMAT..=GRUNDY_FORMAT).find(|&known| crc_with(known).to_le_bytes() == *crc) {
                return Err(Refusal::Damaged(format!("its format is {version}, but its checksum is that of {known}")));
            }
            return Err(too_new(&format!("is format {version}, and this build reads formats 1 to {GRUNDY_FORMAT}")));
        };
        check_crc(body, u32::from_le_bytes(*crc)).map_err(Refusal::Damaged)?;
        Self::decode_fields(&mut fields, format)
            .unwrap_or_else(|| Err(Refusal::Damaged("a field is out of range".to_owned())))
    }

    fn decode_fields(fields: &mut Fields, format: u16) -> Option<Result<Self, Refusal>> {
        let (required_flags, _optional_flags) = (fields.u32()?, fields.u32()?);
        let (kind_code, index) = (fields.u16()?, fields.u16()?);
        let kind = Kind::from_code(kind_code).filter(|&kind| match format {
            SWEPT_FORMAT => kind != Kind::Grundy,
            STRIP_FORMAT => kind == Kind::Outcomes,
            _ => kind == Kind::Grundy,
        });
        let Some(kind) = kind.filter(|_| index == format && required_flags == 0) else {
            let what = format!(
                "needs a feature that this build lacks (kind {kind_code}, index {index}, flags {required_flags:#x})"
            );
            return Some(Err(too_new(&what)));
        };
        let (rows, cols, cut) = match format {
            STRIP_FORMAT => (fields.u32()?, fields.u32()?, 0),
            _ => (fields.u16()?.into(), fields.u16()?.into(), fields.u32()?),
        };
        let arena = Arena::new(rows, cols).ok()?;
        let (bytes, blocks, entries) = (fields.u64()?, fields.u64()?, fields.u64()?);
        let (p_positions, sum, max) = (fields.u64()?, fields.u64()?, fields.u32()?);
        let levels = fields.u32().filter(|levels| (1..=MAX_LEVELS).contains(levels))?;
        let len = fields.u32().filter(|&len| len <= MAX_PAGE_LEN)?;
        let root = Pointer { first_key: 0, offset: HEADER_LEN as u64, len, crc: fields.u32()? };
        let info = Info {
            arena,
            kind,
            p_positions,
            p_plies_sum: (kind == Kind::Plies).then_some(sum),
            p_plies_max: (kind == Kind::Plies).then_some(max),
            grundy_sum: (kind == Kind::Grundy).then_some(sum),
            grundy_max: (kind == Kind::Grundy).then_some(max),
            entries,
            blocks,
            bytes,
            cut,
            digest: Digest(fields.array()?),
            format_version: format.into(),
            written_by: Release::from_bytes(fields.array()?),
        };
        Some(Ok(Self { info, levels, root }))
    }
}

/// Refuses a table from a later release. `what` completes the sentence "this table ...".
pub fn too_new(what: &str) -> Refusal {
    Refusal::Unsupported(format!("this table {what}; upgrade chomp"))
}
