//! Reading and checking the bytes of a file or a message.

/// Reads little-endian numbers from the front of a slice. Each method gives `None` if too few bytes are left.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }
}

/// Fails, with both checksums in the message, unless the bytes have the expected one.
pub fn check_crc(bytes: &[u8], expected: u32) -> Result<(), String> {
    match crc32fast::hash(bytes) {
        found if found == expected => Ok(()),
        found => Err(format!("checksum is {found:08x}, expected {expected:08x}")),
    }
}

/// All but the checksum that ends these bytes, if it holds.
pub fn checked_body(bytes: &[u8]) -> Option<&[u8]> {
    let (body, crc) = bytes.split_last_chunk()?;
    check_crc(body, u32::from_le_bytes(*crc)).ok().map(|()| body)
}
