//! A block of Grundy values: one for each key in its range.

#[cfg(feature = "solve")]
use crate::table::EncodedBlock;
use crate::table::{Fields, gaps};

/// The most values in a block. Each block has its own code, which costs a smaller one a tenth of a bit for each value.
pub const VALUES_PER_BLOCK: usize = 1 << 14;

/// Consecutive values. The high bytes are left out if all are zero.
#[derive(Default)]
pub struct Values {
    pub(super) low: Vec<u8>,
    pub(super) high: Vec<u8>,
}

impl Values {
    /// Gives `None` unless the bytes are a block of this many values.
    pub fn decode(bytes: &[u8], count: u64) -> Option<Self> {
        let count = usize::try_from(count).ok().filter(|count| (1..=VALUES_PER_BLOCK).contains(count))?;
        let plane = |frame| gaps::decompress(frame, count).filter(|bytes| bytes.len() == count);
        let mut fields = Fields(bytes);
        let low = plane(fields.u32().and_then(|len| fields.bytes(len as usize))?)?;
        Some(Self { low, high: if fields.0.is_empty() { Vec::new() } else { plane(fields.0)? } })
    }

    #[cfg(feature = "solve")]
    pub fn encode(&self, first_key: u64, encoder: &mut gaps::Encoder) -> EncodedBlock {
        let low = encoder.compress(&self.low);
        let mut bytes = [&(low.len() as u32).to_le_bytes(), low].concat();
        if !self.high.is_empty() {
            bytes.extend_from_slice(encoder.compress(&self.high));
        }
        EncodedBlock::new(first_key, bytes)
    }

    /// Takes the place of the values that were here.
    #[cfg(feature = "solve")]
    #[inline(always)]
    pub fn set(&mut self, values: &[u16]) {
        self.low.clear();
        self.low.extend(values.iter().map(|&value| value as u8));
        self.high.clear();
        if values.iter().fold(0, |all, value| all | value) > u8::MAX.into() {
            self.high.extend(values.iter().map(|&value| (value >> 8) as u8));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.low.len()
    }

    pub fn weight(&self) -> usize {
        self.low.len() + self.high.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u32 {
        u16::from_le_bytes([self.low[index], self.high.get(index).copied().unwrap_or(0)]).into()
    }

    /// The indices of the P-positions.
    pub fn zeros(&self) -> impl Iterator<Item = usize> {
        memchr::memchr_iter(0, &self.low).filter(|&index| self.get(index) == 0)
    }
}
