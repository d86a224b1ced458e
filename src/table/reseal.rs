//! Making a changed table's checksums valid again, so that tests and fuzzing get past them.

use super::Fields;
use super::header::HEADER_LEN;

/// The 4-byte number at this offset.
fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Fields(bytes.get(at..)?).u32().map(|number| number as usize)
}

/// Recomputes the checksums in the `levels` of pages from `offset` down, and stores that of the part at `crc_at`.
fn seal(bytes: &mut [u8], offset: usize, len: usize, levels: usize, crc_at: usize) -> Option<()> {
    let pointers = if levels > 0 { number(bytes, offset)?.min(16) } else { 0 };
    for at in (0..pointers).map(|index| offset + 4 + 24 * index) {
        // A pointer that leads nowhere is left as it is, for the reader to refuse.
        let _ = seal(bytes, number(bytes, at + 8)?, number(bytes, at + 16)?, levels - 1, at + 20);
    }
    let crc = crc32fast::hash(bytes.get(offset..)?.get(..len)?);
    bytes.get_mut(crc_at..crc_at + 4)?.copy_from_slice(&crc.to_le_bytes());
    Some(())
}

/// Recomputes every checksum that can be found in a small table.
pub fn reseal(bytes: &mut [u8]) {
    if let (Some(levels), Some(root_len)) = (number(bytes, 76), number(bytes, 80)) {
        seal(bytes, HEADER_LEN, root_len, levels.min(2), 84);
    }
    seal(bytes, 0, HEADER_LEN - 4, 0, HEADER_LEN - 4);
}
