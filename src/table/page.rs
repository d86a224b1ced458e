//! Index pages: sorted pointers to blocks or to other pages. A page is searched in its bytes, without decoding.

use std::ops::Range;

use super::Fields;

const POINTER_LEN: usize = 24;
pub const POINTERS_PER_PAGE: usize = 1024;

/// Where a block or a page is. It holds that one's checksum, so bytes from another offset or file are refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub first_key: u64,
    pub offset: u64,
    pub len: u32,
    pub crc: u32,
}

impl Pointer {
    pub fn read(fields: &mut Fields) -> Option<Self> {
        Some(Self { first_key: fields.u64()?, offset: fields.u64()?, len: fields.u32()?, crc: fields.u32()? })
    }
}

/// A block or a page, as the page above it describes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub pointer: Pointer,
    /// All its keys are less than this.
    pub end: u64,
}

impl Node {
    pub fn keys(&self) -> Range<u64> {
        self.pointer.first_key..self.end
    }
}

/// The length of a page with room for this many pointers.
pub fn page_len(capacity: usize) -> usize {
    4 + capacity * POINTER_LEN
}

pub fn encode(pointers: &[Pointer], capacity: usize) -> Vec<u8> {
    let mut bytes = (pointers.len() as u32).to_le_bytes().to_vec();
    for pointer in pointers {
        bytes.extend(pointer.first_key.to_le_bytes());
        bytes.extend(pointer.offset.to_le_bytes());
        bytes.extend(pointer.len.to_le_bytes());
        bytes.extend(pointer.crc.to_le_bytes());
    }
    bytes.resize(page_len(capacity), 0);
    bytes
}

#[derive(Clone, Copy)]
pub struct Page<'a>(&'a [[u8; POINTER_LEN]]);

fn first_key(pointer: &[u8; POINTER_LEN]) -> u64 {
    Fields(pointer).u64().unwrap_or_default()
}

impl<'a> Page<'a> {
    /// Gives `None` unless the bytes hold as many pointers as they say, and at least one.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let count = fields.u32().filter(|&count| count > 0)?;
        fields.0.as_chunks().0.get(..count as usize).map(Self)
    }

    /// Whether the page's keys start at `first`, increase, and are less than `end`.
    pub fn is_ordered(self, first: u64, end: u64) -> bool {
        first_key(&self.0[0]) == first && self.0.iter().map(first_key).chain([end]).is_sorted_by(|a, b| a < b)
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    /// The child at this index. `end` is the key that ends the page's range.
    pub fn get(self, index: usize, end: u64) -> Node {
        let pointer = Pointer::read(&mut Fields(&self.0[index])).expect("a pointer has four fields");
        Node { pointer, end: self.0.get(index + 1).map_or(end, first_key) }
    }

    /// The index of the pointer whose range holds the key.
    pub fn find(self, key: u64) -> usize {
        self.0.partition_point(|pointer| first_key(pointer) <= key).saturating_sub(1)
    }
}
