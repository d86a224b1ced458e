//! The records of checkpoint format 1, which imply their places in the spill files by their order.

use super::checkpoint_format::{Extent, Record};
use super::coding::Coding;
use crate::index::{Reach, Staircase};
use crate::solve::chunks::plan::order::Order;
use crate::solve::chunks::plan::sweep::{Completed, Sweep};
use crate::solve::run::{ByContent, Content};
use crate::table::Fields;

/// Stands for the side of maxima that are all zero, and so on neither.
const NO_SIDE: u8 = u8::MAX;

/// Maxima take whole blocks of this size, unless they are less than a quarter of one.
const BLOCK: u64 = 4096;

/// Reads the records of a checkpoint that has this many chunks of a sweep done.
pub fn records(fields: &mut Fields, staircase: &Staircase, sweep: Sweep, done: usize) -> Option<Vec<Record>> {
    let order = Order::LAYERS.sorted(staircase);
    let (mut records, mut on_second_side) = (Vec::new(), Vec::new());
    let (mut losses_end, mut side_end) = (0, 0u64);
    for (ordinal, &chunk) in order[..Completed { sweep, chunks: done }.with_findings(order.len())].iter().enumerate() {
        let (units, len, crc) = (fields.u32()?, fields.u32()?, fields.u32()?);
        let losses = Extent { offset: losses_end, len, crc, coding: Coding::Format1 };
        losses_end = losses.bytes().end;

        let len = units.checked_mul(sweep.bytes_per_value() as u32)?;
        let alignment = if u64::from(len) < BLOCK / 4 { 1 } else { BLOCK };
        let offset = side_end.next_multiple_of(alignment);
        side_end = offset + u64::from(len).next_multiple_of(alignment);
        let (crc, side) = (fields.u32()?, fields.u8().filter(|side| [0, 1, NO_SIDE].contains(side))?);
        let maxima = if side == NO_SIDE { Extent::NONE } else { Extent { offset, len, crc, coding: Coding::Format1 } };

        on_second_side.push(side == 1);
        let extents = ByContent([losses, maxima]);
        records.push(Record { chunk, units, extents, is_done: ordinal < done, reach: Reach::ALL });
    }
    for (record, _) in records.iter_mut().zip(on_second_side).filter(|&(_, is_second)| is_second) {
        record.extents[Content::Maxima].offset += side_end.next_multiple_of(BLOCK);
    }
    Some(records)
}
