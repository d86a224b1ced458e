//! The functions that the worker calls. Bytes and JSON pass both ways through one buffer.
#![expect(unsafe_code, reason = "an export needs an unmangled name")]

use std::cell::RefCell;

use crate::Reader;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
    static READER: RefCell<Reader> = RefCell::default();
}

/// Gives the buffer this length, keeping what it holds, and returns its address.
// SAFETY: nothing else in the module is named `chomp_...`, here or below.
#[unsafe(no_mangle)]
pub extern "C" fn chomp_buffer(len: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(len, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the question in the buffer with its reply, and returns the reply's length.
#[unsafe(no_mangle)]
pub extern "C" fn chomp_ask() -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = READER.with_borrow_mut(|reader| reader.reply(buffer)).to_string().into_bytes();
        buffer.len()
    })
}

/// Takes the buffer as the bytes at this offset of a table.
#[unsafe(no_mangle)]
pub extern "C" fn chomp_supply(table: u32, offset: f64) {
    if let Some(bytes) = READER.with_borrow(|reader| reader.bytes.get(&table).cloned()) {
        bytes.supply(offset as u64, BUFFER.take());
    }
}

/// The length of the table whose first bytes are in the buffer, or 0 if they are not a header.
#[unsafe(no_mangle)]
pub extern "C" fn chomp_table_len() -> f64 {
    BUFFER.with_borrow(|start| chompbase::Table::stated_len(start)).unwrap_or(0) as f64
}
