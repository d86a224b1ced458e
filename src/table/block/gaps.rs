//! Compressing increasing numbers by the gaps between them. A table's keys and the working store both use this.
//!
//! A gap's class is its number of bits together with its top two bits. The classes are compressed by zstd.
//! A gap's other bits, its low bits, are close to random, and are stored as they are.

use std::cell::RefCell;

use crate::table::Fields;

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

/// As [`decompress`], into the start of `bytes`. Gives the length that the frame holds.
pub fn decompress_into(frame: &[u8], bytes: &mut [u8]) -> Option<usize> {
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(frame, bytes)).ok()
}

pub struct Encoder {
    compressor: zstd::bulk::Compressor<'static>,
    classes: Vec<u8>,
    low_bits: Vec<u8>,
    frame: Vec<u8>,
}

impl Encoder {
    pub fn new() -> Self {
        use zstd::zstd_safe::CParameter::{HashLog, MinMatch};
        let mut compressor = zstd::bulk::Compressor::new(1).expect("level 1 exists");
        // Only zstd's entropy coder helps here. The short matches that it finds by chance cost bytes and time.
        for parameter in [MinMatch(7), HashLog(6)] {
            compressor.set_parameter(parameter).expect("the parameter is in zstd's range");
        }
        Self { compressor, classes: Vec::new(), low_bits: Vec::new(), frame: Vec::new() }
    }

    /// Compresses the bytes into one zstd frame.
    pub fn compress(&mut self, bytes: &[u8]) -> &[u8] {
        self.frame.clear();
        self.frame.reserve(zstd::zstd_safe::compress_bound(bytes.len()));
        self.compressor.compress_to_buffer(bytes, &mut self.frame).expect("the buffer fits any frame");
        &self.frame
    }

    /// Appends the coding of increasing numbers to `out`. The first must be larger than `before`, where
    /// `u64::MAX` counts as -1.
    pub fn encode(&mut self, mut before: u64, numbers: impl ExactSizeIterator<Item = u64>, out: &mut Vec<u8>) {
        let mut classes = std::mem::take(&mut self.classes);
        classes.resize(numbers.len(), 0);
        self.low_bits.resize(self.low_bits.len().max(8 * numbers.len() + 8), 0);
        let (low_bits, mut len, mut pending, mut pending_bits) = (&mut self.low_bits[..], 0, 0u64, 0);
        for (class, number) in classes.iter_mut().zip(numbers) {
            let gap = number.wrapping_sub(std::mem::replace(&mut before, number));
            let low = (gap | 2).ilog2() - 1;
            *class = 2 * low as u8 + (gap >> low) as u8;
            let (mut bits, mut left) = (gap & ((1 << low) - 1), low);
            loop {
                // No more than this many fit beside those that are pending.
                let count = left.min(56);
                pending |= (bits & ((1 << count) - 1)) << pending_bits;
                low_bits[len..][..8].copy_from_slice(&pending.to_le_bytes());
                let whole = (pending_bits + count) / 8;
                (len, pending, pending_bits) =
                    (len + whole as usize, pending >> (8 * whole), (pending_bits + count) % 8);
                (bits, left) = (bits >> count, left - count);
                if left == 0 {
                    break;
                }
            }
        }
        low_bits[len] = pending as u8;
        len += usize::from(pending_bits > 0);
        let low_bits = std::mem::take(&mut self.low_bits);
        self.append(&classes, &low_bits[..len], out);
        (self.classes, self.low_bits) = (classes, low_bits);
    }

    /// Appends gaps that have been split into their classes and their low bits.
    pub fn append(&mut self, classes: &[u8], low_bits: &[u8], out: &mut Vec<u8>) {
        self.compress(classes);
        out.extend([self.frame.len() as u32, low_bits.len() as u32].map(u32::to_le_bytes).as_flattened());
        out.extend_from_slice(&self.frame);
        out.extend_from_slice(low_bits);
    }
}

/// The two parts of the coding of some gaps.
pub struct Split {
    /// A byte for each gap: its class, to which a block of lines adds more.
    pub classes: Vec<u8>,
    /// With zeros after them, so that a load may start at any of them.
    low_bits: Vec<u8>,
}

impl Split {
    const PADDING: usize = 16;

    /// Reads the coding of this many gaps from the front of `fields`.
    pub fn read(fields: &mut Fields, count: usize) -> Option<Self> {
        let (frame_len, low_len) = (fields.u32()? as usize, fields.u32()? as usize);
        let classes = decompress(fields.bytes(frame_len)?, count).filter(|classes| classes.len() == count)?;
        Some(Self { classes, low_bits: [fields.bytes(low_len)?, &[0; Self::PADDING]].concat() })
    }

    /// The gap of this class whose low bits start at bit `at`, which is moved past them.
    fn gap(&self, class: u8, at: &mut usize) -> Option<u64> {
        let bits = u128::from_le_bytes(*self.low_bits.get(*at / 8..)?.first_chunk()?) >> (*at % 8);
        Some(CLASSES[usize::from(class)].take(bits as u64, at))
    }

    /// As [`gap`](Self::gap), for a class with up to 56 low bits.
    #[inline(always)]
    pub fn small_gap(&self, class: u8, at: &mut usize) -> Option<u64> {
        let bits = u64::from_le_bytes(*self.low_bits.get(*at / 8..)?.first_chunk()?) >> (*at % 8);
        Some(CLASSES[usize::from(class)].take(bits, at))
    }

    /// Whether this many low bits take exactly the bytes that there are.
    pub fn ends_at(&self, bits: usize) -> bool {
        bits.div_ceil(8) + Self::PADDING == self.low_bits.len()
    }
}

/// Fills `numbers` from the coding at the front of `fields`, and converts each with `narrow`.
///
/// Returns the last number, or `None` unless the bytes are exactly the coding of that many increasing numbers.
#[inline]
pub fn decode<T>(fields: &mut Fields, before: u64, numbers: &mut [T], narrow: impl Fn(u64) -> T) -> Option<u64> {
    let split = Split::read(fields, numbers.len())?;
    let Split { classes, low_bits } = &split;
    let (least, most) = classes.iter().fold((u8::MAX, 0), |(least, most), &class| (class.min(least), class.max(most)));
    if least == 0 || most > 127 {
        return None;
    }
    let (mut done, mut at, mut total) = (0, 0, 0u64);
    if CLASSES[usize::from(most)].low_bits < 28 {
        // Gaps this small cannot overflow their sum, and the low bits of two of them fit in one 64-bit load.
        for (pair, classes) in numbers.as_chunks_mut::<2>().0.iter_mut().zip(classes.as_chunks::<2>().0) {
            let mut bits = u64::from_le_bytes(*low_bits.get(at / 8..)?.first_chunk()?) >> (at % 8);
            for (number, &class) in pair.iter_mut().zip(classes) {
                let class = &CLASSES[usize::from(class)];
                total += class.take(bits, &mut at);
                bits >>= class.low_bits;
                *number = narrow(before.wrapping_add(total));
            }
        }
        done = numbers.len() / 2 * 2;
    }
    for (number, &class) in numbers[done..].iter_mut().zip(&classes[done..]) {
        total = total.checked_add(split.gap(class, &mut at)?)?;
        *number = narrow(before.wrapping_add(total));
    }
    let last = if before == u64::MAX { before.wrapping_add(total) } else { before.checked_add(total)? };
    split.ends_at(at).then_some(last)
}

/// What the gaps of a class share. A gap is `top` plus its next `low_bits` bits, which `mask` selects.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Class {
    top: u64,
    low_bits: usize,
    mask: u64,
}

impl Class {
    /// The gap whose low bits are the lowest of these. It moves `at` past them.
    #[inline(always)]
    fn take(&self, bits: u64, at: &mut usize) -> u64 {
        *at += self.low_bits;
        self.top | bits & self.mask
    }
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class { top: 0, low_bits: 0, mask: 0 }; 256];
    let mut class: usize = 1;
    while class < 128 {
        let low_bits = (class / 2).saturating_sub(1);
        classes[class] =
            Class { top: ((class - 2 * low_bits) as u64) << low_bits, low_bits, mask: (1 << low_bits) - 1 };
        class += 1;
    }
    classes
};
