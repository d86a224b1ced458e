//! Increasing numbers as the gaps between them: the coding of a table's keys and of the working store.
//!
//! A gap's top two bits and its length make a class, and the classes go through zstd. Its other bits
//! are close to random, and are stored as they are.

use std::cell::RefCell;

use super::Fields;

thread_local! {
    // Making a context costs more than decoding a block.
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Decodes a zstd frame, or gives `None` if it is bad or holds more than `limit` bytes.
pub fn decompress(frame: &[u8], limit: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit);
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(frame, &mut bytes)).ok()?;
    Some(bytes)
}

#[cfg(feature = "solve")]
pub struct Encoder {
    compressor: zstd::bulk::Compressor<'static>,
    classes: Vec<u8>,
    low_bits: Vec<u8>,
    frame: Vec<u8>,
}

#[cfg(feature = "solve")]
impl Encoder {
    pub fn new() -> Self {
        use zstd::zstd_safe::CParameter::{HashLog, MinMatch};
        let mut compressor = zstd::bulk::Compressor::new(1).expect("level 1 exists");
        // The gain is in the entropy coder. Short chance matches cost bytes and time.
        for parameter in [MinMatch(7), HashLog(6)] {
            compressor.set_parameter(parameter).expect("the parameter is in zstd's range");
        }
        Self { compressor, classes: Vec::new(), low_bits: Vec::new(), frame: Vec::new() }
    }

    /// The bytes as one zstd frame.
    pub fn compress(&mut self, bytes: &[u8]) -> &[u8] {
        self.frame.clear();
        self.frame.reserve(zstd::zstd_safe::compress_bound(bytes.len()));
        self.compressor.compress_to_buffer(bytes, &mut self.frame).expect("the buffer fits any frame");
        &self.frame
    }

    /// Adds the numbers to `out`. Each must be larger than the one before, and the first than `before`,
    /// which wraps: `u64::MAX` comes just before 0.
    pub fn encode(&mut self, mut before: u64, numbers: impl ExactSizeIterator<Item = u64>, out: &mut Vec<u8>) {
        let mut classes = std::mem::take(&mut self.classes);
        classes.clear();
        self.low_bits.resize(self.low_bits.len().max(8 * numbers.len() + 8), 0);
        let (low_bits, mut len, mut pending, mut pending_bits) = (&mut self.low_bits[..], 0, 0u128, 0);
        classes.extend(numbers.map(|number| {
            let gap = number.wrapping_sub(std::mem::replace(&mut before, number));
            let low = (gap | 2).ilog2() - 1;
            pending |= u128::from(gap & ((1 << low) - 1)) << pending_bits;
            low_bits[len..][..8].copy_from_slice(&(pending as u64).to_le_bytes());
            let whole = (pending_bits + low) / 8;
            (len, pending, pending_bits) = (len + whole as usize, pending >> (8 * whole), (pending_bits + low) % 8);
            2 * low as u8 + (gap >> low) as u8
        }));
        low_bits[len] = pending as u8;
        len += usize::from(pending_bits > 0);
        self.compress(&classes);
        out.extend((self.frame.len() as u32).to_le_bytes());
        out.extend((len as u32).to_le_bytes());
        out.extend_from_slice(&self.frame);
        out.extend_from_slice(&self.low_bits[..len]);
        self.classes = classes;
    }
}

/// Takes the coding of `count` numbers from `fields`, and adds them to `numbers` through `narrow`.
/// Gives the last, or `None` unless the bytes are exactly the coding of that many increasing numbers.
#[inline]
pub fn decode<T>(
    fields: &mut Fields,
    before: u64,
    count: usize,
    numbers: &mut Vec<T>,
    narrow: impl Fn(u64) -> T,
) -> Option<u64> {
    let (frame_len, low_len) = (fields.u32()? as usize, fields.u32()? as usize);
    let classes = decompress(fields.bytes(frame_len)?, count)?;
    let low_bits = [fields.bytes(low_len)?, &[0; 16]].concat();
    let (least, most) = classes.iter().fold((u8::MAX, 0), |(least, most), &class| (class.min(least), class.max(most)));
    let width = |class: u8| usize::from(class / 2).saturating_sub(1);
    let all_bits: usize = classes.iter().map(|&class| width(class)).sum();
    if classes.len() != count || least == 0 || most > 127 || all_bits.div_ceil(8) != low_len {
        return None;
    }
    let (mut at, mut total) = (0, 0u128);
    let mut next = |class: u8, bits: u64| {
        let (top, mask) = CLASSES[usize::from(class)];
        total += u128::from(top | bits & mask);
        narrow(before.wrapping_add(total as u64))
    };
    if width(most) <= 56 {
        numbers.extend(classes.iter().map(|&class| {
            let bits = u64::from_le_bytes(low_bits[at / 8..][..8].try_into().unwrap_or_default()) >> (at % 8);
            at += width(class);
            next(class, bits)
        }));
    } else {
        numbers.extend(classes.iter().map(|&class| {
            let bits = u128::from_le_bytes(low_bits[at / 8..][..16].try_into().unwrap_or_default()) >> (at % 8);
            at += width(class);
            next(class, bits as u64)
        }));
    }
    let room = if before == u64::MAX { u64::MAX } else { u64::MAX - before };
    (total <= room.into()).then(|| before.wrapping_add(total as u64))
}

/// For each class, the top bits of its gaps and the mask of the others.
static CLASSES: [(u64, u64); 256] = {
    let mut classes = [(0, 0); 256];
    let mut class: usize = 1;
    while class < 128 {
        let low = (class / 2).saturating_sub(1);
        classes[class] = (((class - 2 * low) as u64) << low, (1 << low) - 1);
        class += 1;
    }
    classes
};
