//! How the store's records and the table's blocks are written for another process. No parcel outlives its run.

use crate::solve::chunks::packed::Packed;
use crate::solve::chunks::store::Coded;
use crate::solve::chunks::store::coding::Coding;
use crate::solve::run::Content;
use crate::table::{EncodedBlock, Fields, Totals};

/// Adds bytes, with their length before them.
fn put_sized(parcel: &mut Vec<u8>, put: impl FnOnce(&mut Vec<u8>)) {
    parcel.extend([0; 4]);
    let start = parcel.len();
    put(parcel);
    let len = (parcel.len() - start) as u32;
    parcel[start - 4..start].copy_from_slice(&len.to_le_bytes());
}

fn sized<'a>(fields: &mut Fields<'a>) -> Option<&'a [u8]> {
    fields.u32().and_then(|len| fields.bytes(len as usize))
}

fn items<'a, T>(parcel: &'a [u8], item: impl Fn(&mut Fields<'a>) -> Option<T>) -> Option<Vec<T>> {
    let mut fields = Fields(parcel);
    std::iter::from_fn(|| (!fields.0.is_empty()).then(|| item(&mut fields))).collect()
}

pub fn put_record(parcel: &mut Vec<u8>, Coded { id: (chunk, content), coding, bytes }: &Coded) {
    parcel.extend(chunk.to_le_bytes().into_iter().chain([*content as u8, (*coding == Coding::Format1).into()]));
    put_sized(parcel, |parcel| parcel.extend_from_slice(bytes));
}

/// Reads records of an arena with this many chunks.
pub fn records(parcel: &[u8], chunks: usize) -> Option<Vec<Coded>> {
    items(parcel, |fields| {
        let chunk = fields.u32().filter(|&chunk| (chunk as usize) < chunks)?;
        let content = *Content::ALL.get(usize::from(fields.u8()?))?;
        let coding = if fields.u8()? == 0 { Coding::Current } else { Coding::Format1 };
        Some(Coded { id: (chunk, content), coding, bytes: sized(fields)?.to_vec() })
    })
}

pub fn put_stretch(parcel: &mut Vec<u8>, stretch: &Packed) {
    stretch.totals.put(parcel);
    put_sized(parcel, |parcel| {
        for block in &stretch.blocks {
            parcel.extend(block.first_key.to_le_bytes());
            parcel.extend(block.crc.to_le_bytes());
            put_sized(parcel, |parcel| parcel.extend_from_slice(&block.bytes));
        }
    });
}

/// Reads packed stretches. The totals `empty` give the table's kind and arena.
pub fn stretches(parcel: &[u8], empty: &Totals) -> Option<Vec<Packed>> {
    let block = |fields: &mut Fields| {
        Some(EncodedBlock { first_key: fields.u64()?, crc: fields.u32()?, bytes: sized(fields)?.to_vec() })
    };
    items(parcel, |fields| Some(Packed { totals: empty.read_like(fields)?, blocks: items(sized(fields)?, block)? }))
}
