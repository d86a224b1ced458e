//! Adding Grundy values to a table's totals and its digest.

use xxhash_rust::xxh3::xxh3_128;

use super::Values;
use crate::index::GrundyKeys;
use crate::table::Totals;

#[inline(always)]
fn hash(key: u64, value: u32) -> u128 {
    xxh3_128(&(key << 16 | u64::from(value)).to_le_bytes())
}

impl Totals {
    /// Adds the values of consecutive keys. `sum_of_hashes` may have a faster way for values of one byte.
    #[inline(always)]
    pub fn add_values(
        &mut self,
        keys: &GrundyKeys,
        (first, values): (u64, &Values),
        sum_of_hashes: impl FnOnce(u64, &[u8]) -> Option<u128>,
    ) {
        let end = first + values.len() as u64;
        let hashes = (first..end).enumerate().map(|(index, key)| hash(key, values.get(index)));
        let faster = if values.high.is_empty() { sum_of_hashes(first, &values.low) } else { None };
        self.hash_sum = self.hash_sum.wrapping_add(faster.unwrap_or_else(|| hashes.fold(0, u128::wrapping_add)));
        self.entries += values.len() as u64;

        // A position in the arena's square stands for its transpose too, unless that is itself.
        let in_square = (keys.end_of_width(keys.arena().rows()).clamp(first, end) - first) as usize;
        for len in [values.len(), in_square] {
            let sum = |bytes: &[u8]| u64::from(bytes.iter().take(len).map(|&byte| u32::from(byte)).sum::<u32>());
            self.sum += sum(&values.low) + (sum(&values.high) << 8);
            self.p_positions += values.zeros().take_while(|&index| index < len).count() as u64;
        }
        for key in keys.symmetric_from(first).take_while(|&key| key < end) {
            let value = values.get((key - first) as usize);
            (self.sum, self.p_positions) = (self.sum - u64::from(value), self.p_positions - u64::from(value == 0));
        }
        let largest = match values.high.is_empty() {
            true => values.low.iter().fold(0, |most, &value| most.max(value)).into(),
            false => (0..values.len()).fold(0, |most, index| most.max(values.get(index))),
        };
        self.max = self.max.max(largest);
    }

    /// Adds the value of the next key to the digest, and to no other total.
    pub(super) fn add_to_digest(&mut self, value: u32) {
        self.hash_sum = self.hash_sum.wrapping_add(hash(self.entries, value));
        self.entries += 1;
    }
}
