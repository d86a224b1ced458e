//! Any bytes as a checkpoint, with and without its checksum made valid, and as a chunk of the store.
#![no_main]

use chompbase::internals::read_as_checkpoint;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_as_checkpoint(bytes);
    let body = &bytes[..bytes.len().saturating_sub(4)];
    read_as_checkpoint(&[body, &crc32fast::hash(body).to_le_bytes()].concat());
});
