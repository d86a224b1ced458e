//! How P-positions and the table's blocks are written for another process. No parcel outlives its run.

use crate::solve::pack::Packed;
use crate::solve::store::ChunkCache;
use crate::solve::store::coding::Encoder;
use crate::table::{EncodedBlock, Fields, Totals};

/// One chunk's P-positions, coded as in the store.
pub struct Losses<'a> {
    pub ordinal: usize,
    pub count: usize,
    pub coded: &'a [u8],
}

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

pub fn put_losses(parcel: &mut Vec<u8>, encoder: &mut Encoder, cache: &ChunkCache, ordinal: usize) {
    let mut coded = Vec::new();
    let count = cache.encode_findings(cache.schedule.order[ordinal], encoder, &mut coded);
    parcel.extend([ordinal, count, coded.len()].map(|number| (number as u32).to_le_bytes()).as_flattened());
    parcel.append(&mut coded);
}

pub fn losses(parcel: &[u8]) -> Option<Vec<Losses<'_>>> {
    items(parcel, |fields| {
        Some(Losses { ordinal: fields.u32()? as usize, count: fields.u32()? as usize, coded: sized(fields)? })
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
