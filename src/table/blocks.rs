//! The blocks of a box, read in order on one thread, to be decoded on any.

use super::Table;
use super::key_order::KeyOrder;
use super::verify::check_strip_entry;
use super::walk::Stop;
use crate::error::Result;
#[cfg(feature = "solve")]
use crate::game::Arena;

/// A block whose checksum holds, and that has not been decoded.
pub struct RawBlock {
    stop: Stop,
    bytes: Vec<u8>,
}

#[cfg(feature = "solve")]
impl RawBlock {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }
}

impl Table {
    pub(super) fn read_raw(&self, stop: &Stop) -> Result<RawBlock> {
        Ok(RawBlock { bytes: self.read_checked(&stop.name, stop.pointer)?.into_owned(), stop: stop.clone() })
    }

    /// The number of blocks that may hold a position of the box.
    #[cfg(feature = "solve")]
    pub(crate) fn blocks_in(&self, within: Arena) -> Result<u64> {
        Ok(self.walk(within, &mut |_| {}, &mut |_| Ok(()))?.blocks)
    }

    /// Calls `visit` with each block that may hold a position of the box, and `progress` with the share that is done.
    #[cfg(feature = "solve")]
    pub(crate) fn each_block(
        &self,
        within: Arena,
        mut progress: impl FnMut(f64),
        mut visit: impl FnMut(RawBlock) -> Result<()>,
    ) -> Result<()> {
        self.walk(within, &mut progress, &mut |stop| visit(self.read_raw(stop)?)).map(drop)
    }

    /// Calls `visit` with the rows of each of a block's entries, and its plies, which are 0 in a table of outcomes.
    pub(crate) fn each_entry_of(&self, raw: &RawBlock, mut visit: impl FnMut(&[u32], u32)) -> Result<()> {
        let (stop, mut rows) = (&raw.stop, Vec::new());
        let block = self.decode_checked(&stop.name, stop.pointer, stop.end, &raw.bytes)?;
        match &self.keys {
            KeyOrder::FromFirstRow(keys) => self.each_shape(keys, stop, &block, |shape, plies| {
                rows.clear();
                rows.extend(shape.lengths());
                visit(&rows, plies);
                Ok(())
            }),
            KeyOrder::UpToTranspose(keys) => {
                block.keys.iter().for_each(|&key| visit(keys.position(key).rows(), 0));
                Ok(())
            }
            KeyOrder::FromLastRow(keys) => {
                let mut cursor = keys.cursor();
                block.keys.iter().try_for_each(|&key| {
                    cursor.seek(key);
                    check_strip_entry(self, stop, cursor.rows()).map(|()| visit(cursor.rows(), 0))
                })
            }
        }
    }
}
