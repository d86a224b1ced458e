//! What each instruction set must provide.

/// Cells are handled this many at a time, with one bit of a `u64` to choose each.
pub const LANES: usize = 64;

/// The steps that differ between instruction sets.
pub trait Vector: Copy {
    /// Calls `body`, which must be `#[inline(always)]`, with the instruction set enabled.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    /// The smaller number, without a branch: which one it is cannot be predicted.
    fn min(self, a: u32, b: u32) -> u32;

    /// One bit for each cell that is still unmarked.
    fn unmarked(self, cells: &[u8; LANES]) -> u64;

    /// The place of the first word that is not zero, or their number.
    fn first_nonzero(self, words: &[u64; 16]) -> usize;

    /// Lowers the chosen cells to at most `value`.
    fn lower_chosen(self, cells: &mut [[u8; LANES]], chosen: &[u64], value: u8);

    /// Takes one from each of the chosen cells.
    fn count_chosen(self, cells: &mut [[u8; LANES]], chosen: &[u64]);

    /// The largest of the chosen cells, or 0.
    fn largest_chosen(self, cells: &[[u8; LANES]], chosen: &[u64]) -> u8;
}
