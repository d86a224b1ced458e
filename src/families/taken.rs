//! A set of first rows that only grows, in which a search jumps over what is full.

#[derive(Clone, Default)]
pub struct Taken {
    words: Vec<u64>,
    /// For each word, how many of those after it are known to be full.
    full_after: Vec<u32>,
}

/// The 64 bits from this one on, of the words that `word` gives.
#[inline]
pub fn bits_from(start: usize, word: impl Fn(usize) -> u64) -> u64 {
    ((u128::from(word(start / 64 + 1)) << 64 | u128::from(word(start / 64))) >> (start % 64)) as u64
}

impl Taken {
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn insert(&mut self, first: u32) {
        let index = first as usize / 64;
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
            self.full_after.resize(index + 1, 0);
        }
        self.words[index] |= 1 << (first % 64);
    }

    /// The first word after this one that is not full.
    #[inline]
    pub fn next_open(&mut self, after: usize) -> usize {
        let skip = |index: usize| index + 1 + self.full_after.get(index).map_or(0, |&full| full as usize);
        let mut index = skip(after);
        while self.word(index) == u64::MAX {
            index = skip(index);
        }
        if let Some(full) = self.full_after.get_mut(after) {
            *full = (index - after - 1) as u32;
        }
        index
    }

    /// The first rows that are at least as long as this second row, as their excesses over it.
    pub fn excesses_over(&self, second: u32) -> Vec<u64> {
        let starts = (second as usize..64 * self.words.len()).step_by(64);
        let mut words: Vec<u64> = starts.map(|start| bits_from(start, |index| self.word(index))).collect();
        while words.pop_if(|word| *word == 0).is_some() {}
        words
    }
}
